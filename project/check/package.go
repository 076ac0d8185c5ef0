package check

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project"
)

// checkPackage checks an ability's own folder for all that add would refuse, and returns what npm
// would leave out of it. Paths are relative to the folder.
func checkPackage(dir string) (finding.List, []source.Skipped, error) {
	pkg, err := source.PackFolder(dir)
	if err != nil {
		return nil, nil, err
	}
	read := func(file string) []byte {
		data, _ := os.ReadFile(filepath.Join(dir, filepath.FromSlash(file))) // a missing file has no comments
		return data
	}
	loaded, found := ability.Load(pkg)
	if loaded == nil {
		loaded = ability.Outline(pkg)
	}
	rulesFile := ability.ManifestFile
	if loaded.Manifest.Actauth != "" {
		rulesFile = path.Clean(loaded.Manifest.Actauth)
	}
	declared, secrets := map[string]bool{}, map[string]bool{}
	for _, variable := range loaded.Env {
		declared[variable.Name], secrets[variable.Name] = true, variable.Secret
	}
	for _, tool := range loaded.Tools {
		found = append(found,
			undeclaredReads(tool.File.Path, typescript.Scan(read(tool.File.Path)), declared, "the manifest")...)
	}
	// With a file missing, tools and rules would seem not to match.
	if !slices.ContainsFunc(found, func(f finding.Finding) bool {
		return f.Severity == finding.Error && (f.File == rulesFile || f.File == ability.ManifestFile)
	}) {
		found = append(found, packageRules(loaded, rulesFile)...)
	}
	found = slices.DeleteFunc(found, func(f finding.Finding) bool {
		return f.ID == ability.IDNotPacked && isLitter(f.File)
	})
	for _, file := range pkg.Files {
		if dotenv.IsFile(file.Path) {
			found = append(found, secretsIn(file.Path, read(file.Path), secrets, "npm would publish",
				`list only the ability's own files under "files" in package.json`)...)
		}
	}
	published := slices.DeleteFunc(slices.Clone(loaded.Rules), func(r actauth.Rule) bool { return r.Line == 0 })
	return sorted(unsilenced(found, read, rulesFile, published)), pkg.Skipped, nil
}

func isLitter(name string) bool {
	base := path.Base(name)
	return project.IsForeign(base) || strings.HasPrefix(base, ".")
}

func packageRules(loaded *ability.Ability, rulesFile string) finding.List {
	file := &actauth.File{Default: actauth.Deny, Rules: loaded.Rules}
	// A scope that names an agent is right for that agent, which a package cannot know.
	found := slices.DeleteFunc(file.For("").Lint(), func(f finding.Finding) bool {
		return f.ID == actauth.IDBadScope
	}).In(rulesFile)
	names, ruled := loaded.ToolNames(), ruledTools(loaded.Rules)
	for _, name := range names {
		at := place{file: ability.ManifestFile}
		if i := slices.IndexFunc(loaded.Tools, func(t ability.Tool) bool { return t.Name == name }); i >= 0 {
			at.file = loaded.Tools[i].File.Path
		}
		if !ruled[name] {
			found = append(found, at.finding(finding.Warning, IDToolWithoutRule, ruleFix("the ability's rules", name),
				"the tool %s has no rule, so an agent's default decides it, which is usually deny", name))
		}
	}
	inner := innerTools(loaded)
	for _, rule := range loaded.Rules {
		if rule.Glob() || slices.Contains(names, rule.Tool) ||
			inner.IsInnerTool(rule.Tool) && rule.Decision != actauth.Allow {
			continue
		}
		at, fix := place{rulesFile, rule.Line, rule.Column}, "delete the rule, or ship the tool"
		if near := text.Near(rule.Tool, names); len(near) > 0 {
			fix = "did you mean " + near[0] + "?"
		}
		if rule.Decision == actauth.Deny {
			found = append(found, at.finding(finding.Warning, IDUnknownTool, fix,
				"%s is for the tool %s, which the ability does not ship", subject(rule), rule.Tool))
		} else {
			found = append(found, at.finding(finding.Error, IDForeignRule, fix,
				"%s can loosen the tool %s, which the ability does not ship, so add needs --allow-foreign-rules",
				subject(rule), rule.Tool))
		}
	}
	return found
}

// innerTools gathers the ability's specialists and servers, which say what tools a run has.
func innerTools(loaded *ability.Ability) *specialist.Set {
	set := &specialist.Set{}
	for _, definition := range loaded.Definitions {
		data, _ := definition.File.Bytes() // Load has reported what is wrong with it
		switch definition.Dir {
		case specialist.SpecialistsDir:
			parsed, _ := specialist.ParseSpecialist(data)
			set.Specialists = append(set.Specialists, parsed)
		case specialist.DomainsDir:
			parsed, _ := specialist.ParseDomain(data)
			set.Domains = append(set.Domains, parsed)
		case specialist.ServersDir:
			parsed, _ := specialist.ParseServer(data)
			set.Servers = append(set.Servers, parsed)
		}
	}
	return set
}
