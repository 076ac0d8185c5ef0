package check

import (
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// envFiles returns the .env files that git tracks in the agents' folders and above them,
// and those beside any that is being committed elsewhere in their projects.
func (c *checker) envFiles(agents []*project.Agent) ([]string, error) {
	dirs := map[string]bool{}
	for _, a := range agents {
		maps.Copy(dirs, sets.Of(files.Upward(a.Path(""))))
	}
	for _, file := range c.stagedEnv {
		if slices.ContainsFunc(agents, func(a *project.Agent) bool { return mayUse(a, file) }) {
			dirs[files.Parent(file)] = true
		}
	}
	var files []string
	for dir := range dirs {
		entries, err := c.List(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.Type().IsRegular() && dotenv.IsFile(entry.Name()) {
				files = append(files, path.Join(dir, entry.Name()))
			}
		}
	}
	switch {
	case !c.OnDisk() || len(files) == 0:
		return files, nil
	case c.Repo == nil:
		return nil, nil
	}
	return c.Repo.Worktree.InIndex(files...)
}

// committedSecrets finds the values of declared secrets in the .env files that git tracks.
func (c *checker) committedSecrets(agents []*project.Agent) (found finding.List, _ error) {
	files, err := c.envFiles(agents)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	secrets := map[string]bool{}
	for _, a := range agents {
		maps.Copy(secrets, sets.Of(a.Secrets()))
	}
	for _, file := range files {
		data, err := c.Read(file)
		if err != nil {
			return nil, err
		}
		found = append(found, secretsIn(file, data, secrets, "git tracks",
			"run `git rm --cached "+text.ShellWord(":/"+file)+"` and add "+path.Base(file)+
				" to .gitignore; if it was pushed, replace the secret")...)
	}
	return found, nil
}

func secretsIn(file string, data []byte, secrets map[string]bool, exposed, fix string) (found finding.List) {
	decoded, _ := text.Decode(data) // as much as can be read
	for _, set := range dotenv.Parse(decoded) {
		// dotenvx commits values that it has encrypted.
		if (secrets[set.Name] || isModelKey(set)) && set.Value != "" && !strings.HasPrefix(set.Value, "encrypted:") {
			found = append(found, place{file, set.Line, 1}.finding(finding.Error, IDSecretCommitted, fix,
				"the secret %s has a value in a file that %s", set.Name, exposed))
		}
	}
	return found
}

// isModelKey allows for an agent's prefix. A short value is a stand-in, as a local server takes.
func isModelKey(set dotenv.Assignment) bool {
	return len(set.Value) >= specialist.ShortestKey && !strings.HasPrefix(set.Value, "${") &&
		slices.ContainsFunc(specialist.KeyVariables(), func(key string) bool {
			return strings.HasSuffix("_"+set.Name, "_"+key)
		})
}
