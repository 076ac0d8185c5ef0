package merge

import (
	"fmt"

	"git-loopengine/ability"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// dropGrants adds to edits the removal of some grants. goes is given the sets of the versions.
func dropGrants(
	a *project.Agent, edits git.Edits, versions []*project.Agent, goes func(specialist.Grant, []*specialist.Set) bool,
) error {
	return Rewrite(a, edits, specialist.GrantsFile, func(grants []byte) ([]byte, error) {
		if grants == nil {
			return nil, nil
		}
		sets := make([]*specialist.Set, len(versions))
		for i, version := range versions {
			sets[i], _ = version.Specialists()
		}
		return specialist.RemoveGrants(grants, func(g specialist.Grant) bool { return goes(g, sets) })
	})
}

// withoutLapsedGrants takes back each grant that would now allow more than it did when a person gave it.
// That is so if its specialist or domain comes or goes, or if it would open another tool or server.
func (r Result) withoutLapsedGrants() (Result, error) {
	after, err := r.IfUpstreamWins()
	if err != nil {
		return r, err
	}
	if r, err = r.WithConflicts(openedServers(r.Ours, after)); err != nil {
		return r, err
	}
	edits := git.Edits{}
	// Upstream's files parse even when the merged ones are in conflict.
	versions := []*project.Agent{r.Base, r.Theirs, r.Ours, after}
	err = dropGrants(r.Ours, edits, versions, func(g specialist.Grant, defined []*specialist.Set) bool {
		base, theirs, ours, merged := defined[0], defined[1], defined[2], defined[3]
		if base.Has(g) != theirs.Has(g) {
			return true
		}
		if len(sets.Without(merged.Opens(g), ours.Opens(g))) == 0 {
			return false
		}
		r.Notes = append(r.Notes, fmt.Sprintf("%s loses its grant of %s, which would now open other tools or servers; "+
			"to give it again, run `%s --agent %s`",
			g.Name, g.Scope, specialist.GrantCommand("grant", g.Kind, g.Name, g.Scope), text.ShellWord(r.Ours.ID)))
		return true
	})
	if err != nil || len(edits) == 0 {
		return r, err
	}
	if r.Theirs, err = Edit(r.Theirs, edits); err == nil {
		r.Agent, err = Edit(r.Agent, edits)
	}
	return r, err
}

// openedServers finds the servers that lose their map of scopes. No revoke would close those again.
func openedServers(before, after *project.Agent) (opened finding.List) {
	had, _ := before.Specialists()
	has, _ := after.Specialists()
	for _, server := range has.Servers {
		if was, _ := specialist.Find(had.Servers, server.Name); len(was.Scopes) > 0 && len(server.Scopes) == 0 {
			const message = "the server has no scopes any more, so its tools need no grant"
			opened = append(opened, finding.Finding{File: after.Path(server.File), Line: 1, Message: message})
		}
	}
	return opened
}

// DropGrantsOf adds to edits the removal of the grants of the specialists and domains that go with an ability.
// It reads their names from the published files too, since the user's copies may be broken or gone.
func DropGrantsOf(a *project.Agent, edits git.Edits, lock *ability.Lock, after *project.Agent) error {
	published, generated := git.Edits{}, map[string]bool{}
	for _, file := range lock.Files {
		if file.Generated() {
			generated[ability.ToolName(file.Published)] = true
		} else if !files.Within(file.Installed, ability.SkillsDir) {
			published[a.Path(file.Installed)] = project.FileEntry(file)
		}
	}
	restored, err := Edit(after, published)
	if err != nil {
		return err
	}
	return dropGrants(a, edits, []*project.Agent{a, restored, after},
		func(g specialist.Grant, sets []*specialist.Set) bool {
			return (sets[0].Has(g) || sets[1].Has(g) || g.Kind == specialist.KindSpecialist && generated[g.Name]) &&
				!sets[2].Has(g)
		})
}
