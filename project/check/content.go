package check

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// reading is a way to analyse a file's content, whose findings are the same wherever the file is.
type reading string

const (
	asText   reading = "text"
	asScript reading = "script"
)

func (r reading) analyse(name string, data []byte) finding.List {
	found := text.ConflictMarkers(name, data)
	if r == asScript && found == nil {
		found = typescript.CheckSyntax(name, data)
	}
	return append(found, text.Hidden(data)...).In("")
}

// read returns nothing for a skill's asset that is binary, or too large to be meant for a model.
func (r reading) read(name string, size int64, content io.Reader) ([]byte, error) {
	const sniffed, largest = 8000, 8 << 20
	if r == asText && !files.IsMarkdown(name) {
		buffered := bufio.NewReaderSize(content, sniffed)
		if start, _ := buffered.Peek(sniffed); size > largest || bytes.IndexByte(start, 0) >= 0 {
			return nil, nil
		}
		content = buffered
	}
	data := make([]byte, size)
	_, err := io.ReadFull(content, data)
	return data, err
}

// report analyses files and adds their findings.
func (v *view) report(how reading, names ...string) {
	v.analyse(how, names...)
	for _, name := range names {
		v.found = append(v.found, v.faults[name].In(name)...)
	}
}

// isBroken says whether a script does not parse, so that only a part of it may be known.
func (v *view) isBroken(name string) bool {
	v.analyse(asScript, name)
	return slices.ContainsFunc(v.faults[name], func(f finding.Finding) bool { return f.ID != text.IDHidden })
}

// analyse finds the faults of files, on every core. Content that was analysed before, in this
// run or an earlier one, is not parsed again, and in a tree it is not even read.
func (v *view) analyse(how reading, names ...string) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, done := v.faults[name]
		return done || v.checker.planned != nil && !v.checker.planned.changed[name]
	})
	found := make([]finding.List, len(names))
	key := func(i int, id git.ID) string { return string(how) + strconv.Quote(path.Ext(names[i])) + string(id) }
	learn := func(i int, id git.ID, data []byte) {
		found[i] = v.cache.faults(key(i, id), func() finding.List { return how.analyse(names[i], data) })
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	var ids []git.ID
	var unread []int
	for i, name := range names {
		if v.Snapshot.OnDisk() {
			group.Go(func() error {
				data, err := v.readAs(how, name)
				learn(i, git.ID(fmt.Sprintf("%x", sha256.Sum256(data))), data)
				return err
			})
			continue
		}
		_, entry, err := v.Snapshot.Resolve(name)
		if v.failed(err); v.cache.knows(key(i, entry.ID)) {
			learn(i, entry.ID, nil)
		} else {
			ids, unread = append(ids, entry.ID), append(unread, i)
		}
	}
	if len(ids) > 0 {
		v.failed(v.Repo().ReadMany(ids, func(n int, header git.Header, content io.Reader) error {
			data, err := how.read(names[unread[n]], header.Size, content)
			group.Go(func() error { learn(unread[n], ids[n], data); return nil })
			return err
		}))
	}
	v.failed(group.Wait())
	for i, name := range names {
		v.faults[name] = found[i]
	}
}

func (v *view) readAs(how reading, name string) ([]byte, error) {
	if how == asScript {
		return v.Snapshot.Read(name) // the checks of its imports need it too
	}
	file, err := v.Snapshot.Sub("").Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return how.read(name, info.Size(), file)
}
