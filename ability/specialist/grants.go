package specialist

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/ability/actauth"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/merging"
	"git-loopengine/internal/text"
)

// KindGrant marks findings and changes that concern the grants file.
const KindGrant Kind = "grant"

const (
	grantsFormat = 1
	noGrants     = "# Scopes that a person granted, with `git loopengine grant`. Runs read this file as committed.\n" +
		"format: 1\ngrants:\n"
)

// Grant is one scope that a person gave to a specialist or a domain.
type Grant struct {
	Kind  Kind   `json:"kind"`
	Name  string `json:"name"`
	Scope string `json:"scope"`

	node *yaml.Node
}

func (g Grant) key() string { return string(g.Kind) + " " + g.Name + " " + g.Scope }

// Grants are the entries of a grants file.
type Grants []Grant

// Of returns the scopes that one specialist or domain was granted, sorted.
func (gs Grants) Of(kind Kind, name string) []string {
	scopes := []string{}
	for _, g := range gs {
		if g.Kind == kind && g.Name == name {
			scopes = append(scopes, g.Scope)
		}
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// grantsDocument is a grants file, kept as YAML nodes so that a person's comments survive edits.
type grantsDocument struct {
	root, list *yaml.Node
	grants     Grants
	crlf       bool
}

// ParseGrants reads a grants file. A file with an error grants nothing.
func ParseGrants(data []byte) (Grants, finding.List) {
	document, findings := readGrants(data)
	return document.grants, findings
}

func readGrants(data []byte) (grantsDocument, finding.List) {
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte(noGrants)
	}
	r := &reader{kind: KindGrant, file: GrantsFile}
	// The YAML library takes each CRLF in a comment for two line ends.
	d := grantsDocument{root: r.document(text.ToLF(data)), crlf: text.HasCRLF(data)}
	if d.root == nil {
		return grantsDocument{}, r.findings
	}
	top := r.objectAt(d.root.Content[0], "the file")
	switch format, _ := strconv.Atoi(top.text("format")); {
	case format > grantsFormat:
		r.fail("format", top.place("format"), "upgrade git loopengine",
			"the file has format %d, and this version reads format %d", format, grantsFormat)
		return grantsDocument{}, r.findings
	case format != grantsFormat || !top.has("grants"):
		r.fail("format", top.place("format"), "start the file with the lines `format: 1` and `grants:`",
			"this is not a grants file")
	}
	d.list = top.values["grants"]
	for _, item := range top.items("grants") {
		entry := r.objectAt(item, "a grant")
		g := Grant{Kind: KindSpecialist, Scope: entry.text("scope"), node: item}
		if entry.has(string(KindDomain)) {
			g.Kind = KindDomain
		}
		// A key that we do not know may be a condition, so it cannot be skipped.
		if g.Name = entry.text(string(g.Kind)); len(entry.keys) != 2 || !validName().MatchString(g.Name) {
			r.fail("entry", at(item), "write it as `- {specialist: audit_bill, scope: \"ledger:read\"}`",
				"a grant has one specialist or domain, one scope, and nothing else")
			continue
		}
		r.checkScope(g.Scope, entry.place("scope"))
		d.grants = append(d.grants, g)
	}
	top.done()
	if r.findings.Err() != nil {
		return grantsDocument{}, r.findings
	}
	return d, r.findings
}

// editGrants rewrites a grants file, one sorted line for each grant, so that branches merge by
// line. It returns data itself when the grants stay the same, and nil when none is left.
func editGrants(data []byte, edit func(Grants) Grants) ([]byte, error) {
	d, findings := readGrants(data)
	if err := findings.Err(); err != nil {
		return nil, err
	}
	grants := edit(slices.Clone(d.grants))
	switch {
	case slices.Equal(grants, d.grants):
		return data, nil
	case len(grants) == 0:
		return nil, nil
	}
	slices.SortStableFunc(grants, func(a, b Grant) int { return strings.Compare(a.key(), b.key()) })
	d.list.Kind, d.list.Tag, d.list.Value, d.list.Style, d.list.Content = yaml.SequenceNode, "", "", 0, nil
	for _, g := range grants {
		d.list.Content = append(d.list.Content, cmp.Or(g.node, g.newNode()))
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(d.root); err != nil {
		return nil, err
	}
	if d.crlf {
		return text.ToCRLF(out.Bytes()), nil
	}
	return out.Bytes(), nil
}

func (g Grant) newNode() *yaml.Node {
	word := func(value string, style yaml.Style) *yaml.Node {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: style}
	}
	return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: []*yaml.Node{
		word(string(g.Kind), 0), word(g.Name, 0), word("scope", 0), word(g.Scope, yaml.DoubleQuotedStyle),
	}}
}

// AddScopes returns the grants file with scopes granted to one specialist or domain.
func AddScopes(data []byte, kind Kind, name string, scopes []string) ([]byte, error) {
	return editGrants(data, func(grants Grants) Grants {
		for _, scope := range without(scopes, grants.Of(kind, name)) {
			grants = append(grants, Grant{Kind: kind, Name: name, Scope: scope})
		}
		return grants
	})
}

// RemoveScopes is the reverse of AddScopes. A nil result means that the file is to be deleted.
func RemoveScopes(data []byte, kind Kind, name string, scopes []string) ([]byte, error) {
	return editGrants(data, func(grants Grants) Grants {
		return slices.DeleteFunc(grants, func(g Grant) bool {
			return g.Kind == kind && g.Name == name && slices.Contains(scopes, g.Scope)
		})
	})
}

// RemoveGrants drops grants on our own initiative, and so keeps every comment.
// A nil result means that the file is to be deleted. A file with none to drop comes back as it is.
func RemoveGrants(data []byte, goes func(Grant) bool) ([]byte, error) {
	rest, err := editGrants(data, func(grants Grants) Grants { return slices.DeleteFunc(grants, goes) })
	comments := merging.Words{Comments: actauth.Parse(data).Words().Comments}.Beyond(actauth.Parse(rest).Words(),
		actauth.Parse([]byte(noGrants)).Words())
	if err != nil || len(comments) == 0 {
		return rest, err
	}
	if rest == nil {
		rest = []byte(noGrants)
	}
	rest = fmt.Appendf(text.ToLF(rest), "%s\n", strings.Join(comments, "\n"))
	if text.HasCRLF(data) {
		rest = text.ToCRLF(rest)
	}
	return rest, nil
}

// Has says whether the set defines the specialist or domain that a grant is for.
func (s *Set) Has(g Grant) bool {
	return slices.Contains(Names(s.grantees(g.Kind)), g.Name)
}
