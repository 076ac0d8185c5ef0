package scaffold

import (
	_ "embed"
	"path"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
)

var (
	//go:embed starter/tool.ts.tmpl
	toolStarter string
	//go:embed starter/skill.md.tmpl
	skillStarter string
	//go:embed starter/specialist.yml.tmpl
	specialistStarter string
	//go:embed starter/rules.yml.tmpl
	rulesStarter string
)

// Starter returns an ability with one tool that works, its skill and its rule.
func Starter(name string) (*Draft, error) {
	d, err := newDraft(name)
	if err != nil {
		return nil, err
	}
	tool := d.stem() + "_count_words"
	skill := ability.SkillsDir + "/" + hyphenated(d.stem())
	d.manifest.Tools, d.manifest.Skills = []string{ability.ToolPath(tool)}, []string{skill}
	return d, d.fill(tool, "allow", map[string]string{
		ability.ToolPath(tool): toolStarter, skill + "/" + ability.SkillFile: skillStarter,
	})
}

// SpecialistStarter returns an ability with one specialist and its rule.
func SpecialistStarter(name string) (*Draft, error) {
	d, err := newDraft(name)
	if err != nil {
		return nil, err
	}
	tool := d.stem() + "_review"
	definition := specialist.SpecialistsDir + "/" + tool + ".yml"
	d.manifest.Specialists = []string{definition}
	return d, d.fill(tool, "ask", map[string]string{definition: specialistStarter})
}

// stem starts the names in a starter, so that two starters install side by side.
func (d *Draft) stem() string {
	const longest = 40 // models take tool names of up to 64 characters
	stem := ability.Prefix(path.Base(d.Name))
	return strings.TrimRight(stem[:min(len(stem), longest)], "_")
}

func hyphenated(name string) string { return strings.ReplaceAll(name, "_", "-") }

func (d *Draft) fill(tool, decision string, templates map[string]string) error {
	d.manifest.Actauth, templates[rulesPath] = rulesPath, rulesStarter
	names := strings.NewReplacer("@TOOL@", tool, "@EXPORT@", agent.Camel(tool), "@SKILL@", hyphenated(d.stem()),
		"@RULE@", hyphenated(tool), "@DECISION@", decision)
	for at, template := range templates {
		d.files[at] = file{data: []byte(names.Replace(template))}
	}
	return d.finish()
}
