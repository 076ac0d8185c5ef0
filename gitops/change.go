package gitops

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/record"
	"git-loopengine/ability/source"
	"git-loopengine/internal/merging"
)

// InstallOptions say how a version of an ability is brought in.
type InstallOptions struct {
	// Namespace puts the ability's new tools, skills and rules under its name.
	Namespace bool
	// AllowForeignRules accepts rules that loosen tools which the ability does not ship.
	AllowForeignRules bool
	// Base is a spec that supplies the installed version, for when nothing else does.
	Base string
}

// Change is an agent before and after it takes a version of an ability. It exists only in memory.
type Change struct {
	Result *Result
	// After holds conflict markers if Result.Conflicts is not empty.
	Before, After *Agent

	*threeWay
	placement *ability.Placement
	entry     record.Entry
}

// Compute works out what an agent becomes with a package, whatever its history looks like.
// For an add, installed has no Install. Its Result is Unchanged if the package brings nothing new.
func (w *Workspace) Compute(installed Installed, pkg *source.Package, options InstallOptions) (*Change, error) {
	return w.compute(installed, pkg, options, func(*Change) {})
}

// compute calls beforeMerge when the base and theirs are known.
func (w *Workspace) compute(installed Installed, pkg *source.Package, options InstallOptions, beforeMerge func(*Change)) (c *Change, err error) {
	loaded := w.load(pkg, installed.Lock)
	if loaded.ability != nil {
		c, err = w.computeLoaded(installed, pkg, loaded.ability, options, beforeMerge)
	}
	warnings, faulty := loaded.verdict()
	if err = cmp.Or(faulty, err); err != nil {
		return nil, err
	}
	c.Result.Warnings = warnings
	return c, nil
}

func (w *Workspace) computeLoaded(installed Installed, pkg *source.Package, loaded *ability.Ability, options InstallOptions, beforeMerge func(*Change)) (*Change, error) {
	if installed.Lock != nil {
		var err error
		if installed, err = installed.withoutTakenOver(); err != nil {
			return nil, err
		}
	}
	a, old := installed.Agent, installed.Lock
	c := &Change{Before: a, After: a, Result: newResult(Add, a, pkg.Pin)}
	c.Result.Origin, c.Result.Notes = pkg.Origin, slices.Clone(pkg.Notes)
	if old != nil {
		c.Result.Action, c.Result.From = Upgrade, old.Version
		before, portable := old.Pin, w.Fetcher(a.Project).Portable
		before.Spec, before.Resolved = portable(before.Spec), portable(before.Resolved)
		if was, is, moved := source.Moved(before, pkg.Pin); moved {
			c.Result.SourceChange = &SourceChange{From: was, To: is}
		}
	}
	host, err := ability.ReadHost(w.Repo.Path(a.Project), path.Join(a.Project, ability.PackageFile))
	if err != nil {
		return nil, err
	}
	note, err := host.CheckVersion(loaded)
	if err != nil {
		return nil, err
	}
	c.Result.note(note)
	if err := c.place(w, loaded, installed, options.Namespace); err != nil {
		return nil, err
	}
	if old != nil && slices.Equal(old.Bytes(), c.placement.Bytes()) {
		c.Result.Outcome = Unchanged
		return c, nil
	}
	if err := c.buildSides(w, installed, &c.placement.Lock, options.Base); err != nil {
		return nil, err
	}
	if !options.AllowForeignRules {
		if err := c.refuseForeignRules(installed); err != nil {
			return nil, err
		}
	}
	beforeMerge(c)
	if err := c.mergeSides(); err != nil {
		return nil, err
	}
	c.Result.InstallCommands = host.InstallCommands(loaded.Dependencies)
	return c, c.describe(w, installed)
}

func newResult(action Action, a *Agent, pin source.Pin) *Result {
	return &Result{
		Action: action, Outcome: Done, Project: a.Project, Agent: a.ID,
		Ability: pin.Name, Version: pin.Version, Spec: pin.Spec, Resolved: pin.Resolved,
	}
}

func (r *Result) note(notes ...string) {
	for _, note := range notes {
		if note != "" {
			r.Notes = append(r.Notes, note)
		}
	}
}

func (c *Change) place(w *Workspace, loaded *ability.Ability, installed Installed, namespace bool) error {
	old := installed.Lock
	if old != nil && installed.Entry != nil {
		old = old.Choosing(installed.Entry.MCP)
	}
	taken, err := c.Before.takenNames(loaded.Name)
	if err != nil {
		return err
	}
	if c.placement, err = ability.Place(loaded, old, taken, namespace); err != nil {
		return err
	}
	c.Result.note(c.placement.Notes...)
	if c.entry, err = c.placement.RecordEntry(); err != nil {
		return err
	}
	return w.store(c.Before, c.placement)
}

// buildSides prepares the merge from what is installed to next, which is nil for no ability at all.
func (c *Change) buildSides(w *Workspace, installed Installed, next *ability.Lock, baseSpec string) (err error) {
	old, none := installed.Lock, &ability.Lock{}
	m := &threeWay{w: w, ours: c.Before, from: cmp.Or(old, none), to: cmp.Or(next, none)}
	m.labels = merging.Labels{Ours: "HEAD", Base: versionLabel(installed.Name, old), Theirs: versionLabel(installed.Name, next)}
	c.threeWay = m
	if old != nil {
		if err := w.RestoreBase(installed, baseSpec); err != nil {
			return err
		}
	}
	if m.base, err = c.Before.publishedBefore(old, m.to); err != nil {
		return err
	}
	if m.theirs, err = m.base.replace(old, next, &c.entry); err != nil {
		return err
	}
	lost, err := lostText(m.base, m.theirs, m.from, m.to)
	if err != nil || len(lost) == 0 {
		return err
	}
	return fmt.Errorf("%s would drop text of yours, so nothing was changed:\n  %s\nmove it out of the ability's entries, commit, and run this again",
		m.labels.Theirs, strings.Join(lost, "\n  "))
}

func versionLabel(name string, install *ability.Lock) string {
	if install == nil {
		return "without " + name
	}
	return name + " " + install.Version
}

func (c *Change) mergeSides() (err error) {
	m := c.threeWay
	if c.After, err = m.merge(); err != nil {
		return err
	}
	if c.After.Root.ID == m.theirs.Root.ID {
		c.After = m.theirs // whose files are parsed already
	}
	c.Result.note(m.notes...)
	if c.Result.Conflicts = m.conflicts; len(m.conflicts) > 0 {
		c.Result.Outcome = Conflicted
	}
	return c.lapseGrants()
}

func (c *Change) refuseForeignRules(installed Installed) error {
	changes, err := permissionChanges(c.base, c.theirs)
	if err != nil {
		return err
	}
	shipped := ability.RecordedTools(c.entry)
	if installed.Entry != nil {
		shipped = append(shipped, ability.RecordedTools(*installed.Entry)...)
	}
	var foreign []string
	for _, change := range changes {
		if !change.Loosened || slices.Contains(shipped, change.Tool) {
			continue
		}
		if tightens, err := c.asksInsideSpecialist(change); err != nil {
			return err
		} else if !tightens {
			foreign = append(foreign, fmt.Sprintf("%s in %s: %s -> %s", change.Tool, change.Scope, change.Before, change.After))
		}
	}
	if len(foreign) == 0 {
		return nil
	}
	return fmt.Errorf("%s %s would loosen tools that it does not ship, so nothing was changed:\n  %s\npass --allow-foreign-rules if you want that",
		c.to.Name, c.to.Version, strings.Join(foreign, "\n  "))
}

// asksInsideSpecialist recognises an ask rule for a tool that only a specialist has. In
// there a tool that no rule names is allowed, so the rule restricts.
func (c *Change) asksInsideSpecialist(change actauth.Change) (bool, error) {
	specialists, err := c.theirs.Specialists()
	if err != nil || change.After.Has(actauth.Allow) || !specialists.IsInnerTool(change.Tool) {
		return false, err
	}
	rules, err := c.base.Rules()
	if err != nil || slices.ContainsFunc(rules.Rules, func(rule actauth.Rule) bool { return rule.Tool == change.Tool }) {
		return false, err
	}
	taken, err := c.Before.takenNames(c.to.Name)
	return err == nil && taken.Tool(change.Tool) == "", err
}

func permissionChanges(before, after *Agent) ([]actauth.Change, error) {
	old, err := before.Rules()
	if err != nil {
		return nil, err
	}
	now, err := after.Rules()
	if err != nil {
		return nil, err
	}
	return actauth.Compare(after.Name, old, now), nil
}
