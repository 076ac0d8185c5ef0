package check

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// stagedSnapshot returns what a commit made now would hold.
func stagedSnapshot(repo *git.Repo, staged git.Staged) (*Snapshot, error) {
	tree, err := repo.HeadTree()
	if err == nil && len(staged.Edits) > 0 {
		tree, err = tree.Edit(staged.Edits)
	}
	s := inTree(repo, tree)
	s.stagedEnv = slices.DeleteFunc(slices.Collect(maps.Keys(staged.Edits)), func(file string) bool { return !dotenv.IsFile(file) })
	return s, err
}

// withUnmerged reports the agents' files that the index still holds a conflict for, in place
// of those agents' other findings, which are about a state that will never be committed.
func withUnmerged(found finding.List, staged git.Staged, targets []Target) finding.List {
	var conflicts finding.List
	for _, file := range staged.Unmerged {
		for _, t := range targets {
			if t.owns(file) {
				found = slices.DeleteFunc(found, func(f finding.Finding) bool { return t.owns(f.File) })
				conflicts = append(conflicts, place{file: file}.finding(finding.Error, actauth.IDConflictMarker,
					"resolve it, then `git add` the file", "a merge conflict is not resolved"))
			}
		}
	}
	return sorted(append(found, conflicts...))
}

func (t Target) owns(file string) bool { return files.Within(file, t.dir()) || file == t.Config() }

// mayUse reports whether a .env file is in the agent's project or above it.
func (t Target) mayUse(envFile string) bool {
	return files.Within(envFile, t.Project) || files.Within(t.Project, path.Dir(envFile))
}

// touchedBy returns the staged paths that may concern an agent, judging by their names. When a
// script changes or a file goes, so may every index that imports from outside its folder.
func touchedBy(ctx context.Context, dir string, staged git.Staged) ([]string, error) {
	changed := append(slices.Sorted(maps.Keys(staged.Edits)), staged.Unmerged...)
	imported := slices.ContainsFunc(changed, func(file string) bool { return typescript.IsScript(file) || !staged.Edits[file].Exists() })
	if imported {
		importers, err := git.StagedWith(ctx, dir, "../", "/"+agent.IndexFile, "/"+agent.IndexFileJS)
		if err != nil {
			return nil, err
		}
		changed = append(changed, importers...)
	}
	return slices.DeleteFunc(changed, func(file string) bool { return !mayConcernAgent(file) }), nil
}

func mayConcernAgent(file string) bool {
	return dotenv.IsFile(file) || slices.Contains(strings.Split(path.Dir(file), "/"), agent.AgentsDir)
}

// affected returns the agents whose findings a change to files can alter.
func (s *Snapshot) affected(files []string) ([]Target, error) {
	projects := map[string]bool{}
	for _, file := range files {
		if dotenv.IsFile(file) {
			found, err := s.Projects(path.Dir(file))
			if err != nil {
				return nil, err
			}
			maps.Copy(projects, sets.Of(found))
		}
		for _, dir := range upward(path.Dir(file)) {
			if project := path.Dir(dir); path.Base(dir) == agent.AgentsDir && !projects[project] && !strings.Contains(project, "node_modules") && s.isProject(project) {
				projects[project] = true
			}
		}
	}
	targets, err := s.Agents(slices.Sorted(maps.Keys(projects))...)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(targets, func(t Target) bool {
		return !slices.ContainsFunc(files, func(file string) bool { return t.owns(file) || dotenv.IsFile(file) && t.mayUse(file) })
	}), nil
}

// onlyNew drops the findings that HEAD, or a commit that is being merged, already has.
// touched are the paths that the agents were chosen by.
func (s *Snapshot) onlyNew(found finding.List, touched []string) (finding.List, error) {
	if len(found) == 0 {
		return nil, nil
	}
	head, err := s.repo.HeadTree()
	if err != nil {
		return nil, err
	}
	merging, err := s.repo.Merging()
	if err != nil {
		return nil, err
	}
	trees := []git.Tree{head}
	for _, commit := range merging {
		trees = append(trees, commit.Tree)
	}
	for _, tree := range trees {
		parent := &Snapshot{repo: s.repo, tree: tree, stagedEnv: s.stagedEnv, scratch: true, analysed: s.analysed}
		targets, err := parent.affected(touched)
		if err != nil {
			return nil, err
		}
		old, err := parent.Check(targets)
		if err != nil {
			return nil, err
		}
		found = s.without(found, parent, old)
	}
	for i, f := range found {
		// Git asks no merge driver if only one side changed the rules.
		if len(merging) > 0 && f.ID == IDUnknownTool {
			found[i].Severity, found[i].Fix = finding.Error, "the merge takes that tool away; if it has a new name, give the rule that name, or else delete the rule"
		}
	}
	return found, nil
}

// without cancels each old finding against one that says the same in the same file, or, when
// its file has gone, in a file of the same name: a moved agent brings nothing new.
func (s *Snapshot) without(found finding.List, parent *Snapshot, old finding.List) finding.List {
	type key struct{ file, what string }
	left := map[key]int{}
	for _, f := range old {
		if s.has(f.File) {
			left[key{f.File, parent.fingerprint(f)}]++
		} else {
			left[key{"moved " + path.Base(f.File), parent.fingerprint(f)}]++
		}
	}
	return slices.DeleteFunc(found, func(f finding.Finding) bool {
		what := s.fingerprint(f)
		for _, k := range []key{{f.File, what}, {"moved " + path.Base(f.File), what}} {
			if left[k] > 0 {
				left[k]--
				return true
			}
		}
		return false
	})
}

var lineNumber = text.Pattern(`line \d+`)

// fingerprint is what stays of a finding when lines are added above it. Where the message does not
// hold what is wrong, a secret's value or hidden text, the line itself is part of it.
func (s *Snapshot) fingerprint(f finding.Finding) string {
	what := f.ID + "\n" + lineNumber().ReplaceAllString(f.Message, "")
	if f.ID == IDSecretCommitted || f.ID == "hidden-unicode" {
		data, _ := fs.ReadFile(s.FS(), f.File) // it was read for the finding
		if lines := strings.Split(string(data), "\n"); f.Line <= len(lines) {
			what += "\n" + strings.TrimSpace(lines[f.Line-1])
		}
	}
	return what
}
