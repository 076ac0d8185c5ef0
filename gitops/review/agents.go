package review

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
	"git-loopengine/project/code"
)

// changedAgents returns those that have or load a file that differs.
func (r *reviewer) changedAgents() ([]*pair, error) {
	touched, err := r.touchedProjects()
	if err != nil {
		return nil, err
	}
	var pairs []*pair
	r.projects = sets.SortedKeys(touched)
	for _, project := range r.projects {
		var ids []string
		for _, file := range touched[project] {
			ids = append(ids, agentsAround(file)...)
		}
		if ids, err = r.withAffected(project, ids); err != nil {
			return nil, err
		}
		slices.Sort(ids)
		for _, id := range slices.Compact(ids) {
			p, err := r.pairAt(project, id)
			if err != nil {
				return nil, err
			}
			if p.before.exists || p.after.exists {
				pairs = append(pairs, p)
			}
		}
	}
	if pairs, err = joinRenamed(pairs); err != nil {
		return nil, err
	}
	if id := agent.TypedID(r.options.Agent); id != "" {
		pairs = slices.DeleteFunc(pairs, func(p *pair) bool { return p.before.ID != id && p.after.ID != id })
	}
	if len(pairs) == 0 && (r.options.Agent != "" || len(touched) == 0) {
		_, err = r.locator.Agents(r.head, r.options.Agent) // "no change" must not hide a wrong name or folder
	}
	for _, p := range pairs {
		err = errors.Join(err, p.readChanges())
	}
	return pairs, err
}

// touchedProjects maps each project that the review covers to the paths in it that differ.
// Projects inside the user's count too, or a branch could hide them by making their parent a project.
func (r *reviewer) touchedProjects() (map[string][]string, error) {
	touched := map[string][]string{}
	here, outside := r.locator.Project(r.head)
	if outside == nil {
		touched[here] = nil
	} else {
		here = r.locator.Dir
	}
	if outside != nil && len(r.changed) > 0 {
		projects, err := r.head.ProjectsBelow(here)
		if err != nil {
			return nil, err
		}
		for _, dir := range projects {
			touched[dir] = nil
		}
	}
	isProject := map[string]bool{}
	for file := range r.changed {
		if !files.Within(file, here) {
			continue
		}
		for dir := file; dir != here; {
			dir = files.Parent(dir)
			is, known := isProject[dir]
			if !known {
				is = outside == nil && dir == here || r.base.IsProject(dir) || r.head.IsProject(dir)
				isProject[dir] = is
			}
			if is {
				touched[dir] = append(touched[dir], strings.TrimPrefix(file[len(dir):], "/"))
			}
		}
	}
	return touched, nil
}

// agentsAround returns the ids that a project's file may belong to: an agent's, and those of its parents.
func agentsAround(file string) []string {
	segments := strings.Split(file, "/")
	if segments[0] != agent.AgentsDir || len(segments) < 2 {
		return nil
	}
	if len(segments) == 2 {
		return []string{strings.TrimSuffix(segments[1], path.Ext(file))}
	}
	ids := []string{segments[1]}
	for i := 3; i < len(segments) && segments[i-1] == agent.SubagentsDir; i += 2 {
		ids = append(ids, path.Join(segments[1:i+1]...))
	}
	return ids
}

func (r *reviewer) pairAt(project, id string) (*pair, error) {
	before, errBefore := sideAt(r.base, project, id)
	after, errAfter := sideAt(r.head, project, id)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	// A folder without an entry file still counts: the runtime finds it by another agent's config.name.
	if before.Entry == "" && after.Entry != "" {
		before.exists = false
	}
	p := &pair{Agent: &Agent{Project: project, ID: id, Change: Changed}, before: before, after: after}
	if !before.exists {
		p.Change = Added
	} else if !after.exists {
		p.Change = Removed
	}
	return p, nil
}

func sideAt(snapshot *project.Snapshot, dir, id string) (*side, error) {
	a, exists := snapshot.Agent(dir, id)
	entry, errEntry := a.Tree().Entry(a.Path(""))
	folder, errFolder := a.Folder()
	g, err := readGate(a)
	return &side{
			Agent: a, folder: folder, exists: exists || entry.Exists() && !entry.IsFile(), gate: g, code: code.None(),
			home: cmp.Or(snapshot.RealPath(a.Path("")), a.Path("")),
		},
		cmp.Or(errEntry, errFolder, err)
}

// joinRenamed pairs a removed agent with an added one that has most of its files. A copy stays new.
func joinRenamed(pairs []*pair) ([]*pair, error) {
	type content struct {
		path  string
		entry git.Entry
	}
	having, size := map[content][]*pair{}, map[*pair]int{}
	for _, gone := range pairs {
		if gone.Change != Removed {
			continue
		}
		files, err := gone.before.folder.Files()
		if err != nil {
			return nil, err
		}
		size[gone] = len(files)
		for file, entry := range files {
			having[content{file, entry}] = append(having[content{file, entry}], gone)
		}
	}
	taken := map[*pair]bool{}
	for _, come := range pairs {
		if come.Change != Added || len(taken) == len(size) {
			continue
		}
		files, err := come.after.folder.Files()
		if err != nil {
			return nil, err
		}
		shared := map[*pair]int{}
		for file, entry := range files {
			for _, gone := range having[content{file, entry}] {
				shared[gone]++
			}
		}
		var best *pair
		for _, gone := range pairs {
			if !taken[gone] && shared[gone] > shared[best] && 2*shared[gone] >= max(size[gone], len(files)) {
				best = gone
			}
		}
		if best != nil {
			come.before, come.Change, come.From, taken[best] = best.before, Renamed, best.before.Path(""), true
		}
	}
	return slices.DeleteFunc(pairs, func(p *pair) bool { return taken[p] }), nil
}

func (p *pair) readChanges() error {
	changes, err := p.before.folder.Diff(p.after.folder)
	p.changes = slices.DeleteFunc(changes, func(change git.Change) bool {
		return strings.HasPrefix(change.Path, agent.SubagentsDir+"/") && strings.Count(change.Path, "/") > 1
	})
	var flat git.Change
	for s, entry := range map[*side]*git.Entry{p.before: &flat.From, p.after: &flat.To} {
		if s.Entry != "" && path.Dir(s.Entry) != s.Dir && err == nil {
			*entry, err = s.Tree().Entry(path.Join(s.Project, s.Entry))
		}
	}
	if flat.From != flat.To {
		flat.Path = "../" + p.after.Name + ".ts"
		if path.Ext(cmp.Or(p.after.Entry, p.before.Entry)) == ".js" {
			flat.Path = "../" + p.after.Name + ".js"
		}
		p.changes = append(p.changes, flat)
	}
	return err
}

// ownFiles returns the changes that no ability accounts for.
func (p *pair) ownFiles() []*File {
	return filesOf(slices.DeleteFunc(slices.Clone(p.changes), func(change git.Change) bool {
		return isBookkeeping(change.Path) && p.after.abilities != nil ||
			p.after.owners[change.Path] != "" || p.before.owners[change.Path] != "" && !change.To.Exists()
	}))
}
