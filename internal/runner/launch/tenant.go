package launch

import (
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/runner/memory"
	"git-loopengine/project"
)

// TenantOfTool returns the tenant of a call from one of an agent's tool files, or "" if it is not known.
// told is the tenant that the file passed on. For a subagent that is always the default, and so proves nothing.
func TenantOfTool(projectDir string, a *project.Agent, told string) string {
	if told != "" && (!a.IsSubagent() || told != agent.DefaultTenant) {
		return told
	}
	topID, _, _ := strings.Cut(a.ID, "/")
	if top, _ := a.Snapshot.Agent(a.Project, topID); hasTenants(projectDir, top) || hasTenants(projectDir, a) {
		return ""
	}
	return agent.DefaultTenant
}

// hasTenants goes by an agent's config, its rules and its memory. What cannot be read may have them.
func hasTenants(projectDir string, a *project.Agent) bool {
	config, err := a.Config()
	if err != nil || a.Entry == "" || config.MayHaveTenants || memory.HasTenants(filepath.Join(projectDir, a.Dir)) {
		return true
	}
	rules, _ := a.Rules() // as much as can be read
	return slices.ContainsFunc(rules.Rules, func(rule actauth.Rule) bool {
		tenant, _, _ := strings.Cut(rule.Scope, "/")
		return tenant != "*" && tenant != agent.DefaultTenant
	})
}
