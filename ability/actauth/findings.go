package actauth

import (
	"gopkg.in/yaml.v3"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/yamldoc"
)

// The ids of the errors that this package reports.
const (
	IDSyntax        = yamldoc.IDSyntax
	IDDuplicateKey  = "duplicate-key"
	IDTooLarge      = yamldoc.IDTooLarge
	IDShape         = "bad-rules"
	IDBadDecision   = "bad-decision"
	IDBadDefault    = "bad-default"
	IDBadScope      = "bad-scope"
	IDBadWhen       = "bad-when"
	IDMissingField  = "missing-field"
	IDDuplicateName = "duplicate-rule-name"
	IDNotEditable   = "rules-not-editable"
)

// The ids of its warnings.
const (
	IDUnknownKey   = "unknown-key"
	IDToolGlob     = "tool-glob"
	IDDefaultAllow = "default-allow"
	IDNeverApplies = "rule-never-applies"
)

func problem(id string, line, column int, message, fix string) finding.Finding {
	return finding.Finding{
		ID: id, Severity: finding.Error, Line: line, Column: column, Message: text.OneLine(message),
		Fix: text.OneLine(fix),
	}
}

func problemAt(id string, node *yaml.Node, message, fix string) finding.Finding {
	return problem(id, node.Line, node.Column, message, fix)
}

func warning(f finding.Finding) finding.Finding {
	f.Severity = finding.Warning
	return f
}
