package actauth

import (
	"bytes"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
)

const (
	newFile = "default_decision: deny\nrules: []\n"
)

// listStyle is how a file writes its list of rules.
type listStyle uint8

const (
	// blockList starts each rule with a dash.
	blockList listStyle = iota
	// flowLines is a list in brackets whose rules each have their own lines.
	flowLines
	// flowInline is any other list in brackets.
	flowInline
)

// layout is an agent's file cut into pieces that can be edited and joined again:
// before, key, opening, the entries, closing, after.
type layout struct {
	doc    *document
	source source
	style  listStyle

	before string
	// key is "rules:". An empty list that is not written `[]` inside braces is laid out as a block list.
	key, opening   string
	entries        []entry
	closing, after string

	bom, noFinalNewline bool
}

// entry is an item of the list, or a line of comment or a blank one between the items.
type entry struct {
	// open and close are the indent, dash, comma and comment around an item. A line has only a body.
	open, body, close string
	isItem            bool
	rule              Rule
	// node and home say where the body was read. They are nil for a rule that we wrote.
	node *yaml.Node
	home *layout
	// placed marks an entry that this edit added. Only such an entry may gain a comma.
	placed bool
}

func (e entry) text() string { return e.open + e.body + e.close }

// readLayout fails when the file cannot be read as a whole. A faulty rule in it is no obstacle.
func readLayout(file *File) (*layout, error) {
	if file.data == nil {
		file = Parse([]byte(newFile))
	}
	data, doc, problems := file.data, file.doc, file.Faults.Errors()
	if doc == nil {
		return nil, problems
	}
	rules, count := rulesKey(doc)
	if count > 1 {
		return nil, problems
	}
	if count == 0 {
		if doc, _ = readAgentDocument([]byte(withRulesKey(doc))); doc == nil {
			return nil, notEditable(1, "there is no place for a rules key")
		}
		if rules, count = rulesKey(doc); count != 1 {
			return nil, notEditable(1, "there is no place for a rules key")
		}
	}
	l := &layout{doc: doc, source: newSource(doc), bom: bytes.HasPrefix(data, []byte(text.BOM))}
	l.noFinalNewline = len(data) > len(text.BOM) && !bytes.HasSuffix(data, []byte("\n"))
	if rules.value.Kind == yaml.AliasNode {
		return nil, notEditable(rules.key.Line, "the list of rules is an alias")
	}
	if !l.cut(rules) {
		return nil, notEditable(rules.key.Line, "the list of rules is written in an unusual way")
	}
	return l, nil
}

func notEditable(line int, why string) error {
	return finding.List{problem(IDNotEditable, line, 1, "the rules cannot be edited safely: "+why,
		"write them as a plain list under `rules:`, with no anchor in an ability's rule")}
}

func rulesKey(doc *document) (found pair, count int) {
	for i := 0; doc.root != nil && i < len(doc.root.Content); i += 2 {
		if key := doc.root.Content[i]; keyOf(key) == keyRules {
			found, count = pair{key, doc.root.Content[i+1]}, count+1
		}
	}
	return found, count
}

func withRulesKey(doc *document) string {
	at, line := len(doc.text), "rules: []"+doc.newline
	if end := strings.LastIndex("\n"+doc.text, "\n..."); end >= 0 {
		at = end
	}
	if doc.root != nil {
		s := newSource(doc)
		if _, inherited := lookUp(pairs(doc.root), keyRules); inherited {
			return doc.text
		} else if isFlow(doc.root) {
			at, line = min(s.content(doc.root)+1, len(doc.text)), " rules: [],"
		} else {
			line = strings.Repeat(" ", doc.root.Content[0].Column-1) + line
		}
	}
	return doc.text[:at] + line + doc.text[at:]
}

// cutter hands out consecutive pieces of a text.
type cutter struct {
	source
	position int
	// failed is set when a piece would end before it starts.
	failed bool
}

func (c *cutter) upTo(end int) string {
	if end < c.position || end > len(c.text) {
		c.failed = true
		return ""
	}
	piece := c.text[c.position:end]
	c.position = end
	return piece
}

// looseLines takes the whole lines of comment and the blank ones that come next.
func (c *cutter) looseLines() []entry {
	var lines []entry
	for c.position < len(c.text) {
		end := c.lineEnd(c.position)
		if line := c.text[c.position:end]; !isBlank(line) && !isComment(line) {
			break
		}
		lines = append(lines, entry{body: c.upTo(end)})
	}
	return lines
}

func (l *layout) cut(rules pair) bool {
	c := &cutter{source: l.source}
	list := rules.value
	l.before = c.upTo(c.lineStart(c.starts[rules.key]))
	l.key = c.upTo(c.pastColon(rules.key))
	end := c.pairEnd(rules)
	bare := len(list.Content) == 0 && end >= c.position && !strings.Contains(c.text[c.position:end], "#") &&
		list.Anchor == ""
	switch {
	case bare && isFlow(l.doc.root):
		c.upTo(end)
		l.style, l.opening, l.closing = flowInline, " [", "]"+c.upTo(c.lineEnd(end))
	case bare:
		c.upTo(end)
		l.opening = c.upTo(c.lineEnd(end))
		l.entries = c.looseLines()
	case isFlow(list):
		l.cutFlow(c, list)
	case list.Kind == yaml.SequenceNode:
		l.cutBlock(c, list)
	default:
		return false
	}
	l.after = c.upTo(len(c.text))
	return !c.failed && strings.HasSuffix(l.key, ":")
}

func (l *layout) item(c *cutter, node *yaml.Node) entry {
	e := entry{isItem: true, rule: ruleAt(node), node: node, home: l}
	e.open = c.upTo(c.starts[node])
	e.body = c.upTo(c.end(node))
	return e
}

func (l *layout) cutBlock(c *cutter, list *yaml.Node) {
	l.opening = c.upTo(c.lineEnd(c.position))
	for _, node := range list.Content {
		l.entries = append(l.entries, c.looseLines()...)
		e := l.item(c, node)
		c.failed = c.failed || !strings.HasPrefix(strings.TrimLeft(e.open, " "), "-")
		e.close = c.upTo(c.lineEnd(c.position))
		l.entries = append(l.entries, e)
	}
	l.entries = append(l.entries, c.looseLines()...)
}

func (l *layout) cutFlow(c *cutter, list *yaml.Node) {
	inside, bracket := min(c.content(list)+1, len(c.text)), c.end(list)-1
	l.style = flowLines
	for i, from := 0, inside; i <= len(list.Content) && l.style == flowLines; i++ {
		to, next := bracket, 0
		if i < len(list.Content) {
			to, next = c.starts[list.Content[i]], c.end(list.Content[i])
		}
		if from > to {
			c.failed = true
			return
		}
		comma := c.skip(from, "")
		if c.lineEnd(from) > to ||
			c.at(comma) == ',' && comma >= c.lineEnd(from) && (c.lineEnd(comma) <= to || to == bracket) {
			l.style = flowInline
		}
		from = next
	}
	if l.style == flowInline {
		l.opening = c.upTo(inside)
		l.cutInline(c, list)
	} else {
		l.opening = c.upTo(c.lineEnd(inside))
		for _, node := range list.Content {
			l.entries = append(l.entries, c.looseLines()...)
			e := l.item(c, node)
			e.close = c.upTo(c.lineEnd(c.position))
			l.entries = append(l.entries, e)
		}
		l.entries = append(l.entries, c.looseLines()...)
	}
	l.closing = c.upTo(c.lineEnd(bracket))
}

// cutInline leaves out the commas between the items, which join puts back.
func (l *layout) cutInline(c *cutter, list *yaml.Node) {
	for i, node := range list.Content {
		if start := c.starts[node]; start >= c.position && strings.Contains(c.text[c.position:start], "#") {
			l.entries = append(l.entries, entry{body: c.upTo(c.lineStart(start))})
		}
		e := l.item(c, node)
		if i+1 < len(list.Content) {
			e.close = c.upTo(c.skip(c.position, ""))
			c.upTo(c.position + 1)
		}
		l.entries = append(l.entries, e)
	}
}

func items(entries []entry) []entry {
	var found []entry
	for _, e := range entries {
		if e.isItem {
			found = append(found, e)
		}
	}
	return found
}
