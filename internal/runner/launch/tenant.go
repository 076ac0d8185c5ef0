package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/runner/memory"
)

// TenantOfTool returns the tenant of a call from one of an agent's tool files, which passed on told, or "" if it
// is not known. The runtime tells a subagent's tools that every call is the default tenant's.
func TenantOfTool(projectDir string, a agent.Location, told string) string {
	topID, _, isSubagent := strings.Cut(a.ID, "/")
	if told != "" && (!isSubagent || told != agent.DefaultTenant) {
		return told
	}
	if top, found := agent.Find(os.DirFS(projectDir), topID); !found || hasTenants(projectDir, top) || isSubagent && hasTenants(projectDir, a) {
		return ""
	}
	return agent.DefaultTenant
}

// hasTenants goes by an agent's config, its rules and its memory. What cannot be read may have them.
func hasTenants(projectDir string, a agent.Location) bool {
	config, err := os.ReadFile(filepath.Join(projectDir, a.Entry))
	if err != nil || agent.ReadConfig(config).MayHaveTenants || memory.HasTenants(filepath.Join(projectDir, a.Dir)) {
		return true
	}
	data, _ := os.ReadFile(filepath.Join(projectDir, a.Dir, agent.RulesFile)) // an agent need have none
	rules, _ := actauth.Parse(data)
	return slices.ContainsFunc(rules.Rules, func(rule actauth.Rule) bool {
		tenant, _, _ := strings.Cut(rule.Scope, "/")
		return tenant != "*" && tenant != agent.DefaultTenant
	})
}
