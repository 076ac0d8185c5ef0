package check

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"syscall"

	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
)

// view reads one agent's files and gathers its findings. After an error, which it keeps, files read as absent.
type view struct {
	Target
	snapshot *Snapshot
	files    fs.FS
	cache    *cache
	facts    map[string]*facts
	found    finding.List
	err      error
}

func (s *Snapshot) view(target Target) *view {
	v := &view{Target: target, snapshot: s, files: s.disk, cache: s.cacheOf(target), facts: map[string]*facts{}}
	if s.disk == nil {
		v.files = linkedTree{s.tree, v.cache.saw}
	}
	return v
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

func (v *view) failed(err error) bool {
	if err != nil && !isAbsent(err) && v.err == nil {
		v.err = err
	}
	return err != nil
}

func (v *view) isFile(name string) bool {
	if v.facts[name] != nil {
		return true
	}
	info, err := fs.Stat(v.files, name)
	return !v.failed(err) && info.Mode().IsRegular()
}

// read returns nil for a file that is not there.
func (v *view) read(name string) []byte {
	if !v.isFile(name) {
		return nil
	}
	data, err := fs.ReadFile(v.files, name)
	if v.failed(err) {
		return nil
	}
	if data == nil {
		return []byte{}
	}
	return data
}

// filesIn lists the regular files below a folder of the agent.
func (v *view) filesIn(dir string) []string {
	if info, err := fs.Stat(v.files, v.File(dir)); v.failed(err) || !info.IsDir() {
		return nil
	}
	return v.walk(nil, v.File(dir), true)
}

// walk follows a link to a folder only outside another, so that links cannot make it loop.
func (v *view) walk(names []string, dir string, followLinks bool) []string {
	entries, err := fs.ReadDir(v.files, dir)
	v.failed(err)
	v.checkCase(dir, entries)
	for _, entry := range entries {
		name, mode := path.Join(dir, entry.Name()), entry.Type()
		isLink := mode&fs.ModeSymlink != 0
		if isLink {
			if info, err := fs.Stat(v.files, name); !v.failed(err) {
				mode = info.Mode()
			}
		}
		if mode.IsRegular() {
			names = append(names, name)
		} else if mode.IsDir() && !isForeign(entry.Name()) && (followLinks || !isLink) {
			names = v.walk(names, name, followLinks && !isLink)
		}
	}
	return names
}

func (v *view) checkCase(dir string, entries []fs.DirEntry) {
	spelled := make(map[string]string, len(entries))
	for _, entry := range entries {
		folded := files.Fold(entry.Name())
		if other, twice := spelled[folded]; twice {
			v.fail(place{file: path.Join(dir, entry.Name())}, IDCaseClash, "rename one of them", "%s and %s would be one file on macOS and Windows", other, entry.Name())
		}
		spelled[folded] = entry.Name()
	}
}

// place is where a finding is.
type place struct {
	file         string
	line, column int
}

func (p place) finding(severity finding.Severity, id, fix, format string, args ...any) finding.Finding {
	return finding.Finding{
		ID: id, Severity: severity, File: p.file, Line: max(p.line, 1), Column: max(p.column, 1),
		Message: text.OneLine(fmt.Sprintf(format, args...)), Fix: text.OneLine(fix),
	}
}

func (v *view) fail(at place, id, fix, format string, args ...any) {
	v.found = append(v.found, at.finding(finding.Error, id, fix, format, args...))
}

func (v *view) warn(at place, id, fix, format string, args ...any) {
	v.found = append(v.found, at.finding(finding.Warning, id, fix, format, args...))
}

// parsed reports a parser's error as the findings that it is, and says whether there was none.
func (v *view) parsed(file string, err error) bool {
	if found, ok := errors.AsType[finding.List](err); ok {
		v.found = append(v.found, found.In(file)...)
		return false
	}
	return !v.failed(err)
}
