package review

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project/code"
)

// compareSteering reports the changes whose effect on what the agent may do cannot be read.
func (p *pair) compareSteering() error {
	p.Unknowns = append(p.Unknowns, sets.Without(p.after.tools.Unnamed, p.before.tools.Unnamed)...)
	p.compareSettingsFiles()
	p.compareServerVariables()
	var index, config [2]code.Steering
	var prompts [2]code.Files
	for i, s := range []*side{p.before, p.after} {
		var errIndex, errConfig error
		if s.exists {
			index[i], errIndex = s.code.IndexSteering()
		}
		if s.exists && slices.Contains(p.parts, code.Part{Kind: code.Config}) {
			config[i], prompts[i], errConfig = s.code.ConfigSteering()
		}
		if err := cmp.Or(errIndex, errConfig); err != nil {
			return err
		}
	}
	if changed := index[1].Differing(index[0]); len(changed) > 0 {
		p.unknown("code that has a say in the list of tools or their names has changed, in %s",
			text.List(changed, maxNamedFiles))
		p.Code = append(p.Code, code.Part{Kind: code.Index}.String())
	}
	p.compareConfig(config[1].Differing(config[0]))
	if !maps.Equal(prompts[0], prompts[1]) || len(p.changedKeys(agent.IsPromptKey)) > 0 {
		p.Instructions = append(p.Instructions, "the prompt")
	}
	return nil
}

func (p *pair) changedKeys(wanted func(key string) bool) []string {
	before, after := p.before.gate.settings, p.after.gate.settings
	return slices.DeleteFunc(sets.SortedKeys(before, after), func(key string) bool {
		return !wanted(key) || before[key].Code == after[key].Code
	})
}

func (p *pair) compareConfig(changed []string) {
	if len(changed) == 0 {
		return
	}
	what := "code beyond its prompts, model and limits"
	if keys := p.changedKeys(func(key string) bool {
		return !agent.IsHarmlessKey(key) && key != "name" && key != "model" && key != "defaultDecision"
	}); len(keys) > 0 {
		what = strings.Join(keys, ", ")
	}
	p.unknown("the config changes %s, in %s", what, text.List(changed, maxNamedFiles))
	p.Code = append(p.Code, code.Part{Kind: code.Config}.String())
}

// compareSettingsFiles looks at the files that steer the runtime itself.
func (p *pair) compareSettingsFiles() {
	differs := func(before, after string) bool {
		_, was, _ := p.before.Snapshot.Resolve(before)
		_, is, _ := p.after.Snapshot.Resolve(after)
		return was.ID != is.ID && !was.IsDir() && !is.IsDir()
	}
	own := func(name string) bool { return differs(p.before.Path(name), p.after.Path(name)) }
	named := slices.ContainsFunc(p.parts, func(part code.Part) bool {
		return part.Kind != code.Folder &&
			slices.ContainsFunc(p.newIn(p.before.code.Parts[part], p.after.code.Parts[part]),
				func(file git.NamedEntry) bool { return dotenv.IsFile(file.Name) })
	})
	if named || own(dotenv.Name) ||
		differs(path.Join(p.before.Project, dotenv.Name), path.Join(p.Project, dotenv.Name)) {
		p.unknown("a tracked %s has changed, which may set LOOPENGINE_ENV or what a tool connects to", dotenv.Name)
	}
	if own(agent.NotifierFile) {
		p.unknown("%s has changed, which says who is asked for approval", agent.NotifierFile)
	}
	if _, err := p.after.Gateway(); err != nil && own(agent.GatewayFile) {
		p.unknown("%s cannot be read, so the agent may have any tool of its gateway", agent.GatewayFile)
	}
}

// compareServerVariables counts a variable that goes too, since it may be what keeps a server to reading.
func (p *pair) compareServerVariables() {
	report := func(server string, before, after map[string]string) {
		if !maps.Equal(before, after) {
			changed := slices.DeleteFunc(sets.SortedKeys(before, after), func(name string) bool {
				return before[name] == after[name] && before[name] != ""
			})
			p.unknown("the variables of %s have changed: %s", server, strings.Join(changed, ", "))
		}
	}
	for _, server := range p.after.access.Specialists.Servers {
		if earlier, kept := specialist.Find(p.before.access.Specialists.Servers, server.Name); kept {
			report("the server "+server.Name, earlier.Env, server.Env)
		}
	}
	for _, a := range p.Abilities {
		if a.Before != nil && a.After != nil && a.before.Entry.MCP != nil && a.after.Entry.MCP != nil {
			report("the server of "+a.Name, ability.ServerOf(a.before.Entry.MCP).Env,
				ability.ServerOf(a.after.Entry.MCP).Env)
		}
	}
}
