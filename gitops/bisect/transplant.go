package bisect

import (
	"path"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/toolindex"
	"git-loopengine/gitops"
	"git-loopengine/gitops/history"
	"git-loopengine/internal/git"
)

// transplant returns was's tree with the ability as now has it, edits included. Either may be without it.
func transplant(repo *git.Repo, was, now gitops.Installed, change history.Change) (git.Tree, error) {
	a, err := was.Agent.WithAbility(was, now)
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
		if edits[at], err = now.Agent.Root.Entry(at); err != nil {
			return git.Tree{}, err
		}
	}
	if now.Lock == nil {
		return a.Root.Edit(edits)
	}
	for file, rewrite := range map[string]func([]byte) ([]byte, error){
		agent.RulesFile: func(rules []byte) ([]byte, error) { return withRulesOf(now, rules) },
		agent.IndexFile: func(index []byte) ([]byte, error) { return withEntriesOf(now, index, change) },
	} {
		content, err := a.Content(file)
		if err == nil && content != nil {
			content, err = rewrite(content)
			edits[a.Path(file)] = git.Entry{Mode: git.ModeFile, ID: repo.PutBlob(content)}
		}
		if err != nil {
			return git.Tree{}, err
		}
	}
	return a.Root.Edit(edits)
}

// filesOf returns what a tree has at an ability's paths, and in its skills.
func filesOf(installed gitops.Installed) (files git.Edits, err error) {
	files = git.Edits{}
	if installed.Lock == nil {
		return files, nil
	}
	a := installed.Agent
	for _, file := range append(slices.Clip(installed.Lock.Files), ability.File{Installed: ability.LockPath(installed.Name)}) {
		if files[a.Path(file.Installed)], err = a.Root.Entry(a.Path(file.Installed)); err != nil {
			return nil, err
		}
	}
	for _, skill := range installed.Lock.Skills() {
		folder, err := a.Root.Subtree(a.Path(skill.Dir))
		if err != nil {
			return nil, err
		}
		inside, err := folder.Files()
		if err != nil {
			return nil, err
		}
		for file, entry := range inside {
			files[a.Path(path.Join(skill.Dir, file))] = entry
		}
	}
	return files, nil
}

func withRulesOf(now gitops.Installed, rules []byte) ([]byte, error) {
	file, err := now.Agent.Rules()
	if err != nil {
		return nil, err
	}
	actual := slices.DeleteFunc(slices.Clone(file.Rules), func(rule actauth.Rule) bool { return !slices.Contains(now.Entry.ActauthRules, rule.Name) })
	return actauth.Replace(rules, now.Lock.InstalledRules(), actual)
}

func withEntriesOf(now gitops.Installed, index []byte, change history.Change) ([]byte, error) {
	if slices.ContainsFunc(change.Parts, func(part gitops.Edit) bool { return part.Kind == gitops.EditedEntry && part.Change == gitops.Modified }) {
		return now.Agent.Content(agent.IndexFile) // an entry that was rewritten by hand cannot be lifted out
	}
	parsed, err := now.Agent.Index()
	if err != nil {
		return nil, err
	}
	unlisted := slices.DeleteFunc(now.Lock.Tools(), func(tool toolindex.Tool) bool { return parsed.Wired(tool) || parsed.Customised(tool) })
	if len(unlisted) == 0 {
		return index, nil
	}
	return toolindex.Replace(index, unlisted, nil)
}
