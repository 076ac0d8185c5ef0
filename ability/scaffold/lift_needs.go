package scaffold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

func (l *lifter) liftRules() error {
	if len(l.Tools) == 0 {
		return nil
	}
	if err := l.Rules.Faults.In(path.Join(l.Agent.Dir, agent.RulesFile)).Err(); err != nil {
		return err
	}
	rules := slices.DeleteFunc(slices.Clone(l.Rules.Rules), func(rule actauth.Rule) bool {
		segments := strings.Split(rule.Scope, "/")
		return !slices.Contains(l.Tools, rule.Tool) || len(segments) == 3 && segments[2] != l.Agent.Name
	})
	for _, tool := range l.Tools {
		if !slices.ContainsFunc(rules, func(rule actauth.Rule) bool { return rule.Tool == tool }) {
			rules = append(rules, actauth.Rule{
				Name: hyphenated(tool), Scope: actauth.AnyScope, Tool: tool, Decision: actauth.Ask,
			})
			l.note("%s has no rule for %s, so the package got one that asks", l.Agent.ID, tool)
		}
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, rule := range rules {
		if strings.Count(rule.Scope, "/") == 2 {
			rule.Scope = path.Dir(rule.Scope) // the agent's name would match in no other
		}
		if tenant := path.Dir(rule.Scope); tenant != "*" && tenant != "default" {
			l.note("%s names the tenant %s, which other projects may not have", rule.Label(), tenant)
		}
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(rule.Compact()), &document); err != nil {
			return err
		}
		list.Content = append(list.Content, inBlockStyle(document.Content[0]))
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(list)
	l.manifest.Actauth, l.files[rulesPath] = rulesPath, file{data: out.Bytes()}
	return err
}

func inBlockStyle(node *yaml.Node) *yaml.Node {
	node.Style &^= yaml.FlowStyle | yaml.DoubleQuotedStyle
	for _, child := range node.Content {
		inBlockStyle(child)
	}
	return node
}

const nodeModules = "assert async_hooks buffer child_process cluster console crypto dgram diagnostics_channel dns " +
	"events fs http http2 https " +
	"module net os path perf_hooks process querystring readline stream string_decoder timers tls tty url util v8 vm " +
	"worker_threads zlib"

func (l *lifter) liftImports() error {
	var project struct{ Dependencies, OptionalDependencies, DevDependencies map[string]string }
	data, err := fs.ReadFile(l.Project, ability.PackageFile)
	if err == nil {
		data, err = text.Decode(data)
	}
	if err == nil {
		err = json.Unmarshal(data, &project)
	}
	if err != nil {
		return fmt.Errorf("cannot read the project's %s: %w", ability.PackageFile, err)
	}
	// The tools are known to work with what this project uses.
	if wanted := project.Dependencies["loopengine"]; wanted != "" {
		if _, err := npmrange.Parse(wanted); err == nil {
			l.manifest.LoopengineVersion = wanted
		}
	}
	l.dependencies = map[string]string{}
	for _, from := range slices.Sorted(maps.Keys(l.scripts)) {
		place := func(i typescript.Import) string { return fmt.Sprintf("%s:%d", path.Join(l.Agent.Dir, from), i.Line) }
		for _, imported := range l.scripts[from].TypeImports {
			if l.leavesPackage(imported.Path) {
				l.note("%s takes types from %s, which is not in the package; the tool runs, but will not type-check",
					place(imported), imported.Path)
			}
		}
		for _, imported := range l.scripts[from].Imports {
			name := packageOf(imported.Path)
			wanted := cmp.Or(project.Dependencies[name], project.OptionalDependencies[name],
				project.DevDependencies[name])
			switch {
			case l.leavesPackage(imported.Path):
				return fmt.Errorf("%s imports %s, which would not be in the package\n"+
					"if that is a tool or lies in a skill, add its --tool or --skill; "+
					"else move the code into the tool's file or an npm package", place(imported), imported.Path)
			case name == "." || name == ".." || name == "loopengine" || strings.HasPrefix(name, "node:") ||
				slices.Contains(strings.Fields(nodeModules), name):
			case wanted == "":
				l.note("%s imports %s, which the project does not declare; add it to the package's dependencies",
					place(imported), name)
			default:
				l.dependencies[name] = wanted
			}
		}
	}
	return nil
}

// leavesPackage reports whether a tool's import names a file of the project that is not lifted.
func (l *lifter) leavesPackage(specifier string) bool {
	if !strings.HasPrefix(specifier, ".") && !strings.HasPrefix(specifier, "/") && !strings.HasPrefix(specifier, "#") {
		return false
	}
	target := path.Join(ability.ToolsDir, specifier)
	_, asWritten := l.files[target]
	_, asSource := l.files[strings.TrimSuffix(target, ".js")+".ts"]
	return !asWritten && !asSource
}

func packageOf(specifier string) string {
	segments := strings.Split(specifier, "/")
	if strings.HasPrefix(specifier, "@") && len(segments) > 1 {
		return segments[0] + "/" + segments[1]
	}
	return segments[0]
}

// liftEnv declares the variables that the tools read. No value is ever read.
func (l *lifter) liftEnv() error {
	var names, guessed []string
	for _, script := range l.scripts {
		for _, read := range script.EnvReads {
			if agent.NeedsDeclaring(read.Name) {
				names = append(names, read.Name)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	var vars []agent.EnvVar
	for _, name := range slices.Compact(names) {
		if i := slices.IndexFunc(l.EnvNeeds, func(need ability.EnvNeed) bool { return need.Name == name }); i >= 0 {
			vars = append(vars, l.EnvNeeds[i].EnvVar)
		} else {
			vars, guessed = append(vars, agent.EnvVar{Name: name, Secret: true}), append(guessed, name)
		}
	}
	if len(guessed) > 0 {
		l.note("%s declares %s as secret; describe each there, and drop \"secret\" where it is none",
			ability.ManifestFile, strings.Join(guessed, ", "))
	}
	l.manifest.Env = indented(vars)
	return nil
}
