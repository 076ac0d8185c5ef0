package gitops

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/git"
	"git-loopengine/internal/style"
)

const formatterKey = "loopengine.formatter"

// formatter runs the user's formatter as a filter: content in, content out, %f for the path.
type formatter struct {
	w       *Workspace
	command string
	project string
}

// formatter returns nil if the user has set none.
func (w *Workspace) formatter(project string) (*formatter, error) {
	config, err := w.Repo.Config()
	if command := config[formatterKey]; err == nil && command != "" {
		return &formatter{w: w, command: command, project: project}, nil
	}
	return nil, err
}

// format returns a file as the formatter writes it, or as it is if the formatter does not take it.
func (f *formatter) format(at string, entry git.Entry) (git.Entry, error) {
	content, err := f.w.smallText(entry)
	if content == nil {
		return entry, err
	}
	formatted, err := f.w.Repo.Filter(f.command, f.project, at, content)
	switch {
	case git.ExitCode(err) == git.ExitNotFound:
		return entry, fmt.Errorf("the formatter `%s` could not be started: %w\ninstall it, or run `git config --unset %s`", f.command, err, formatterKey)
	case git.ExitCode(err) > 0 && path.Ext(at) != ".ts":
		return entry, nil // a kind of file that it does not know
	case git.ExitCode(err) > 0 || err == nil && len(formatted) == 0:
		f.w.Notify(fmt.Sprintf("the formatter gave no text for %s, which is taken as it is; it must read standard input and write standard output, as `prettier --stdin-filepath %%f` does", at))
		return entry, nil
	case err != nil || bytes.Equal(formatted, content):
		return entry, err
	}
	ids, err := f.w.Repo.Store([]git.Incoming{{Path: at, Size: int64(len(formatted)), Open: func() io.Reader { return bytes.NewReader(formatted) }}})
	if err != nil {
		return entry, err
	}
	return git.Entry{Mode: entry.Mode, ID: ids[0]}, nil
}

// formatSides puts the base and theirs of each file through the formatter, unless the user's own
// version is nearer to the published text: then formatting would only make them differ from it.
func (w *Workspace) formatSides(a *Agent, files []git.Stages) error {
	f, err := w.formatter(a.Project)
	if f == nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i := range files {
		file := &files[i]
		if strings.HasPrefix(file.Path, a.Path(agent.LockDir)+"/") {
			continue
		}
		group.Go(func() error {
			base, err := f.format(file.Path, file.Base)
			if err != nil {
				return err
			}
			if nearer, err := w.nearerTo(file.Ours, file.Base, base); err != nil || nearer {
				return err
			}
			file.Base = base
			file.Theirs, err = f.formatToCommit(file.Path, file.Theirs)
			return err
		})
	}
	return group.Wait()
}

// formatToCommit is format for text that may be committed, which must stay the same program or document.
func (f *formatter) formatToCommit(at string, entry git.Entry) (git.Entry, error) {
	formatted, err := f.format(at, entry)
	if err != nil || formatted == entry {
		return entry, err
	}
	before, errBefore := f.w.Repo.Blob(entry.ID)
	after, errAfter := f.w.Repo.Blob(formatted.ID)
	if err := errors.Join(errBefore, errAfter); err != nil || style.Same(at, before, after) {
		return formatted, err
	}
	f.w.Notify(fmt.Sprintf("the formatter changed more than the layout of %s, as far as can be told, so it is taken as published", at))
	return entry, nil
}

// nearerTo says whether a file shares more of its lines with one text than with another.
func (w *Workspace) nearerTo(file, one, other git.Entry) (bool, error) {
	var lines [3]map[string]bool
	for i, entry := range []git.Entry{file, one, other} {
		text, err := w.smallText(entry)
		if err != nil {
			return false, err
		}
		lines[i] = map[string]bool{}
		for line := range strings.Lines(string(text)) {
			lines[i][strings.TrimRight(line, "\r\n")] = true
		}
	}
	lead := 0
	for line := range lines[0] {
		if lines[1][line] {
			lead++
		}
		if lines[2][line] {
			lead--
		}
	}
	return lead > 0, nil
}

// onlyFormatted says whether ours is the published file and nothing but formatted. A yes stays
// true for ever, so it is remembered: a formatter takes a hundred times as long as the rest of `status`.
func (f *formatter) onlyFormatted(at string, published, ours git.Entry, restore func() error) (bool, error) {
	memo := fmt.Sprintf("formatted/%x", sha256.Sum256([]byte(f.command+string(published.ID+ours.ID))))
	if _, err := os.Stat(f.w.Repo.StateFile(memo)); err == nil {
		return true, nil
	}
	if err := restore(); err != nil {
		return false, err
	}
	formatted, err := f.format(at, published)
	if err != nil || formatted.ID != ours.ID {
		return false, err
	}
	_ = f.w.Repo.WriteState(memo, nil) // without it the next run is only slower
	return true, nil
}
