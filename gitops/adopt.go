package gitops

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
)

// ErrNotAdoptable is wrapped by the error for an ability whose published version cannot be found.
var ErrNotAdoptable = errors.New("cannot tell what was published from what was edited")

// AdoptEach takes over abilities that another installer put there. With several, one that
// fails is reported and the rest go on. A spec supplies the installed version, and is recorded.
func (p *Plan) AdoptEach(abilities []Installed, spec string) error {
	for _, installed := range abilities {
		installed, err := p.current(installed)
		if err != nil {
			return err
		}
		needed, err := movedOn(installed)
		needed = needed || spec != "" && installed.Entry != nil && installed.Lock.Unproven()
		if err == nil && needed {
			err = p.adopt(installed, spec, spec != "")
		}
		switch {
		case err != nil && (len(abilities) == 1 || p.w.ctx.Err() != nil):
			return err
		case err != nil:
			p.report(installed, Failed, err.Error()).Action = Adopt
		case !needed:
			p.report(installed, Unchanged, "").Action = Adopt
		}
	}
	return nil
}

// adoptIfNeeded returns the ability with a trailer file that agrees with the record.
func (p *Plan) adoptIfNeeded(installed Installed, base string) (Installed, error) {
	installed, err := p.current(installed)
	if err != nil {
		return installed, err
	}
	if needed, err := movedOn(installed); err != nil || !needed {
		return installed, err
	}
	if err := p.adopt(installed, base, false); err != nil {
		return installed, err
	}
	return p.current(installed)
}

// movedOn also notices an upgrade within one version, which shows only in the record's hashes.
func movedOn(installed Installed) (bool, error) {
	if installed.Entry == nil || installed.NeedsAdoption() {
		return installed.NeedsAdoption(), nil
	}
	for _, hash := range installed.Entry.ContentHashes {
		i := slices.IndexFunc(installed.Lock.Files, func(file ability.File) bool { return file.Installed == hash.Path })
		ours, err := installed.Agent.Root.Entry(installed.Agent.Path(hash.Path))
		if err != nil {
			return false, err
		}
		if i < 0 || !ours.IsFile() || string(ours.ID) == installed.Lock.Files[i].ID {
			continue
		}
		content, err := installed.Agent.repo.Blob(ours.ID)
		if sum, _ := ability.RecordHash(bytes.NewReader(content)); err != nil || sum == hash.SHA256 {
			return err == nil, err
		}
	}
	return false, nil
}

func (p *Plan) adopt(installed Installed, spec string, recordSpec bool) error {
	a := installed.Agent
	found, err := p.w.findBase(installed, spec)
	if err != nil {
		return err
	}
	install := found.install
	if !recordSpec {
		install.Spec = p.w.Fetcher(a.Project).Portable(cmp.Or(installed.Pin().Spec, installed.Name))
	}
	if err := checkRecorded(a, install); err != nil {
		return err
	}
	entry := install.Listed(*installed.Entry)
	entry.ContentHashes = nil
	for _, file := range ability.HashedPaths(entry) {
		entry.ContentHashes = append(entry.ContentHashes, record.Hash{Path: file, SHA256: found.hashes[file]})
	}

	edits := git.Edits{a.Path(ability.LockPath(install.Name)): a.fileWith(git.Entry{}, install.Bytes())}
	if err := errors.Join(
		a.rewrite(edits, agent.RecordFile, func(record []byte) ([]byte, error) { return rerecord(record, nil, install, &entry) }),
		a.rewrite(edits, agent.RulesFile, func(rules []byte) ([]byte, error) { return p.w.mendRules(a, install, rules) }),
	); err != nil {
		return err
	}
	after, err := a.edit(edits)
	if err != nil {
		return err
	}
	published, err := after.WithPublished(install)
	if err != nil {
		return err
	}

	result := newResult(Adopt, a, install.Pin)
	result.Origin, result.Notes, result.Form = found.origin, found.notes, CherryPick
	if published.Root.ID == after.Root.ID {
		result.Form = FastForward
	}
	if install.Partial && install.Resolved != "" {
		result.note("the other installer had not brought in all of this version; `git loopengine upgrade " + installed.Arguments() + "` does")
	}
	if result.Files, err = fileChanges(a.Root, after.Root); err != nil {
		return err
	}
	if err := result.describeEffect(a, after); err != nil {
		return err
	}
	message := commitMessage(Subject("chore", a.ID, fmt.Sprintf("adopt %s %s", install.Name, install.Version)), nil, a, Adopt, install)
	p.push(step{result: result, tree: after.Root, message: message, vendor: published.Root, vendorMessage: message, vendorBranch: a.VendorBranch(install.Name)})
	return nil
}

// checkRecorded holds what was taken from the record, which anybody can edit, to the rules of a trailer file.
func checkRecorded(a *Agent, install *ability.Lock) error {
	_, err := ability.ParseLock(install.Bytes())
	if faults, ok := errors.AsType[finding.List](err); ok {
		_, why, _ := strings.Cut(faults[0].Message, ": ")
		return fmt.Errorf("the entry of %s in %s is damaged, so nothing was changed: %s\nmend it, commit, and run this again",
			install.Name, a.Path(agent.RecordFile), cmp.Or(why, "its name or version is not valid"))
	}
	return err
}

// mendRules gives the rules what `npx loopengine` leaves out of them: their conditions, and the
// installed name of a namespaced tool. Left as they are, they would pass for hand edits for ever.
func (w *Workspace) mendRules(a *Agent, install *ability.Lock, ours []byte) ([]byte, error) {
	wanted := install.InstalledRules()
	written := make([]actauth.Rule, len(wanted))
	for i, rule := range install.Rules {
		written[i] = actauth.Rule{Name: rule.Name, Scope: rule.Published.Scope, Tool: rule.Published.Tool, Decision: rule.Published.Decision}
		if rule.Published.Name == "" && !bytes.Contains(ours, []byte(rule.Name)) {
			written[i].Name = ""
		}
	}
	if slices.EqualFunc(written, wanted, actauth.Rule.Equal) {
		return ours, nil
	}
	base, err := actauth.Replace(ours, written, written)
	if err != nil {
		return nil, err
	}
	theirs, err := actauth.Replace(base, written, wanted)
	if err != nil {
		return nil, err
	}
	merger := SharedMerger{Repo: w.Repo, Published: publishedRules(install)}
	merged, err := merger.Merge(a.Path(agent.RulesFile), merging.Sides{Base: base, Ours: ours, Theirs: theirs})
	if len(merged.Conflicts) > 0 {
		return ours, err // the user has had their say in these rules
	}
	return merged.Text, err
}
