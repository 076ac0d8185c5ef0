package git

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"git-loopengine/internal/merging"
)

// MergeDriver is the name of this tool's merge driver in git's configuration and attributes.
const MergeDriver = "loopengine"

// TreeSides are the three trees of a merge.
type TreeSides struct {
	Base, Ours, Theirs Tree
}

// Stages is a path that did not merge, with what each side has there.
type Stages struct {
	Path               string
	Base, Ours, Theirs Entry
	// SetAsideFrom is the file's own path, if the other side has something of another type there.
	SetAsideFrom string
}

// MergeTrees merges with git. Conflicting files hold markers in the result.
func (r *Repo) MergeTrees(sides TreeSides, labels merging.Labels) (Tree, []Stages, error) {
	merge, err := r.mergeTree(sides, "merge.conflictStyle=diff3", "merge.renames=true", "merge.directoryRenames=false",
		"core.abbrev=no")
	if err != nil {
		return Tree{}, nil, err
	}
	if err := r.collect(merge.tree); err != nil {
		return Tree{}, nil, err
	}
	// Git labels the sides with the ids of our throwaway commits.
	relabel := strings.NewReplacer(string(merge.base), labels.Base, string(merge.ours), labels.Ours,
		string(merge.theirs), labels.Theirs)
	merged, edits := r.Tree(merge.tree), Edits{}
	for i, conflict := range merge.conflicts {
		for _, side := range []Entry{conflict.Base, conflict.Ours, conflict.Theirs} {
			if side.Exists() {
				if err := r.collect(side.ID); err != nil {
					return Tree{}, nil, err
				}
			}
		}
		entry, err := merged.Entry(conflict.Path)
		if err != nil {
			return Tree{}, nil, err
		}
		if entry.IsFile() {
			data, err := r.Blob(entry.ID)
			if err != nil {
				return Tree{}, nil, err
			}
			entry.ID = r.PutBlob([]byte(relabel.Replace(string(data))))
			edits[conflict.Path] = entry
		}
		for side, name := range map[ID]string{merge.ours: "~ours", merge.theirs: "~theirs"} {
			if own, setAside := strings.CutSuffix(conflict.Path, "~"+string(side)); setAside {
				edits[conflict.Path], edits[own+name] = Entry{}, entry
				merge.conflicts[i].Path, merge.conflicts[i].SetAsideFrom = own+name, own
			}
		}
	}
	merged, err = merged.Edit(edits)
	return merged, merge.conflicts, err
}

// PlainMerge returns the tree that git would merge without our merge driver, or "" if it would conflict.
func (r *Repo) PlainMerge(sides TreeSides) (ID, error) {
	merge, err := r.mergeTree(sides, "merge."+MergeDriver+".driver=git merge-file --quiet %A %O %B")
	if err != nil || !merge.clean {
		return "", err
	}
	return merge.tree, nil
}

type treeMerge struct {
	base, ours, theirs, tree ID
	clean                    bool
	conflicts                []Stages
}

// mergeTree wraps the trees in throwaway commits: git 2.39 cannot be told a merge base, and
// finding one in real history would take longer than the merge.
func (r *Repo) mergeTree(sides TreeSides, settings ...string) (treeMerge, error) {
	const nobody = "nobody <> 0 +0000"
	var merge treeMerge
	merge.base = r.putCommit(sides.Base, nil, nobody, nobody, "base\n")
	merge.ours = r.putCommit(sides.Ours, []ID{merge.base}, nobody, nobody, "ours\n")
	merge.theirs = r.putCommit(sides.Theirs, []ID{merge.base}, nobody, nobody, "theirs\n")
	trial, err := r.trial(merge.ours, merge.theirs)
	if err != nil {
		return merge, err
	}
	out, err := trial.withConfig(settings...).output(r.ctx, "merge-tree", "--write-tree", "-z", "--no-messages",
		string(merge.ours), string(merge.theirs))
	fields := splitNUL(out)
	if len(fields) == 0 || err != nil && ExitCode(err) != 1 {
		return merge, fmt.Errorf("merging needs git 2.38 or later, and failed: %w", err)
	}
	merge.tree, merge.clean = ID(fields[0]), err == nil
	for _, field := range fields[1:] {
		var entry Entry
		var stage int
		info, path, _ := strings.Cut(field, "\t")
		if _, err := fmt.Sscanf(info, "%o %s %d", &entry.Mode, &entry.ID, &stage); err != nil ||
			stage < 1 || stage > 3 {
			return merge, fmt.Errorf("git merge-tree printed %q, which is not an index entry", field)
		}
		if n := len(merge.conflicts); n == 0 || merge.conflicts[n-1].Path != path {
			merge.conflicts = append(merge.conflicts, Stages{Path: path})
		}
		last := &merge.conflicts[len(merge.conflicts)-1]
		*[]*Entry{&last.Base, &last.Ours, &last.Theirs}[stage-1] = entry
	}
	return merge, nil
}

// MergeLines merges three texts by line. It is the Lines of merging.Options.
func (r *Repo) MergeLines(sides merging.Sides, labels merging.Labels) (merging.Merged, error) {
	parent, err := r.ScratchDir()
	if err != nil {
		return merging.Merged{}, err
	}
	dir, err := os.MkdirTemp(parent, "lines")
	if err != nil {
		return merging.Merged{}, err
	}
	args := []string{
		"merge-file", "--stdout", "--diff3", "-L", labels.Ours, "-L", labels.Base, "-L", labels.Theirs, "--",
	}
	for i, side := range [][]byte{sides.Ours, sides.Base, sides.Theirs} {
		file := filepath.Join(dir, fmt.Sprint(i))
		if err := os.WriteFile(file, side, 0o600); err != nil {
			return merging.Merged{}, err
		}
		args = append(args, file)
	}
	out, err := r.git.output(r.ctx, args...)
	// The status counts the conflicts, up to 127.
	if count := ExitCode(err); count > 0 && count < 128 {
		return merging.Merged{Text: out, Conflicts: []string{"both sides changed the same lines"}}, nil
	}
	return merging.Merged{Text: bytes.Clone(out)}, err
}
