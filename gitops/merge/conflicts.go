package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// WithConflicts makes a conflict of each file's first error, which lets the user mend it with the new version in place.
func (r Result) WithConflicts(found finding.List) (Result, error) {
	for _, f := range found {
		if slices.ContainsFunc(r.Conflicts, func(conflict Conflict) bool { return conflict.Path == f.File }) {
			continue
		}
		stages, err := StagesAt(r.Trees(), f.File)
		if err != nil {
			return r, err
		}
		merged, err := r.Agent.Tree().Entry(f.File)
		if err != nil || !merged.IsFile() {
			return r, cmp.Or(err, BrokenError(r.Labels.Theirs, finding.List{f}))
		}
		stages.Ours = cmp.Or(stages.Ours, merged)
		reason := fmt.Sprintf("after the merge, line %d: %s", f.Line, f.Message)
		r.Conflicts = append(slices.Clip(r.Conflicts), Conflict{f.File, []string{reason}, stages})
	}
	return r, nil
}

// BrokenError refuses a change for the errors that it would commit.
func BrokenError(what string, found finding.List) error {
	return fmt.Errorf("%s would leave errors, so nothing was changed:\n%w", what, found)
}

// IfUpstreamWins returns the agent with any conflict in its rules, scripts, specialists and servers settled for
// the new version, which is the most that may come of it.
func (r Result) IfUpstreamWins() (*project.Agent, error) {
	if len(r.Conflicts) == 0 {
		return r.Agent, nil
	}
	edits := git.Edits{}
	for _, conflict := range r.Conflicts {
		file, inside := strings.CutPrefix(conflict.Path, r.Agent.Path("")+"/")
		if !inside || file != agent.RulesFile && !specialist.IsDefinition(file) && !typescript.IsScript(file) {
			continue
		}
		if err := Rewrite(r.Agent, edits, file,
			func(marked []byte) ([]byte, error) { return merging.Split(marked, "").Theirs, nil }); err != nil {
			return nil, err
		}
	}
	settled, err := Edit(r.Agent, edits)
	if err != nil {
		return nil, err
	}
	if _, unreadable := settled.Rules(); unreadable != nil {
		settled = r.Theirs
	}
	return settled, nil
}
