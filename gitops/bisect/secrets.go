package bisect

import (
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/gitops"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
)

// withholdSecrets takes out of the command's environment the secrets that the abilities of a tree declare,
// and whatever is named like one: bisecting runs versions that nobody has reviewed. It returns their names.
func (box *sandbox) withholdSecrets(w *gitops.Workspace, tree git.Tree) (withheld []string) {
	declared := map[string]bool{}
	agents, _ := w.Agents(tree, "") // an old commit may have no project, or a broken record
	for _, a := range agents {
		project, _ := tree.Subtree(a.Project)
		needs, _ := ability.ReadEnvNeeds(project, a.Location)
		for _, need := range needs {
			if need.Secret {
				declared[need.Name], declared[agent.PrefixedName(a.Name, need.Name)] = true, true
			}
		}
	}
	box.Env = slices.DeleteFunc(box.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		secret := declared[strings.ToUpper(name)] || text.NamesSecret(name)
		if secret {
			withheld = append(withheld, name)
		}
		return secret
	})
	slices.Sort(withheld)
	return withheld
}
