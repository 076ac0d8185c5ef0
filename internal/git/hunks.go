package git

import (
	"fmt"
	"path"
	"strings"
)

// Hunks returns what Patch shows below the header of each change, in one process however many
// places the changes come from. That of a binary file is a line that says so.
func (r *Repo) Hunks(changes []Change) ([]string, error) {
	// Each file gets a number and is on both sides, so that git pairs it with no other.
	from, to, empty := Edits{}, Edits{}, r.PutBlob(nil)
	file := func(entry Entry) Entry {
		if !entry.Exists() || entry.Mode == ModeSubmodule {
			entry.ID = empty
		}
		return Entry{Mode: ModeFile, ID: entry.ID}
	}
	names, named := make([]string, len(changes)), map[Change]string{}
	for i, change := range changes {
		change.Path = path.Ext(change.Path)
		if strings.Trim(change.Path, ".abcdefghijklmnopqrstuvwxyz") != "" {
			change.Path = ""
		}
		if named[change] == "" {
			name := fmt.Sprint(i, change.Path)
			named[change], from[name], to[name] = name, file(change.From), file(change.To)
		}
		names[i] = named[change]
	}
	before, err := r.Tree("").Edit(from)
	if err != nil {
		return nil, err
	}
	after, err := r.Tree("").Edit(to)
	if err != nil {
		return nil, err
	}
	patch, err := r.Patch(before, after, false)
	byName := map[string]string{}
	for section := range strings.SplitSeq("\n"+string(patch), "\ndiff --git a/") {
		name, _, _ := strings.Cut(section, " ")
		if start := strings.Index(section, "\n@@"); start >= 0 {
			byName[name] = strings.TrimSuffix(section[start+1:], "\n") + "\n"
		} else {
			byName[name] = "Binary files differ\n"
		}
	}
	for i, name := range names {
		names[i] = byName[name]
	}
	return names, err
}
