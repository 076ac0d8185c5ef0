package ability

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/typescript"
)

// IDNotPacked is the warning about a skill's file that the source has and the package has not.
const IDNotPacked = "not-packed"

// Tool is one tool file.
type Tool struct {
	Name   string
	File   source.File
	Script typescript.Script
}

// Skill is one skill's folder.
type Skill struct {
	ID string
	// Dir is the folder in the package.
	Dir   string
	Files []source.File
}

// Definition is the file of a specialist, a domain or an MCP server.
type Definition struct {
	// Dir is the agent's folder that it goes into.
	Dir  string
	Name string
	File source.File
}

// cleanPath reads a path of the manifest, which may be typed with ./ or a trailing slash.
func (l *loader) cleanPath(typed string) (string, bool) {
	clean := path.Clean(typed)
	if why := unsafePath(clean); why != "" {
		l.refuse(typed, "unsafe-path", fmt.Sprintf("the path %q %s", typed, why),
			"name a path inside the package, with / between folders")
		return "", false
	}
	return clean, true
}

func (l *loader) namedFile(typed string) (source.File, bool) {
	clean, ok := l.cleanPath(typed)
	if !ok {
		return source.File{}, false
	}
	file, found := l.File(clean)
	if !found {
		why, fix := l.whyMissing(clean)
		l.refuse(typed, "missing-file", clean+" "+why, fix)
	}
	return file, found
}

// skipped says why the source has a path that the package has not.
func (a *Ability) skipped(at string) (source.SkipReason, bool) {
	for _, skipped := range a.Skipped {
		if at == skipped.Path || strings.HasPrefix(at, skipped.Path+"/") {
			return skipped.Reason, true
		}
	}
	return "", false
}

func (l *loader) whyMissing(at string) (why, fix string) {
	if reason, leftOut := l.skipped(at); reason == source.SkippedIgnored {
		return string(reason), `add it to "files" in package.json`
	} else if leftOut {
		return string(reason), "put a regular file there"
	}
	if l.BuildScript != "" {
		return fmt.Sprintf("is not in the package; it may exist only after the %q script has run, "+
				"and installing runs nothing from a package", l.BuildScript),
			"install the published package, or build it yourself and install the folder"
	}
	return "is not in the package", "add the file to the package, or correct the path"
}

func (l *loader) readTools() {
	for _, typed := range l.Manifest.Tools {
		file, ok := l.namedFile(typed)
		if !ok {
			continue
		}
		name := ToolName(file.Path)
		if !strings.HasSuffix(file.Path, ".ts") || !agent.ValidToolName(name) || name == "index" {
			l.refuse(typed, "bad-tool-name", file.Path+" is not named as a tool must be",
				"name it like get_order.ts: lower-case letters, digits and _, starting with a letter, and not index.ts")
			continue
		}
		l.addTool(typed, file)
	}
}

func (l *loader) addTool(typed string, file source.File) {
	name := ToolName(file.Path)
	if i := slices.IndexFunc(l.Tools, func(t Tool) bool { return agent.Camel(t.Name) == agent.Camel(name) }); i >= 0 {
		l.refuse(typed, "duplicate-name", fmt.Sprintf("%s and %s are both the tool %s",
			l.Tools[i].File.Path, typed, name), "rename or drop one of them")
		return
	}
	l.Tools = append(l.Tools, Tool{Name: name, File: file})
}

func (l *loader) readSkills() {
	ids := map[string]string{}
	for _, typed := range l.Manifest.Skills {
		dir, ok := l.cleanPath(typed)
		if !ok {
			continue
		}
		if _, found := l.File(dir + "/" + SkillFile); !found {
			why, fix := l.whyMissing(dir + "/" + SkillFile)
			l.refuse(typed, "missing-file", dir+"/"+SkillFile+" "+why, fix)
			continue
		}
		skill := Skill{ID: path.Base(dir), Dir: dir}
		if other, clash := ids[files.Fold(skill.ID)]; clash {
			l.refuse(typed, "duplicate-name", fmt.Sprintf("%s and %s are both the skill %s", other, dir, skill.ID),
				"rename or drop one of them")
			continue
		}
		ids[files.Fold(skill.ID)] = dir
		first, _ := slices.BinarySearchFunc(l.Files, dir+"/", func(f source.File, prefix string) int {
			return strings.Compare(f.Path, prefix)
		})
		end := first
		for end < len(l.Files) && strings.HasPrefix(l.Files[end].Path, dir+"/") {
			end++
		}
		skill.Files = l.Files[first:end]
		l.checkSkillPaths(skill)
		l.Skills = append(l.Skills, skill)
	}
}

func (l *loader) checkSkillPaths(skill Skill) {
	spelled := map[string]string{}
	for _, file := range skill.Files {
		if why := cmp.Or(unsafePath(file.Path), unwantedInSkill(file.Path)); why != "" {
			l.report(finding.Error, file.Path, "unsafe-path", "the path "+why,
				"rename it, or leave it out of the package")
		}
		for at := file.Path; at != skill.Dir; at = path.Dir(at) {
			other, seen := spelled[files.Fold(at)]
			if seen && other != at {
				l.report(finding.Error, at, "case-clash",
					fmt.Sprintf("%s and %s would be one file on macOS and Windows", other, at), "rename one of them")
			}
			if seen {
				break
			}
			spelled[files.Fold(at)] = at
		}
	}
	for _, skipped := range l.Skipped {
		if !strings.HasPrefix(skipped.Path, skill.Dir+"/") {
			continue
		}
		if skipped.Reason != source.SkippedIgnored {
			l.report(finding.Error, skipped.Path, "unsafe-path",
				fmt.Sprintf("the skill %s cannot be installed whole: this path %s", skill.ID, skipped.Reason),
				"put a regular file there, or leave it out")
		} else if path.Base(skipped.Path) == ".git" {
			l.report(finding.Error, skipped.Path, "unsafe-path", "the path has a .git entry",
				"leave it out of the skill's folder")
		} else {
			l.report(finding.Warning, skipped.Path, IDNotPacked,
				fmt.Sprintf("the skill %s is installed without this, which npm's packing leaves out", skill.ID),
				`the ability's author can list it under "files" in package.json, or delete it`)
		}
	}
}

func (l *loader) readDefinitions() {
	l.readDefinitionsOf(specialist.SpecialistsDir, l.Manifest.Specialists,
		func(typed string, data []byte) (string, finding.List) {
			parsed, findings := specialist.ParseSpecialist(data)
			if findings.Err() == nil {
				l.addSpecialistTool(typed, parsed)
			}
			return parsed.Name, findings
		})
	l.readDefinitionsOf(specialist.DomainsDir, l.Manifest.Domains, func(_ string, data []byte) (string, finding.List) {
		parsed, findings := specialist.ParseDomain(data)
		return parsed.Name, findings
	})
	l.readDefinitionsOf(specialist.ServersDir, l.Manifest.MCPServers,
		func(_ string, data []byte) (string, finding.List) {
			parsed, findings := specialist.ParseServer(data)
			l.Servers = append(l.Servers, parsed)
			return parsed.Name, findings
		})
}

func (l *loader) readDefinitionsOf(
	dir string, paths []string, parse func(typed string, data []byte) (string, finding.List),
) {
	for _, typed := range paths {
		file, ok := l.namedFile(typed)
		if !ok {
			continue
		}
		if !specialist.IsDefinition(path.Base(file.Path)) {
			l.refuse(typed, "bad-manifest", file.Path+" would not be read from "+dir+"/",
				"give it a name that ends in .yml")
			continue
		}
		data, ok := l.readSmall(file)
		if !ok {
			continue
		}
		name, findings := parse(typed, data)
		l.findings = append(l.findings, findings.In(file.Path)...)
		if i := slices.IndexFunc(l.Definitions, func(other Definition) bool {
			return other.Dir == dir && (other.Name == name && name != "" ||
				strings.EqualFold(path.Base(other.File.Path), path.Base(file.Path)))
		}); i >= 0 {
			l.refuse(typed, "duplicate-name", fmt.Sprintf("%s and %s have the same name or file name",
				l.Definitions[i].File.Path, file.Path), "rename or drop one of them")
		}
		l.Definitions = append(l.Definitions, Definition{Dir: dir, Name: name, File: file})
	}
}

func (l *loader) addSpecialistTool(typed string, parsed specialist.Specialist) {
	if parsed.Name == "index" {
		l.refuse(typed, "bad-tool-name", "a specialist cannot be called index", "rename it")
		return
	}
	at := generatedDir + "/" + parsed.Name + ".ts"
	for _, content := range specialist.ToolFiles(parsed) {
		l.generated[at] = append(l.generated[at], source.File{
			Path: at, Size: int64(len(content)), Content: bytes.NewReader(content),
		})
	}
	l.addTool(typed, l.generated[at][0])
	if !slices.ContainsFunc(l.Rules, func(rule actauth.Rule) bool { return rule.Tool == parsed.Name }) {
		l.Rules = append(l.Rules, actauth.Rule{Scope: "*/*", Tool: parsed.Name, Decision: actauth.Ask})
	}
}

// readText returns nothing for a binary file, which it tells from text as git does.
func readText(file source.File) ([]byte, error) {
	start := make([]byte, min(file.Size, 8000))
	_, err := io.ReadFull(file.Open(), start)
	if err != nil || bytes.IndexByte(start, 0) >= 0 && !files.IsMarkdown(file.Path) {
		return nil, err
	}
	if int64(len(start)) == file.Size {
		return start, nil
	}
	return file.Bytes()
}
