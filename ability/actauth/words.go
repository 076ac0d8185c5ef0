package actauth

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/merging"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// word is a scalar, or a remark: a comment, an anchor, an alias or a tag, none of which an install writes.
type word struct {
	text     string
	offset   int
	isRemark bool
}

// words reads comments from the text between the scalars, since yaml.v3 drops some of them.
func (s source) words(root *yaml.Node) []word {
	var words []word
	done := 0
	commentsUpTo := func(end int) {
		for done < end {
			hash := strings.IndexByte(s.text[done:end], '#')
			if hash < 0 {
				break
			}
			start := done + hash
			done = s.lineEnd(start)
			words = append(words, word{strings.Join(strings.Fields(s.text[start:done]), " "), start, true})
		}
	}
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		at := s.starts[node]
		switch {
		case node.Kind == yaml.AliasNode:
			words = append(words, word{"*" + node.Value, at, true})
		case node.Anchor != "":
			words = append(words, word{"&" + node.Anchor, at, true})
		}
		if node.Style&yaml.TaggedStyle != 0 {
			words = append(words, word{node.Tag, at, true})
		}
		if node.Kind == yaml.ScalarNode && !isEmpty(node) {
			start := s.content(node)
			if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
				start = s.lineEnd(start) // its header may end in a comment
			}
			commentsUpTo(start)
			words, done = append(words, word{valueOf(node).text, at, false}), max(done, s.end(node))
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	if root != nil {
		visit(root)
	}
	commentsUpTo(len(s.text))
	return words
}

// Words reads an agent's actauth.yml for merging.Guard. Of a file that does not parse, each line is a word.
func (f *File) Words() (words merging.Words) {
	data, doc := f.data, f.doc
	if doc == nil && data == nil {
		return words
	} else if doc == nil {
		return merging.Words{Code: strings.Split(string(text.ToLF(data)), "\n")}
	}
	for _, w := range newSource(doc).words(doc.root) {
		if w.isRemark && w.text[0] == '#' {
			words.Comments = append(words.Comments, w.text)
		} else {
			words.Code = append(words.Code, w.text)
		}
	}
	return words
}

// RuleWords returns what an install writes into an agent's file for some rules.
func RuleWords(rules []Rule) (words merging.Words) {
	var visit func(value)
	visit = func(v value) {
		if v.tag != "" {
			words.Code = append(words.Code, v.tag)
		}
		if v.kind == stringValue || v.kind == bareValue {
			words.Code = append(words.Code, v.text)
		}
		for _, item := range v.items {
			visit(item)
		}
		for _, f := range v.fields {
			visit(f.key)
			visit(f.value)
		}
	}
	for _, rule := range rules {
		visit(rule.value())
	}
	return words
}

// remarks returns the remarks of each rule, from its dash to the end of its last line.
// A comment on a line above a rule belongs to the file.
func (d *document) remarks(list *yaml.Node) map[*yaml.Node]string {
	found := map[*yaml.Node]string{}
	if len(list.Content) == 0 || !strings.ContainsAny(d.text, "#&") {
		return found
	}
	s := newSource(d)
	words := slices.DeleteFunc(s.words(d.root), func(w word) bool { return !w.isRemark || w.text[0] == '!' })
	slices.SortStableFunc(words, func(a, b word) int { return a.offset - b.offset })
	end := s.content(list)
	for _, item := range list.Content {
		start := min(s.skip(end, ",["), s.starts[item])
		end = s.end(item)
		limit := len(s.text) - len(strings.TrimLeft(s.text[end:], " \t,"))
		for ; len(words) > 0 && words[0].offset <= limit; words = words[1:] {
			if words[0].offset == limit && s.at(limit) != '#' {
				break
			} else if words[0].offset >= start {
				found[item] = strings.TrimSpace(found[item] + " " + words[0].text)
			}
		}
	}
	return found
}

// WithoutRemarks returns an agent's file with the rules of these names written as an install writes them.
// A rule that holds an anchor stays as it is, since another may refer to it.
func (f *File) WithoutRemarks(names []string) ([]byte, error) {
	l, err := readLayout(f)
	if err != nil {
		return nil, err
	}
	p, entries, wanted := l.pen(), slices.Clone(l.entries), sets.Of(names)
	for i, e := range entries {
		if !e.isItem || !wanted[e.rule.Name] || hasAnchor(e.node) {
			continue
		}
		fresh := p.entry(e.rule)
		if entries[i].body = fresh.body; strings.Contains(e.open, "#") || l.style == blockList {
			entries[i].open = fresh.open
		}
		if rest, _, commented := strings.Cut(e.close, "#"); commented {
			entries[i].close = strings.TrimRight(rest, " \t") + p.newline
		}
	}
	bare := l.encode(l.join(entries))
	if _, ok := holds(bare, entries); !ok {
		return f.data, nil
	}
	return bare, nil
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}
