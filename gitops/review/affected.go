package review

import (
	"cmp"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
	"git-loopengine/project/code"
)

// withAffected adds to some ids those of the project's agents whose reading meets a path that differs.
// Where none does, reading the agent in the base would take the same course.
func (r *reviewer) withAffected(dir string, ids []string) ([]string, error) {
	if len(r.changed) == 0 {
		return nil, nil
	}
	agents, err := r.head.Agents(dir)
	known, wanted := sets.Of(ids), agent.TypedID(r.options.Agent)
	agents = slices.DeleteFunc(agents, func(a *project.Agent) bool {
		return known[a.ID] || wanted != "" && a.ID != wanted
	})
	if err != nil || len(agents) == 0 {
		return ids, err
	}
	// Which reads the folders in a few round trips.
	_, err = r.head.AgentLinks([]string{path.Join(dir, agent.AgentsDir)})
	affected := make([]bool, len(agents))
	var reading errgroup.Group
	reading.SetLimit(runtime.NumCPU() + 1)
	for i, a := range agents {
		reading.Go(func() error {
			return readWhole(a.In(r.head.Watched(func(name, target string, entry git.Entry) {
				if !affected[i] && (entry.IsDir() || target != name || r.isChangedAt(name)) {
					was, before, _ := r.base.Resolve(name)
					affected[i] = was != target || before != entry
				}
			})))
		})
	}
	err = cmp.Or(reading.Wait(), err)
	for i, a := range agents {
		if affected[i] {
			ids = append(ids, a.ID)
		}
	}
	return ids, err
}

// isChangedAt says whether a file differs at a path, or where one of its folders is.
func (r *reviewer) isChangedAt(name string) bool {
	for ; name != ""; name = files.Parent(name) {
		if _, changed := r.changed[name]; changed {
			return true
		}
	}
	return false
}

// readWhole looks at all that a review of an agent would.
func readWhole(a *project.Agent) error {
	tools, errTools := a.Tools()
	specialists, _ := a.Specialists()
	_, err := code.Of(a, tools, specialists)
	for _, file := range code.PackageFiles(a.Project) {
		a.Snapshot.Has(file)
	}
	return cmp.Or(errTools, err)
}
