package gitops

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/git"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/merging"
	"git-loopengine/internal/text"
)

// describe fills in all that the user should know of a change.
func (c *Change) describe(w *Workspace, installed Installed) error {
	after, err := c.ifUpstreamWins()
	if err != nil {
		return err
	}
	if err := c.Result.describeEffect(c.Before, after); err != nil {
		return err
	}
	if err := c.describeFiles(); err != nil {
		return err
	}
	old := record.Entry{}
	if installed.Entry != nil {
		old = *installed.Entry
	}
	if err := c.describeTools(after, old); err != nil {
		return err
	}
	c.describeMCP(w)
	if err := c.describeConfig(); err != nil {
		return err
	}
	return c.describeEnv(w)
}

// ifUpstreamWins returns the agent with any conflict in its rules, specialists and servers settled for
// the new version, which is the most that may come of it.
func (c *Change) ifUpstreamWins() (*Agent, error) {
	if len(c.conflicts) == 0 {
		return c.After, nil
	}
	edits := git.Edits{}
	for _, conflict := range c.conflicts {
		file, inside := strings.CutPrefix(conflict.Path, c.After.Path("")+"/")
		if !inside || file != agent.RulesFile && !specialist.IsDefinition(file) {
			continue
		}
		if err := c.After.rewrite(edits, file, func(marked []byte) ([]byte, error) { return merging.Split(marked, "").Theirs, nil }); err != nil {
			return nil, err
		}
	}
	settled, err := c.After.edit(edits)
	if err != nil {
		return nil, err
	}
	if _, unreadable := settled.Rules(); unreadable != nil {
		settled = c.theirs
	}
	return settled, nil
}

func (r *Result) describeEffect(before, after *Agent) (err error) {
	if r.Permissions, err = permissionChanges(before, after); err != nil {
		return err
	}
	had, err := before.Specialists()
	if err != nil {
		return err
	}
	has, err := after.Specialists()
	r.Specialists = specialist.Compare(had, has)
	return err
}

func fileChanges(before, after git.Tree) ([]FileChange, error) {
	changes, err := before.Diff(after)
	files := make([]FileChange, len(changes))
	for i, change := range changes {
		files[i] = FileChange{Path: change.Path, Change: "updated"}
		if !change.From.Exists() {
			files[i].Change = "added"
		} else if !change.To.Exists() {
			files[i].Change = "removed"
		}
	}
	return files, err
}

func (c *Change) describeFiles() error {
	files, err := fileChanges(c.Before.Root, c.After.Root)
	if err != nil {
		return err
	}
	gone := map[string]bool{}
	for _, file := range files {
		gone[file.Path] = file.Change == "removed"
	}
	renamedFrom := map[string]string{}
	for from, to := range c.renamed {
		if gone[from] {
			renamedFrom[to] = from
		}
	}
	for _, file := range files {
		if renamedFrom[c.renamed[file.Path]] == file.Path {
			continue
		}
		sides, err := entriesAt(c.trees(), file.Path)
		if err != nil {
			return err
		}
		if file.From = renamedFrom[file.Path]; file.From != "" {
			file.Change = "renamed"
		} else if file.Change == "updated" && sides.Ours != sides.Base {
			file.Change = "merged"
		}
		c.Result.Files = append(c.Result.Files, file)
	}
	return nil
}

func (c *Change) describeTools(after *Agent, old record.Entry) error {
	rules, err := after.Rules()
	if err != nil {
		return err
	}
	arriving := without(ability.RecordedTools(c.entry), ability.RecordedTools(old))
	tables := rules.Tables(after.Name, arriving)
	for _, name := range arriving {
		ruled := slices.ContainsFunc(rules.Rules, func(rule actauth.Rule) bool { return rule.Tool == name })
		c.Result.Tools = append(c.Result.Tools, ToolPermission{Name: name, Ruled: ruled, Scopes: tables[name]})
	}
	return nil
}

func (c *Change) describeMCP(w *Workspace) {
	if c.to.MCP == nil {
		return
	}
	if was := c.from.MCP; was == nil || !c.to.MCP.Equal(&record.MCP{Server: was.Server, Tools: c.to.MCP.Tools}) {
		c.Result.MCP = string(jsonobject.Stringify(c.to.MCP.Server))
	}
	// The runtime keys that cache by version, and we never touch a file that git does not track.
	cache := c.Before.Path(agent.MCPCacheFile)
	if _, err := os.Stat(w.Repo.Path(cache)); err == nil && c.from.Version == c.to.Version {
		c.Result.note("the version is the same, so delete " + w.Shown(cache) + " for the agent to read the MCP server's tools again")
	}
}

// describeConfig says when the agent would not see what was installed.
func (c *Change) describeConfig() error {
	a := c.Before
	entry := path.Join(a.Project, a.Entry)
	source, err := a.Root.Content(entry)
	if err != nil {
		return err
	}
	config := agent.ReadConfig(source)
	if slices.ContainsFunc(ability.ServerVariables(c.to.MCP, c.placement.Ability.Servers, nil), func(v agent.EnvVar) bool { return v.Name == config.APIKey.Variable }) {
		return fmt.Errorf("%s %s would give a server %s, which is the key of the agent's model, so nothing was changed", c.to.Name, c.to.Version, config.APIKey.Variable)
	}
	for _, override := range config.Overrides {
		c.Result.note(fmt.Sprintf("%s:%d sets `%s`, so the agent ignores that part of its folder unless the setting includes it", entry, override.Line, override.Key))
	}
	if config.Name != "" && config.Name != a.Name && !strings.Contains(a.ID, "/") {
		c.Result.note(fmt.Sprintf("%s names the agent %s, so the runtime looks for its files in agents/%s/ rather than %s/", entry, text.OneLine(config.Name), text.OneLine(config.Name), a.Dir))
	}
	return nil
}

func (c *Change) describeEnv(w *Workspace) error {
	needed := c.placement.Ability.Env
	needed = slices.Concat(needed, ability.ServerVariables(c.to.MCP, c.placement.Ability.Servers, needed))
	if len(needed) == 0 {
		return nil
	}
	abilities, err := c.Before.Abilities()
	if err != nil {
		return err
	}
	declared := slices.Clone(needed)
	for _, other := range abilities {
		if other.Entry != nil && other.Name != c.to.Name {
			vars, _ := agent.ParseEnvVars(other.Entry.Env) // another ability's fault is for `check` to report
			declared = append(declared, vars...)
		}
	}
	env, err := agent.NewEnv(w.Repo.Path(c.Before.Project), c.Before.Location, declared)
	if err != nil {
		c.Result.note("could not tell which variables are set: " + err.Error())
	}
	c.Result.EnvToSet = slices.DeleteFunc(slices.Clone(needed), func(variable agent.EnvVar) bool {
		if err != nil {
			return false
		}
		_, _, set := env.Lookup(variable.Name)
		return set
	})
	return nil
}
