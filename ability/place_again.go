package ability

import (
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/record"
)

// PlaceAgain places an ability under the names that a lock gives, whatever else its agent has.
func PlaceAgain(a *Ability, lock *Lock) (*Placement, error) {
	return Place(a, lock, unoccupied{}, lock.Namespace)
}

// PlaceAsRecorded places an ability under the names that another installer gave it. What the
// entry does not list gets its plain name. previous is an earlier lock, or nil.
func PlaceAsRecorded(a *Ability, entry record.Entry, previous *Lock) (*Placement, error) {
	named := (&Lock{Pin: a.Pin, MCP: a.MCP}).Choosing(entry.MCP)
	if previous != nil {
		named.Namespace = previous.Namespace
		named.Files = slices.Clone(previous.Files)
	}
	for _, installed := range HashedPaths(entry) {
		named.Files = append(named.Files, File{Installed: installed, Published: PublishedPath(a.Name, installed)})
	}
	for _, name := range entry.ActauthRules {
		named.Rules = append(named.Rules, RecordedRule(a.Name, actauth.Rule{Name: name}))
	}
	return Place(a, named, unoccupied{}, false)
}

// PublishedPath returns the usual place in a package of a file whose package cannot be had.
func PublishedPath(packageName, installed string) string {
	if path.Dir(installed) == ToolsDir {
		return ToolPath(strings.TrimPrefix(ToolName(installed), namespaced(packageName, "")))
	}
	// skills/<package>/ is a namespace only when a skill's folder is below it.
	inside, ok := strings.CutPrefix(installed, path.Join(SkillsDir, packageName)+"/")
	if ok && strings.Contains(inside, "/") {
		return path.Join(SkillsDir, inside)
	}
	return installed
}

// RecordedRule returns a rule of the agent's file as the ability's rule that it was installed from.
func RecordedRule(packageName string, installed actauth.Rule) Rule {
	rule := Rule{Published: installed, Name: installed.Name}
	rule.Published.Name = strings.TrimPrefix(installed.Name, namespaced(packageName, ""))
	return rule
}

type unoccupied struct{}

func (unoccupied) Tool(string) string            { return "" }
func (unoccupied) Path(string) string            { return "" }
func (unoccupied) Skill(string) string           { return "" }
func (unoccupied) Rule(string) string            { return "" }
func (unoccupied) Definition(_, _ string) string { return "" }
