package review

import (
	"cmp"
	"path"
	"slices"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project/code"
)

// readCode follows both sides, and lists the parts whose files differ.
func (p *pair) readCode() (err error) {
	for _, s := range []*side{p.before, p.after} {
		if s.exists && err == nil {
			s.code, err = code.Of(s.Agent, s.tools, s.access.Specialists)
		}
	}
	for part, is := range p.after.code.Parts {
		was := p.before.code.Parts[part]
		if len(was.Files) != len(is.Files) || len(p.newIn(was, is)) > 0 || !slices.Equal(was.Elsewhere, is.Elsewhere) {
			p.parts = append(p.parts, part)
		}
	}
	slices.SortFunc(p.parts, func(a, b code.Part) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name))
	})
	return err
}

// earlier returns the path that a file had before the agent was renamed.
func (p *pair) earlier(file string) string {
	if p.before.home != p.after.home && files.Within(file, p.after.home) {
		return p.before.home + file[len(p.after.home):]
	}
	return file
}

// newIn returns the files of a closure that an earlier one lacks, or has otherwise.
func (p *pair) newIn(was, is code.Closure) (found []git.NamedEntry) {
	for name, file := range is.Files {
		if was.Files[p.earlier(name)] != file {
			found = append(found, git.NamedEntry{Name: name, Entry: file.Entry})
		}
	}
	slices.SortFunc(found, func(a, b git.NamedEntry) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

// compareCode fills in what the gates code and instructions stop.
func (p *pair) compareCode() {
	can := p.after.access
	for _, part := range p.parts {
		switch part.Kind {
		case code.Skill:
			p.Instructions = append(p.Instructions, part.String())
		case code.Tool, code.Server:
			if part.Kind == code.Server || can.RulesInline || !can.Rules.Denies(part.Name) {
				p.Code = append(p.Code, part.String())
			}
		}
	}
	before := p.before.providers()
	for name, providers := range p.after.providers() {
		if winner(before[name]) != winner(providers) && (can.RulesInline || !can.Rules.Denies(name)) {
			p.Code = append(p.Code, code.Part{Kind: code.Tool, Name: name}.String())
		}
	}
	for part := range p.before.code.Parts {
		if _, kept := p.after.code.Parts[part]; !kept && part.Kind == code.Skill {
			p.Instructions = append(p.Instructions, part.String())
		}
	}
	for _, change := range p.Specialists {
		switch subject := "the " + string(change.Kind) + " " + change.Name; {
		case change.Kind == specialist.KindServer &&
			(change.Field == "command" || change.Field == "url" || change.Field == "cwd"):
			p.Code = append(p.Code, subject)
		case slices.Contains([]string{"prompt", "description", "activation condition"}, change.Field):
			p.Instructions = append(p.Instructions, subject)
		}
	}
	for _, reach := range p.Reach {
		if reach.Kind == ReachMCP || reach.Kind == ReachToolName && reach.File == "" || reach.Kind == ReachProgram {
			p.Code = append(p.Code, "what "+cmp.Or(reach.Ability, reach.File)+" calls")
		}
	}
	for _, list := range []*[]string{&p.Code, &p.Instructions} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
}

// compareImports finds a tool that has come to import a stricter one, and so can run it under its own name.
func (p *pair) compareImports() error {
	can, providers := p.after.access, p.after.providers()
	for _, part := range p.parts {
		if part.Kind != code.Tool {
			continue
		}
		was, errBefore := p.before.code.ToolsImportedBy(part)
		is, errAfter := p.after.code.ToolsImportedBy(part)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return err
		}
		for _, imported := range slices.CompactFunc(sets.Without(is, was),
			func(a, b code.ToolImport) bool { return a.Tool == b.Tool }) {
			other := imported.Tool
			change, looser := can.Rules.Exceeds(part.Name, other)
			if can.RulesInline {
				change, looser = actauth.DecisionChange{
					Tool: part.Name, Scope: actauth.AnyScope, Before: actauth.Unknown, After: actauth.Unknown,
					Loosened: true,
				}, true
			}
			if looser {
				p.Permissions = append(p.Permissions,
					Permission{DecisionChange: change, Imports: other, Ability: winner(providers[part.Name]).ability})
			}
		}
	}
	return nil
}

// listOutside adds the files that the agent loads from outside its folder, if they differ or it did not load them.
func (r *reviewer) listOutside(p *pair) {
	loaded := func(s *side) map[string]bool {
		all := map[string]bool{}
		for _, part := range s.code.Parts {
			for file := range part.Files {
				if !files.Within(file, s.home) || files.Within(file, path.Join(s.home, agent.SubagentsDir)) {
					all[file] = true
				}
			}
		}
		return all
	}
	before, after := loaded(p.before), loaded(p.after)
	var changes []git.Change
	var come, gone []string
	for _, file := range sets.SortedKeys(before, after) {
		change, changed := r.changed[file]
		change.Path = p.after.Relative(file)
		switch {
		case changed && (after[file] || !change.To.Exists()):
			if !slices.ContainsFunc(p.Files, func(listed *File) bool { return listed.Path == change.Path }) {
				changes = append(changes, change)
			}
		case !before[file]:
			come = append(come, change.Path)
		case !after[file]:
			gone = append(gone, change.Path)
		}
	}
	p.Files = append(p.Files, filesOf(changes)...)
	if len(come) > 0 {
		p.note("it now loads %s", text.List(come, maxNamedFiles))
	}
	if len(gone) > 0 {
		p.note("it no longer loads %s", text.List(gone, maxNamedFiles))
	}
	// An alias or a link may lead to another of the files that the agent had.
	if len(p.parts) > 0 && len(p.Files)+len(p.Abilities)+len(p.Notes) == 0 {
		p.note("%s loads other files", p.parts[0])
	}
}

const maxNamedFiles = 5
