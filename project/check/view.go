package check

import (
	"fmt"
	"io/fs"
	"path"

	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
	"git-loopengine/project/access"
)

// view gathers the findings of one agent. After an error, which it keeps, files read as absent.
type view struct {
	access.Access
	checker *checker
	cache   *cache
	// toolFiles are the scripts in tools/, and wired those of the agent that its index loads.
	// It is nil if that is not known.
	toolFiles []string
	wired     map[string]bool
	// toolsInline says that the config sets the tools.
	toolsInline bool
	// faults are the findings of each file that has been analysed.
	faults  map[string]finding.List
	scripts map[string]*typescript.Script
	found   finding.List
	err     error
}

func (c *checker) view(a *project.Agent) *view {
	v := &view{
		checker: c, cache: c.cacheOf(a), faults: map[string]finding.List{}, scripts: map[string]*typescript.Script{},
	}
	v.Agent = a.In(c.Watched(v.cache.saw).Frozen())
	return v
}

func (v *view) failed(err error) bool {
	if err != nil && !project.IsAbsent(err) && v.err == nil {
		v.err = err
	}
	return err != nil
}

// read returns nil for a file that is not there.
func (v *view) read(name string) []byte {
	data, err := v.Snapshot.Read(name)
	v.failed(err)
	return data
}

// script spares the disk a read each time that a script is asked for.
func (v *view) script(name string) *typescript.Script {
	if v.scripts[name] == nil {
		script, err := v.Snapshot.Script(name)
		v.failed(err)
		v.scripts[name] = script
	}
	return v.scripts[name]
}

// filesIn lists the regular files below a folder of the agent.
func (v *view) filesIn(dir string) []string { return v.walk(nil, v.Path(dir), true) }

// walk follows a link to a folder only outside another, so that links cannot make it loop.
func (v *view) walk(names []string, dir string, followLinks bool) []string {
	entries, err := v.Snapshot.List(dir)
	v.failed(err)
	v.checkCase(dir, entries)
	for _, entry := range entries {
		name, mode := path.Join(dir, entry.Name()), entry.Type()
		isLink := mode&fs.ModeSymlink != 0
		if isLink {
			if info, err := v.Snapshot.Stat(name); !v.failed(err) {
				mode = info.Mode()
			}
		}
		if mode.IsRegular() {
			names = append(names, name)
		} else if mode.IsDir() && !project.IsForeign(entry.Name()) && (followLinks || !isLink) {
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
			v.fail(place{file: path.Join(dir, entry.Name())}, IDCaseClash, "rename one of them",
				"%s and %s would be one file on macOS and Windows", other, entry.Name())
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

// parsed reports a parser's error as the findings that it is.
func (v *view) parsed(err error) {
	found, err := finding.Split(err)
	v.found = append(v.found, found...)
	v.failed(err)
}
