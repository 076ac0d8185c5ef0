package check

// The ids of the errors that this package adds to those of the parsers.
const (
	IDImportMissing   = "import-missing"
	IDMissingExport   = "missing-export"
	IDSecretCommitted = "secret-committed"
	IDForeignRule     = "foreign-rule"
	IDCaseClash       = "case-clash"
)

// The ids of its warnings.
const (
	IDToolWithoutRule = "tool-without-rule"
	IDUnknownTool     = "rule-unknown-tool"
	IDToolNotInIndex  = "tool-not-in-index"
	IDRecordMovedOn   = "record-moved-on"
	IDEnvUndeclared   = "env-undeclared"
	IDConfigOverride  = "config-override"
	IDRulesNotRead    = "rules-not-read"
)
