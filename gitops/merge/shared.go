package merge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// Shared merges the shared files, for upgrades and for the merge driver.
type Shared struct {
	// Snapshot is any of the repository, and spares parsing a file twice.
	Snapshot *project.Snapshot
	Labels   merging.Labels
	// Successors is for a merge of two people's work: see merging.Options.
	Successors map[string][]string
	// The rest is set when theirs is an ability's new version: see actauth.MergeOptions.
	Published    func(ruleName string) bool
	UnprovenBase bool
	RenamedTools map[string]string
}

// Merge merges the file at a path of the repository: by structure if it is shared, else by line.
func (m Shared) Merge(at string, sides merging.Sides) (merging.Merged, error) {
	options := merging.Options{
		Labels: m.Labels, Lines: m.Snapshot.Repo.MergeLines, Upgrade: m.Published != nil, Successors: m.Successors,
	}
	merged, err := m.byStructure(at, sides, options)
	file, _, _ := agent.SharedFile(at)
	if err != nil || wordsOf(m.Snapshot, file) == nil || bytes.Equal(sides.Ours, sides.Base) {
		return merged, err
	}
	return merging.Guard(sides, merged, options, wordsOf(m.Snapshot, file))
}

// PlainLabels name the sides of a merge of two people's work.
var PlainLabels = merging.Labels{Base: "base", Ours: "ours", Theirs: "theirs"}

// File merges two people's versions of a file, and says what clashed.
// What cannot be merged at all stays as a side has it.
func File(s *project.Snapshot, file git.Stages) (merged git.Entry, conflicts []string, err error) {
	switch {
	case file.Ours == file.Base || file.Ours == file.Theirs:
		return file.Theirs, nil, nil
	case file.Theirs == file.Base:
		return file.Ours, nil, nil
	}
	var texts [3][]byte
	for i, entry := range []git.Entry{file.Base, file.Ours, file.Theirs} {
		if entry.IsFile() {
			texts[i], err = s.Repo.Blob(entry.ID)
		} else if i > 0 || entry.Exists() {
			return cmp.Or(file.Ours, file.Theirs), []string{
				"one side changed it, and the other deleted it or made it a link",
			}, nil
		}
		if err != nil {
			return merged, nil, err
		}
	}
	result, err := Shared{Snapshot: s, Labels: PlainLabels}.Merge(file.Path, merging.Sides{
		Base: texts[0], Ours: texts[1], Theirs: texts[2],
	})
	if _, unparsed := errors.AsType[finding.List](err); unparsed || git.ExitCode(err) > 0 {
		return file.Ours, []string{"both sides changed it, and it is binary or does not parse"}, nil
	}
	merged = git.Entry{Mode: file.Theirs.Mode, ID: s.Repo.PutBlob(result.Text)}
	if file.Ours.Mode != file.Base.Mode {
		merged.Mode = file.Ours.Mode
	}
	return merged, result.Conflicts, err
}

// wordsOf returns the reader of a shared file that people write in, or nil.
// The record merges whole values, and has no comments.
func wordsOf(s *project.Snapshot, file string) func([]byte) merging.Words {
	return map[string]func([]byte) merging.Words{
		agent.IndexFile: toolindex.Words,
		agent.RulesFile: func(data []byte) merging.Words { return s.ParseRules(data).Words() },
	}[file]
}

func (m Shared) byStructure(at string, sides merging.Sides, options merging.Options) (merging.Merged, error) {
	file, agentDir, _ := agent.SharedFile(at)
	untouched := bytes.Equal(sides.Ours, sides.Base)
	switch {
	case file == agent.RulesFile:
		// Rules that only theirs changed can still override one that was written by hand.
		parse := m.Snapshot.ParseRules
		merged, err := actauth.Merge(parse(sides.Base), parse(sides.Ours), parse(sides.Theirs), actauth.MergeOptions{
			Options: options, Agent: path.Base(agentDir), Published: m.Published, UnprovenBase: m.UnprovenBase,
			RenamedTools: m.RenamedTools,
		})
		if err == nil && untouched && len(merged.Conflicts) == 0 {
			merged.Text = sides.Theirs
		}
		return merged, err
	case file == agent.IndexFile:
		return toolindex.Merge(sides, options, m.RenamedTools)
	case untouched:
		return merging.Merged{Text: sides.Theirs}, nil
	case file == agent.RecordFile:
		return record.Merge(sides, options)
	default:
		return m.Snapshot.Repo.MergeLines(sides, m.Labels)
	}
}

// LostText describes the user's text that a Replace dropped from the shared files, a line for each file.
// to may be nil.
func LostText(before, after *project.Agent, from, to *ability.Lock) ([]string, error) {
	to = cmp.Or(to, &ability.Lock{})
	tools, rules := to.Tools(), map[string]actauth.Rule{}
	for _, rule := range to.InstalledRules() {
		rules[rule.Name] = rule
	}
	written := map[string]merging.Words{
		agent.IndexFile: toolindex.WiringWords(slices.DeleteFunc(from.Tools(), func(tool toolindex.Tool) bool {
			return slices.Contains(tools, tool)
		})),
		agent.RulesFile: actauth.RuleWords(slices.DeleteFunc(from.InstalledRules(), func(rule actauth.Rule) bool {
			return rule.Equal(rules[rule.Name])
		})),
	}
	var lines []string
	for _, file := range sets.SortedKeys(written) {
		sides, err := readSides(git.TreeSides{Base: before.Tree(), Ours: before.Tree(), Theirs: after.Tree()},
			before.Path(file))
		if err != nil {
			return nil, err
		}
		if bytes.Equal(sides.Ours, sides.Theirs) {
			continue
		}
		words := wordsOf(before.Snapshot, file)
		if lost := words(sides.Ours).Beyond(words(sides.Theirs), written[file]); len(lost) > 0 {
			lines = append(lines, fmt.Sprintf("%s in %s", merging.Quote(lost), before.Path(file)))
		}
	}
	return lines, nil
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

// StagesAt returns what three trees have at a path.
func StagesAt(trees git.TreeSides, at string) (sides git.Stages, err error) {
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
