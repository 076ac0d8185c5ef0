package review

import (
	"fmt"
	"maps"
	"slices"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
	"git-loopengine/project/code"
)

// declaredOf returns what the record asks of the runtime for an ability.
func declaredOf(installed project.Ability) []fact {
	if installed.Entry == nil {
		return nil
	}
	var s scanned
	variables, err := agent.ParseEnvVars(installed.Entry.Env)
	if err != nil {
		s.add(ReachEnv, canonicalJSON(installed.Entry.Env), 0)
	}
	for _, variable := range variables {
		if variable.Secret {
			s.add(ReachSecret, variable.Name, 0)
		} else {
			s.add(ReachEnv, variable.Name, 0)
		}
	}
	for _, name := range sets.Without(installed.Entry.Dependencies, []string{code.Runtime}) {
		s.add(ReachDependency, name, 0)
	}
	if installed.Entry.MCP != nil {
		s.add(ReachMCP, canonicalJSON(installed.Entry.MCP.Server), 0)
	}
	return s.facts
}

// widenedSecrets finds a secret that more agents can come to share, or that is no longer kept as one.
func (a *Ability) widenedSecrets() (found []Reach) {
	if a.Before == nil {
		return nil
	}
	before, _ := agent.ParseEnvVars(a.before.Entry.Env) // declaredOf reports a list that does not parse
	after, _ := agent.ParseEnvVars(a.after.Entry.Env)
	for _, was := range before {
		switch i := slices.IndexFunc(after, func(v agent.EnvVar) bool { return v.Name == was.Name }); {
		case i < 0 || !was.Secret && !after[i].Secret:
		case after[i].WiderThan(was):
			found = append(found, Reach{Kind: ReachSecret, What: fmt.Sprintf("%s, whose scope widens from %s to %s",
				was.Name, was.EffectiveScope(), after[i].EffectiveScope())})
		case !after[i].Secret:
			found = append(found, Reach{Kind: ReachSecret, What: was.Name + ", which is no longer marked as one"})
		}
	}
	return found
}

// remappedTools finds an MCP tool that keeps its name, and so its rules, but calls something else.
func (a *Ability) remappedTools() []Reach {
	before, after := remoteToolsOf(a.before), remoteToolsOf(a.after)
	var found []Reach
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if was, kept := before[name]; kept && was != after[name] {
			found = append(found, Reach{
				Kind: ReachToolName,
				What: fmt.Sprintf("%s calls the server's %s instead of %s", name, after[name], was),
			})
		}
	}
	return found
}

func (a *Ability) changedSource() []Reach {
	if a.Before == nil {
		return nil
	}
	var what string
	before, after := *a.Before, *a.After
	if was, is, moved := source.Moved(before, after); moved {
		what = "changed from " + was + " to " + is
	}
	bothPinned := before.Integrity != "" && after.Integrity != ""
	switch {
	case what != "":
	case before.Resolved != "" && after.Resolved == "" && a.after.HasLock():
		what = "is no longer pinned"
	case bothPinned && before.Version == after.Version && before.Integrity != after.Integrity:
		what = "has other content under the same version, " + after.Version
	case bothPinned && samePackage(before, after) && !a.before.Lock.Partial &&
		!maps.Equal(publishedFiles(a.before), publishedFiles(a.after)):
		what = "is the same, but the trailer file says that it published something else"
	default:
		return nil
	}
	return []Reach{{Kind: ReachSource, What: what}}
}

func samePackage(a, b source.Pin) bool { return a.Version == b.Version && a.Integrity == b.Integrity }

func publishedFiles(locked project.Ability) git.Edits {
	published, _ := locked.Published(project.FilePart) // with a lock it reads nothing
	return published.Files()
}
