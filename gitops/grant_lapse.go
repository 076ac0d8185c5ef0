package gitops

import (
	"errors"
	"fmt"

	"git-loopengine/ability"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
)

// dropGrants adds to edits the removal of some grants. goes is given the sets of the versions.
func (a *Agent) dropGrants(edits git.Edits, versions []*Agent, goes func(specialist.Grant, []*specialist.Set) bool) error {
	return a.rewrite(edits, specialist.GrantsFile, func(grants []byte) (_ []byte, err error) {
		if grants == nil {
			return nil, nil
		}
		sets := make([]*specialist.Set, len(versions))
		for i, version := range versions {
			if sets[i], err = version.Specialists(); err != nil {
				return nil, err
			}
		}
		return specialist.RemoveGrants(grants, func(g specialist.Grant) bool { return goes(g, sets) })
	})
}

// lapseGrants takes back the grants that a person did not give for what they would now open: those of a specialist
// or domain that comes or goes, and those that would open another tool or server.
func (c *Change) lapseGrants() error {
	after, err := c.ifUpstreamWins()
	if err != nil {
		return err
	}
	if err := c.stopAtOpenedServers(after); err != nil {
		return err
	}
	edits := git.Edits{}
	// Upstream's files parse even when the merged ones are in conflict.
	err = c.Before.dropGrants(edits, []*Agent{c.base, c.theirs, c.Before, after}, func(g specialist.Grant, sets []*specialist.Set) bool {
		base, theirs, ours, merged := sets[0], sets[1], sets[2], sets[3]
		if base.Has(g) != theirs.Has(g) {
			return true
		}
		if len(without(merged.Opens(g), ours.Opens(g))) == 0 {
			return false
		}
		c.Result.note(fmt.Sprintf("%s loses its grant of %s, which would now open other tools or servers; to give it again, run `%s --agent %s`",
			g.Name, g.Scope, specialist.GrantCommand("grant", g.Kind, g.Name, g.Scope), text.ShellWord(c.Before.ID)))
		return true
	})
	if err != nil || len(edits) == 0 {
		return err
	}
	if c.theirs, err = c.theirs.edit(edits); err != nil {
		return err
	}
	c.After, err = c.After.edit(edits)
	return err
}

// stopAtOpenedServers makes a conflict of a server that loses its map of scopes: no revoke would close it again.
func (c *Change) stopAtOpenedServers(after *Agent) error {
	had, errBefore := c.Before.Specialists()
	has, errAfter := after.Specialists()
	var opened finding.List
	for _, server := range has.Servers {
		if was, _ := specialist.Find(had.Servers, server.Name); len(was.Scopes) > 0 && len(server.Scopes) == 0 {
			opened = append(opened, finding.Finding{File: after.Path(server.File), Line: 1, Message: "the server has no scopes any more, so its tools need no grant"})
		}
	}
	return errors.Join(errBefore, errAfter, c.addConflicts(opened))
}

// dropGrantsOf adds to edits the removal of the grants of an ability's specialists and domains, which after
// no longer has. Their files may be broken, renamed inside or gone, so the published ones are asked too.
func (a *Agent) dropGrantsOf(edits git.Edits, install *ability.Lock, after *Agent) error {
	published, generated := git.Edits{}, map[string]bool{}
	for _, file := range install.Files {
		if file.Generated() {
			generated[ability.ToolName(file.Published)] = true
		} else if !files.Within(file.Installed, ability.SkillsDir) {
			published[a.Path(file.Installed)] = FileEntry(file)
		}
	}
	restored, err := after.edit(published)
	if err != nil {
		return err
	}
	return a.dropGrants(edits, []*Agent{a, restored, after}, func(g specialist.Grant, sets []*specialist.Set) bool {
		return (sets[0].Has(g) || sets[1].Has(g) || g.Kind == specialist.KindSpecialist && generated[g.Name]) && !sets[2].Has(g)
	})
}
