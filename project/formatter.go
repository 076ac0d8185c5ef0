package project

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"git-loopengine/internal/git"
	"git-loopengine/internal/style"
	"git-loopengine/internal/typescript"
)

const formatterKey = "loopengine.formatter"

// Formatter is the user's formatter, which runs as a filter: content in, content out, %f for the path.
// If the user has set none, it leaves every file as it is.
type Formatter struct {
	Sources *Sources
	// Notify tells the user of output that was of no use.
	Notify func(string)
}

func formatterOf(a *Agent) (string, error) {
	config, err := a.Repo().Config()
	return config[formatterKey], err
}

// Ignore passes over line ends, byte order marks and what the formatter changes in an ability's files.
func (f Formatter) Ignore(ctx context.Context, installed Ability) Ignore {
	a, repo := installed.Agent, installed.Agent.Repo()
	restore := sync.OnceValue(func() error { return f.Sources.RestoreBase(ctx, installed, "") })
	return func(file string, from, to git.Entry) (bool, error) {
		same, err := sameButForLineEnds(repo, from, to)
		command, errConfig := formatterOf(a)
		if err = errors.Join(err, errConfig); same || err != nil || command == "" {
			return same, err
		}
		// A formatter takes a hundred times as long as the rest of `status`, and a yes stays true for ever.
		remembered := fmt.Sprintf("formatted/%x", sha256.Sum256([]byte(command+string(from.ID+to.ID))))
		if _, err := os.Stat(repo.StateFile(remembered)); err == nil {
			return true, nil
		}
		if has, _ := repo.Has(from.ID); !has && (!installed.HasLock() || restore() != nil) {
			return false, ctx.Err() // then it has to count as an edit
		}
		if like, err := compareTexts(repo, from, to, style.MayBeSame); !like {
			return false, err
		}
		formatted, err := f.format(a, a.Path(file), from)
		if same = formatted.ID == to.ID; same {
			_ = repo.WriteState(remembered, nil) // without it the next run is only slower
		}
		return same, err
	}
}

// IgnoreUnrun is Ignore for code that nobody has reviewed, whose formatter's settings may be a program.
// It starts no formatter, and passes over only what can be shown to be layout.
func IgnoreUnrun(a *Agent) Ignore {
	return func(file string, from, to git.Entry) (bool, error) {
		same, err := sameButForLineEnds(a.Repo(), from, to)
		command, errConfig := formatterOf(a)
		has, _ := a.Repo().Has(from.ID) // what cannot be read counts as an edit
		if err = errors.Join(err, errConfig); same || err != nil || command == "" || !has {
			return same, err
		}
		return compareTexts(a.Repo(), from, to, func(from, to []byte) bool {
			// Same trusts that a formatter made the change. In prose, a moved blank or a lost mark may be an edit.
			sameWords := slices.EqualFunc(bytes.Fields(from), bytes.Fields(to), bytes.Equal)
			return (sameWords || typescript.IsScript(file) || path.Ext(file) == ".json") && style.Same(file, from, to)
		})
	}
}

func compareTexts(repo *git.Repo, from, to git.Entry, same func(from, to []byte) bool) (bool, error) {
	before, errBefore := smallText(repo, from)
	after, errAfter := smallText(repo, to)
	return before != nil && after != nil && same(before, after), errors.Join(errBefore, errAfter)
}

// format returns a file as the formatter writes it, or as it is if the formatter does not take it.
func (f Formatter) format(a *Agent, at string, entry git.Entry) (git.Entry, error) {
	command, err := formatterOf(a)
	if command == "" {
		return entry, err
	}
	content, err := smallText(a.Repo(), entry)
	if content == nil {
		return entry, err
	}
	formatted, err := git.Filter(a.Repo(), command, a.Project, at, content)
	switch {
	case git.ExitCode(err) == git.ExitNotFound:
		return entry, fmt.Errorf("the formatter `%s` could not be started: %w\n"+
			"install it, or run `git config --unset %s`",
			command, err, formatterKey)
	case git.ExitCode(err) > 0 && path.Ext(at) != ".ts":
		return entry, nil // a kind of file that it does not know
	case git.ExitCode(err) > 0 || err == nil && len(formatted) == 0:
		f.Notify(fmt.Sprintf("the formatter gave no text for %s, which is taken as it is; "+
			"it must read standard input and write standard output, as `prettier --stdin-filepath %%f` does", at))
		return entry, nil
	case err != nil || bytes.Equal(formatted, content):
		return entry, err
	}
	open := func() io.Reader { return bytes.NewReader(formatted) }
	ids, err := a.Repo().Worktree.Store([]git.Incoming{{Path: at, Size: int64(len(formatted)), Open: open}})
	if err != nil {
		return entry, err
	}
	return git.Entry{Mode: entry.Mode, ID: ids[0]}, nil
}

// FormatSides formats the base and theirs of a file, unless the user's own version is nearer to the
// unformatted text. Theirs may be committed, so it must stay the same program or document.
func (f Formatter) FormatSides(a *Agent, file git.Stages) (git.Stages, error) {
	base, err := f.format(a, file.Path, file.Base)
	if err != nil {
		return file, err
	}
	if base != file.Base {
		if nearer, err := nearerTo(a.Repo(), file.Ours, file.Base, base); err != nil || nearer {
			return file, err
		}
	}
	theirs, err := f.format(a, file.Path, file.Theirs)
	if file.Base = base; err != nil || theirs == file.Theirs {
		return file, err
	}
	same, err := compareTexts(a.Repo(), file.Theirs, theirs, func(from, to []byte) bool {
		return style.Same(file.Path, from, to)
	})
	if same {
		file.Theirs = theirs
	} else {
		f.Notify(fmt.Sprintf("the formatter changed more than the layout of %s, as far as can be told, "+
			"so it is taken as published", file.Path))
	}
	return file, err
}

// nearerTo says whether a file shares more of its lines with one text than with another.
func nearerTo(repo *git.Repo, file, one, other git.Entry) (bool, error) {
	var lines [3]map[string]bool
	for i, entry := range []git.Entry{file, one, other} {
		text, err := smallText(repo, entry)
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
