package actauth

import (
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

// join writes the file again, with entries as its list.
func (l *layout) join(entries []entry) string {
	var out strings.Builder
	out.WriteString(l.before + l.key)
	opening, closing := l.opening, l.closing
	if !slices.ContainsFunc(entries, func(e entry) bool { return e.isItem }) {
		opening, entries, closing = l.emptied(entries)
	}
	out.WriteString(opening)
	for _, e := range l.punctuated(entries) {
		out.WriteString(e.text())
	}
	out.WriteString(closing + l.after)
	return out.String()
}

// emptied writes a list without rules as `[]`, which other tools need, and keeps its comments.
func (l *layout) emptied(lines []entry) (opening string, _ []entry, closing string) {
	if l.style == blockList {
		properties := l.opening[:strings.IndexAny(l.opening, "#\r\n")]
		properties = strings.TrimRight(properties, " \t")
		return properties + " []" + l.opening[len(properties):], lines, ""
	}
	closing = withoutLeadingComma(l.closing)
	commented := slices.ContainsFunc(lines, func(e entry) bool { return !isBlank(e.body) })
	if commented || strings.TrimSpace(l.opening) != "[" || !strings.HasPrefix(strings.TrimSpace(closing), "]") {
		return l.opening, lines, closing
	}
	return " [", nil, strings.TrimLeft(closing, " \t\r\n")
}

func withoutLeadingComma(text string) string {
	s := source{text: text}
	if comma := s.skip(0, ""); s.at(comma) == ',' {
		return text[:comma] + text[comma+1:]
	}
	return text
}

// punctuated puts one comma between the items of a flow list. In a list with one item a line,
// the comma goes on the line of the item that we added, so that no other line changes.
func (l *layout) punctuated(entries []entry) []entry {
	if l.style == blockList {
		return entries
	}
	entries = slices.Clone(entries)
	var previous *entry
	for i := range entries {
		e := &entries[i]
		switch {
		case !e.isItem:
			continue
		case l.style == flowInline:
			if previous != nil {
				previous.close += ","
			}
		case previous == nil || previous.commaAfter():
			e.dropCommaBefore()
		case e.commaBefore():
		case e.placed && !previous.placed || previous.commaBefore():
			e.open += ", "
		default:
			previous.close = "," + previous.close
		}
		previous = e
	}
	// A list that ended with a comma still does.
	if was := items(l.entries); l.style == flowLines && previous != nil && previous.placed && !previous.commaAfter() &&
		len(was) > 0 && was[len(was)-1].commaAfter() {
		previous.close = "," + previous.close
	}
	return entries
}

func (e entry) commaBefore() bool { return strings.Contains(e.open, ",") }

func (e entry) commaAfter() bool { return strings.HasPrefix(strings.TrimLeft(e.close, " \t"), ",") }

func (e *entry) dropCommaBefore() { e.open, _, _ = strings.Cut(e.open, ",") }

// encode gives content the byte order mark and the ending that the file had.
func (l *layout) encode(content string) []byte {
	if l.noFinalNewline {
		content = strings.TrimSuffix(strings.TrimSuffix(content, "\n"), "\r")
	}
	if l.bom {
		content = text.BOM + content
	}
	return []byte(content)
}

// holds parses an edited file. It returns the file only if its rules are exactly those of entries.
func holds(data []byte, entries []entry) (*document, bool) {
	doc, _ := readAgentDocument(data)
	if doc == nil {
		return nil, false
	}
	rules, count := rulesKey(doc)
	want := items(entries)
	if count != 1 || len(rules.value.Content) != len(want) {
		return nil, false
	}
	for i, node := range rules.value.Content {
		if !ruleAt(node).Equal(want[i].rule) {
			return nil, false
		}
	}
	return doc, true
}

// settings returns the meaning of all that a file holds beside its rules.
func (d *document) settings() string {
	var fields []field
	for _, p := range pairs(d.root) {
		if keyOf(p.key) != keyRules {
			fields = append(fields, field{valueOf(p.key), valueOf(p.value)})
		}
	}
	return value{kind: mapValue, fields: fields}.meaning()
}
