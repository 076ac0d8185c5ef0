package git

import (
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Edits maps paths to what they become. The zero Entry deletes a file.
type Edits map[string]Entry

// Edit returns the tree with the edits made. New objects stay pending. It refuses to put a
// folder in place of a file or link, or a file in place of a folder, unless the edits delete that.
func (t Tree) Edit(edits Edits) (Tree, error) {
	edited, err := t.edit("", edits)
	if err == nil && edited.ID == "" {
		edited = t.objects.putTree(nil)
	}
	return edited, err
}

func (t Tree) edit(dir string, edits Edits) (Tree, error) {
	entries, err := t.List()
	if err != nil {
		return t, err
	}
	here, below := Edits{}, map[string]Edits{}
	for at, entry := range edits {
		name, rest, nested := strings.Cut(at, "/")
		if !nested {
			here[name] = entry
			continue
		}
		if below[name] == nil {
			below[name] = Edits{}
		}
		below[name][rest] = entry
	}
	for name := range below {
		if _, edited := here[name]; !edited {
			here[name] = unlessDir(findEntry(entries, name))
		}
	}
	changed := Edits{}
	for name, file := range here {
		old := findEntry(entries, name)
		folder := t.folder(old)
		if below[name] != nil {
			if folder, err = folder.edit(path.Join(dir, name), below[name]); err != nil {
				return t, err
			}
		}
		entry := file
		if folder.ID != "" {
			if file.Exists() {
				return t, fmt.Errorf("%s would have to be both a folder and a file or link; "+
					"move what is there out of the way, and commit", path.Join(dir, name))
			}
			entry = Entry{Mode: ModeDir, ID: folder.ID}
		}
		if entry != old {
			changed[name] = entry
		}
	}
	return t.with(entries, changed), nil
}

// with returns the folder with some of its own entries replaced. Git keeps no empty folder.
func (t Tree) with(entries []NamedEntry, changed Edits) Tree {
	if len(changed) == 0 {
		return t
	}
	var kept []NamedEntry
	var needs []ID
	for _, entry := range entries {
		if _, replaced := changed[entry.Name]; !replaced {
			kept = append(kept, entry)
		}
	}
	for name, entry := range changed {
		if entry.Exists() {
			kept, needs = append(kept, NamedEntry{name, entry}), append(needs, entry.ID)
		}
	}
	if len(kept) == 0 {
		return t.objects.Tree("")
	}
	return t.objects.putTree(kept, append(needs, t.objects.stillNeeded(t.ID, kept)...)...)
}

// stillNeeded returns those of a pending tree's unwritten children that its edited copy keeps.
func (o *Objects) stillNeeded(tree ID, entries []NamedEntry) []ID {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.pending[tree] == nil {
		return nil
	}
	waiting := map[ID]bool{}
	for _, id := range o.pending[tree].needs {
		waiting[id] = true
	}
	var needs []ID
	for _, entry := range entries {
		if waiting[entry.ID] {
			needs = append(needs, entry.ID)
		}
	}
	return needs
}

func (o *Objects) putTree(entries []NamedEntry, needs ...ID) Tree {
	sortKey := func(e NamedEntry) string {
		if e.IsDir() {
			return e.Name + "/"
		}
		return e.Name
	}
	slices.SortFunc(entries, func(a, b NamedEntry) int { return strings.Compare(sortKey(a), sortKey(b)) })
	var data []byte
	for _, entry := range entries {
		data = append(append(append(strconv.AppendUint(data, uint64(entry.Mode), 8), ' '), entry.Name...), 0)
		data, _ = hex.AppendDecode(data, []byte(entry.ID)) // ids come from git or from a checked trailer file
	}
	return o.Tree(o.put(KindTree, data, needs))
}
