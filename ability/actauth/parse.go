package actauth

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/yamldoc"
)

// File is an agent's actauth.yml.
type File struct {
	// Faults are all that Parse found wrong with it.
	Faults finding.List

	// Rules include the faulty ones, which never apply.
	Rules []Rule
	// Default decides a call that no rule matches.
	Default Decision
	// DefaultLine is where the file sets Default, or 0.
	DefaultLine int
	// Unreadable is set when the file could not be read as a whole, and so has no Rules.
	Unreadable bool

	// data is the file as it was read, and doc its YAML, which is nil if that does not parse.
	data []byte
	doc  *document
}

// Parse reads an agent's actauth.yml. Nil data means that there is none, which denies every call,
// as does a file that cannot be read. The file is never nil, and nothing changes it.
func Parse(data []byte) *File {
	if data == nil {
		return Absent("")
	}
	doc, problems := readAgentDocument(data)
	if doc == nil {
		return &File{Default: Deny, Unreadable: true, Faults: problems, data: data}
	}
	p := parser{problems}
	file := &File{Default: doc.defaultDecision(), data: data, doc: doc}
	if doc.root != nil {
		top := p.keys(doc.root, keyDefault, keyRules)
		if def, ok := lookUp(top, keyDefault); ok {
			file.DefaultLine = def.key.Line
			p.validateDefault(def.value)
		}
		if rules, ok := lookUp(top, keyRules); ok {
			file.Rules = p.rules(yamldoc.Resolve(rules.value), doc.remarks(yamldoc.Resolve(rules.value)))
		}
	}
	file.Faults = p.sorted()
	return file
}

// Absent returns the rules of an agent without an actauth.yml, given its config's defaultDecision or "".
func Absent(defaultDecision string) *File {
	if decision := Decision(defaultDecision); decision.valid() {
		return &File{Default: decision}
	}
	return &File{Default: Deny}
}

// readAgentDocument also requires what the runtime does: UTF-8, and a map whose rules are a list.
func readAgentDocument(data []byte) (*document, finding.List) {
	if !utf8.Valid(data) && len(data) <= yamldoc.MaxSize {
		line, column := text.Position(data, bytes.IndexRune(data, utf8.RuneError))
		return nil, finding.List{
			problem(IDSyntax, line, column, "the file is not UTF-8, which the runtime reads it as",
				"save the file as UTF-8"),
		}
	}
	doc, problems := readDocument(data)
	if doc == nil || doc.root == nil {
		return doc, problems
	}
	if doc.root.Kind != yaml.MappingNode {
		return nil, append(problems,
			problemAt(IDShape, doc.root, "an agent's rules file must be a map with default_decision and rules",
				"start the file with `default_decision: deny` and `rules:`"))
	}
	if rules, ok := lookUp(pairs(doc.root), keyRules); ok {
		if list := yamldoc.Resolve(rules.value); list.Kind != yaml.SequenceNode && !yamldoc.IsNull(list) {
			return nil, append(problems, problemAt(IDShape, rules.value, "rules must be a list",
				"start each rule with `- `, or write `rules: []`"))
		}
	}
	return doc, problems
}

// ParseList reads an ability's rules file, which is a bare list.
func ParseList(data []byte) ([]Rule, finding.List) {
	doc, problems := readDocument(data)
	if doc == nil {
		return nil, problems
	}
	const fix = "write only the list, each rule starting with `- `, or `[]` for none"
	if doc.root == nil {
		return nil, finding.List{
			problem(IDShape, 1, 1, "an ability's rules file must be a list, and this one is empty", fix),
		}
	}
	if doc.root.Kind != yaml.SequenceNode {
		return nil, append(problems, problemAt(IDShape, doc.root, "an ability's rules file must be a bare list", fix))
	}
	p := parser{problems}
	rules := p.rules(doc.root, nil)
	return rules, p.sorted()
}

type parser struct{ found finding.List }

func (p *parser) report(f finding.Finding) { p.found = append(p.found, f) }

// sorted puts the findings in the file's order. An anchor's fault is reported once, not for each alias.
func (p *parser) sorted() finding.List {
	slices.SortStableFunc(p.found, finding.Compare)
	return slices.Compact(p.found)
}

// keys returns the pairs of a map, and warns of the keys that are not among known.
func (p *parser) keys(node *yaml.Node, known ...string) []pair {
	for i := 0; i < len(node.Content); i += 2 {
		if key := node.Content[i]; isMergeKey(key) {
			p.report(warning(problemAt(IDUnknownKey, key,
				"the merge key << is not part of YAML 1.2, so the runtime may not expand it", "write the keys out")))
		}
	}
	all := pairs(node)
	for _, each := range all {
		if key := keyOf(each.key); !slices.Contains(known, key) {
			p.report(warning(problemAt(IDUnknownKey, each.key, fmt.Sprintf("unknown key %q", key),
				nearOr(key, known, "delete it; the keys here are "+strings.Join(known, ", ")))))
		}
	}
	return all
}

func nearOr(word string, candidates []string, otherwise string) string {
	if near := text.Near(word, candidates); len(near) > 0 {
		return "write " + near[0]
	}
	return otherwise
}

func (p *parser) badDecision(id, key string, node *yaml.Node) {
	word := keyOf(node)
	p.report(problemAt(id, node, fmt.Sprintf("%s is %q, not allow, ask or deny", key, word),
		nearOr(word, []string{string(Allow), string(Ask), string(Deny)}, "write allow, ask or deny")))
}

func (d *document) defaultDecision() Decision {
	if d.root == nil {
		return Ask
	}
	def, ok := lookUp(pairs(d.root), keyDefault)
	if !ok {
		return Ask
	}
	if decision := Decision(keyOf(def.value)); decision.valid() {
		return decision
	}
	return Deny
}

func (p *parser) validateDefault(node *yaml.Node) {
	if decision := Decision(keyOf(node)); !decision.valid() {
		p.badDecision(IDBadDefault, keyDefault, node)
	} else if decision == Allow {
		p.report(warning(problemAt(IDDefaultAllow, node,
			"default_decision: allow lets every tool without a rule run unasked",
			"write deny or ask, and allow tools one by one")))
	}
}

func (p *parser) rules(list *yaml.Node, remarks map[*yaml.Node]string) []Rule {
	var rules []Rule
	lineOfName := map[string]int{}
	for _, item := range list.Content {
		if yamldoc.Resolve(item).Kind != yaml.MappingNode {
			p.report(problemAt(IDShape, item, "a rule must be a map with scope, tool and decision",
				"write the rule's keys, or delete this entry"))
			continue
		}
		rule := ruleAt(item)
		rule.Remarks = remarks[item]
		p.validate(rule, item)
		if line, taken := lineOfName[rule.Name]; taken {
			p.report(problemAt(IDDuplicateName, item, fmt.Sprintf("the rule on line %d is also named %s",
				line, rule.Name), "rename or delete one of the two"))
		} else if rule.Name != "" {
			lineOfName[rule.Name] = rule.Line
		}
		rules = append(rules, rule)
	}
	return rules
}

func ruleAt(item *yaml.Node) Rule {
	rule := ruleOf(valueOf(item).fields)
	last := item
	for len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	rule.Line, rule.Column, rule.LastLine = item.Line, item.Column, last.Line
	return rule
}

func (p *parser) validate(rule Rule, item *yaml.Node) {
	all := p.keys(yamldoc.Resolve(item), keyName, keyScope, keyTool, keyDecision, keyWhen)
	// scalar returns the node of a field that is there and is one word.
	scalar := func(key, got, example string) *yaml.Node {
		found, ok := lookUp(all, key)
		switch {
		case ok && yamldoc.Resolve(found.value).Kind != yaml.ScalarNode:
			p.report(problemAt(IDShape, found.value, key+" must be one value, not a list or a map",
				"write one rule for each "+key))
		case got != "":
			return found.value
		case key != keyName:
			p.report(problemAt(IDMissingField, item, rule.Label()+" has no "+key,
				fmt.Sprintf("add `%s: %s`", key, example)))
		}
		return nil
	}
	scalar(keyName, rule.Name, "")
	if node := scalar(keyScope, rule.Scope, `"*/*"`); node != nil {
		if fault := scopeFault(rule.Scope); fault != "" {
			p.report(problemAt(IDBadScope, node, fmt.Sprintf("the scope %q %s", rule.Scope, fault), scopeFix))
		}
	}
	if node := scalar(keyTool, rule.Tool, "<the tool's name>"); node != nil && rule.Glob() {
		p.report(warning(problemAt(IDToolGlob, node,
			fmt.Sprintf("tool %q is matched letter for letter, not as a pattern, so the rule never applies", rule.Tool),
			"write one rule for each tool")))
	}
	if node := scalar(keyDecision, string(rule.Decision), "ask"); node != nil && !rule.Decision.valid() {
		p.badDecision(IDBadDecision, keyDecision, node)
	}
	if c := rule.parsedWhen(); c != nil && c.kind == faulty {
		when, _ := lookUp(all, keyWhen)
		p.report(problemAt(IDBadWhen, cmp.Or(when.value, item),
			"the `when` "+c.fault+", so the runtime would throw when a call reaches the rule",
			"write it like {field: amount, op: gt, value: 500}, or as {all: [...]} or {any: [...]} of such"))
	}
}

// Glob reports whether the rule's tool looks like a pattern, which the runtime does not expand.
func (r Rule) Glob() bool { return strings.ContainsAny(r.Tool, "*?[{") }
