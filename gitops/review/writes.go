package review

import (
	"maps"
	"slices"

	"git-loopengine/internal/git"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
	"git-loopengine/project/code"
)

type write struct {
	typescript.Write
	file string
}

// compareWrites finds code that changes the process's variables or another tool. All of an agent's code runs in one
// process as soon as it is loaded, that of a denied tool too.
func (r *reviewer) compareWrites(p *pair) error {
	var loaded [2]code.Closure
	for i, s := range []*side{p.before, p.after} {
		loaded[i].Files = code.Files{}
		for part, closure := range s.code.Parts {
			if part.Kind == code.Tool || part.Kind == code.Index || part.Kind == code.Config {
				for name, file := range closure.Files {
					loaded[i].Files[name] = code.File{Entry: file.Entry}
				}
			}
		}
	}
	come, gone := p.newIn(loaded[0], loaded[1]), maps.Clone(loaded[0].Files)
	for name, file := range loaded[1].Files {
		if gone[p.earlier(name)] == file {
			delete(gone, p.earlier(name))
		}
	}
	left := p.newIn(code.Closure{}, code.Closure{Files: gone})
	if err := r.scan(slices.Concat(come, left)); err != nil {
		return err
	}
	was, is := r.writesOf(p.before, left), r.writesOf(p.after, come)
	for key, w := range is {
		if was[key].Line == 0 {
			p.unknown("%s %s", w.file, w.Does)
		}
	}
	for key, w := range was {
		if is[key].Line == 0 && w.Does == typescript.WritesVariables &&
			!slices.Contains(p.Unknowns, w.file+" "+w.Does) {
			p.unknown("%s no longer %s", w.file, w.Does)
		}
	}
	slices.Sort(p.Unknowns)
	p.Unknowns = slices.Compact(p.Unknowns)
	return nil
}

func (r *reviewer) writesOf(s *side, scripts []git.NamedEntry) map[string]write {
	writes := map[string]write{}
	for _, file := range scripts {
		for _, w := range r.scannedAs(file).writes {
			targets := []string{file.Name}
			if w.Path != "" {
				targets = s.Import(file.Name, w.Path).Files
			}
			if w.Export != "" && !slices.ContainsFunc(targets, func(target string) bool {
				return s.tools.Followed[project.Export{File: target, Name: w.Export}]
			}) {
				continue
			}
			writes[w.Code] = write{w, s.Relative(file.Name)}
		}
	}
	return writes
}
