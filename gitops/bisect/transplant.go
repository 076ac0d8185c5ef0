package bisect

import (
	"cmp"
	"slices"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/toolindex"
	"git-loopengine/gitops/history"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// transplant returns was's tree with the ability as now has it, edits included. Either may be without it.
func transplant(repo *git.Repo, was, now project.Ability, change history.AbilityChange) (git.Tree, error) {
	a, err := merge.Replace(was.Agent, was.Lock, now.Lock, now.Entry)
	if err != nil {
		return git.Tree{}, err
	}
	dropped, err := filesOf(was)
	if err != nil {
		return git.Tree{}, err
	}
	edits, err := filesOf(now)
	if err != nil {
		return git.Tree{}, err
	}
	for at := range dropped {
		if edits[at], err = now.Agent.Tree().Entry(at); err != nil {
			return git.Tree{}, err
		}
	}
	if now.Lock == nil {
		return a.Tree().Edit(edits)
	}
	for file, rewrite := range map[string]func([]byte) ([]byte, error){
		agent.RulesFile: func(rules []byte) ([]byte, error) { return withRulesOf(now, rules) },
		agent.IndexFile: func(index []byte) ([]byte, error) { return withEntriesOf(now, index, change) },
	} {
		content, err := a.Read(file)
		if err == nil && content != nil {
			content, err = rewrite(content)
			edits[a.Path(file)] = git.Entry{Mode: git.ModeFile, ID: repo.PutBlob(content)}
		}
		if err != nil {
			return git.Tree{}, err
		}
	}
	return a.Tree().Edit(edits)
}

// filesOf returns what a tree has at an ability's paths, and in its skills.
func filesOf(installed project.Ability) (git.Edits, error) {
	if installed.Lock == nil {
		return git.Edits{}, nil
	}
	paths := []string{installed.LockFile()}
	published, errPublished := installed.Published(project.FilePart)
	actual, errActual := installed.Actual(project.FilePart)
	for _, file := range sets.SortedKeys(published.Files(), actual.Files()) {
		paths = append(paths, installed.Agent.Path(file))
	}
	files, err := installed.Agent.Tree().FilesAt(paths)
	return files, cmp.Or(errPublished, errActual, err)
}

func withRulesOf(now project.Ability, rules []byte) ([]byte, error) {
	file, err := now.Agent.Rules()
	if err != nil {
		return nil, err
	}
	actual := slices.DeleteFunc(slices.Clone(file.Rules), func(rule actauth.Rule) bool {
		return !slices.Contains(now.Entry.ActauthRules, rule.Name)
	})
	return actauth.Parse(rules).Replace(now.Lock.InstalledRules(), actual)
}

func withEntriesOf(now project.Ability, index []byte, change history.AbilityChange) ([]byte, error) {
	if slices.ContainsFunc(change.Parts, func(part project.Difference) bool {
		return part.Kind == project.IndexPart && part.Change == project.Modified
	}) {
		return now.Agent.Read(agent.IndexFile) // an entry that was rewritten by hand cannot be lifted out
	}
	parsed, err := now.Agent.Index()
	if err != nil {
		return nil, err
	}
	unlisted := slices.DeleteFunc(now.Lock.Tools(), func(tool toolindex.Tool) bool {
		return parsed.Wired(tool) || parsed.Customised(tool)
	})
	if len(unlisted) == 0 {
		return index, nil
	}
	return toolindex.Replace(index, unlisted, nil)
}
