package check

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/policy"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// withUnmerged reports the agents' files that the index still holds a conflict for, in place
// of those agents' other findings, which are about a state that will never be committed.
func withUnmerged(found finding.List, staged git.Staged, agents []*project.Agent) finding.List {
	var conflicts finding.List
	for _, file := range staged.Unmerged {
		for _, a := range agents {
			if a.Contains(file) {
				found = slices.DeleteFunc(found, func(f finding.Finding) bool { return a.Contains(f.File) })
				conflicts = append(conflicts, place{file: file}.finding(finding.Error, text.IDConflictMarker,
					"resolve it, then `git add` the file", "a merge conflict is not resolved"))
			}
		}
	}
	return sorted(append(found, conflicts...))
}

// mayUse says whether a .env file is in the agent's project or above it.
func mayUse(a *project.Agent, envFile string) bool {
	return files.Within(envFile, a.Project) || files.Within(a.Project, files.Parent(envFile))
}

// touchedBy returns the staged paths that may concern an agent, judging by their names. When a
// script changes or a file goes, so may every index that imports from outside its folder.
func touchedBy(ctx context.Context, dir string, staged git.Staged) ([]string, error) {
	changed := append(slices.Sorted(maps.Keys(staged.Edits)), staged.Unmerged...)
	imported := slices.ContainsFunc(changed, func(file string) bool {
		return typescript.IsScript(file) || !staged.Edits[file].Exists()
	})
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
	return dotenv.IsFile(file) || path.Base(file) == policy.File ||
		slices.Contains(strings.Split(path.Dir(file), "/"), agent.AgentsDir)
}

// affected returns the agents whose findings a change to some paths can alter.
func affected(s *project.Snapshot, touched []string) ([]*project.Agent, error) {
	isProject := map[string]bool{}
	for _, file := range touched {
		above := files.Upward(files.Parent(file))
		if dotenv.IsFile(file) && !slices.ContainsFunc(above, s.IsProject) {
			below, err := s.ProjectsBelow(above[0])
			if err != nil {
				return nil, err
			}
			above = below
		}
		for _, dir := range above {
			if _, known := isProject[dir]; !known {
				isProject[dir] = s.IsProject(dir)
			}
		}
	}
	maps.DeleteFunc(isProject, func(_ string, is bool) bool { return !is })
	agents, err := s.Agents(sets.SortedKeys(isProject)...)
	return slices.DeleteFunc(agents, func(a *project.Agent) bool {
		return !slices.ContainsFunc(touched, func(file string) bool {
			return a.Contains(file) || file == path.Join(a.Project, policy.File) ||
				dotenv.IsFile(file) && mayUse(a, file)
		})
	}), err
}

// onlyNew drops the findings that HEAD, or a commit that is being merged, already has.
// touched are the paths that the agents were chosen by.
func (c *checker) onlyNew(found finding.List, touched []string) (finding.List, error) {
	if len(found) == 0 {
		return nil, nil
	}
	head, err := c.Repo.HeadTree()
	if err != nil {
		return nil, err
	}
	merging, err := c.Repo.Worktree.Merging()
	if err != nil {
		return nil, err
	}
	trees := []git.Tree{head}
	for _, commit := range merging {
		trees = append(trees, commit.Tree)
	}
	for _, tree := range trees {
		parent := &checker{Snapshot: c.At(tree), stagedEnv: c.stagedEnv, scratch: true, analysed: c.analysed}
		agents, err := affected(parent.Snapshot, touched)
		if err != nil {
			return nil, err
		}
		old, err := parent.check(agents)
		if err != nil {
			return nil, err
		}
		found = without(c.Snapshot, found, parent.Snapshot, old)
	}
	for i, f := range found {
		// Git asks no merge driver if only one side changed the rules.
		if len(merging) > 0 && f.ID == IDUnknownTool {
			found[i].Severity, found[i].Fix = finding.Error,
				"the merge takes that tool away; if it has a new name, give the rule that name, or else delete the rule"
		}
	}
	return found, nil
}

// without cancels each old finding against one that says the same in the same file, or, when
// its file has gone, in a file of the same name: a moved agent brings nothing new.
func without(s *project.Snapshot, found finding.List, parent *project.Snapshot, old finding.List) finding.List {
	type key struct{ file, what string }
	left := map[key]int{}
	for _, f := range old {
		if s.Has(f.File) {
			left[key{f.File, fingerprint(parent, f)}]++
		} else {
			left[key{"moved " + path.Base(f.File), fingerprint(parent, f)}]++
		}
	}
	return slices.DeleteFunc(found, func(f finding.Finding) bool {
		what := fingerprint(s, f)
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
func fingerprint(s *project.Snapshot, f finding.Finding) string {
	what := f.ID + "\n" + lineNumber().ReplaceAllString(f.Message, "")
	if f.ID == IDSecretCommitted || f.ID == text.IDHidden {
		data, _ := s.Read(f.File) // it was read for the finding
		if lines := strings.Split(string(data), "\n"); f.Line <= len(lines) {
			what += "\n" + strings.TrimSpace(lines[f.Line-1])
		}
	}
	return what
}
