package check

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// facts are what a file's content shows, wherever the file is.
type facts struct {
	Findings finding.List       `json:",omitempty"`
	Script   *typescript.Script `json:",omitempty"`
	// Broken is set for a script that does not parse, so that Script may be only a part of it.
	Broken bool `json:",omitempty"`
	// Ability and Version are those of a trailer file.
	Ability, Version string `json:",omitempty"`
}

// reading is a way to analyse a file.
type reading string

const (
	asText     reading = "text"
	asScript   reading = "script"
	asTrailers reading = "trailers"
	// asTokens is asScript for a file whose own faults are not wanted.
	asTokens reading = "tokens"
)

func (r reading) analyse(name string, data []byte) *facts {
	if r == asTokens {
		script := typescript.Scan(data)
		return &facts{Script: &script}
	}
	f := &facts{Findings: text.ConflictMarkers(name, data)}
	if r == asScript {
		script := typescript.Scan(data)
		if f.Script = &script; f.Findings == nil {
			f.Findings = typescript.CheckSyntax(name, data)
		}
		f.Broken = len(f.Findings) > 0
	}
	if r == asTrailers && f.Findings == nil {
		if install, err := ability.ParseLock(data); err == nil {
			f.Ability, f.Version = install.Name, install.Version
		} else {
			f.Findings, _ = errors.AsType[finding.List](err)
		}
	}
	f.Findings = append(f.Findings, text.Hidden(data)...).In("")
	return f
}

// analyse finds the facts of files, on every core. Content that was analysed before, in this
// run or an earlier one, is not parsed again, and in a tree it is not even read.
func (v *view) analyse(how reading, names ...string) {
	if planned := v.snapshot.planned; planned != nil && how != asTokens {
		if how == asScript {
			v.analyse(asTokens, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return planned[name] })...)
		}
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !planned[name] })
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return v.facts[name] != nil })
	found := make([]*facts, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	key := func(i int, id string) string { return string(how) + strconv.Quote(path.Ext(names[i])) + id }
	learn := func(i int, key string, data []byte) {
		if found[i] = v.recall(key); found[i] == nil {
			once, _ := v.snapshot.analysed.LoadOrStore(key, sync.OnceValue(func() *facts { return how.analyse(names[i], data) }))
			found[i] = v.cache.learned(key, once.(func() *facts)())
		}
	}
	if tree, ok := v.files.(linkedTree); ok {
		var ids []git.ID
		var unknown []int
		for i, name := range names {
			if _, entry, err := tree.resolve(name); !v.failed(err) {
				if found[i] = v.recall(key(i, string(entry.ID))); found[i] == nil {
					ids, unknown = append(ids, entry.ID), append(unknown, i)
				}
			}
		}
		v.failed(v.snapshot.repo.ReadMany(ids, func(n int, header git.Header, content io.Reader) error {
			data, err := how.read(names[unknown[n]], header.Size, content)
			if err == nil {
				group.Go(func() error { learn(unknown[n], key(unknown[n], string(ids[n])), data); return nil })
			}
			return err
		}))
	} else {
		for i, name := range names {
			group.Go(func() error {
				data, err := v.readAs(how, name)
				if sum := sha256.Sum256(data); err == nil {
					learn(i, key(i, hex.EncodeToString(sum[:])), data)
				}
				return err
			})
		}
	}
	v.failed(group.Wait())
	for i, name := range names {
		if found[i] == nil {
			v.failed(errors.New("cannot read " + name))
			found[i] = &facts{Script: &typescript.Script{}}
		}
		v.facts[name] = found[i]
	}
}

// parseOnce parses each content once in a run. The result is shared, so it must not be changed.
func parseOnce[A, B any](v *view, kind string, data []byte, parse func([]byte) (A, B)) (A, B) {
	type key struct {
		kind, content string
		absent        bool
	}
	once, _ := v.snapshot.analysed.LoadOrStore(key{kind, string(data), data == nil}, sync.OnceValues(func() (A, B) { return parse(data) }))
	return once.(func() (A, B))()
}

func (v *view) recall(key string) *facts {
	if once, ok := v.snapshot.analysed.Load(key); ok {
		return v.cache.used(key, once.(func() *facts)())
	}
	known := v.cache.recall(key)
	if known != nil {
		v.snapshot.analysed.Store(key, func() *facts { return known })
	}
	return known
}

func (v *view) readAs(how reading, name string) ([]byte, error) {
	// The flag spares the four system calls with which Go would set it and clear it again.
	file, err := os.OpenFile(filepath.Join(v.snapshot.top, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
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
		if known := v.facts[name]; known != nil {
			v.found = append(v.found, known.Findings.In(name)...)
		}
	}
}

func (v *view) script(name string) *typescript.Script {
	if v.facts[name] == nil {
		v.analyse(asScript, name)
	}
	return v.facts[name].Script
}
