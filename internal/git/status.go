package git

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"strings"
)

// Uncommitted is a tracked path whose index entry or file differs from HEAD.
type Uncommitted struct {
	Path             string
	Staged, Unstaged bool
	Unmerged         bool
	// Index is what is staged, or what HEAD has if nothing is.
	Index Entry
	// diskMode is 0 for a file that has been deleted.
	diskMode Mode
}

// Status lists the uncommitted changes below some folders, or everywhere.
func (w *Worktree) Status(dirs ...string) ([]Uncommitted, error) {
	args := append([]string{"status", "--porcelain=v2", "-z", "--untracked-files=no", "--no-renames",
		"--ignore-submodules=dirty", "--"}, dirs...)
	out, err := w.repo.git.output(w.repo.ctx, args...)
	var changes []Uncommitted
	for _, line := range splitNUL(out) {
		switch line[0] {
		case '1':
			fields := strings.SplitN(line, " ", 9)
			change := Uncommitted{
				Path: fields[8], Staged: fields[1][0] != '.', Unstaged: fields[1][1] != '.',
				diskMode: canonicalMode(fields[5]),
			}
			if mode := canonicalMode(fields[4]); mode != 0 {
				change.Index = Entry{Mode: mode, ID: ID(fields[7])}
			}
			changes = append(changes, change)
		case 'u':
			fields := strings.SplitN(line, " ", 11)
			changes = append(changes, Uncommitted{
				Path: fields[10], Staged: true, Unstaged: true, Unmerged: true, diskMode: canonicalMode(fields[6]),
			})
		}
	}
	return changes, err
}

// OnDisk returns the edits that make HEAD's tree what the work tree has for these files.
func (w *Worktree) OnDisk(files []Uncommitted) (Edits, error) {
	edits := Edits{}
	var incoming []Incoming
	for _, file := range files {
		entry := Entry{Mode: file.diskMode}
		switch {
		case !file.Unstaged || file.diskMode == ModeSubmodule:
			entry = file.Index
		case file.diskMode == ModeLink:
			// Without core.symlinks it is a plain file, which we never change.
			target, _ := os.Readlink(w.repo.Path(file.Path))
			entry.ID = w.repo.PutBlob([]byte(target))
		case entry.IsFile():
			data, err := os.ReadFile(w.repo.Path(file.Path))
			if err != nil {
				return nil, err
			}
			incoming = append(incoming, Incoming{Path: file.Path, Size: int64(len(data)), Open: func() io.Reader {
				return bytes.NewReader(data)
			}})
		}
		edits[file.Path] = entry
	}
	ids, err := w.Store(incoming)
	for i, id := range ids {
		edits[incoming[i].Path] = Entry{Mode: edits[incoming[i].Path].Mode, ID: id}
	}
	return edits, err
}

// AsOnDisk returns what the work tree has at some paths, whatever the index says of them. A folder counts as nothing.
func (w *Worktree) AsOnDisk(paths []string) (Edits, error) {
	files := make([]Uncommitted, len(paths))
	for i, at := range paths {
		files[i] = Uncommitted{Path: at, Unstaged: true, diskMode: w.diskMode(at)}
	}
	return w.OnDisk(files)
}

func (w *Worktree) diskMode(at string) Mode {
	switch info, err := os.Lstat(w.repo.Path(at)); {
	case err != nil:
	case info.Mode().IsRegular():
		return FileMode(info.Mode()&0o100 != 0)
	case info.Mode()&fs.ModeSymlink != 0:
		return ModeLink
	}
	return 0
}

// Unwatched lists the files below some folders that Status passes over, since they are marked
// assume-unchanged or skip-worktree. They may or may not have changed.
func (w *Worktree) Unwatched(dirs ...string) ([]Uncommitted, error) {
	out, err := w.repo.git.withEnv("GIT_FLUSH=0").output(w.repo.ctx,
		append([]string{"ls-files", "-z", "-v", "--stage", "--sparse", "--"}, dirs...)...)
	var files []Uncommitted
	for _, line := range splitNUL(out) {
		// tag mode id stage, where H is an ordinary file and M an unmerged one
		if line[0] == 'H' || line[0] == 'M' {
			continue
		}
		info, at, _ := strings.Cut(line, "\t")
		file := Uncommitted{Path: at, Unstaged: true, diskMode: w.diskMode(at)}
		tracked := canonicalMode(strings.Fields(info)[1])
		if (Entry{Mode: tracked}).IsFile() && file.diskMode != 0 && file.diskMode != ModeLink {
			file.diskMode = tracked
		}
		// A sparse checkout lacks its skipped files.
		if file.diskMode != 0 || line[0] == 'h' {
			files = append(files, file)
		}
	}
	return files, err
}

// InIndex returns those of the files that git tracks.
func (w *Worktree) InIndex(files ...string) ([]string, error) {
	out, err := w.repo.git.output(w.repo.ctx, append([]string{"ls-files", "-z", "--deduplicate", "--"}, files...)...)
	return splitNUL(out), err
}

// Stage gives the index a path as the work tree has it, or lacks it.
func (w *Worktree) Stage(path string) error {
	_, err := w.repo.git.output(w.repo.ctx, "update-index", "--add", "--remove", "--", path)
	return err
}
