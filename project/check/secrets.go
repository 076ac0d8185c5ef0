package check

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

// envFiles returns the .env files that git tracks in the agents' folders and above them,
// and those beside any that is being committed elsewhere in their projects.
func (s *Snapshot) envFiles(targets []Target) ([]string, error) {
	dirs := map[string]bool{}
	for _, target := range targets {
		maps.Copy(dirs, sets.Of(upward(target.dir())))
	}
	for _, file := range s.stagedEnv {
		if slices.ContainsFunc(targets, func(t Target) bool { return t.mayUse(file) }) {
			dirs[path.Dir(file)] = true
		}
	}
	var files []string
	for dir := range dirs {
		entries, err := fs.ReadDir(s.FS(), dir)
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		for _, entry := range entries {
			if entry.Type().IsRegular() && dotenv.IsFile(entry.Name()) {
				files = append(files, path.Join(dir, entry.Name()))
			}
		}
	}
	switch {
	case s.disk == nil || len(files) == 0:
		return files, nil
	case s.repo == nil:
		return nil, nil
	}
	return s.repo.InIndex(files...)
}

// committedSecrets finds the values of declared secrets in the .env files that git tracks.
func (s *Snapshot) committedSecrets(targets []Target) (found finding.List, _ error) {
	files, err := s.envFiles(targets)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	secrets := map[string]bool{}
	for _, target := range targets {
		// A file that cannot be read is a finding of its agent.
		config, _ := fs.ReadFile(s.FS(), path.Join(target.Project, target.Entry))
		secrets[agent.ReadConfig(config).APIKey.Variable] = true
		project, _ := fs.Sub(s.FS(), target.Project)
		needs, _ := ability.ReadEnvNeeds(project, target.Location)
		for _, variable := range needs {
			if variable.Secret {
				secrets[variable.Name], secrets[agent.PrefixedName(target.Name, variable.Name)] = true, true
			}
		}
	}
	for _, file := range files {
		data, err := fs.ReadFile(s.FS(), file)
		if err != nil {
			return nil, err
		}
		found = append(found, secretsIn(file, data, secrets, "git tracks",
			"run `git rm --cached "+text.ShellWord(":/"+file)+"` and add "+path.Base(file)+" to .gitignore; if it was pushed, replace the secret")...)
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
		slices.ContainsFunc(specialist.KeyVariables(), func(key string) bool { return strings.HasSuffix("_"+set.Name, "_"+key) })
}
