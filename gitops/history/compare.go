package history

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/gitops"
	"git-loopengine/internal/git"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/sets"
)

// Between returns what happened to the abilities from one tree of the repository to another.
// It reads no commit message, so it is the same after a squash, and whoever did the installing.
func (r *Reader) Between(before, after git.Tree) ([]Change, error) {
	var changes []Change
	for _, project := range r.projects {
		pairs, err := r.changedAgents(project, before, after)
		if err != nil {
			return nil, err
		}
		for _, pair := range followRenames(pairs) {
			found, err := pair.changes(project)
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
	id     string
	exists bool
	held   map[string]*holding
	// known is false while the record is damaged.
	known bool
}

// agentPair is an agent before and after. Touched are the paths that differ in its folder.
type agentPair struct {
	before, after side
	touched       []string
}

func (r *Reader) changedAgents(project string, before, after git.Tree) ([]agentPair, error) {
	dir := path.Join(project, agent.AgentsDir)
	from, err := before.Subtree(dir)
	if err != nil {
		return nil, err
	}
	to, err := after.Subtree(dir)
	if err != nil {
		return nil, err
	}
	diff, err := from.Diff(to)
	if err != nil {
		return nil, err
	}
	touched := map[string][]string{}
	for _, change := range diff {
		if id, inside := splitAgent(change.Path); inside != "" {
			touched[id] = append(touched[id], inside)
		}
	}
	var pairs []agentPair
	for _, id := range slices.Sorted(maps.Keys(touched)) {
		pair := agentPair{touched: touched[id]}
		if pair.before, err = r.side(from, id); err != nil {
			return nil, err
		}
		if pair.after, err = r.side(to, id); err != nil {
			return nil, err
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}

// splitAgent cuts a path below agents/ into the innermost agent's id and the path in its folder.
func splitAgent(at string) (id, inside string) {
	segments := strings.Split(at, "/")
	n := 1
	for n+2 < len(segments) && segments[n] == agent.SubagentsDir {
		n += 2
	}
	return strings.Join(segments[:n], "/"), strings.Join(segments[n:], "/")
}

func (r *Reader) side(agents git.Tree, id string) (s side, err error) {
	tree, err := agents.Subtree(id)
	if err != nil {
		return s, err
	}
	s = side{id: id, exists: tree.ID != ""}
	s.held, s.known, err = folder{r, tree}.holdings()
	return s, err
}

// followRenames joins each folder that goes with the new one that has most of its abilities.
func followRenames(pairs []agentPair) []agentPair {
	for i := range pairs {
		gone := pairs[i].before
		if pairs[i].after.exists {
			continue
		}
		best, most := -1, 0
		for j, candidate := range pairs {
			if score := likeness(gone, candidate.after); !candidate.before.exists && score > most {
				best, most = j, score
			}
		}
		if best >= 0 {
			pairs[best].before, pairs[i] = gone, agentPair{}
		}
	}
	return pairs
}

// likeness counts shared abilities. Between equals, a subagent stays with its own name, and a folder with its own content.
func likeness(gone, arrived side) (score int) {
	for name, was := range gone.held {
		if now := arrived.held[name]; now != nil {
			score += 3
			if path.Base(gone.id) == path.Base(arrived.id) {
				score++
			}
			if was.tree.ID == now.tree.ID {
				score++
			}
		}
	}
	return score
}

func (p agentPair) changes(project string) ([]Change, error) {
	var changes []Change
	for _, name := range sets.SortedKeys(p.before.held, p.after.held) {
		was, now := p.before.held[name], p.after.held[name]
		if was == nil && !p.before.known || now == nil && !p.after.known {
			continue
		}
		found, err := p.changesOf(was, now)
		if err != nil {
			return nil, err
		}
		for _, change := range found {
			pin := cmp.Or(now, was).Pin()
			change.Version, change.Spec, change.Resolved, change.Integrity = pin.Version, pin.Spec, pin.Resolved, pin.Integrity
			if change.Subject = (Subject{project, p.after.id, name}); now == nil {
				change.Agent = p.before.id
			}
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// changesOf returns what happened to one ability, in order. Either holding may be nil.
func (p agentPair) changesOf(was, now *holding) (changes []Change, err error) {
	if was != nil && now != nil && p.before.id != p.after.id {
		changes = append(changes, Change{Action: Move, From: p.before.id})
	}
	action := actionOf(was, now)
	if action == Adopt {
		return append(changes, Change{Action: Adopt}), nil // it mends the rules, which is no hand edit
	}
	kinds := p.kindsToCompare(was, now)
	if len(kinds) == 0 {
		return changes, nil
	}
	before, err := was.parts(kinds)
	if err != nil {
		return nil, err
	}
	after, err := now.parts(kinds)
	if err != nil {
		return nil, err
	}
	if action != "" {
		change := Change{Action: action, Parts: publishedChanges(before, after)}
		if change.ChangesVersion() {
			change.From = was.Pin().Version
		}
		changes = append(changes, change)
	}
	// Without a trailer file, nothing tells an edit from the new version that came with it.
	if now != nil && (action == "" || now.managed()) {
		if edits := handEdits(before, after, action != ""); len(edits) > 0 {
			changes = append(changes, Change{Action: Edit, Parts: edits})
		}
	}
	return changes, nil
}

// kindsToCompare spares reading the parts that cannot have changed.
func (p agentPair) kindsToCompare(was, now *holding) []gitops.EditKind {
	kinds := []gitops.EditKind{gitops.EditedFile, gitops.EditedRule, gitops.EditedEntry}
	if !was.sameInstall(now) || p.before.id != p.after.id {
		return append(kinds, gitops.EditedMCP)
	}
	return slices.DeleteFunc(kinds, func(kind gitops.EditKind) bool {
		if kind == gitops.EditedFile {
			return !slices.ContainsFunc(p.touched, now.owns)
		}
		return !slices.Contains(p.touched, fileOf(gitops.Edit{Kind: kind})) || was.sameShare(now, kind)
	})
}

// actionOf returns what an installer did, or "" if nothing.
func actionOf(was, now *holding) Action {
	switch {
	case was == nil:
		return Add
	case now == nil:
		return Remove
	case was.sameInstall(now):
		return ""
	}
	from, to := was.Pin(), now.Pin()
	switch {
	case npmrange.Compare(to.Version, from.Version) < 0:
		return Downgrade
	case to.Version != from.Version:
		return Upgrade
	case !was.managed() && now.managed():
		return Adopt
	case to.Spec != from.Spec, was.managed() && now.managed() && (from != to || was.Lock.Partial != now.Lock.Partial),
		was.Entry != nil && now.Entry != nil && !slices.Equal(was.Entry.ContentHashes, now.Entry.ContentHashes):
		return Upgrade
	default:
		return ""
	}
}
