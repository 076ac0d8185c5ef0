package review

import (
	"io"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/program"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// maxScanned is the size of the largest file whose text is read.
const maxScanned = 4 << 20

// scanKey has all that the result of a scan depends on, so that agents share the work.
type scanKey struct {
	git.Entry
	extension string
}

// isAsset says whether a file can have nothing to report but hidden text.
func (k scanKey) isAsset() bool {
	return k.Mode == git.ModeFile && program.Named(k.extension) == program.Data &&
		!slices.Contains([]string{"", ".json", ".md"}, strings.ToLower(k.extension))
}

func keyOf(file git.NamedEntry) scanKey { return scanKey{file.Entry, path.Ext(file.Name)} }

// scanned is what a file shows of its reach.
type scanned struct {
	facts, hidden []fact
	// variableLike count as facts if some file beside it reads anyVariable that it is given.
	anyVariable  bool
	variableLike []fact
	writes       []typescript.Write
	// lookups count if some file beside it has them among its blind calls.
	lookups map[string]typescript.Power
	blind   map[string]bool
}

func (s *scanned) isBlank() bool {
	return len(s.facts)+len(s.hidden)+len(s.variableLike)+len(s.blind) == 0 && !s.anyVariable
}

func (s *scanned) hiddenIn(file string) []fact {
	found := slices.Clone(s.hidden)
	for i := range found {
		found[i].File = file
	}
	return found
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

// scan reads the files in one round trip, holding one at a time.
func (r *reviewer) scan(files []git.NamedEntry) error {
	var keys []scanKey
	var ids []git.ID
	for _, file := range files {
		if key := keyOf(file); file.Exists() && r.scanned[key] == nil {
			if r.scanned[key] = (&scanned{}); file.Mode == git.ModeSubmodule {
				r.scanned[key].unread("a submodule", key)
			} else if !r.validated[key.ID] || !key.isAsset() {
				keys, ids = append(keys, key), append(ids, file.ID)
			}
		}
	}
	return r.repo.ReadMany(ids, func(i int, header git.Header, content io.Reader) error {
		data := make([]byte, min(header.Size, maxScanned))
		_, err := io.ReadFull(content, data)
		r.scanned[keys[i]].read(keys[i], data, header.Size)
		if !r.validated[keys[i].ID] && header.Size <= maxScanned {
			r.scanned[keys[i]].readHidden(data)
		}
		return err
	})
}

// unread notes a file whose reach cannot be told, so that each change of it is new.
func (s *scanned) unread(what string, key scanKey) {
	s.facts = append(s.facts, fact{Reach{Kind: ReachFile, What: what + ", which was not read"}, string(key.ID)})
}

func (s *scanned) read(key scanKey, data []byte, size int64) {
	language := program.Of(key.extension, key.Mode == git.ModeExecutable, data)
	isProse, isJSON := files.IsMarkdown(key.extension), key.extension == ".json"
	switch {
	case size == 0:
	case language == program.Unread:
		s.unread("a program", key)
	case size > maxScanned:
		if language != program.Data || isProse {
			s.unread("a file of more than 4 MiB", key)
		}
	case language == program.JavaScript:
		s.readScript(key, data)
	case language != program.Data:
		reach := program.Read(language, data)
		s.addAll(ReachHost, reach.Hosts)
		s.readReach(reach.Variables, reach.VariableLike, reach.Powers, reach.AnyVariable)
	case isProse:
		for _, host := range program.DownloadsRun(data) {
			s.add(ReachCode, "has a download from "+host.Name+" run", host.Line)
		}
	case isJSON:
		for _, host := range program.HostsIn(strings.ReplaceAll(string(data), `\/`, "/")) {
			s.add(ReachHost, host, 0)
		}
	}
}

func (s *scanned) addAll(kind ReachKind, mentions []typescript.Mention) {
	for _, m := range mentions {
		if kind != ReachEnv || !program.IsUsualVariable(m.Name) {
			s.add(kind, m.Name, m.Line)
		}
	}
}

func (s *scanned) readReach(variables, variableLike []typescript.Mention, powers []typescript.Power, anyVariable bool) {
	var like scanned
	like.addAll(ReachEnv, variableLike)
	s.variableLike, s.anyVariable = like.facts, anyVariable
	s.addAll(ReachEnv, variables)
	for _, power := range powers {
		s.add(ReachCode, power.Does, power.Line)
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
		s.hidden = append(s.hidden, fact{
			Reach{Kind: ReachHidden, What: place.Message, Line: place.Line}, lines[place.Line-1],
		})
	}
}

var dataExtensions = strings.Fields(".css .csv .html .jpg .json .log .pdf .png .svg .txt .xml .yaml .yml")

func (s *scanned) readScript(key scanKey, source []byte) {
	script, reach := typescript.ScanWithReach(source)
	s.writes, s.lookups, s.blind = reach.Writes, reach.Lookups, reach.Blind
	if script.Unread != "" {
		s.unread("a script that "+script.Unread, key)
	} else if script.Broken {
		s.unread("a script in which something is not closed", key)
	}
	var variables []typescript.Mention
	for _, read := range script.EnvReads {
		variables = append(variables, typescript.Mention{Name: read.Name, Line: read.Line})
	}
	s.readReach(variables, reach.VariableLike, reach.Powers, reach.AnyVariable)
	for _, host := range reach.BareHosts {
		if program.Named(host.Name) != program.Data || slices.Contains(dataExtensions, path.Ext(host.Name)) {
			continue // it is a file's name
		}
		reach.Texts = append(reach.Texts, typescript.Mention{Name: "tcp://" + host.Name, Line: host.Line})
	}
	for _, literal := range reach.Texts {
		for _, host := range program.HostsIn(literal.Name) {
			s.add(ReachHost, host, literal.Line)
		}
	}
	for _, imported := range script.Imports {
		if name, powerful := typescript.NodeModule(imported.Path); powerful {
			s.add(ReachImport, name, imported.Line)
		} else if name == "" && !strings.HasPrefix(imported.Path, ".") {
			s.add(ReachDependency, project.PackageName(imported.Path), imported.Line)
		}
	}
}
