package gitops

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/typescript"
	"git-loopengine/project/check"
)

// newErrors returns what `check --new` would refuse in a commit from one state of an agent to another.
func (p *Plan) newErrors(before, after *Agent, vetted map[git.ID]bool) (finding.List, error) {
	target := check.Target{Project: path.Clean(before.Project), Location: before.Location}
	return p.planner.NewErrors(target, before.Root, after.Root, vetted)
}

// refuseBroken is the check of a change that merges nothing, and so cannot conflict.
func (p *Plan) refuseBroken(before, after *Agent, what string) error {
	committed, uncommitted, err := p.w.strandedImports(before.Root, after.Root)
	if err != nil {
		return err
	}
	found := append(committed, uncommitted...)
	if len(found) == 0 {
		found, err = p.newErrors(before, after, nil)
	}
	if err != nil || len(found) == 0 {
		return err
	}
	return brokenError(what, found)
}

func brokenError(what string, found finding.List) error {
	return fmt.Errorf("%s would leave errors, so nothing was changed:\n%w", what, found)
}

// checkChange keeps a broken tree from being committed. An error that the package brings refuses it.
// One that only the merge makes is a conflict, which lets the user mend it with the new version in place.
func (p *Plan) checkChange(c *Change) error {
	vetted := map[git.ID]bool{} // by ability.Load
	for _, file := range c.to.Files {
		vetted[git.ID(file.ID)] = true
	}
	what := c.to.Name + " " + c.to.Version
	stranded, uncommitted, err := p.w.strandedImports(c.Before.Root, c.After.Root)
	if err != nil {
		return err
	} else if len(uncommitted) > 0 {
		return brokenError(what, uncommitted)
	}
	var found finding.List
	if len(c.conflicts) == 0 {
		if found, err = p.newErrors(c.Before, c.After, vetted); err != nil || len(found)+len(stranded) == 0 {
			return err
		}
	}
	brought, err := p.newErrors(c.base, c.theirs, vetted)
	if err != nil {
		return err
	}
	// A broken import in a file of the user's is theirs to mend.
	brought = slices.DeleteFunc(brought, func(f finding.Finding) bool {
		entry, _ := c.theirs.Root.Entry(f.File)
		return !vetted[entry.ID] && (f.ID == check.IDImportMissing || f.ID == check.IDMissingExport)
	})
	if len(brought) > 0 {
		return brokenError(what, brought)
	}
	return c.addConflicts(append(stranded, found...))
}

// addConflicts makes a conflict of each file's first error.
func (c *Change) addConflicts(found finding.List) error {
	for _, f := range found {
		if slices.ContainsFunc(c.conflicts, func(conflict Conflict) bool { return conflict.Path == f.File }) {
			continue
		}
		stages, err := entriesAt(c.trees(), f.File)
		if err != nil {
			return err
		}
		merged, err := c.After.Root.Entry(f.File)
		if err != nil || !merged.IsFile() {
			return cmp.Or(err, brokenError(c.to.Name+" "+c.to.Version, finding.List{f}))
		}
		stages.Ours = cmp.Or(stages.Ours, merged)
		c.conflicts = append(c.conflicts, Conflict{Path: f.File, Reasons: []string{fmt.Sprintf("after the merge, line %d: %s", f.Line, f.Message)}, stages: stages})
		c.Result.Conflicts, c.Result.Outcome = c.conflicts, Conflicted
	}
	return nil
}

// strandedImports finds the imports of scripts that a change deletes: those in the
// resulting tree, and those that only the work tree has.
func (w *Workspace) strandedImports(before, after git.Tree) (committed, uncommitted finding.List, err error) {
	changes, err := before.Diff(after)
	gone, changing := map[string]bool{}, map[string]bool{}
	var stems []string
	for _, change := range changes {
		if changing[change.Path] = true; !change.To.Exists() && typescript.IsScript(change.Path) {
			gone[change.Path], stems = true, append(stems, "/"+strings.TrimSuffix(path.Base(change.Path), path.Ext(change.Path)))
		}
	}
	if err != nil || len(gone) == 0 {
		return nil, nil, err
	}
	candidates, err := w.Repo.FilesWith(stems, typescript.ScriptExtensions)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range candidates {
		planned, _ := after.Content(file) // a link has no imports of its own
		found := importsOf(file, planned, gone, after)
		if committed = append(committed, found...); len(found) == 0 && !changing[file] {
			onDisk, _ := os.ReadFile(w.Repo.Path(file)) // git has just read it
			uncommitted = append(uncommitted, importsOf(file, onDisk, gone, after)...)
		}
	}
	return committed, uncommitted, nil
}

func importsOf(file string, source []byte, gone map[string]bool, after git.Tree) (found finding.List) {
	script := typescript.Scan(source)
	for _, imported := range slices.Concat(script.Imports, script.TypeImports) {
		candidates := typescript.ImportCandidates(file, imported.Path)
		i := slices.IndexFunc(candidates, func(candidate string) bool { return gone[candidate] })
		if i >= 0 && !slices.ContainsFunc(candidates, func(candidate string) bool {
			entry, _ := after.Entry(candidate)
			return entry.IsFile()
		}) {
			found = append(found, finding.Finding{
				ID: check.IDImportMissing, Severity: finding.Error, File: file, Line: imported.Line, Column: imported.Column,
				Message: "this imports " + candidates[i] + ", which goes away", Fix: "take the import out, or point it at another file",
			})
		}
	}
	return found
}

// stagedErrors holds the resolution of a conflict to the same checks as a planned tree.
func (w *Workspace) stagedErrors() (finding.List, error) {
	checked, err := check.Run(w.ctx, check.Options{Dir: w.Repo.Top, New: true})
	if found := checked.Findings.Errors(); err != nil || len(found) > 0 {
		return found, err
	}
	staged, err := git.ReadStaged(w.ctx, w.Repo.Top)
	if err != nil {
		return nil, err
	}
	tree, err := w.Head.Tree.Edit(staged.Edits)
	if err != nil {
		return nil, err
	}
	stranded, _, err := w.strandedImports(w.Head.Tree, tree)
	return stranded, err
}
