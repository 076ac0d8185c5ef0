package merge

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// Conflict is a file that did not merge.
type Conflict struct {
	Path    string   `json:"path"`
	Reasons []string `json:"reasons"`

	Stages git.Stages `json:"-"`
}

// Result is an agent after a merge.
type Result struct {
	Sides
	// Agent holds conflict markers if there are Conflicts.
	Agent     *project.Agent
	Conflicts []Conflict
	// Renamed maps the paths that upstream renamed to their new ones.
	Renamed map[string]string
	Notes   []string
}

// Run merges the ability's files as git would, the shared files by structure, and then the grants.
func Run(sides Sides, formatter project.Formatter) (Result, error) {
	m := &threeWay{Sides: sides, repo: sides.Ours.Repo(), formatter: formatter}
	merged, err := m.merge()
	if err != nil {
		return Result{}, err
	}
	return Result{sides, merged, m.conflicts, m.renamed, m.notes}.withoutLapsedGrants()
}

// threeWay is one merge under way.
type threeWay struct {
	Sides
	repo      *git.Repo
	formatter project.Formatter
	// skills are the old version's.
	skills func() []ability.InstalledSkill

	// renamed maps the paths that upstream renamed to their new ones.
	renamed map[string]string
	// moved maps an installed path to where the user moved the file.
	moved map[string]string
	// moves remembers what history said of each path.
	moves     map[string]string
	edits     git.Edits
	conflicts []Conflict
	notes     []string
}

func (m *threeWay) merge() (*project.Agent, error) {
	changes, err := m.Base.Tree().Diff(m.Theirs.Tree())
	if err != nil {
		return nil, err
	}
	m.edits, m.moved, m.moves = git.Edits{}, map[string]string{}, map[string]string{}
	m.skills = sync.OnceValue(m.From.Skills)
	var shared []string
	var files []git.Stages
	for _, change := range changes {
		if _, dir, isShared := agent.SharedFile(change.Path); isShared && dir == m.Ours.Path("") {
			shared = append(shared, change.Path)
			continue
		}
		ours, err := m.oursOf(change)
		if err != nil {
			return nil, err
		}
		files = append(files, git.Stages{Path: change.Path, Base: change.From, Ours: ours, Theirs: change.To})
	}
	if err := m.findRenames(files); err != nil {
		return nil, err
	}
	m.disownAssets(files)
	m.keepMovedNames()
	files = slices.DeleteFunc(files, func(file git.Stages) bool {
		return added(file) && dropped(file) || m.staysAsItIs(file)
	})
	if m.Base.Tree().ID != m.Ours.Tree().ID {
		if err := m.format(files); err != nil {
			return nil, err
		}
	}
	if err := m.matchLineEnds(files); err != nil {
		return nil, err
	}
	if err := m.mergeFiles(files); err != nil {
		return nil, err
	}
	if err := m.followSkills(); err != nil {
		return nil, err
	}
	if rules := m.Ours.Path(agent.RulesFile); len(m.renamedTools()) > 0 && !slices.Contains(shared, rules) {
		shared = append(shared, rules) // a rule of the user's may name a tool that upstream has no rule for
	}
	for _, at := range shared {
		if err := m.mergeShared(at); err != nil {
			return nil, err
		}
	}
	return Edit(m.Ours, m.edits)
}

// format spares the user conflicts that are only their formatter's.
func (m *threeWay) format(files []git.Stages) error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, file := range files {
		if !strings.HasPrefix(file.Path, m.Ours.Path(agent.LockDir)+"/") {
			group.Go(func() (err error) {
				files[i], err = m.formatter.FormatSides(m.Ours, file)
				return err
			})
		}
	}
	return group.Wait()
}

// treesOf returns trees that hold nothing but the files, so that git's rename detection
// cannot pair one of them with a file that is not the ability's.
func (m *threeWay) treesOf(files []git.Stages) (sides git.TreeSides, err error) {
	base, ours, theirs := git.Edits{}, git.Edits{}, git.Edits{}
	for _, file := range files {
		base[file.Path], ours[file.Path], theirs[file.Path] = file.Base, file.Ours, file.Theirs
	}
	empty := m.repo.Tree("")
	if sides.Base, err = empty.Edit(base); err != nil {
		return sides, err
	}
	if sides.Ours, err = empty.Edit(ours); err != nil {
		return sides, err
	}
	sides.Theirs, err = empty.Edit(theirs)
	return sides, err
}

func dropped(file git.Stages) bool { return !file.Theirs.Exists() }
func added(file git.Stages) bool   { return !file.Base.Exists() }

func (m *threeWay) findRenames(files []git.Stages) error {
	if !slices.ContainsFunc(files, dropped) || !slices.ContainsFunc(files, added) {
		return nil
	}
	sides, err := m.treesOf(slices.DeleteFunc(slices.Clone(files), func(file git.Stages) bool {
		return !dropped(file) && !added(file)
	}))
	if err == nil {
		m.renamed, err = m.repo.Renames(sides.Base, sides.Theirs)
	}
	return err
}

// renamedTools maps the installed names of the tools that upstream renamed to their new ones.
func (m *threeWay) renamedTools() map[string]string {
	tools, dir := map[string]string{}, m.Ours.Path(ability.ToolsDir)
	for from, to := range m.renamed {
		if path.Dir(from) == dir && path.Dir(to) == dir {
			tools[ability.ToolName(from)] = ability.ToolName(to)
		}
	}
	// A rule that turns from a tool that goes to one that comes shows a rename too, however the file changed.
	had, has, toolOf := sets.Of(m.From.ToolNames()), sets.Of(m.To.ToolNames()), map[string]string{}
	for _, rule := range m.To.InstalledRules() {
		toolOf[rule.Name] = rule.Tool
	}
	for _, rule := range m.From.InstalledRules() {
		if to := toolOf[rule.Name]; had[rule.Tool] && !has[rule.Tool] && has[to] && !had[to] {
			tools[rule.Tool] = cmp.Or(tools[rule.Tool], to)
		}
	}
	return tools
}

// matchLineEnds gives both published versions of an edited file the user's line ends, without
// which every line would conflict.
func (m *threeWay) matchLineEnds(files []git.Stages) (err error) {
	position := map[string]int{}
	for i, file := range files {
		position[file.Path] = i
	}
	for i, file := range files {
		if !file.Ours.Exists() || file.Ours == file.Base {
			continue
		}
		successor := &files[position[cmp.Or(m.renamed[file.Path], file.Path)]]
		if files[i].Base, err = project.InStyleOf(m.repo, file.Ours, file.Base); err != nil {
			return err
		}
		if successor.Theirs, err = project.InStyleOf(m.repo, file.Ours, successor.Theirs); err != nil {
			return err
		}
	}
	return nil
}

// mergeFiles starts git only for the files that both sides changed.
func (m *threeWay) mergeFiles(files []git.Stages) error {
	contested := func(file git.Stages) bool {
		_, renamed := m.renamed[file.Path]
		return file.Ours != file.Base && (file.Ours != file.Theirs || renamed)
	}
	mayFollowRename := slices.ContainsFunc(files, func(file git.Stages) bool {
		return contested(file) && dropped(file)
	})
	var forGit []git.Stages
	for _, file := range files {
		if contested(file) || mayFollowRename && (dropped(file) || added(file)) {
			forGit = append(forGit, file)
		} else if file.Ours == file.Base {
			m.edits[m.whereIs(file.Path)] = file.Theirs
		}
	}
	if len(forGit) == 0 {
		return nil
	}
	sides, err := m.treesOf(forGit)
	if err != nil {
		return err
	}
	merged, conflicts, err := m.repo.MergeTrees(sides, m.Labels)
	if err != nil {
		return err
	}
	changes, err := sides.Ours.Diff(merged)
	for _, change := range changes {
		m.edits[m.whereIs(change.Path)] = change.To
	}
	for _, stages := range conflicts {
		stages.Path = m.whereIs(stages.Path)
		reason := conflictReason(stages, conflicts)
		published, _ := m.Base.Tree().Entry(stages.Path)
		if published.IsFile() && !stages.Base.Exists() && m.From.Unproven() {
			reason = "the new version differs, and nothing shows whether you had edited it"
		}
		m.conflicts = append(m.conflicts, Conflict{Path: stages.Path, Reasons: []string{reason}, Stages: stages})
	}
	return err
}

func (m *threeWay) whereIs(installed string) string {
	if to, moved := m.moved[installed]; moved {
		return to
	}
	return installed
}

func conflictReason(stages git.Stages, all []git.Stages) string {
	sameFile := func(other git.Stages) bool { return other.SetAsideFrom == stages.Path }
	switch {
	case stages.SetAsideFrom != "":
		return "one side has a file at " + path.Base(stages.SetAsideFrom) +
			" and the other a folder or link, so it was set aside"
	case slices.ContainsFunc(all, sameFile):
		return "one side has a file here, and the other a link"
	case !stages.Theirs.Exists():
		return "you edited it, and the new version drops it"
	case !stages.Ours.Exists():
		return "you deleted it, and the new version changes it"
	case !stages.Base.Exists():
		return "you and the new version both added it"
	default:
		return "you and the new version changed the same part"
	}
}

func (m *threeWay) mergeShared(at string) error {
	stages, err := StagesAt(m.Trees(), at)
	if err != nil {
		return err
	}
	sides, err := readSides(m.Trees(), at)
	if err != nil {
		return err
	}
	merger := Shared{
		Snapshot: m.Ours.Snapshot, Labels: m.Labels, RenamedTools: m.renamedTools(),
		Published: PublishedRules(m.From, m.To), UnprovenBase: m.From.Unproven(),
	}
	merged, err := merger.Merge(at, sides)
	if err != nil {
		return finding.InFile(at, err)
	}
	file, _, _ := agent.SharedFile(at)
	m.edits[at] = FileWith(m.Ours, stages.Theirs, merged.Text)
	if len(merged.Conflicts) > 0 {
		// Git could merge the raw sides by line. A mergetool would then let a loosening through without asking.
		split := merging.Split(merged.Text,
			map[string]string{agent.RulesFile: "#", agent.IndexFile: "//"}[file]+" choose one side\n")
		stages.Base, stages.Ours, stages.Theirs = FileWith(m.Ours, stages.Theirs, split.Base),
			FileWith(m.Ours, stages.Theirs, split.Ours), FileWith(m.Ours, stages.Theirs, split.Theirs)
		m.conflicts = append(m.conflicts, Conflict{Path: at, Reasons: merged.Conflicts, Stages: stages})
	}
	return nil
}

// PublishedRules tells the rules of some versions of an ability from all others.
func PublishedRules(versions ...*ability.Lock) func(name string) bool {
	published := map[string]bool{}
	for _, version := range versions {
		for _, rule := range version.Rules {
			published[rule.Name] = true
		}
	}
	return func(name string) bool { return published[name] }
}
