package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/specialist"
	"git-loopengine/gitops/review"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/render"
	"git-loopengine/internal/text"
)

const maxListedNames, maxNamedParts = 12, 4

func outlineReview(report *review.Report) render.Document {
	verdict := render.Block{Depth: 1, Title: verdictOf(report), Urgent: true}
	if report.Base != report.Head {
		verdict.Rows = [][]render.Phrases{
			{render.Ours("Commits"), render.Theirs(report.Base.Short() + ".." + report.Head.Short())},
		}
	}
	blocks := append([]render.Block{verdict}, decisionBlocks(report)...)
	for _, group := range alike(report.Agents) {
		agent, name := group[0], text.List(pathsOf(group), maxListedNames)
		heading := render.Block{Depth: 2, Title: render.Theirs(name)}
		if agent.From != "" {
			heading.Title = heading.Title.And(render.Ours(", renamed from "), render.Theirs(agent.From))
		} else if agent.Change != review.Changed {
			heading.Title = heading.Title.And(render.Ours(", " + string(agent.Change)))
		}
		heading.Rows = labelled("Note", render.Ours, agent.Notes)
		for i, changed := range [][]string{agent.Code, agent.Instructions} {
			if len(changed) > 0 {
				heading.Rows = append(heading.Rows, labelled([]string{"Code", "Instructions"}[i], render.Ours,
					[]string{"changed in " + text.List(changed, maxNamedParts)})...)
			}
		}
		blocks = append(blocks, heading, permissionsBlock(agent), specialistsBlock(agent))
		for _, ability := range agent.Abilities {
			blocks = append(blocks, abilityBlocks(ability, name)...)
		}
		if len(agent.Files) > 0 {
			blocks = append(blocks, render.Block{
				Depth: 3, Title: render.Ours("The agent's own files"), Rows: fileRows("Files", agent.Files),
			},
				diffBlock("Changes outside abilities", name, agent.Files))
		}
	}
	return slices.DeleteFunc(blocks, func(b render.Block) bool {
		return b.Depth == 3 && len(b.Rows) == 0 && b.Body == ""
	})
}

func verdictOf(report *review.Report) render.Phrases {
	if len(report.Agents)+len(report.Reach)+len(report.Policy) == 0 {
		return render.Ours("No agent changes")
	}
	verdict := render.Ours("No loosening")
	if report.Loosenings > 0 {
		verdict = render.Alarm(text.Count(report.Loosenings, "loosening"))
	}
	if report.NewReach > 0 {
		verdict = verdict.And(render.Ours(", "), render.Alarm(text.Count(report.NewReach, "sign")+" of new reach"))
	} else {
		verdict = verdict.And(render.Ours(", no new reach"))
	}
	if report.Unverified > 0 {
		verdict = verdict.And(render.Ours(", "), render.Alarm(text.Count(report.Unverified, "ability")+" not verified"))
	}
	if len(report.Agents) == 0 {
		return verdict
	}
	return verdict.And(render.Ours(" in " + text.Count(len(report.Agents), "agent")))
}

func labelled(label string, kind func(string) render.Phrases, values []string) (rows [][]render.Phrases) {
	for _, value := range values {
		rows = append(rows, []render.Phrases{kind(label), render.Theirs(value)})
	}
	return rows
}

// alike groups the agents whose reports say the same.
func alike(agents []*review.Agent) (groups [][]*review.Agent) {
	places := map[string]int{}
	for _, agent := range agents {
		nameless := *agent
		nameless.ID, nameless.Project = "", ""
		key := string(jsonobject.Stringify(nameless))
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], agent)
	}
	return groups
}

func pathsOf(agents []*review.Agent) (paths []string) {
	for _, agent := range agents {
		paths = append(paths, agent.Path())
	}
	return paths
}

func permissionsBlock(agent *review.Agent) render.Block {
	b := render.Block{
		Depth: 3, Title: render.Ours("Stricter permissions"), Columns: []string{"Tool", "Scope", "Decision", "Ability"},
	}
	for _, p := range agent.Permissions {
		if !p.Loosened {
			b.Rows = append(b.Rows, []render.Phrases{
				render.Theirs(toolOf(p)), render.Theirs(p.Scope), render.Ours(p.Effect()), render.Theirs(p.Ability),
			})
		}
	}
	return b
}

func toolOf(p review.Permission) string {
	if p.Tool == actauth.OtherTools {
		return "every other tool"
	}
	return p.Tool
}

func specialistsBlock(agent *review.Agent) render.Block {
	b := render.Block{Depth: 3, Title: render.Ours("Specialists"), Columns: []string{"Change"}}
	var whole specialist.Change
	for _, change := range agent.Specialists {
		switch {
		case change.Loosened || change.Reach: // the report opens with these
		case change.Field == "definition":
			whole = change
			fallthrough
		// The rest of a new file is in its diff.
		case change.Kind != whole.Kind || change.Name != whole.Name:
			b.Rows = append(b.Rows, []render.Phrases{render.Theirs(change.String())})
		}
	}
	return b
}

func abilityBlocks(ability *review.Ability, agent string) []render.Block {
	pin := cmp.Or(ability.After, ability.Before)
	versions := render.Theirs(pin.Version)
	if ability.Change == review.Upgraded || ability.Change == review.Downgraded {
		versions = render.Theirs(ability.Before.Version).And(render.Ours(" -> "), versions)
	}
	b := render.Block{
		Depth: 3, Title: render.Theirs(ability.Name).And(render.Ours(" "), versions,
			render.Ours(", "+string(ability.Change))),
	}
	if verification := ability.Verification; verification != nil && verification.Verified {
		b.Rows = [][]render.Phrases{
			{render.Ours("Verified"), render.Ours("what is listed as upstream's is what the source published")},
		}
	}
	b.Rows = slices.Concat(b.Rows, labelled("Source", render.Ours, []string{
		cmp.Or(pin.Resolved, pin.Spec, "not recorded"),
	}),
		nameRows("Tools", ability.Tools), nameRows("Skills", ability.Skills), fileRows("Upstream", ability.Upstream),
		fileRows("Local edits", ability.Edits), fileRows("Kept edits", ability.KeptEdits),
		labelled("Note", render.Ours, ability.Notes))
	changelog := render.Block{Depth: 3, Title: render.Ours("Changelog"), Body: ability.Changelog, Language: "text"}
	if ability.Change == review.Downgraded {
		changelog.Title = render.Ours("Changelog of what is undone")
	}
	about := ability.Name + " in " + agent
	return []render.Block{b, changelog, diffBlock("Upstream's changes", about, ability.Upstream),
		diffBlock("Local edits made here", about, ability.Edits),
		diffBlock("Local edits kept from before", about, ability.KeptEdits)}
}

func nameRows(label string, names review.Names) [][]render.Phrases {
	var value render.Phrases
	for _, group := range []struct {
		verb  string
		names []string
	}{{"added ", names.Added}, {"removed ", names.Removed}, {"changed ", names.Changed}} {
		for i, name := range group.names[:min(len(group.names), maxListedNames)] {
			separator := ", "
			if i == 0 && value == nil {
				separator = group.verb
			} else if i == 0 {
				separator = "; " + group.verb
			}
			value = value.And(render.Ours(separator), render.Theirs(name))
		}
		if more := len(group.names) - maxListedNames; more > 0 {
			value = value.And(render.Ours(fmt.Sprintf(" and %d more", more)))
		}
	}
	if value == nil {
		return nil
	}
	return [][]render.Phrases{{render.Ours(label), value}}
}

func fileRows(label string, files []*review.File) [][]render.Phrases {
	var names review.Names
	for _, file := range files {
		switch file.Change {
		case review.Added:
			names.Added = append(names.Added, file.Path)
		case review.Removed:
			names.Removed = append(names.Removed, file.Path)
		default:
			names.Changed = append(names.Changed, movedPath(file))
		}
	}
	return nameRows(label, names)
}

func movedPath(file *review.File) string {
	return strings.TrimPrefix(file.From+" -> "+file.Path, " -> ")
}

func diffBlock(title, about string, files []*review.File) render.Block {
	var body strings.Builder
	for _, file := range files {
		if file.Diff != "" {
			fmt.Fprintf(&body, "diff %s (%s)\n%s", text.OneLine(movedPath(file)), file.Change, file.Diff)
		}
	}
	return render.Block{Depth: 3, Title: render.Ours(title), Body: body.String(), Language: "diff", About: about}
}
