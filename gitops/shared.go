package gitops

import (
	"bytes"
	"path"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/merging"
	"git-loopengine/gitops/git"
)

// SharedFiles are the files of an agent that all of its abilities write to. They merge by structure.
var SharedFiles = []string{agent.IndexFile, agent.RulesFile, agent.RecordFile}

// SharedFile says which of SharedFiles a path is, if any, and returns the agent's folder too.
func SharedFile(at string) (file, agentDir string, ok bool) {
	for _, file := range SharedFiles {
		if dir, ok := strings.CutSuffix(at, "/"+file); ok {
			return file, dir, true
		}
	}
	return "", "", false
}

// SharedMerger merges the shared files, for upgrades and for the merge driver.
type SharedMerger struct {
	Repo   *git.Repo
	Labels merging.Labels
	// The rest is set when theirs is an ability's new version: see actauth.MergeOptions.
	Published    func(ruleName string) bool
	UnprovenBase bool
	RenamedTools map[string]string
}

// Merge merges the file at a path of the repository: by structure if it is shared, else by line.
func (m SharedMerger) Merge(at string, sides merging.Sides) (merging.Result, error) {
	options := merging.Options{Labels: m.Labels, Lines: m.Repo.MergeLines}
	file, agentDir, _ := SharedFile(at)
	untouched := bytes.Equal(sides.Ours, sides.Base)
	switch {
	case file == agent.RulesFile:
		// Rules that only theirs changed can still override one that was written by hand.
		merged, err := actauth.Merge(sides, actauth.MergeOptions{
			Options: options, Agent: path.Base(agentDir), Published: m.Published, UnprovenBase: m.UnprovenBase, RenamedTools: m.RenamedTools,
		})
		if err == nil && untouched && len(merged.Conflicts) == 0 {
			merged.Text = sides.Theirs
		}
		return merged, err
	case untouched:
		return merging.Result{Text: sides.Theirs}, nil
	case file == agent.IndexFile:
		return agent.MergeIndex(sides, options, m.RenamedTools)
	case file == agent.RecordFile:
		return agent.MergeRecord(sides, options)
	default:
		return m.Repo.MergeLines(sides, m.Labels)
	}
}

// readSides returns a file's content in three trees.
func readSides(trees git.TreeSides, at string) (sides merging.Sides, err error) {
	if sides.Base, err = trees.Base.Content(at); err != nil {
		return sides, err
	}
	if sides.Ours, err = trees.Ours.Content(at); err != nil {
		return sides, err
	}
	sides.Theirs, err = trees.Theirs.Content(at)
	return sides, err
}

// entriesAt returns what three trees have at a path.
func entriesAt(trees git.TreeSides, at string) (sides git.Conflict, err error) {
	sides.Path = at
	if sides.Base, err = trees.Base.Entry(at); err != nil {
		return sides, err
	}
	if sides.Ours, err = trees.Ours.Entry(at); err != nil {
		return sides, err
	}
	sides.Theirs, err = trees.Theirs.Entry(at)
	return sides, err
}
