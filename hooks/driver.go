package hooks

import (
	"os"

	"git-loopengine/ability/agent"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
	"git-loopengine/project"
)

// mergeFile merges by structure. If a side cannot be read it merges by line, so the outcome
// is never worse than git's.
func mergeFile(repo *git.Repo, file string, sides merging.Sides, labels merging.Labels) (merging.Merged, error) {
	merger := merge.Shared{
		Snapshot: project.OnDisk(repo, repo.Top), Labels: labels, Successors: merge.Successors(repo, file, sides),
	}
	if result, err := merger.Merge(file, sides); err == nil {
		return result, nil
	}
	return repo.MergeLines(sides, labels)
}

// DriverCall is what git hands a merge driver: three temporary files, the path that they
// are versions of, and labels.
type DriverCall struct {
	Base, Ours, Theirs, Path string
	Labels                   merging.Labels
}

// MergeDriver leaves the merge in the file of our side, and returns what clashed.
func MergeDriver(repo *git.Repo, call DriverCall) (conflicts []string, err error) {
	var sides merging.Sides
	for file, side := range map[string]*[]byte{call.Base: &sides.Base, call.Ours: &sides.Ours,
		call.Theirs: &sides.Theirs} {
		if *side, err = os.ReadFile(file); err != nil {
			return nil, err
		}
	}
	if len(sides.Base) == 0 {
		sides.Base = nil // both sides added the file
	}
	labels := call.Labels
	if labels.Ours == "%X" {
		labels = merge.PlainLabels // git before 2.44 leaves the placeholders as they are
	}
	result, err := mergeFile(repo, call.Path, sides, labels)
	if err != nil {
		return nil, err
	}
	if file, _, _ := agent.SharedFile(call.Path); file == agent.RecordFile && len(result.Conflicts) > 0 {
		result.Conflicts = append(result.Conflicts,
			"run `git loopengine resolve`: taking one side of this file would leave the other version's tools behind")
	}
	return result.Conflicts, os.WriteFile(call.Ours, result.Text, 0o600)
}
