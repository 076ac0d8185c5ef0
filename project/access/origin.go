package access

import (
	"cmp"
	"slices"
	"time"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/git"
	"git-loopengine/project"
)

// Origin says where a rule came from.
type Origin struct {
	// Ability is empty for a hand-written rule.
	Ability string `json:"ability,omitempty"`
	Version string `json:"version,omitempty"`
	// Edited reports whether the rule differs from what the ability published.
	Edited bool `json:"edited"`
	// Commit wrote the rule's first line, and Changed is the newest of those that wrote others.
	Commit  *Commit `json:"commit,omitempty"`
	Changed *Commit `json:"changed,omitempty"`
	// Uncommitted reports whether some line is only in the work tree.
	Uncommitted bool `json:"uncommitted"`
}

// Commit names a commit.
type Commit struct {
	ID      git.ID    `json:"id"`
	Subject string    `json:"subject"`
	Author  string    `json:"author"`
	Date    time.Time `json:"date"`
}

// history knows who wrote each rule and each line of an agent's actauth.yml.
type history struct {
	owners map[string]Origin
	lines  []git.ID
	repo   *git.Repo
}

func (a *Explainer) history() (*history, error) {
	h := &history{owners: map[string]Origin{}, repo: a.Repo()}
	abilities, _ := a.Abilities() // without a sound lock, which check reports, the record still names the owner
	for _, installed := range abilities {
		published, errPublished := installed.Published(project.RulePart)
		actual, errActual := installed.Actual(project.RulePart)
		edits, err := project.Compare(published, actual, project.Exactly)
		if err = cmp.Or(errPublished, errActual, err); err != nil {
			return nil, err
		}
		for part := range actual {
			edited := slices.Contains(edits, project.Difference{Part: part, Change: project.Modified})
			if installed.State() != project.Leftover {
				h.owners[part.Name] = Origin{Ability: installed.Name, Version: installed.Pin().Version, Edited: edited}
			}
		}
	}
	var err error
	if a.Repo() != nil && a.HasRules {
		h.lines, err = a.Repo().Blame(a.Path(agent.RulesFile))
	}
	return h, err
}

// commit returns nil for a line that no commit has.
func (h *history) commit(line int) *Commit {
	if line < 1 || line > len(h.lines) || h.lines[line-1] == "" {
		return nil
	}
	id := h.lines[line-1]
	commit, _ := h.repo.Commit(string(id)) // blame has just read it
	return &Commit{id, commit.Subject(), commit.Author.Name, commit.Author.When}
}

func (h *history) of(rule actauth.Rule) Origin {
	origin := h.owners[rule.Name]
	for line := rule.Line; line <= rule.LastLine && h.repo != nil; line++ {
		switch commit := h.commit(line); {
		case commit == nil:
			origin.Uncommitted = true
		case origin.Commit == nil:
			origin.Commit = commit
		case commit.ID != origin.Commit.ID && (origin.Changed == nil || commit.Date.After(origin.Changed.Date)):
			origin.Changed = commit
		}
	}
	if origin.Changed != nil && origin.Changed.Date.Before(origin.Commit.Date) {
		origin.Commit, origin.Changed = origin.Changed, origin.Commit
	}
	return origin
}
