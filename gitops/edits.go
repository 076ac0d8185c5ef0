package gitops

import (
	"errors"
	"maps"
	"path"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
)

// Edit is one way in which an installed ability differs from what was published.
type Edit struct {
	Kind EditKind `json:"kind"`
	// Name is a file's path in the agent's folder, or a rule's or a tool's name.
	Name   string     `json:"name"`
	Change EditChange `json:"change"`
}

// EditKind says what was edited.
type EditKind string

// An index entry is a tool's import and element in tools/index.ts.
const (
	EditedFile  EditKind = "file"
	EditedRule  EditKind = "rule"
	EditedEntry EditKind = "index entry"
	EditedMCP   EditKind = "MCP block"
)

// EditChange says how.
type EditChange string

// Added is a file of the user's own in one of the ability's skills.
const (
	Modified EditChange = "modified"
	Deleted  EditChange = "deleted"
	Added    EditChange = "added"
)

// Edits compares an ability with its trailer file. Other line ends, and what only the formatter changed, are no edit.
func (w *Workspace) Edits(installed Installed) ([]Edit, error) {
	edits, err := w.fileEdits(installed)
	if err != nil {
		return nil, err
	}
	for _, more := range []func(Installed) ([]Edit, error){ruleEdits, indexEdits} {
		found, err := more(installed)
		// A shared file in conflict is an edit of the whole file, and no reason to show nothing.
		if unreadable, ok := errors.AsType[finding.List](err); ok {
			found = []Edit{{EditedFile, unreadable[0].File[len(installed.Agent.Path(""))+1:], Modified}}
		} else if err != nil {
			return nil, err
		}
		edits = append(edits, found...)
	}
	if installed.Entry != nil && !installed.Entry.MCP.Equal(installed.Lock.MCP) {
		edits = append(edits, Edit{EditedMCP, "in the record", Modified})
	}
	return edits, nil
}

func (w *Workspace) fileEdits(installed Installed) ([]Edit, error) {
	a := installed.Agent
	folder, err := a.Folder()
	if err != nil {
		return nil, err
	}
	var edits []Edit
	var modified []git.Change
	published := map[string]bool{}
	for _, file := range installed.Lock.Files {
		published[file.Installed] = true
		ours, err := folder.Entry(file.Installed)
		same := ours == FileEntry(file)
		if err == nil && !same && ours.Mode == FileEntry(file).Mode {
			same, err = w.onlyRestyled(FileEntry(file), ours)
		}
		switch {
		case err != nil:
			return nil, err
		case !ours.Exists():
			edits = append(edits, Edit{EditedFile, file.Installed, Deleted})
		case !same:
			modified = append(modified, git.Change{Path: file.Installed, From: FileEntry(file), To: ours})
		}
	}
	if modified, err = w.beyondFormatting(installed, modified); err != nil {
		return nil, err
	}
	for _, change := range modified {
		edits = append(edits, Edit{EditedFile, change.Path, Modified})
	}
	for _, skill := range installed.Lock.Skills() {
		tree, err := folder.Subtree(skill.Dir)
		if err != nil {
			return nil, err
		}
		files, err := tree.Files()
		if err != nil {
			return nil, err
		}
		for _, inside := range slices.Sorted(maps.Keys(files)) {
			if file := path.Join(skill.Dir, inside); !published[file] {
				edits = append(edits, Edit{EditedFile, file, Added})
			}
		}
	}
	return edits, nil
}

func (w *Workspace) beyondFormatting(installed Installed, changes []git.Change) ([]git.Change, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	f, err := w.formatter(installed.Agent.Project)
	if f == nil {
		return changes, err
	}
	restore := sync.OnceValue(func() error { return w.RestoreBase(installed, "") })
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, change := range changes {
		group.Go(func() error {
			same, err := f.onlyFormatted(installed.Agent.Path(change.Path), change.From, change.To, restore)
			if same && change.From.Mode == change.To.Mode {
				changes[i] = git.Change{}
			}
			if errors.Is(err, ErrNoBase) {
				return nil // then it has to count as an edit
			}
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(changes, func(change git.Change) bool { return change.Path == "" }), err
}

func ruleEdits(installed Installed) ([]Edit, error) {
	if len(installed.Lock.Rules) == 0 {
		return nil, nil
	}
	file, err := installed.Agent.Rules()
	if err != nil {
		return nil, err
	}
	position := map[string]int{}
	for i, rule := range slices.Backward(file.Rules) {
		position[rule.Name] = i + 1
	}
	var edits []Edit
	// Order decides only among the rules of one tool.
	last := map[string]int{}
	for _, rule := range installed.Lock.InstalledRules() {
		at := position[rule.Name]
		if at == 0 {
			edits = append(edits, Edit{EditedRule, rule.Name, Deleted})
		} else if !rule.Equal(file.Rules[at-1]) || file.Rules[at-1].Remarks != "" || at < last[rule.Tool] {
			edits = append(edits, Edit{EditedRule, rule.Name, Modified})
		}
		last[rule.Tool] = max(last[rule.Tool], at)
	}
	return edits, nil
}

func indexEdits(installed Installed) ([]Edit, error) {
	var edits []Edit
	for _, tool := range installed.Lock.Tools() {
		switch index, err := installed.Agent.Index(); {
		case err != nil:
			return nil, err
		case index.Customised(tool), index.Wired(tool) && len(index.Remarks(tool)) > 0:
			edits = append(edits, Edit{EditedEntry, tool.Installed, Modified})
		case !index.Wired(tool):
			edits = append(edits, Edit{EditedEntry, tool.Installed, Deleted})
		}
	}
	return edits, nil
}
