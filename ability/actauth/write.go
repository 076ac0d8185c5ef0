package actauth

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// pen writes rules the way a file's own rules are written.
type pen struct {
	notation
	style   listStyle
	newline string
	// open is what stands before a rule: its indent, and in a block list the dash.
	open string
	// braces puts the rule on one line.
	braces bool
}

func (l *layout) pen() pen {
	p := pen{notation: notation{readable: true}, style: l.style, newline: l.doc.newline, braces: l.style != blockList}
	indent := indentOf(l.key) + 2
	if l.style == flowLines {
		indent = indentOf(l.closing) + 2
	}
	dash := "- "
	if all := items(l.entries); len(all) > 0 {
		last := all[len(all)-1]
		indent = indentOf(last.open)
		if strings.TrimSpace(last.open) == "-" && !strings.Contains(last.open, "\n") &&
			strings.HasSuffix(last.open, " ") {
			dash = last.open[indent:]
		}
		p.braces = p.braces || !slices.ContainsFunc(all, func(e entry) bool { return !isFlow(e.node) })
		if last.node.Kind == yaml.MappingNode {
			scope, ok := lookUp(pairs(last.node), keyScope)
			p.singleQuotes = ok && scope.value.Style == yaml.SingleQuotedStyle
		}
	}
	switch l.style {
	case blockList:
		p.open = strings.Repeat(" ", indent) + dash
	case flowLines:
		p.open = strings.Repeat(" ", indent)
	case flowInline:
		p.open = " "
	}
	return p
}

// entry writes a new item.
func (p pen) entry(rule Rule) entry {
	e := entry{isItem: true, placed: true, rule: rule, open: p.open, body: p.write(rule.value())}
	if fields := rule.fields(); !p.braces && len(fields) > 0 {
		gap := p.newline + strings.Repeat(" ", len(p.open))
		lines := make([]string, len(fields))
		for i, f := range fields {
			lines[i] = p.field(f, gap)
		}
		e.body = strings.Join(lines, gap)
	}
	if p.style != flowInline {
		e.close = p.newline
	}
	return e
}

// rewritten returns an item, as it was read, changed to say rule. Only the fields that differ
// are touched, so the comments and the style of the others stay.
func (p pen) rewritten(e entry, rule Rule) entry {
	if e.rule.Equal(rule) {
		return e
	}
	if body, ok := p.spliced(e, rule); ok {
		e.body, e.rule = body, rule
		return e
	}
	fresh := p.entry(rule)
	if fresh.close = e.close; p.style != blockList {
		fresh.open = e.open
	}
	return fresh
}

// spliced fails for an item that is not a map of its own plain keys, or that keeps none of them.
func (p pen) spliced(e entry, rule Rule) (string, bool) {
	s, node := e.home.source, e.node
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 || isFlow(node) && s.at(s.content(node)) != '{' {
		return "", false
	}
	had, wanted := byKey(e.rule.fields()), byKey(rule.fields())
	gap, separator := " ", ", "
	if !isFlow(node) {
		gap = p.newline + strings.Repeat(" ", node.Content[0].Column-1)
		separator = gap
	}
	var out strings.Builder
	c := &cutter{source: s, position: s.starts[node]}
	out.WriteString(c.upTo(s.starts[node.Content[0]]))
	kept := 0
	for i := 0; i < len(node.Content); i += 2 {
		at := pair{node.Content[i], node.Content[i+1]}
		lead := c.upTo(s.starts[at.key])
		key, old := c.upTo(s.pastColon(at.key)), c.upTo(s.pairEnd(at))
		if isMergeKey(at.key) || !strings.HasSuffix(key, ":") || strings.Contains(key, "\n") {
			return "", false
		}
		name := valueOf(at.key).meaning()
		f, stays := wanted[name]
		delete(wanted, name)
		if !stays {
			// The comment in lead belongs to the field before.
			if last := strings.LastIndexByte(lead, '\n'); !isFlow(node) && kept > 0 && last >= 0 {
				out.WriteString(strings.TrimSuffix(lead[:last], "\r"))
			}
			continue
		}
		if kept++; kept > 1 {
			out.WriteString(lead)
		}
		if before, ok := had[name]; !ok || before.value.meaning() != f.value.meaning() {
			old = " " + p.quotedLike(at.value).write(f.value)
		}
		out.WriteString(key + old)
	}
	var added strings.Builder
	for _, f := range rule.fields() {
		if _, missing := wanted[f.key.meaning()]; missing {
			added.WriteString(separator + p.field(f, gap))
		}
	}
	return out.String() + added.String() + c.upTo(s.end(node)), kept > 0 && !c.failed
}

// quotedLike keeps the double quotes of a value that is replaced, so that JSON stays JSON.
func (n notation) quotedLike(replaced *yaml.Node) notation {
	if replaced.Style == yaml.DoubleQuotedStyle {
		return notation{}
	}
	return n
}

func byKey(fields []field) map[string]field {
	index := make(map[string]field, len(fields))
	for _, f := range fields {
		index[f.key.meaning()] = f
	}
	return index
}
