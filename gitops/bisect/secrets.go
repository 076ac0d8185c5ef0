package bisect

import (
	"maps"
	"slices"
	"strings"

	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// withholdSecrets takes out of the command's environment the secrets that the abilities of a tree declare,
// and whatever is named like one: bisecting runs versions that nobody has reviewed. It returns their names.
func (box *sandbox) withholdSecrets(l *project.Locator, tree git.Tree) (withheld []string) {
	declared := map[string]bool{}
	agents, _ := l.Agents(l.Disk.At(tree), "") // an old commit may have no project, or a broken record
	for _, a := range agents {
		maps.Copy(declared, sets.Of(a.Secrets()))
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
