package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
)

// addRules writes the ability's rules, as the agent has them, into the package's rules file.
func (p *patcher) addRules() error {
	if p.pkg == nil {
		p.note("left out the rules: the package's rules file cannot be had (%s)", p.unreachable)
		return nil
	}
	var manifest ability.Manifest
	if err := json.Unmarshal(p.decoded(ability.ManifestFile), &manifest); err != nil {
		return err
	}
	original := p.published(manifest.Actauth)
	published, _ := actauth.ParseList(original) // it was checked when it was installed
	wanted, err := p.rulesAsPublished(published)
	if err != nil || slices.EqualFunc(published, wanted, actauth.Rule.Equal) {
		return err
	}
	edited, ok := replaceInList(original, published, wanted)
	if original == nil || !ok {
		p.note("left out the rules: the package has no rules file that can be edited in place")
		return nil
	}
	file, _ := p.pkg.File(path.Clean(manifest.Actauth))
	at, mode := path.Join(p.dir, file.Path), git.FileMode(file.Executable)
	p.from[at] = git.Entry{Mode: mode, ID: p.repo.PutBlob(original)}
	p.to[at] = git.Entry{Mode: mode, ID: p.repo.PutBlob(edited)}
	return nil
}

// rulesAsPublished returns the ability's rules in the agent's file, under the package's own names.
func (p *patcher) rulesAsPublished(inFile []actauth.Rule) ([]actauth.Rule, error) {
	file, err := p.installed.Agent.Rules()
	if err != nil {
		return nil, err
	}
	lock := p.installed.Lock
	toolNames, byName := map[string]string{}, map[string]actauth.Rule{}
	for _, tool := range lock.Tools() {
		toolNames[tool.Installed] = tool.Published
	}
	for _, rule := range lock.Rules {
		byName[rule.Name] = rule.Published
	}
	var rules []actauth.Rule
	for _, rule := range file.Rules {
		published, isOurs := byName[rule.Name]
		if !isOurs {
			continue
		}
		delete(byName, rule.Name)
		rule.Name, rule.Tool = published.Name, cmp.Or(toolNames[rule.Tool], rule.Tool)
		// A specialist that came without a rule was given one, which matters to the package only once it is edited.
		if !rule.Equal(published) || slices.ContainsFunc(inFile, published.Equal) {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

// replaceInList is actauth.Replace for a package's rules file, which is a bare list.
// It wraps the list as an agent's file, edits that, and unwraps it.
func replaceInList(list []byte, old, wanted []actauth.Rule) (edited []byte, ok bool) {
	const key, indent = "rules:", "  "
	start, end := documentOf(list)
	file := []byte(key + "\n")
	if text.HasCRLF(list) {
		file = []byte(key + "\r\n")
	}
	for line := range bytes.Lines(list[start:end]) {
		file = append(append(file, indent...), line...)
	}
	file, err := actauth.Parse(file).Replace(old, wanted)
	if err != nil {
		return nil, false
	}
	edited = slices.Clone(list[:start])
	for line := range bytes.Lines(file) {
		if rest, isKey := bytes.CutPrefix(line, []byte(key)); !isKey {
			edited = append(edited, bytes.TrimPrefix(line, []byte(indent))...)
		} else if len(bytes.TrimSpace(rest)) > 0 {
			edited = append(edited, bytes.TrimLeft(rest, " ")...)
		}
	}
	edited = append(edited, list[end:]...)
	if json.Valid(list) && !json.Valid(edited) {
		edited = asJSON(wanted)
	}
	now, findings := actauth.ParseList(edited)
	return edited, findings.Err() == nil && slices.EqualFunc(now, wanted, actauth.Rule.Equal)
}

// asJSON rewrites the list as JSON. It is for a JSON file that an edit in place would have turned into YAML.
func asJSON(rules []actauth.Rule) []byte {
	lines := make([]string, len(rules))
	for i, rule := range rules {
		lines[i] = "\n  " + rule.Compact()
	}
	return []byte("[" + strings.Join(lines, ",") + "\n]\n")
}

// documentOf returns the part of a YAML file that may be indented: not its byte order mark, "---" or "...".
func documentOf(file []byte) (start, end int) {
	start = len(file) - len(bytes.TrimPrefix(file, []byte(text.BOM)))
	offset := start
	for line := range bytes.Lines(file[start:]) {
		if bytes.HasPrefix(line, []byte("...")) {
			return start, offset
		}
		if offset += len(line); bytes.HasPrefix(line, []byte("---")) {
			start = offset
		}
	}
	return start, len(file)
}
