package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/gitops"
	"git-loopengine/internal/git"
)

// partName names a file, a rule, an index entry or the MCP block.
type partName struct {
	kind gitops.EditKind
	name string
}

// content is what a part holds. The zero content is nothing.
type content struct {
	file git.Entry
	rule *actauth.Rule
	// early is set on a rule that stands before one for the same tool which was published ahead of it.
	early  bool
	wiring wiring
	// remarks are what a person wrote into an index entry.
	remarks string
	mcp     *record.MCP
}

// wiring is how tools/index.ts lists a tool.
type wiring int

const (
	unlisted wiring = iota
	wired
	customised
)

func (c content) exists() bool { return c != content{} }

func (c content) equal(other content) bool {
	if c.rule != nil && other.rule != nil {
		return c.rule.Equal(*other.rule) && c.early == other.early && c.rule.Remarks == other.rule.Remarks
	}
	if c.mcp != nil {
		return c.mcp.Equal(other.mcp)
	}
	return c == other
}

// part is one part of an ability as it is, and as it was published.
type part struct {
	actual, published content
	// unknown is set while the shared file that holds it is damaged.
	unknown bool
}

func (p part) edited() bool { return !p.unknown && !p.actual.equal(p.published) }

type parts map[partName]part

// parts reads the parts of some kinds. Without a trailer file, what is there counts as published.
func (h *holding) parts(kinds []gitops.EditKind) (parts, error) {
	all := parts{}
	if h == nil {
		return all, nil
	}
	readers := map[gitops.EditKind]func(parts) error{gitops.EditedFile: h.readFiles, gitops.EditedRule: h.readRules, gitops.EditedEntry: h.readIndex, gitops.EditedMCP: h.readMCP}
	for _, kind := range kinds {
		if err := readers[kind](all); err != nil {
			return nil, err
		}
	}
	if !h.managed() {
		for name, p := range all {
			p.published = p.actual
			all[name] = p
		}
	}
	return all, nil
}

func (h *holding) readFiles(all parts) error {
	published, listed := map[string]git.Entry{}, h.listing()
	for _, tool := range listed.Tools {
		published[ability.ToolPath(tool)] = git.Entry{}
	}
	if h.managed() {
		for _, file := range h.Lock.Files {
			published[file.Installed] = gitops.FileEntry(file)
		}
	}
	for _, skill := range listed.Skills {
		files, err := h.filesBelow(ability.SkillsDir + "/" + skill)
		if err != nil {
			return err
		}
		for file, entry := range files {
			all[partName{gitops.EditedFile, file}] = part{actual: content{file: entry}}
		}
	}
	for file, entry := range published {
		actual, err := h.tree.Entry(file)
		if err != nil {
			return err
		}
		all[partName{gitops.EditedFile, file}] = part{actual: content{file: actual}, published: content{file: entry}}
	}
	return nil
}

func (h *holding) readRules(all parts) error {
	rules, err := h.reader.rules.of(h.folder, agent.RulesFile, parseRules)
	var published []actauth.Rule
	if h.managed() {
		published = h.Lock.InstalledRules()
	} else {
		for _, name := range h.listing().ActauthRules {
			published = append(published, actauth.Rule{Name: name})
		}
	}
	last := map[string]int{}
	for i, rule := range published {
		p := part{published: content{rule: &published[i]}, unknown: rules == nil}
		if actual, there := rules[rule.Name]; there {
			p.actual = content{rule: &actual, early: actual.Line < last[actual.Tool]}
			last[actual.Tool] = max(last[actual.Tool], actual.Line)
		}
		all[partName{gitops.EditedRule, rule.Name}] = p
	}
	return err
}

func (h *holding) readIndex(all parts) error {
	if !h.managed() {
		return nil // the record does not say which export each tool has
	}
	index, err := h.reader.indexes.of(h.folder, agent.IndexFile, parseIndex)
	for _, tool := range h.Lock.Tools() {
		p := part{published: content{wiring: wired}}
		switch {
		case index == nil:
			p.unknown = true
		case index.Wired(tool):
			p.actual.wiring, p.actual.remarks = wired, strings.Join(index.Remarks(tool), " ")
		case index.Customised(tool):
			p.actual.wiring = customised
		}
		all[partName{gitops.EditedEntry, tool.Installed}] = p
	}
	return err
}

func (h *holding) readMCP(all parts) error {
	p := part{unknown: h.Entry == nil}
	if h.Entry != nil {
		p.actual.mcp = h.Entry.MCP
	}
	if h.managed() {
		p.published.mcp = h.Lock.MCP
	}
	if p.actual.exists() || p.published.exists() {
		all[partName{gitops.EditedMCP, "in the record"}] = p
	}
	return nil
}

// sameShare says whether an ability's part of the rules or the index is the same in two folders.
// Each install rewrites both files, so this is asked of all the agent's other abilities.
func (h *holding) sameShare(other *holding, kind gitops.EditKind) bool {
	a, b := h.share(kind), other.share(kind)
	return a != nil && b != nil && maps.EqualFunc(a, b, func(a, b part) bool { return a.actual.equal(b.actual) })
}

// share is nil if reading fails, which the full comparison then reports.
func (h *holding) share(kind gitops.EditKind) parts {
	file, err := h.tree.Entry(fileOf(gitops.Edit{Kind: kind}))
	if err != nil || !h.managed() {
		return nil
	}
	shared, _ := h.reader.shares.get(shareKey{h.Lock, kind, file}, func() (parts, error) { return h.parts([]gitops.EditKind{kind}) })
	return shared
}

type shareKey struct {
	install *ability.Lock
	kind    gitops.EditKind
	file    git.Entry
}

// differences lists the parts for which sides gives two contents that differ.
func differences(before, after parts, sides func(name partName) (from, to content)) []gitops.Edit {
	names := maps.Clone(before)
	maps.Copy(names, after)
	var edits []gitops.Edit
	for name := range names {
		from, to := sides(name)
		edit := gitops.Edit{Kind: name.kind, Name: name.name, Change: gitops.Modified}
		switch {
		case from.equal(to):
			continue
		case !from.exists():
			edit.Change = gitops.Added
		case !to.exists():
			edit.Change = gitops.Deleted
		}
		edits = append(edits, edit)
	}
	slices.SortFunc(edits, func(a, b gitops.Edit) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return edits
}

// publishedChanges returns what upstream changed.
func publishedChanges(before, after parts) []gitops.Edit {
	return differences(before, after, func(name partName) (from, to content) { return before[name].published, after[name].published })
}

// handEdits returns what people changed. Where upstream changed a part too, an edit that was
// there before has only been carried across.
func handEdits(before, after parts, newVersion bool) []gitops.Edit {
	editMayHaveMoved := false
	for name, was := range before {
		_, stays := after[name]
		editMayHaveMoved = editMayHaveMoved || newVersion && was.edited() && !stays
	}
	return differences(before, after, func(name partName) (from, to content) {
		was, existed := before[name]
		now, exists := after[name]
		switch {
		case was.unknown || now.unknown, newVersion && !exists, !existed && editMayHaveMoved:
			return from, to
		case !newVersion || was.published.equal(now.published):
			return was.actual, now.actual
		case was.edited():
			return from, to
		default:
			return now.published, now.actual
		}
	})
}
