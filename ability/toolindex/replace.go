package toolindex

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/ability/agent"
)

const (
	typeImport = "import type { ToolDefinition } from 'loopengine'\n"
	emptyList  = "export const tools: ToolDefinition[] = []"
	emptyIndex = typeImport + "\n" + emptyList + "\n"
)

// Replace makes an index wire the tools of after in place of those of before, by force.
// Tools of before alone lose their import, wrapper and element. Tools of after are completed,
// and an entry that the user customised is reset; the merge is what keeps the user's edits.
// A nil index is created if there is a tool to wire. An error is a finding.List.
func Replace(index []byte, before, after []Tool) ([]byte, error) {
	if len(after) == 0 && (index == nil || len(before) == 0) {
		return index, nil
	}
	x, err := Parse(index)
	if err != nil {
		return nil, err
	}
	if !x.Static() {
		return nil, x.problem(x.At(x.tools.At).Start, "index-shape",
			"`tools` is not an array literal, so no entry can be added or removed",
			"write it as `export const tools: ToolDefinition[] = [...yourTools]`")
	}
	plan := replacement{Index: x, style: x.style(), freed: map[string]string{}, claimed: map[string]string{}}
	plan.drop(before, after)
	if err := plan.wire(after); err != nil {
		return nil, err
	}
	if index == nil {
		plan.setWrappersApart()
	}
	result, err := x.edited(plan.additions, plan.removals)
	if err != nil {
		return nil, err
	}
	i, dangling := result.firstUse(func(name string) bool { return plan.freed[name] != "" && !result.Binds(name) })
	if dangling {
		name := result.At(i).Text
		return nil, x.stillUsed(name, plan.freed[name], plan.removals)
	}
	return []byte(result.Source), nil
}

// replacement collects the edits of one Replace.
type replacement struct {
	*Index
	style     style
	additions []addition
	removals  []*part
	// freed and claimed map the identifiers that go and come to their tools.
	freed, claimed map[string]string
}

func (r *replacement) drop(before, after []Tool) {
	stays := map[Tool]bool{}
	for _, tool := range after {
		stays[Tool{tool.Installed, tool.export()}] = true
	}
	for _, tool := range before {
		if stays[Tool{tool.Installed, tool.export()}] {
			continue
		}
		w := r.wiringOf(tool)
		var names []string
		for _, p := range r.fromFile[tool.Installed] {
			r.removals = append(r.removals, p)
			for _, name := range p.names {
				names = append(names, name.Inner)
			}
		}
		wrappers := r.about[subject{wrapperPart, w.listed}]
		if len(wrappers) > 0 && (w.wrapper != nil || slices.Contains(w.custom, wrappers[0])) {
			r.removals = append(r.removals, wrappers...)
			names = append(names, w.listed)
		} else if !r.Binds(w.listed) {
			names = append(names, w.listed)
		}
		for _, name := range names {
			r.freed[name] = tool.Installed
			for _, p := range r.about[subject{elementPart, name}] {
				if len(p.uses) == 1 {
					r.removals = append(r.removals, p)
				}
			}
		}
	}
}

func (r *replacement) wire(tools []Tool) error {
	wirings := make([]wiring, len(tools))
	// A new part goes after the part of the tool before it.
	// Failing that, it goes after the last part of its kind, or where the replaced one was.
	var sibling [elementPart + 1]*part
	for _, p := range r.removals {
		sibling[p.kind] = p
	}
	for i, tool := range tools {
		if !agent.ValidToolName(tool.Installed) || tool.namespaced() && !agent.ValidToolName(tool.Published) {
			return r.problem(0, "tool-name", fmt.Sprintf("%q is not a tool name", tool.Installed),
				"use lower-case letters, digits and _")
		}
		wirings[i] = r.wiringOf(tool)
		for _, p := range []*part{wirings[i].imported, wirings[i].wrapper, wirings[i].element} {
			if p != nil {
				sibling[p.kind] = p
			}
		}
	}
	for i, tool := range tools {
		w := wirings[i]
		if r.freed[w.listed] != "" {
			w = wiring{local: w.local, listed: w.listed} // what is there belongs to a tool that goes
		}
		r.removals = append(r.removals, w.custom...)
		for _, p := range w.custom {
			sibling[p.kind] = p
		}
		for kind, present := range []*part{w.imported, w.wrapper, w.element} {
			if present != nil {
				sibling[kind] = present
			} else if err := r.add(partKind(kind), tool, w, sibling[kind]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *replacement) add(kind partKind, tool Tool, w wiring, after *part) error {
	code, binds := r.style.code(kind, tool, w), [...]string{
		importPart: w.local, wrapperPart: w.listed, elementPart: "",
	}[kind]
	if code == "" {
		return nil
	}
	replaces := slices.ContainsFunc(w.custom, func(p *part) bool { return p.kind == kind })
	if binds != "" && !replaces {
		if err := r.claim(binds, tool); err != nil {
			return err
		}
	}
	r.additions = append(r.additions, addition{kind: kind, code: code, after: after})
	return nil
}

func (r *replacement) claim(identifier string, tool Tool) error {
	b, bound := r.Bindings[identifier]
	offset, reason, fix := 0, "", "the ability's author has to rename the tool"
	switch {
	case bound && r.freed[identifier] == "":
		offset, reason, fix = r.At(b.At).Start, "which the file already uses", "rename your `"+identifier+"`"
	case r.claimed[identifier] != "":
		reason = "and so does " + r.claimed[identifier]
	case reserved(identifier):
		reason = "which JavaScript reserves"
	default:
		r.claimed[identifier] = tool.Installed
		return nil
	}
	return r.problem(offset, "identifier-clash",
		fmt.Sprintf("the tool %s needs the identifier `%s`, %s", tool.Installed, identifier, reason), fix)
}

func reserved(identifier string) bool {
	return js.IsReservedWord(js.Keywords[identifier]) ||
		slices.Contains(strings.Fields("arguments eval implements interface let package private protected "+
			"public static"), identifier)
}

// setWrappersApart puts a blank line above the wrappers of a new file.
func (r *replacement) setWrappersApart() {
	if i := slices.IndexFunc(r.additions, func(a addition) bool { return a.kind == wrapperPart }); i >= 0 {
		r.additions[i].code = "\n" + r.additions[i].code
	}
}

// firstUse finds a reference, outside the imports, to a name that matches.
func (x *Index) firstUse(matches func(name string) bool, except ...*part) (int, bool) {
	skip := map[int]int{}
	for _, statement := range x.Module.Imports {
		skip[statement.From] = statement.To
	}
	for _, p := range except {
		skip[p.From] = p.To
	}
	for i := 0; i < len(x.List); i = max(i+1, skip[i]) {
		if skip[i] == 0 && x.IsReference(i) && matches(x.At(i).Text) {
			return i, true
		}
	}
	return 0, false
}

func (x *Index) stillUsed(identifier, tool string, removed []*part) error {
	i, _ := x.firstUse(func(name string) bool { return name == identifier }, removed...)
	return x.problem(x.At(i).Start, "tool-still-used",
		fmt.Sprintf("the tool %s is going, and your code here still uses `%s`", tool, identifier),
		"remove that use, commit, and run the command again")
}
