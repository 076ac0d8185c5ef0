package gitops

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"git-loopengine/gitops/merge"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
	"git-loopengine/project/check"
)

// refuseBroken is the check of a change that merges nothing, and so cannot conflict.
func refuseBroken(checker *check.Planner, before, after *project.Agent, what string) error {
	committed, uncommitted, err := strandedImports(before.Snapshot, after.Snapshot)
	if err != nil {
		return err
	}
	found := append(committed, uncommitted...)
	if len(found) == 0 {
		found, err = checker.NewErrors(before, after, nil)
	}
	if err != nil || len(found) == 0 {
		return err
	}
	return merge.BrokenError(what, found)
}

// validatedIn returns the contents that were checked when the package was loaded.
func validatedIn(merged merge.Result) map[git.ID]bool {
	validated := make(map[git.ID]bool, len(merged.To.Files))
	for _, file := range merged.To.Files {
		validated[git.ID(file.ID)] = true
	}
	return validated
}

// checkMerged keeps a broken tree from being committed. An error that the package brings refuses it.
// One that only the merge makes is a conflict.
func checkMerged(checker *check.Planner, merged merge.Result) (merge.Result, error) {
	validated := validatedIn(merged)
	stranded, uncommitted, err := strandedImports(merged.Ours.Snapshot, merged.Agent.Snapshot)
	if err != nil {
		return merged, err
	} else if len(uncommitted) > 0 {
		return merged, merge.BrokenError(merged.Labels.Theirs, uncommitted)
	}
	var found finding.List
	if len(merged.Conflicts) == 0 {
		found, err = checker.NewErrors(merged.Ours, merged.Agent, validated)
		if err != nil || len(found)+len(stranded) == 0 {
			return merged, err
		} else if slices.ContainsFunc(found, isBreach) {
			return merged, merge.BrokenError(merged.Labels.Theirs, found)
		}
	}
	brought, err := checker.NewErrors(merged.Base, merged.Theirs, validated)
	if err != nil {
		return merged, err
	}
	// A broken import in a file of the user's is theirs to mend, and a rule as published may pass a limit.
	brought = slices.DeleteFunc(brought, func(f finding.Finding) bool {
		entry, _ := merged.Theirs.Tree().Entry(f.File)
		return isBreach(f) || !validated[entry.ID] && (f.ID == check.IDImportMissing || f.ID == check.IDMissingExport)
	})
	if len(brought) > 0 {
		return merged, merge.BrokenError(merged.Labels.Theirs, brought)
	}
	return merged.WithConflicts(append(stranded, found...))
}

// strandedImports finds the imports of scripts that a change deletes: those in the
// resulting tree, and those that only the work tree has.
func strandedImports(before, after *project.Snapshot) (committed, uncommitted finding.List, err error) {
	changes, err := before.Tree.Diff(after.Tree)
	gone, changing := map[string]bool{}, map[string]bool{}
	var stems []string
	for _, change := range changes {
		if changing[change.Path] = true; !change.To.Exists() && typescript.IsScript(change.Path) {
			gone[change.Path], stems = true,
				append(stems, "/"+strings.TrimSuffix(path.Base(change.Path), path.Ext(change.Path)))
		}
	}
	if err != nil || len(gone) == 0 {
		return nil, nil, err
	}
	candidates, err := after.Repo.Worktree.FilesWith(stems, typescript.ScriptExtensions)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range candidates {
		planned, _ := after.Tree.Content(file) // a link has no imports of its own
		found := importsOf(file, planned, gone, after)
		if committed = append(committed, found...); len(found) == 0 && !changing[file] {
			onDisk, _ := os.ReadFile(after.Repo.Path(file)) // git has just read it
			uncommitted = append(uncommitted, importsOf(file, onDisk, gone, after)...)
		}
	}
	return committed, uncommitted, nil
}

func importsOf(file string, source []byte, gone map[string]bool, after *project.Snapshot) (found finding.List) {
	script := typescript.Scan(source)
	for _, imported := range slices.Concat(script.Imports, script.TypeImports) {
		candidates := typescript.ImportCandidates(file, imported.Path)
		i := slices.IndexFunc(candidates, func(candidate string) bool { return gone[candidate] })
		if i >= 0 && !slices.ContainsFunc(candidates, after.IsFile) {
			found = append(found, finding.Finding{
				ID: check.IDImportMissing, Severity: finding.Error, File: file, Line: imported.Line,
				Column:  imported.Column,
				Message: "this imports " + candidates[i] + ", which goes away",
				Fix:     "take the import out, or point it at another file",
			})
		}
	}
	return found
}

// stagedErrors checks the resolution of a conflict just as a planned tree is checked.
func stagedErrors(ctx context.Context, l *project.Locator) (finding.List, error) {
	checked, err := check.Run(ctx, check.Options{Dir: l.Top, New: true})
	if found := checked.Findings.Errors(); err != nil || len(found) > 0 {
		return found, err
	}
	head, errHead := l.Head()
	staged, err := git.ReadStaged(ctx, l.Top)
	if err = cmp.Or(errHead, err); err != nil {
		return nil, err
	}
	index, err := l.Index(staged)
	if err != nil {
		return nil, err
	}
	stranded, _, err := strandedImports(head, index)
	return stranded, err
}
