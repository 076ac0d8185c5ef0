package actauth

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/merging"
	"git-loopengine/internal/text"
)

// writer puts a merged list into ours' layout.
type writer struct {
	*merger
	pens [3]pen
	// keepText takes theirs' rules as they are written, comments and all.
	keepText bool
	err      error
}

// hunk is a merged entry. Ours and theirs differ only in a conflict; nil is a side without it.
type hunk struct {
	sides    [3]*entry
	conflict string
}

// write returns the merged file. It is not ok when that file would not say what the merge worked out.
func (m *merger) write(list []*slot, keepText bool) (_ merging.Merged, ok bool, _ error) {
	w := &writer{merger: m, keepText: keepText}
	for s, file := range m.files {
		w.pens[s] = file.pen()
	}
	frame := *m.files[ours]
	if m.files[base].style == frame.style && m.files[theirs].style == frame.style {
		frame.opening, _ = w.pick(func(s side) string { return m.files[s].opening })
	}
	before := w.text("the lines above the rules", func(s side) string { return m.files[s].before })
	after := w.text("the lines below the rules", func(s side) string { return m.files[s].after })
	if len(before.Conflicts) == 0 {
		frame.before = string(before.Text)
	}
	if len(after.Conflicts) == 0 {
		frame.after = string(after.Text)
	}

	conflicts := before.Conflicts
	var hunks []hunk
	var entries []entry
	for _, s := range list {
		h := w.hunk(s)
		if hunks = append(hunks, h); h.sides[ours] != nil {
			entries = append(entries, *h.sides[ours])
		}
		if message := text.OneLine(h.conflict); message != "" && !slices.Contains(conflicts, message) {
			conflicts = append(conflicts, message)
		}
	}
	merged := frame.encode(frame.join(frame.spaced(entries)))
	if _, ok := holds(merged, entries); !ok || w.err != nil || m.doubles(merged) {
		return merging.Merged{}, false, w.err
	}
	if conflicts = append(conflicts, after.Conflicts...); len(conflicts) > 0 {
		frame.before, frame.after, frame.noFinalNewline = string(before.Text), string(after.Text), false
		merged = frame.encode(frame.joinConflicts(hunks, entries, m.Labels))
	}
	return merging.Merged{Text: merged, Conflicts: conflicts}, true, nil
}

// doubles reports whether the merge made a key or a rule's name occur twice.
func (m *merger) doubles(merged []byte) bool {
	count := func(data []byte) (n int) {
		for _, f := range Parse(data).Faults {
			if f.ID == IDDuplicateKey || f.ID == IDDuplicateName {
				n++
			}
		}
		return n
	}
	n := count(merged)
	return n > 0 && n > count([]byte(m.files[ours].doc.text))+count([]byte(m.files[theirs].doc.text))
}

func (w *writer) withOurNewlines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\n", w.pens[ours].newline)
}

// pick returns the text of the side that changed it. When both did it returns ours, and false.
func (w *writer) pick(of func(side) string) (string, bool) {
	was, our, their := w.withOurNewlines(of(base)), w.withOurNewlines(of(ours)), w.withOurNewlines(of(theirs))
	if our == was && their != was {
		return their, true
	}
	return of(ours), their == was || their == our
}

// text merges whole lines that are not rules.
func (w *writer) text(what string, of func(side) string) merging.Merged {
	if picked, ok := w.pick(of); ok {
		return merging.Merged{Text: []byte(picked)}
	}
	was, our, their := w.withOurNewlines(of(base)), of(ours), w.withOurNewlines(of(theirs))
	result := merging.Merged{Text: []byte(w.Labels.Markers(our, was, their, w.pens[ours].newline))}
	if w.Lines != nil {
		byLine, err := w.Lines(merging.Sides{Base: []byte(was), Ours: []byte(our), Theirs: []byte(their)}, w.Labels)
		if err != nil {
			w.err = err
		}
		if result = byLine; len(result.Conflicts) == 0 {
			return result
		}
	}
	result.Conflicts = []string{"both sides changed " + what}
	return result
}

func (w *writer) hunk(s *slot) hunk {
	h := hunk{conflict: s.conflict}
	if !s.any().isItem {
		line := *s.any()
		if s.versions[ours] == nil {
			if line.body = w.withOurNewlines(line.body); w.pens[ours].style == flowInline {
				line.body = " " + line.body
			}
		}
		h.sides[ours] = &line
		return h
	}
	if s.conflict != "" {
		for v, rule := range s.outcome {
			if rule != nil {
				h.sides[v] = w.item(s, side(v), *rule)
			}
		}
		return h
	}
	rule := *s.outcome[ours]
	h.sides[ours] = w.item(s, ours, rule)
	if !w.keepText || slices.Contains(s.versions[:], nil) ||
		s.versions[base].text() == s.versions[theirs].text() && w.pens[base] == w.pens[theirs] {
		return h
	}
	// Write the merged rule into all three texts. What then differs is only comments and style.
	h.sides[base], h.sides[theirs] = w.item(s, base, rule), w.item(s, theirs, rule)
	comment, agreed := w.pick(func(v side) string { return h.sides[v].comment() })
	body := w.text("", func(v side) string { return h.sides[v].body + w.pens[ours].newline })
	if w.pens[base].style != w.pens[ours].style || w.pens[theirs].style != w.pens[ours].style {
		body = merging.Merged{Text: []byte(h.sides[ours].body)}
	}
	if !agreed || len(body.Conflicts) > 0 {
		h.conflict = "both sides changed the comments or the layout of " + rule.Label()
		return h
	}
	e := h.sides[ours]
	e.body = strings.TrimSuffix(string(body.Text), w.pens[ours].newline)
	e.close = strings.TrimSuffix(e.close, e.comment()) + comment
	return h
}

// comment returns what follows an item and its comma.
func (e entry) comment() string {
	if e.commaAfter() {
		_, rest, _ := strings.Cut(e.close, ",")
		return rest
	}
	return e.close
}

// item writes a rule for ours' file. It starts from the given side's text, or else from any side's.
func (w *writer) item(s *slot, from side, rule Rule) *entry {
	if s.versions[from] == nil {
		from = side(slices.Index(s.versions[:], s.any()))
	}
	e, own, target := *s.versions[from], w.pens[from], w.pens[ours]
	if from == ours && (w.keepText || !usesAliases(e.node)) {
		e = own.rewritten(e, rule)
		return &e
	}
	if !w.keepText || own.style != target.style {
		fresh := target.entry(rule)
		if comments := commentsIn(e.node); comments != "" {
			fresh.close = comments + target.newline
		}
		return &fresh
	}
	e = own.rewritten(e, rule)
	e.dropCommaBefore()
	shift := indentOf(target.open) - indentOf(own.open)
	e.open, e.body, e.close = w.withOurNewlines(e.open), w.withOurNewlines(e.body), w.withOurNewlines(e.comment())
	if e.placed = true; own.style != flowInline && shift != 0 {
		e.open, e.body = shifted("\n"+e.open, shift)[1:], shifted(e.body, shift)
	}
	return &e
}

// shifted changes the indent of each line but the first.
func shifted(lines string, by int) string {
	if by < 0 {
		return strings.ReplaceAll(lines, "\n"+strings.Repeat(" ", -by), "\n")
	}
	return strings.ReplaceAll(lines, "\n", "\n"+strings.Repeat(" ", by))
}

func usesAliases(node *yaml.Node) bool {
	return node.Kind == yaml.AliasNode || slices.ContainsFunc(node.Content, usesAliases)
}

// commentsIn gathers the comments at the ends of an item's lines.
func commentsIn(node *yaml.Node) string {
	var comments string
	for _, child := range node.Content {
		comments += commentsIn(child)
	}
	if node.LineComment != "" {
		comments += " " + text.OneLine(node.LineComment)
	}
	return comments
}

// joinConflicts writes the file with markers. A flow list gets each rule on lines of its own with
// a comma after it, so that it is valid whichever sides are kept.
func (l *layout) joinConflicts(hunks []hunk, entries []entry, labels merging.Labels) string {
	if !slices.ContainsFunc(hunks, func(h hunk) bool { return h.conflict != "" }) {
		return l.join(l.spaced(entries))
	}
	newline, opening, closing := l.doc.newline, l.opening, l.closing
	indent := strings.Repeat(" ", indentOf(l.key)+2)
	if l.style == flowInline {
		opening, closing = opening+newline, indent+withoutLeadingComma(closing)
	}
	write := func(e *entry) string {
		switch {
		case e == nil:
			return ""
		case !e.isItem || l.style == blockList:
			return e.text()
		case l.style == flowInline:
			return indent + e.body + "," + strings.TrimRight(e.close, " \t\r\n") + newline
		}
		e.dropCommaBefore()
		return e.open + e.body + "," + e.comment()
	}
	var out strings.Builder
	for _, h := range hunks {
		if h.conflict == "" {
			out.WriteString(write(h.sides[ours]))
		} else {
			out.WriteString(labels.Markers(write(h.sides[ours]), write(h.sides[base]), write(h.sides[theirs]), newline))
		}
	}
	return l.before + l.key + opening + out.String() + closing + l.after
}
