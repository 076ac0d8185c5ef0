package review

import (
	"io"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

// maxScanned is the size of the largest file whose text is read.
const maxScanned = 4 << 20

// powerfulModules are Node's modules that reach beyond the process; harmlessModules are the rest.
const (
	powerfulModules = "child_process cluster dgram dns fs http http2 https inspector module net os process repl " +
		"sqlite tls v8 vm wasi worker_threads"
	harmlessModules = "assert async_hooks buffer console constants crypto diagnostics_channel events path perf_hooks " +
		"punycode querystring " +
		"readline stream string_decoder test timers tty url util zlib loopengine"
)

// scanKey has all that the result of a scan depends on, so that agents share the work.
type scanKey struct {
	git.Entry
	extension string
}

func keyOf(file git.NamedEntry) scanKey { return scanKey{file.Entry, path.Ext(file.Name)} }

// scanned is what a file shows of its reach.
type scanned struct {
	script typescript.Script
	facts  []fact
}

// fact is a Reach that need not be new. Facts with the same kind and key are the same.
type fact struct {
	Reach
	key string
}

func (s *scanned) add(kind ReachKind, what string, line int) {
	s.facts = append(s.facts, fact{Reach{Kind: kind, What: what, Line: line}, what})
}

func (r *reviewer) scannedAs(file git.NamedEntry) *scanned {
	if found := r.scanned[keyOf(file)]; found != nil {
		return found
	}
	return &scanned{}
}

// scan reads the files in two round trips, holding one at a time.
func (r *reviewer) scan(files []git.NamedEntry) error {
	var keys []scanKey
	var ids []string
	for _, file := range files {
		if key := keyOf(file); file.Exists() && r.scanned[key] == nil {
			if r.scanned[key] = (&scanned{}); file.Mode == git.ModeSubmodule {
				r.scanned[key].unread("a submodule", key)
			} else {
				keys, ids = append(keys, key), append(ids, string(file.ID))
			}
		}
	}
	headers, err := r.repo.Headers(ids...)
	if err != nil {
		return err
	}
	var streamed []scanKey
	ids = nil
	for i, key := range keys {
		switch {
		case headers[i].ID == "":
			pending, err := r.repo.Blob(key.ID)
			if err != nil {
				return err
			}
			r.scanned[key].read(key, pending, int64(len(pending)))
		case headers[i].Size > maxScanned:
			r.scanned[key].read(key, nil, headers[i].Size)
		default:
			streamed, ids = append(streamed, key), append(ids, string(key.ID))
		}
	}
	return r.repo.Stream(ids, func(i int, header git.Header, content io.Reader) error {
		data := make([]byte, header.Size)
		_, err := io.ReadFull(content, data)
		r.scanned[streamed[i]].read(streamed[i], data, header.Size)
		return err
	})
}

// unread notes a file whose reach cannot be told, so that each change of it is new.
func (s *scanned) unread(what string, key scanKey) {
	s.facts = append(s.facts, fact{Reach{Kind: ReachFile, What: what + ", which was not read"}, string(key.ID)})
}

func (s *scanned) read(key scanKey, data []byte, size int64) {
	isScript := typescript.IsScript(key.extension)
	isProgram := !isScript && (key.Mode == git.ModeExecutable ||
		slices.Contains([]string{".sh", ".py", ".ps1", ".bat", ".node", ".wasm"}, key.extension))
	isProse := strings.EqualFold(key.extension, ".md")
	switch {
	case key.Mode == git.ModeLink:
		s.unread("a link to "+string(data), key)
		return
	case isProgram:
		s.unread("a program", key)
	}
	if size > maxScanned {
		if isScript || isProse {
			s.unread("a file of more than 4 MiB", key)
		}
		return
	}
	s.readHidden(data)
	if isScript {
		s.readScript(key, data)
	} else if isProse || isProgram {
		for _, host := range typescript.HostsIn(data) {
			s.add(ReachHost, host, 0)
		}
	}
}

func (s *scanned) readHidden(data []byte) {
	found := text.Hidden(data)
	if len(found) == 0 {
		return
	}
	decoded, _ := text.Decode(data) // Hidden finds nothing in what does not decode
	lines := strings.Split(string(decoded), "\n")
	for _, place := range found {
		s.facts = append(s.facts, fact{
			Reach{Kind: ReachHidden, What: place.Message, Line: place.Line}, lines[place.Line-1],
		})
	}
}

func (s *scanned) readScript(key scanKey, source []byte) {
	if s.script = typescript.Scan(source); s.script.Unread != "" {
		s.unread("a script that "+s.script.Unread, key)
	}
	for _, read := range s.script.EnvReads {
		s.add(ReachEnv, read.Name, read.Line)
	}
	for _, host := range typescript.Hosts(source) {
		s.add(ReachHost, host, 0)
	}
	for _, power := range typescript.Powers(source) {
		s.add(ReachCode, power.Does, power.Line)
	}
	for _, imported := range s.script.Imports {
		segments := strings.Split(strings.TrimPrefix(imported.Path, "node:"), "/")
		switch name := segments[0]; {
		case name == "." || name == "..": // where it leads depends on the file's place
		case slices.Contains(strings.Fields(harmlessModules), name):
		case slices.Contains(strings.Fields(powerfulModules), name):
			s.add(ReachImport, name, imported.Line)
		case name == "" || name[0] == '#' || strings.Contains(imported.Path, ":"):
			s.add(ReachImport, imported.Path, imported.Line)
		case name[0] == '@' && len(segments) > 1:
			s.add(ReachDependency, name+"/"+segments[1], imported.Line)
		default:
			s.add(ReachDependency, name, imported.Line)
		}
	}
}
