package history

import (
	"cmp"
	"path"
	"reflect"
	"slices"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// Differ says what happened to the abilities of the user's projects from one tree to another.
// It is safe for concurrent use. A file that does not parse is no error, since history cannot be mended.
type Differ struct {
	Head     *project.Snapshot
	projects []string
	links    project.Links
	ignore   func(project.Ability) project.Ignore
}

// NewDiffer passes over the changes of an ability that its Ignore does.
func NewDiffer(l *project.Locator, ignore func(project.Ability) project.Ignore) (*Differ, error) {
	head, err := l.Head()
	if err != nil {
		return nil, err
	}
	projects, errProjects := l.Projects(head)
	links, err := head.AgentLinks(project.AgentFolders(projects))
	return &Differ{head, projects, links, ignore}, cmp.Or(errProjects, err)
}

// Dirs returns the folders outside which no ability can change.
func (d *Differ) Dirs() []string {
	return append(project.AgentFolders(d.projects), d.links.Targets()...)
}

// Between reads no commit message, so it is the same after a squash, and whoever did the installing.
func (d *Differ) Between(before, after git.Tree) ([]AbilityChange, error) {
	was, errBefore := d.links.Followed(d.Head.At(before))
	now, errAfter := d.links.Followed(d.Head.At(after))
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	var changes []AbilityChange
	for _, dir := range d.projects {
		pairs, err := changedAgents(dir, was, now)
		if err != nil {
			return nil, err
		}
		for _, pair := range followRenames(pairs) {
			found, err := d.changesIn(pair)
			if err != nil {
				return nil, err
			}
			changes = append(changes, found...)
		}
	}
	return changes, nil
}

// side is an agent in one tree.
type side struct {
	*project.Agent
	// folder is empty if the agent is not there.
	folder    git.Tree
	abilities map[string]project.Ability
	// damaged is set while the record does not parse. The locks then say which abilities there are.
	damaged bool
}

func sideOf(s *project.Snapshot, dir, id string) (side, error) {
	a, _ := s.Agent(dir, id)
	folder, errFolder := a.Folder()
	_, damage := a.Record()
	abilities, err := a.Abilities()
	_, err = finding.Split(err)
	found := side{a, folder, map[string]project.Ability{}, damage != nil}
	for _, installed := range abilities {
		if installed.Entry != nil || found.damaged {
			found.abilities[installed.Name] = installed
		}
	}
	return found, cmp.Or(errFolder, err)
}

// agentPair is an agent before and after. touched are the paths that differ in its folder.
type agentPair struct {
	before, after side
	touched       []string
}

func changedAgents(dir string, before, after *project.Snapshot) ([]agentPair, error) {
	from, errFrom := before.Tree.Subtree(path.Join(dir, agent.AgentsDir))
	to, errTo := after.Tree.Subtree(path.Join(dir, agent.AgentsDir))
	diff, err := from.Diff(to)
	touched := map[string][]string{}
	for _, change := range diff {
		if id, inside := agent.Split(change.Path); inside != "" {
			touched[id] = append(touched[id], inside)
		}
	}
	var pairs []agentPair
	for _, id := range sets.SortedKeys(touched) {
		was, errBefore := sideOf(before, dir, id)
		now, errAfter := sideOf(after, dir, id)
		pairs, err = append(pairs, agentPair{was, now, touched[id]}), cmp.Or(err, errBefore, errAfter)
	}
	return pairs, cmp.Or(errFrom, errTo, err)
}

// followRenames joins each folder that goes with the new one that has most of its abilities.
func followRenames(pairs []agentPair) []agentPair {
	for i := range pairs {
		gone := pairs[i].before
		if pairs[i].after.folder.ID != "" {
			continue
		}
		best, most := -1, 0
		for j, candidate := range pairs {
			if score := likeness(gone, candidate.after); candidate.before.folder.ID == "" && score > most {
				best, most = j, score
			}
		}
		if best >= 0 {
			pairs[best].before, pairs[i] = gone, agentPair{}
		}
	}
	return pairs
}

// likeness counts shared abilities.
// Between equals, a subagent stays with its own name, and a folder with its own content.
func likeness(gone, arrived side) (score int) {
	for name := range gone.abilities {
		if arrived.abilities[name].Exists() {
			score += 3
			if gone.Name == arrived.Name {
				score++
			}
			if gone.folder.ID == arrived.folder.ID {
				score++
			}
		}
	}
	return score
}

func (d *Differ) changesIn(p agentPair) ([]AbilityChange, error) {
	var changes []AbilityChange
	for _, name := range sets.SortedKeys(p.before.abilities, p.after.abilities) {
		was, now := p.before.abilities[name], p.after.abilities[name]
		if !was.Exists() && p.before.damaged || !now.Exists() && p.after.damaged {
			continue
		}
		found, err := d.changesOf(p, was, now)
		if err != nil {
			return nil, err
		}
		for _, change := range found {
			last := cmp.Or(now, was)
			pin := last.Pin()
			change.Version, change.Spec, change.Resolved, change.Integrity = pin.Version, pin.Spec, pin.Resolved,
				pin.Integrity
			change.Subject = SubjectOf(last)
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// changesOf returns what happened to one ability, in order. It may be missing on either side.
func (d *Differ) changesOf(p agentPair, was, now project.Ability) (changes []AbilityChange, err error) {
	kinds := project.PartKinds
	if was.Exists() && now.Exists() && p.before.ID != p.after.ID {
		changes = append(changes, AbilityChange{Action: Move, From: p.before.ID})
	} else if sameInstall(was, now) {
		kinds = kindsIn(now, p.touched)
	}
	action := actionOf(was, now)
	if action == Adopt {
		return append(changes, AbilityChange{Action: Adopt}), nil // it mends the rules, which is no hand edit
	}
	if action != "" {
		before, errBefore := was.Published(kinds...)
		after, errAfter := now.Published(kinds...)
		change := AbilityChange{Action: action}
		if change.Parts, err = project.Compare(before, after, project.Exactly); change.ChangesVersion() {
			change.From = was.Pin().Version
		}
		changes, err = append(changes, change), cmp.Or(errBefore, errAfter, err)
	}
	// Without a lock, nothing tells an edit from the new version that came with it.
	if err != nil || !now.Exists() || action != "" && !now.HasLock() {
		return changes, err
	}
	edits, err := handEdits(was, now, kinds, action != "", d.ignore(now))
	if len(edits) > 0 {
		changes = append(changes, AbilityChange{Action: Edit, Parts: edits})
	}
	return changes, err
}

// sameInstall says that the lock and the record entry are unchanged. That is so for most abilities in most commits.
func sameInstall(was, now project.Ability) bool {
	return was.Exists() && was.Lock == now.Lock && reflect.DeepEqual(was.Entry, now.Entry)
}

// kindsIn spares reading the parts that cannot have changed.
func kindsIn(a project.Ability, touched []string) []project.PartKind {
	return slices.DeleteFunc(slices.Clone(project.PartKinds), func(kind project.PartKind) bool {
		if kind == project.FilePart {
			return !slices.ContainsFunc(touched, a.Owns)
		}
		return !slices.Contains(touched, project.Part{Kind: kind}.File())
	})
}

// actionOf returns what an installer did, or "" if nothing.
func actionOf(was, now project.Ability) Action {
	switch {
	case !was.Exists():
		return Add
	case !now.Exists():
		return Remove
	case sameInstall(was, now):
		return ""
	}
	from, to := was.Pin(), now.Pin()
	switch {
	case npmrange.Compare(to.Version, from.Version) < 0:
		return Downgrade
	case to.Version != from.Version:
		return Upgrade
	case !was.HasLock() && now.HasLock():
		return Adopt
	case to.Spec != from.Spec, was.HasLock() && now.HasLock() && (from != to || was.Lock.Partial != now.Lock.Partial),
		was.Entry != nil && now.Entry != nil && !slices.Equal(was.Entry.ContentHashes, now.Entry.ContentHashes):
		return Upgrade
	default:
		return ""
	}
}
