package ability

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/text"
)

// Ability is a package that has been read and checked.
type Ability struct {
	*source.Package
	Manifest Manifest
	// Tools include those generated for specialists.
	Tools       []Tool
	Skills      []Skill
	Definitions []Definition
	Servers     []specialist.Server
	// Rules are as published, and an ask rule for each specialist that has none.
	Rules        []actauth.Rule
	MCP          *record.MCP
	Env          []agent.EnvVar
	Dependencies []Dependency
	// generated holds the tool files that we write, as each release wrote them, the newest first.
	generated map[string][]source.File
}

// Contents returns each content that an install of this package may have written for a published path.
func (a *Ability) Contents(published string) []source.File {
	if file, found := a.File(published); found && a.generated[published] == nil {
		return []source.File{file}
	}
	return a.generated[published]
}

// Dependency is an npm package that an ability's tools need.
type Dependency struct {
	Name     string `json:"name"`
	Range    string `json:"range"`
	Optional bool   `json:"optional"`
}

// fromRegistry says whether the dependency's name is that of a registry's package.
func (d Dependency) fromRegistry() bool {
	s, err := npmspec.Parse("name@" + d.Range)
	return strings.HasPrefix(d.Range, "catalog:") ||
		err == nil && s.Kind == npmspec.Registry && s.Alias == "" && s.Location == ""
}

// isLocal says whether it is a path or a workspace's package, which means nothing outside the ability's own repository.
func (d Dependency) isLocal() bool {
	s, err := npmspec.Parse("name@" + d.Range)
	return !d.fromRegistry() && (err != nil || s.Local())
}

// loader gathers every problem of a package, so that its author sees them at once.
type loader struct {
	*Ability
	parsed   func(source []byte) bool
	manifest jsonFile
	findings finding.List
}

// Load reads a package. The findings' files are the package's own paths; the ability is nil
// if any of them is an error.
func Load(pkg *source.Package) (*Ability, finding.List) {
	return LoadAfter(pkg, func([]byte) bool { return false })
}

// LoadAfter is Load for an upgrade.
// It spares the costliest check, the parse, for each tool whose source was parsed before.
func LoadAfter(pkg *source.Package, parsed func(source []byte) bool) (*Ability, finding.List) {
	l := &loader{Ability: &Ability{Package: pkg, generated: map[string][]source.File{}}, parsed: parsed}
	if l.readManifest() {
		l.readDependencies()
		l.readRules()
		l.readTools()
		l.readSkills()
		l.readDefinitions()
		l.readMCP()
		l.refuseBuiltInNames()
		l.checkContent()
	}
	if l.findings.Err() != nil {
		return nil, l.findings
	}
	return l.Ability, l.findings
}

// Outline reads the tools and rules that a package names, as far as it can. It is for
// telling an author about a package that Load refuses, and must not be installed.
func Outline(pkg *source.Package) *Ability {
	l := &loader{Ability: &Ability{Package: pkg, generated: map[string][]source.File{}}}
	if l.readManifest() {
		for _, read := range []func(){l.readRules, l.readTools, l.readSkills, l.readDefinitions, l.readMCP} {
			read()
		}
	}
	return l.Ability
}

// refuse reports an error at the place where the manifest says value.
func (l *loader) refuse(value, id, message, fix string) {
	l.findings = append(l.findings, l.manifest.finding(value, id, message, fix))
}

// report adds a finding about a whole file.
func (l *loader) report(severity finding.Severity, file, id, message, fix string) {
	l.findings = append(l.findings, finding.Finding{
		ID: id, Severity: severity, File: file, Line: 1, Column: 1, Message: message, Fix: fix,
	})
}

// failed records err, if there is one, as the findings that it is or as one about the file.
func (l *loader) failed(file string, err error) bool {
	if findings, ok := errors.AsType[finding.List](err); ok {
		l.findings = append(l.findings, findings.In(file)...)
	} else if err != nil {
		l.report(finding.Error, file, "unreadable", err.Error(), "mend the file, or fetch the package again")
	}
	return err != nil
}

// readSmall reads a file that is parsed as configuration.
func (l *loader) readSmall(file source.File) ([]byte, bool) {
	if file.Size > source.MaxConfigBytes {
		l.report(finding.Error, file.Path, "too-large",
			fmt.Sprintf("the file is past the limit of %d MiB", source.MaxConfigBytes>>20), "make it smaller")
		return nil, false
	}
	data, err := file.Bytes()
	return data, !l.failed(file.Path, err)
}

func (l *loader) readManifest() bool {
	file, found := l.File(ManifestFile)
	if !found {
		why, fix := l.whyMissing(ManifestFile)
		l.report(finding.Error, ManifestFile, "missing-file",
			fmt.Sprintf("%s is not an ability: %s %s", l.Name, ManifestFile, why), fix)
		return false
	}
	data, ok := l.readSmall(file)
	if !ok {
		return false
	}
	var err error
	if l.manifest, err = readJSON(ManifestFile, data, &l.Manifest); l.failed(ManifestFile, err) {
		return false
	}
	if wanted := l.Manifest.LoopengineVersion; wanted == "" {
		l.refuse("loopengineVersion", "bad-manifest", `"loopengineVersion" is missing`,
			`add the versions that it works with, such as "loopengineVersion": ">=0.1.62 <1.0.0"`)
	} else if _, err := npmrange.Parse(wanted); err != nil {
		l.refuse("loopengineVersion", "bad-manifest", fmt.Sprintf("%q is not a version range", wanted),
			`write a range such as ">=0.1.62 <1.0.0"`)
	}
	if present(l.Manifest.Env) {
		if l.Env, err = agent.ParseEnvVars(l.Manifest.Env); err != nil {
			l.refuse("env", "bad-manifest", err.Error(),
				`write each as {"name": "API_KEY", "description": "...", "secret": true}`)
		}
	}
	return true
}

func (l *loader) readDependencies() {
	file, _ := l.File(PackageFile)
	data, ok := l.readSmall(file)
	if !ok {
		return
	}
	var declared struct {
		Dependencies         json.RawMessage `json:"dependencies"`
		OptionalDependencies json.RawMessage `json:"optionalDependencies"`
	}
	packageFile, err := readJSON(PackageFile, data, &declared, jsonobject.LastKeyWins)
	if l.failed(PackageFile, err) {
		return
	}
	// Like npm, read anything but an object as empty.
	required, _ := jsonobject.Parse(declared.Dependencies)
	optional, _ := jsonobject.Parse(declared.OptionalDependencies)
	for i, member := range slices.Concat(required, optional) {
		dependency := Dependency{Name: member.Key, Optional: i >= len(required)}
		// The runtime hands these names to npm, and we print them in a command.
		if json.Unmarshal(member.Value, &dependency.Range) != nil || !isPackageName(member.Key) {
			l.findings = append(l.findings, packageFile.finding(member.Key, "bad-manifest",
				fmt.Sprintf("the dependency %q is not a package name with a version", member.Key),
				`write it as "name": "^1.0.0"`))
		} else if !slices.ContainsFunc(l.Dependencies, func(d Dependency) bool { return d.Name == member.Key }) {
			l.Dependencies = append(l.Dependencies, dependency)
			if dependency.isLocal() {
				local := packageFile.finding(member.Key, "local-dependency",
					fmt.Sprintf("the dependency %s is %q, which only the ability's own repository has; "+
						"provide it yourself, since a registry's package of that name may be a stranger's",
						member.Key, dependency.Range), "publish it, and depend on a version of it")
				local.Severity = finding.Warning
				l.findings = append(l.findings, local)
			}
		}
	}
}

func isPackageName(name string) bool {
	segments := strings.Split(strings.TrimPrefix(name, "@"), "/")
	if scoped := strings.HasPrefix(name, "@"); len(segments) > 2 || scoped != (len(segments) == 2) {
		return false
	}
	return !slices.ContainsFunc(segments, func(segment string) bool {
		return segment == "" || segment[0] == '.' || segment[0] == '-' ||
			strings.ContainsFunc(strings.ToLower(segment), func(r rune) bool {
				return !isLowerOrDigit(r) && !strings.ContainsRune("-._~!*'()", r)
			})
	})
}

func (l *loader) readRules() {
	if l.Manifest.Actauth == "" {
		return
	}
	file, ok := l.namedFile(l.Manifest.Actauth)
	if !ok {
		return
	}
	data, ok := l.readSmall(file)
	if !ok {
		return
	}
	rules, findings := actauth.ParseList(data)
	l.Rules, l.findings = rules, slices.Concat(l.findings, findings.In(file.Path), text.Hidden(data).In(file.Path))
}

// refuseBuiltInNames keeps an ability from taking the place of one of the runtime's own tools.
func (l *loader) refuseBuiltInNames() {
	for _, name := range l.ToolNames() {
		if slices.Contains(agent.BuiltInTools, name) {
			l.refuse(name, "bad-tool-name", name+" is the name of a tool that is built into the runtime", "rename it")
		}
	}
}

// ToolNames returns the published names of all the tools that the ability brings, its MCP server's too.
func (a *Ability) ToolNames() []string {
	var names []string
	for _, tool := range a.Tools {
		names = append(names, tool.Name)
	}
	return append(names, mcpNames(a.MCP)...)
}

// ruleKeys returns what identifies each rule from one version to the next: its name, or else
// one made of what it is about.
func ruleKeys(packageName string, rules []actauth.Rule) []string {
	keys, uses := make([]string, len(rules)), map[string]int{}
	for i, rule := range rules {
		made := namespaced(packageName, rule.Tool)
		if rule.Scope != "*/*" {
			made += "__" + joinWords(strings.ReplaceAll(rule.Scope, "*", "any"))
		}
		keys[i] = cmp.Or(rule.Name, made)
		if uses[keys[i]]++; uses[keys[i]] > 1 {
			keys[i] += fmt.Sprintf("_%d", uses[keys[i]])
		}
	}
	return keys
}
