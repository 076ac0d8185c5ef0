package merge

import (
	"bytes"
	"path"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
	"git-loopengine/internal/sets"
)

// Successors maps each tool to those that may be its new name, by the records on the sides of git's current merge.
// It returns nil if that merge is unknown, or is not the merge of these two versions of a file.
func Successors(repo *git.Repo, file string, sides merging.Sides) map[string][]string {
	trees, known, err := repo.Worktree.Interrupted()
	_, agentDir, shared := agent.SharedFile(file)
	if err != nil || !known || !shared {
		return nil
	}
	if merging, err := readSides(trees, file); err != nil || !bytes.Equal(merging.Ours, sides.Ours) ||
		!bytes.Equal(merging.Theirs, sides.Theirs) {
		return nil
	}
	var records [3]*record.Record
	for i, tree := range []git.Tree{trees.Base, trees.Ours, trees.Theirs} {
		data, errRead := tree.Content(path.Join(agentDir, agent.RecordFile))
		if records[i], err = record.Parse(data); err != nil || errRead != nil {
			return nil
		}
	}
	successors := map[string][]string{}
	for _, name := range records[0].Names() {
		var tools [3][]string
		for i, record := range records {
			entry, _ := record.Get(name)
			tools[i] = ability.RecordedTools(entry)
		}
		for _, tool := range tools[0] {
			successors[tool] = nil
			for side, other := range map[int]int{1: 2, 2: 1} {
				if !slices.Contains(tools[side], tool) && slices.Contains(tools[other], tool) {
					successors[tool] = sets.Without(tools[side], tools[0])
				}
			}
		}
	}
	return successors
}
