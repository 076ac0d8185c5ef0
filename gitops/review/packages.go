package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/source"
	"git-loopengine/internal/program"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project/code"
)

// packageChange is a difference in what is installed for an agent.
type packageChange struct {
	// what describes it. moved says how the package comes from another source, if it does.
	what, moved, file string
}

// comparePackages finds the changes in the packages that the agent's code uses.
func (r *reviewer) comparePackages(p *pair) error {
	if !r.packagesChanged {
		return nil
	}
	var notes []string
	listed := len(p.Reach)
	for part, closure := range p.after.code.Parts {
		for used := range closure.Packages {
			changes, err := r.packageChanges.Get(used, func() ([]packageChange, error) { return r.changesOf(used) })
			if err != nil {
				return err
			}
			for _, change := range changes {
				reach := Reach{Kind: ReachDependency, What: change.moved, File: p.after.Relative(change.file)}
				notes = append(notes, change.what)
				if change.moved != "" && !slices.ContainsFunc(p.Reach, func(other Reach) bool {
					return other.What == reach.What
				}) {
					p.Reach = append(p.Reach, reach)
				}
			}
			if len(changes) > 0 && (part.Kind == code.Config || part.Kind == code.Index || part.Kind == code.Skill) {
				p.Code = append(p.Code, "the package "+used.Name)
			} else if len(changes) > 0 && !slices.Contains(p.parts, part) {
				p.parts = append(p.parts, part)
			}
		}
	}
	if slices.Sort(notes); len(notes) > 0 {
		p.note("its packages change: %s", text.List(slices.Compact(notes), maxNamedFiles))
	}
	slices.SortFunc(p.Reach[listed:], func(a, b Reach) int { return cmp.Compare(a.What, b.What) })
	return nil
}

func (r *reviewer) changesOf(used code.Package) (changes []packageChange, _ error) {
	before, errBefore := code.Choices(r.base, used)
	after, errAfter := code.Choices(r.head, used)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	registries := map[string]bool{}
	for choice, was := range before {
		if registry, ok := registryOf(choice.Of, was.Resolved); ok {
			registries[registry] = true
		}
		if _, kept := after[choice]; !kept {
			after[choice] = code.Chosen{}
		}
	}
	for choice, is := range after {
		was := before[choice]
		change := packageChange{file: choice.File}
		switch registry, usual := registryOf(choice.Of, is.Resolved); {
		case was == is:
			continue
		case choice.Of == "":
			change.what, change.moved = path.Base(choice.File)+", which was not read", r.newHostsOf(choice.File)
		case is.Resolved == "" && was.Resolved == "":
			if from, to, moved := source.Moved(pinOf(choice.Of, was.Spec), pinOf(choice.Of, is.Spec)); moved &&
				is.Spec != "" {
				change.moved = choice.Of + " now comes from " + to + ", not from " + from
			}
		case was.Spec == is.Spec && was.Integrity != is.Integrity && was.Integrity != "":
			change.moved = choice.Of + " has other content under the same version"
		case is.Resolved != "" && (!usual || len(registries) > 0 && !registries[registry]):
			if _, to, moved := source.Moved(pinOf(choice.Of, was.Resolved), pinOf(choice.Of, is.Resolved)); moved {
				change.moved = choice.Of + " is locked to " + to
			}
		}
		change.what = cmp.Or(change.what,
			fmt.Sprintf("%s %s -> %s", choice.Of, shownSpec(was.Spec), shownSpec(is.Spec)))
		changes = append(changes, change)
	}
	return changes, nil
}

// registryOf returns the registry of a locked tarball, if that is at the usual place for the package.
func registryOf(name, resolved string) (registry string, usual bool) {
	registry, _, usual = strings.Cut(resolved, "/"+name+"/-/")
	return registry, usual
}

func pinOf(name, spec string) source.Pin {
	// npm's $name and pnpm's catalog: stand for a spec that is compared where it is written.
	// The files of a workspace are read.
	if spec == "" || spec[0] == '$' || strings.HasPrefix(spec, "workspace:") && !strings.Contains(spec, "@") ||
		strings.HasPrefix(spec, "catalog:") {
		spec = "*"
	}
	return source.Pin{Spec: name + "@" + spec}
}

// shownSpec leaves out an address, which may hold a token.
func shownSpec(spec string) string {
	if strings.Contains(spec, "://") {
		return "a URL"
	}
	return cmp.Or(spec, "none")
}

func (r *reviewer) newHostsOf(file string) string {
	before, _ := r.base.Read(file) // what cannot be read has no hosts, so that all count as new
	after, _ := r.head.Read(file)
	hosts := sets.Without(program.HostsIn(string(after)), program.HostsIn(string(before)))
	if slices.Sort(hosts); len(hosts) == 0 {
		return ""
	}
	return path.Base(file) + " now names " + text.List(slices.Compact(hosts), maxNamedFiles)
}
