package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/gitops/merge"
	"git-loopengine/gitops/review"
	"git-loopengine/internal/git"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
	"git-loopengine/project/access"
)

// Describe returns all that the user should know of a proposal.
func (in *Installer) Describe(p Proposal) (Result, error) {
	r, err := in.describe(p)
	if err != nil || p.Unchanged {
		return r, err
	}
	found, err := p.assess()
	r.addAssessment(found)
	return r, err
}

// describe leaves out what assess finds.
func (in *Installer) describe(p Proposal) (r Result, err error) {
	a, pkg := p.Installed.Agent, p.placement.Ability
	r = newResult(p.action(), a, pkg.Pin)
	r.Origin, r.Warnings, r.InstallCommands, r.Conflicts = pkg.Origin, p.warnings, p.InstallCommands, p.Merged.Conflicts
	r.note(slices.Concat(p.notes, p.Merged.Notes)...)
	if old := p.Installed.Lock; old != nil {
		before, portable := old.Pin, in.Sources.Of(a.Project).Portable
		before.Spec, before.Resolved, r.From = portable(before.Spec), portable(before.Resolved), old.Version
		if was, is, moved := source.Moved(before, pkg.Pin); moved {
			r.SourceChange = &SourceChange{From: was, To: is}
		}
	}
	if p.Unchanged {
		r.Outcome = Unchanged
		return r, nil
	} else if len(r.Conflicts) > 0 {
		r.Outcome = Conflicted
	}
	after, err := p.Merged.IfUpstreamWins()
	if err != nil {
		return r, err
	}
	r.Limited = p.limited
	r.describeMCP(p.Merged.Sides, in.Locator)
	err = errors.Join(r.describeFiles(p.Merged), r.describeTools(p, after),
		r.describeConfig(a), r.describeEnv(p))
	return r, err
}

func newResult(action Action, a *project.Agent, pin source.Pin) Result {
	return Result{
		Action: action, Outcome: Done, Project: a.Project, Agent: a.ID,
		Ability: pin.Name, Version: pin.Version, Spec: pin.Spec, Resolved: pin.Resolved,
	}
}

func (r *Result) note(notes ...string) {
	r.Notes = append(r.Notes, sets.Without(notes, []string{""})...)
}

func (r *Result) describeAccess(before, after *project.Agent) error {
	changes, err := access.Between(before, after)
	for _, change := range changes.Rules {
		r.Permissions = append(r.Permissions, review.Permission{DecisionChange: change})
	}
	r.Specialists = changes.Specialists
	return err
}

// assess finds what a review of the proposal would ask a decision about.
func (p Proposal) assess() (*review.Agent, error) {
	after, err := p.Merged.IfUpstreamWins()
	if err != nil {
		return nil, err
	}
	return review.Assess(p.Installed.Agent, after, p.Installed.Name, validatedIn(p.Merged))
}

func (r *Result) addAssessment(found *review.Agent) {
	if found != nil {
		r.Permissions, r.Specialists, r.Loosenings = found.Permissions, found.Specialists, found.Loosenings
		r.Unknowns, r.Breaches, r.Reach = found.Unknowns, found.Breaches, found.Reach
	}
}

func fileChanges(before, after git.Tree) ([]FileChange, error) {
	changes, err := before.Diff(after)
	files := make([]FileChange, len(changes))
	for i, change := range changes {
		files[i] = FileChange{Path: change.Path, Change: FileUpdated}
		if !change.From.Exists() {
			files[i].Change = FileAdded
		} else if !change.To.Exists() {
			files[i].Change = FileRemoved
		}
	}
	return files, err
}

func (r *Result) describeFiles(merged merge.Result) error {
	changed, err := fileChanges(merged.Ours.Tree(), merged.Agent.Tree())
	if err != nil {
		return err
	}
	renamedFrom := map[string]string{}
	for _, file := range changed {
		if to, renamed := merged.Renamed[file.Path]; renamed && file.Change == FileRemoved {
			renamedFrom[to] = file.Path
		}
	}
	for _, file := range changed {
		if renamedFrom[merged.Renamed[file.Path]] == file.Path {
			continue
		}
		stages, err := merge.StagesAt(merged.Trees(), file.Path)
		if err != nil {
			return err
		}
		if file.From = renamedFrom[file.Path]; file.From != "" {
			file.Change = FileRenamed
		} else if file.Change == FileUpdated && stages.Ours != stages.Base {
			file.Change = FileMerged
		}
		r.Files = append(r.Files, file)
	}
	return nil
}

func (r *Result) describeTools(p Proposal, after *project.Agent) error {
	allowed, err := access.Of(after)
	if err != nil {
		return err
	}
	arriving := sets.Without(ability.RecordedTools(p.entry),
		ability.RecordedTools(*cmp.Or(p.Installed.Entry, &record.Entry{})))
	for _, name := range arriving {
		r.Tools = append(r.Tools, ToolPermission{
			Name: name, Ruled: allowed.Rules.Names(name), Scopes: allowed.Cells(name),
		})
	}
	return nil
}

func (r *Result) describeMCP(sides merge.Sides, l *project.Locator) {
	was, now := sides.From.MCP, sides.To.MCP
	if now == nil {
		return
	}
	if was == nil || !now.Equal(&record.MCP{Server: was.Server, Tools: now.Tools}) {
		r.MCP = string(jsonobject.Stringify(now.Server))
	}
	// The runtime keys that cache by version, and we never touch a file that git does not track.
	if cache := sides.Ours.Path(agent.MCPCacheFile); sides.From.Version == sides.To.Version && l.Disk.Has(cache) {
		r.note("the version is the same, so delete " + l.Shown(cache) +
			" for the agent to read the MCP server's tools again")
	}
}

// describeConfig says when the agent would not see what was installed.
func (r *Result) describeConfig(a *project.Agent) error {
	config, err := a.Config()
	for _, override := range config.Overrides {
		r.note(fmt.Sprintf("%s:%d sets `%s`, so the agent ignores that part of its folder unless the setting "+
			"includes it",
			a.ConfigFile(), override.Line, override.Key))
	}
	if config.Name != "" && config.Name != a.Name && !a.IsSubagent() {
		r.note(fmt.Sprintf("%s names the agent %s, so the runtime looks for its files in agents/%[2]s/ rather "+
			"than %[3]s/",
			a.ConfigFile(), text.OneLine(config.Name), a.Dir))
	}
	return err
}

func (r *Result) describeEnv(p Proposal) error {
	a, pkg := p.Installed.Agent, p.placement.Ability
	needed := slices.Concat(pkg.Env, ability.ServerVariables(p.placement.MCP, pkg.Servers, pkg.Env))
	if len(needed) == 0 {
		return nil
	}
	abilities, err := a.Abilities()
	declared := slices.Clone(needed)
	for _, other := range abilities {
		if other.Entry != nil && other.Name != pkg.Name {
			variables, _ := agent.ParseEnvVars(other.Entry.Env) // another ability's fault is for `check` to report
			declared = append(declared, variables...)
		}
	}
	values, unreadable := agent.NewEnv(a.Repo().Path(a.Project), a.Location, declared)
	if r.EnvToSet = needed; unreadable != nil {
		r.note("could not tell which variables are set: " + unreadable.Error())
		return err
	}
	r.EnvToSet = slices.DeleteFunc(needed, func(variable agent.EnvVar) bool {
		_, _, set := values.Lookup(variable.Name)
		return set
	})
	return err
}
