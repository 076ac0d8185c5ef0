package gitops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"git-loopengine/ability"
	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/record"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
	"git-loopengine/project"
)

// ErrNotAdoptable is wrapped by the error for an ability whose published version cannot be found.
var ErrNotAdoptable = errors.New("cannot tell what was published from what was edited")

// AdoptEach takes over abilities that another installer put there. With several, one that
// fails is reported and the rest go on. A spec supplies the installed version, and is recorded.
func (p *Plan) AdoptEach(ctx context.Context, abilities []project.Ability, spec string) error {
	for _, installed := range abilities {
		installed, err := p.current(installed)
		if err != nil {
			return err
		}
		needed, err := movedOn(installed)
		needed = needed || spec != "" && installed.Entry != nil && installed.Lock.Unproven()
		var adoption step
		if err == nil && needed {
			adoption, err = p.in.adopt(ctx, installed, spec, spec != "")
		}
		switch {
		case err != nil && (len(abilities) == 1 || ctx.Err() != nil):
			return err
		case err != nil:
			p.report(Adopt, installed, Failed, err.Error())
		case !needed:
			p.report(Adopt, installed, Unchanged, "")
		default:
			p.push(adoption)
		}
	}
	return nil
}

// adoptIfNeeded returns the ability with a lock that agrees with the record. base may supply its version.
func (p *Plan) adoptIfNeeded(ctx context.Context, installed project.Ability, base string) (project.Ability, error) {
	installed, err := p.current(installed)
	if err != nil {
		return installed, err
	}
	if needed, err := movedOn(installed); err != nil || !needed {
		return installed, err
	}
	adoption, err := p.in.adopt(ctx, installed, base, false)
	if err != nil {
		return installed, err
	}
	p.push(adoption)
	return p.current(installed)
}

// Adopted returns an ability as `adopt` would leave it, in memory. One that is ours already stays as it is.
func (in *Installer) Adopted(ctx context.Context, installed project.Ability) (project.Ability, error) {
	if installed.Entry == nil {
		return installed,
			fmt.Errorf("another installer has removed %s\nclear what is left with `git loopengine remove %s`",
				installed.Name, installed.Arguments())
	}
	return (&Plan{in: in, Tip: installed.Agent.Snapshot}).adoptIfNeeded(ctx, installed, "")
}

// movedOn also notices an upgrade within one version, which shows only in the record's hashes.
func movedOn(installed project.Ability) (bool, error) {
	if installed.Entry == nil || installed.State() == project.NotAdopted {
		return installed.State() == project.NotAdopted, nil
	}
	for _, hash := range installed.Entry.ContentHashes {
		i := slices.IndexFunc(installed.Lock.Files, func(file ability.File) bool { return file.Installed == hash.Path })
		ours, err := installed.Agent.Tree().Entry(installed.Agent.Path(hash.Path))
		if err != nil {
			return false, err
		}
		if i < 0 || !ours.IsFile() || string(ours.ID) == installed.Lock.Files[i].ID {
			continue
		}
		content, err := installed.Agent.Repo().Blob(ours.ID)
		if sum, _ := ability.RecordHash(bytes.NewReader(content)); err != nil || sum == hash.SHA256 {
			return err == nil, err
		}
	}
	return false, nil
}

// adopt returns the commit that gives an ability its lock.
func (in *Installer) adopt(ctx context.Context, installed project.Ability, spec string, recordSpec bool) (step, error) {
	a := installed.Agent
	found, err := findBase(ctx, in, installed, spec)
	if err != nil {
		return step{}, err
	}
	lock := found.lock
	if !recordSpec {
		lock.Spec = in.Sources.Of(a.Project).Portable(cmp.Or(installed.Pin().Spec, installed.Name))
	}
	if err := checkRecorded(a, lock); err != nil {
		return step{}, err
	}
	entry := lock.Into(*installed.Entry)
	entry.ContentHashes = nil
	for _, file := range ability.HashedPaths(entry) {
		entry.ContentHashes = append(entry.ContentHashes, record.Hash{Path: file, SHA256: found.hashes[file]})
	}

	edits := git.Edits{a.Path(ability.LockPath(lock.Name)): merge.FileWith(a, git.Entry{}, lock.Bytes())}
	if err := errors.Join(
		merge.Rewrite(a, edits, agent.RecordFile, func(record []byte) ([]byte, error) {
			return merge.SetEntry(record, nil, lock, &entry)
		}),
		merge.Rewrite(a, edits, agent.RulesFile, func(rules []byte) ([]byte, error) {
			return mendRules(a, lock, rules)
		}),
	); err != nil {
		return step{}, err
	}
	after, err := merge.Edit(a, edits)
	if err != nil {
		return step{}, err
	}
	published, err := merge.AsPublished(after, lock)
	if err != nil {
		return step{}, err
	}

	result := newResult(Adopt, a, lock.Pin)
	result.Origin, result.Notes = found.origin, found.notes
	form := CherryPick
	if published.Tree().ID == after.Tree().ID {
		form = FastForward
	}
	if lock.Partial && lock.Resolved != "" {
		result.note("the other installer had not brought in all of this version; `git loopengine upgrade " +
			installed.Arguments() + "` does")
	}
	if result.Files, err = fileChanges(a.Tree(), after.Tree()); err != nil {
		return step{}, err
	}
	if err := result.describeAccess(a, after); err != nil {
		return step{}, err
	}
	message := commitMessage(subject("chore", a.ID, fmt.Sprintf("adopt %s %s", lock.Name, lock.Version)), nil, a,
		Adopt, lock)
	return step{
		result: result, form: form, ability: installed, tree: after.Tree(), message: message, vendor: published.Tree(),
		vendorMessage: message,
	}, nil
}

// checkRecorded validates a lock that was made from the record, which anybody can edit.
func checkRecorded(a *project.Agent, lock *ability.Lock) error {
	if err := lock.Validate(); err != nil {
		return fmt.Errorf("the entry of %s in %s is damaged, so nothing was changed: %w\n"+
			"mend it, commit, and run this again",
			lock.Name, a.Path(agent.RecordFile), err)
	}
	return nil
}

// mendRules adds what `npx loopengine` leaves out of rules: their conditions, and the installed name
// of a namespaced tool. Otherwise they would count as hand edits for ever.
func mendRules(a *project.Agent, lock *ability.Lock, ours []byte) ([]byte, error) {
	wanted := lock.InstalledRules()
	written := make([]actauth.Rule, len(wanted))
	for i, rule := range lock.Rules {
		written[i] = actauth.Rule{
			Name: rule.Name, Scope: rule.Published.Scope, Tool: rule.Published.Tool, Decision: rule.Published.Decision,
		}
		if rule.Published.Name == "" && !bytes.Contains(ours, []byte(rule.Name)) {
			written[i].Name = ""
		}
	}
	if slices.EqualFunc(written, wanted, actauth.Rule.Equal) {
		return ours, nil
	}
	base, err := a.Snapshot.ParseRules(ours).Replace(written, written)
	if err != nil {
		return nil, err
	}
	theirs, err := a.Snapshot.ParseRules(base).Replace(written, wanted)
	if err != nil {
		return nil, err
	}
	merger := merge.Shared{Snapshot: a.Snapshot, Published: merge.PublishedRules(lock)}
	merged, err := merger.Merge(a.Path(agent.RulesFile), merging.Sides{Base: base, Ours: ours, Theirs: theirs})
	if len(merged.Conflicts) > 0 {
		return ours, err // the user has had their say in these rules
	}
	return merged.Text, err
}
