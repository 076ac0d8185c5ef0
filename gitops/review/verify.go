package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

type projectPin struct {
	project string
	pin     source.Pin
}

func (r *reviewer) fetchVerified(ctx context.Context, dir string, pin source.Pin) (*ability.Ability, error) {
	return r.verified.Get(projectPin{dir, pin}, func() (*ability.Ability, error) {
		pkg, err := r.sources.Of(dir).FetchVerified(ctx, pin)
		if err != nil {
			return nil, err
		}
		loaded, findings := ability.Load(pkg)
		return loaded, findings.Err()
	})
}

// verify installs the source's package again in memory, under the same names.
// It returns each way in which the lock and the record differ from that install.
func (r *reviewer) verify(ctx context.Context, a *Ability) ([]string, error) {
	installed := a.after
	if !installed.HasLock() {
		return []string{
			"it has no trailer file that agrees with the record, and so no pinned source; run `git loopengine adopt " +
				installed.Arguments() + "`",
		}, nil
	}
	if installed.Lock.Resolved == "" {
		return []string{
			"it was adopted without a source; name one with `git loopengine upgrade " + installed.Arguments() +
				" --spec <spec>`",
		}, nil
	}
	loaded, err := r.fetchVerified(ctx, installed.Agent.Project, installed.Lock.Pin)
	var placement *ability.Placement
	if err == nil {
		placement, err = ability.PlaceAgain(loaded, installed.Lock)
	}
	if err != nil {
		return []string{"the source does not confirm it: " + text.FirstLine(err.Error())}, nil
	}
	problems, err := verifyFiles(installed, placement)
	if err != nil {
		return nil, err
	}
	entry, err := placement.RecordEntry()
	if err != nil {
		return nil, err
	}
	problems = slices.Concat(problems, verifyRules(installed.Lock, &placement.Lock),
		verifyRecord(*installed.Entry, entry))
	// Where the record's block differs from this one, it is listed as a local edit.
	if mcpText(installed.Lock.MCP) != mcpText(placement.MCP) {
		problems = append(problems, "the MCP block in the trailer file is not the source's")
	}
	if len(problems) > 0 && installed.Lock.Partial {
		problems = append(problems,
			"the trailer file says that another installer brought in only a part; `git loopengine upgrade "+
				installed.Arguments()+"` completes it")
	}
	// Anybody can run a registry that has a package of this name.
	if a.Notes = append(a.Notes, loaded.Notes...); loaded.UsualRegistry != "" {
		problems = append(problems, fmt.Sprintf("%s is from %s, but npm's configuration here names %s",
			installed.Name, loaded.Origin, loaded.UsualRegistry))
	}
	if inside := r.changedInside(installed); inside != "" {
		problems = append(problems, "its source is "+inside+" of this repository, which this same change writes")
	}
	return problems, nil
}

// changedInside returns the source's path if the change under review touches it. Such a source proves nothing.
func (r *reviewer) changedInside(installed project.Ability) string {
	spec, err := npmspec.Parse(installed.Lock.Resolved)
	if err != nil || spec.Path == "" {
		return ""
	}
	place := filepath.FromSlash(spec.Path)
	if !filepath.IsAbs(place) {
		place = filepath.Join(r.repo.Path(installed.Agent.Project), place)
	}
	inside, err := filepath.Rel(r.repo.Top, place)
	if err != nil || !filepath.IsLocal(inside) {
		return ""
	}
	for at := filepath.ToSlash(inside); at != "."; at = path.Dir(at) {
		before, _ := r.base.Tree.Entry(at)
		if after, _ := r.head.Tree.Entry(at); after.Exists() {
			// Above the source's own path, only a link can lead to it.
			if before != after && (at == filepath.ToSlash(inside) || !after.IsDir()) {
				return at
			}
			break
		}
	}
	return ""
}

func verifyFiles(installed project.Ability, placement *ability.Placement) (problems []string, err error) {
	claimed := map[string]ability.File{}
	for _, file := range installed.Lock.Files {
		claimed[file.Installed] = file
	}
	for i, file := range placement.Files {
		claim, listed := claimed[file.Installed]
		delete(claimed, file.Installed)
		if !listed {
			problems = append(problems,
				fmt.Sprintf("the source has %s, which the trailer file leaves out", file.Published))
			continue
		}
		same, err := false, error(nil)
		for _, content := range placement.Ability.Contents(file.Published) {
			if same, err = installed.Agent.Supplies(claim, content); same || err != nil {
				placement.Content[i] = content // whose hash the record must have
				break
			}
		}
		// A lock that names a tool freely could give it another tool's rules.
		name, published := path.Base(file.Installed), path.Base(file.Published)
		switch {
		case err != nil:
			return nil, err
		case claim.Published != file.Published ||
			name != published && name != ability.Prefix(installed.Name)+"__"+published:
			problems = append(problems,
				fmt.Sprintf("%s is not a name that the source's %s is installed under", file.Installed, file.Published))
		case !same:
			problems = append(problems, fmt.Sprintf("%s is not what the source published", file.Installed))
		case claim.Executable != file.Executable:
			problems = append(problems, fmt.Sprintf("%s has another mode than the source published", file.Installed))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(claimed)) {
		problems = append(problems, fmt.Sprintf("%s is not in the source", file))
	}
	return problems, nil
}

func verifyRules(claimed, published *ability.Lock) (problems []string) {
	lines := func(lock *ability.Lock) (all []string) {
		for _, rule := range lock.Rules {
			all = append(all, rule.Published.Compact())
		}
		return all
	}
	said, actual := lines(claimed), lines(published)
	for _, rule := range said {
		if !slices.Contains(actual, rule) {
			problems = append(problems, "the source does not have the rule "+rule)
		}
	}
	for _, rule := range actual {
		if !slices.Contains(said, rule) {
			problems = append(problems, "the trailer file leaves out the source's rule "+rule)
		}
	}
	if len(problems) == 0 && !slices.Equal(said, actual) {
		problems = append(problems, "the rules are in another order than the source's")
	}
	return problems
}

func verifyRecord(claimed, published record.Entry) (problems []string) {
	fields := func(entry record.Entry) map[string]string {
		var hashes []string
		for _, hash := range entry.ContentHashes {
			hashes = append(hashes, hash.Path+" "+hash.SHA256)
		}
		slices.Sort(hashes)
		return map[string]string{
			"env":           cmp.Or(canonicalJSON(entry.Env), "[]"),
			"dependencies":  fmt.Sprintf("%q", slices.Sorted(slices.Values(entry.Dependencies))),
			"contentHashes": strings.Join(hashes, "\n"),
		}
	}
	said, actual := fields(claimed), fields(published)
	for _, field := range slices.Sorted(maps.Keys(said)) {
		if said[field] != actual[field] {
			problems = append(problems, fmt.Sprintf("%q in %s is not the source's", field, agent.RecordFile))
		}
	}
	return problems
}
