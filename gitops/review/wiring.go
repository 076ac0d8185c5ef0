package review

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/toolindex"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// mcpBlock is the file name under which an ability's MCP block is listed. No installed file can have this path.
const mcpBlock = "MCP block"

// contents returns an ability as published and as it is, with its other parts as files too.
// A file that differs only in style is taken as published.
func (a *Ability) contents(installed project.Ability) (published, actual git.Edits, err error) {
	if !installed.Exists() {
		return git.Edits{}, git.Edits{}, nil
	}
	was, errPublished := installed.Published(project.PartKinds...)
	is, errActual := installed.Actual(project.PartKinds...)
	edits, err := project.Compare(was, is, project.IgnoreUnrun(installed.Agent))
	edited := maps.Clone(was)
	for _, edit := range edits {
		edited[edit.Part] = is[edit.Part]
	}
	rules := rulesOf(installed)
	if installed.HasLock() {
		rules = installed.Lock.InstalledRules()
	}
	repo := installed.Agent.Repo()
	return a.asFiles(repo, was, rules), a.asFiles(repo, edited, rulesOf(installed)),
		cmp.Or(errPublished, errActual, err)
}

func (a *Ability) asFiles(repo *git.Repo, content project.Content, rules []actauth.Rule) git.Edits {
	files, texts := git.Edits{}, map[string]string{agent.RulesFile: rulesText(rules)}
	for part, value := range content {
		switch {
		case value.File.Exists():
			files[part.Name] = value.File
		case value.MCP != nil:
			texts[mcpBlock] = mcpText(value.MCP)
		case value.Listing != "":
			name := string(part.Kind) + " " + part.Name
			texts[name], a.parts[name] = "listed "+value.Listing+"\n", part.Kind
		}
	}
	for name, content := range texts {
		if content != "" {
			files[name] = git.Entry{Mode: git.ModeFile, ID: repo.PutBlob([]byte(content))}
		}
	}
	return files
}

// rulesOf returns the ability's rules as the agent's file has them.
func rulesOf(installed project.Ability) []actauth.Rule {
	if installed.Entry == nil {
		return nil
	}
	file, _ := installed.Agent.Rules() // the permissions report a file that cannot be read
	if file == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(file.Rules), func(rule actauth.Rule) bool {
		return !slices.Contains(installed.Entry.ActauthRules, rule.Name)
	})
}

// rulesText writes a line for each rule. Order matters only among the rules of one tool.
func rulesText(rules []actauth.Rule) string {
	slices.SortStableFunc(rules, func(a, b actauth.Rule) int { return cmp.Compare(a.Tool, b.Tool) })
	var lines strings.Builder
	for _, rule := range rules {
		lines.WriteString(text.OneLine(fmt.Sprintf("%s: %s %s in %s", rule.Name, rule.Decision, rule.Tool, rule.Scope)))
		rule.Name, rule.Decision, rule.Tool, rule.Scope = "", "", "", ""
		condition, err := actauth.ParseCompact("{when: " + rule.When() + "}")
		if rule.Conditional() && err == nil && condition.Equal(rule) {
			lines.WriteString(" when " + rule.When())
		} else if !rule.Equal(actauth.Rule{}) {
			lines.WriteString(" with " + rule.Compact())
		}
		lines.WriteString(strings.TrimRight(" "+text.OneLine(rule.Remarks), " ") + "\n")
	}
	return lines.String()
}

func mcpText(mcp *record.MCP) string {
	if mcp == nil {
		return ""
	}
	lines := "MCP server: " + canonicalJSON(mcp.Server) + "\n"
	for _, tool := range mcp.Tools {
		lines += fmt.Sprintf("MCP tool: %q calls %q\n", tool.Name, tool.Remote)
	}
	return lines
}

// rewiring applies to a shared file the changes that the abilities account for.
// With strip, it then takes out all that they brought.
type rewiring func(file []byte, strip bool) ([]byte, error)

// leaveOutWiring drops from the diffs of the rules and the index whatever the abilities' own changes explain.
func (p *pair) leaveOutWiring() (err error) {
	p.Files = slices.DeleteFunc(p.Files, func(file *File) bool {
		rewire := map[string]rewiring{agent.RulesFile: p.rewireRules, agent.IndexFile: p.rewireIndex}[file.Path]
		from, to := file.sides.From, file.sides.To
		if rewire == nil || err != nil || len(p.Abilities) == 0 || !to.IsFile() ||
			cmp.Or(from.Mode, git.ModeFile) != to.Mode {
			return false
		}
		before, errBefore := p.before.folder.Content(file.Path)
		after, errAfter := p.after.folder.Content(file.Path)
		if err = cmp.Or(errBefore, errAfter); err != nil {
			return false
		}
		expected, uneditable := rewire(before, false)
		if uneditable != nil || expected == nil {
			return false
		}
		file.Change, file.sides.From = Changed, git.Entry{Mode: to.Mode, ID: p.after.Repo().PutBlob(expected)}
		// Several abilities may have come in any order, so the rest is compared without them.
		was, errWas := rewire(expected, true)
		is, errIs := rewire(after, true)
		return bytes.Equal(expected, after) || errWas == nil && errIs == nil && bytes.Equal(was, is)
	})
	return err
}

func (p *pair) rewireRules(file []byte, strip bool) (_ []byte, err error) {
	for _, a := range p.Abilities {
		was, is := rulesOf(a.before), rulesOf(a.after)
		if slices.EqualFunc(was, is, actauth.Rule.Equal) {
			continue
		}
		if strip {
			was, is = is, nil
		}
		if file, err = actauth.Parse(file).Replace(was, is); err != nil {
			return nil, err
		}
	}
	return file, nil
}

func (p *pair) rewireIndex(file []byte, strip bool) ([]byte, error) {
	var gone, come []toolindex.Tool
	for _, a := range p.Abilities {
		gone, come = append(gone, wiredBeyond(a.before, a.after)...), append(come, wiredBeyond(a.after, a.before)...)
	}
	if strip {
		gone, come = come, nil
	}
	if len(gone)+len(come) == 0 {
		return file, nil
	}
	return toolindex.Replace(file, gone, come)
}

// wiredBeyond returns the tools that the index lists just as an installer would, and that other lacks or does not list.
func wiredBeyond(installed, other project.Ability) []toolindex.Tool {
	if !installed.HasLock() {
		return nil
	}
	index, err := installed.Agent.Index()
	listed, _ := other.Actual(project.IndexPart) // classify has read it
	return slices.DeleteFunc(installed.Lock.Tools(), func(tool toolindex.Tool) bool {
		_, stays := listed[project.Part{Kind: project.IndexPart, Name: tool.Installed}]
		return err != nil || !index.Wired(tool) || stays ||
			other.State() == project.NotAdopted && slices.Contains(other.Entry.Tools, tool.Installed)
	})
}
