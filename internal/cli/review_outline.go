package cli

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/specialist"
	"git-loopengine/gitops/review"
	"git-loopengine/internal/text"
)

// A review is outlined once, and each format lays the outline out in its own way.

type phraseKind int

const (
	ourWords phraseKind = iota
	// theirWords come from a package or a branch, and must stay text.
	theirWords
	alarmWords
)

type phrase struct {
	kind phraseKind
	text string
}

type phrases []phrase

func ours(words string) phrases   { return phrases{{ourWords, words}} }
func theirs(words string) phrases { return phrases{{theirWords, words}} }
func alarm(words string) phrases  { return phrases{{alarmWords, words}} }

func (p phrases) and(more ...phrases) phrases { return slices.Concat(p, slices.Concat(more...)) }

// block is a title with a table, a list or a long text below it.
type block struct {
	// depth is 1 for the verdict, 2 for an agent and 3 for a part of one.
	depth int
	title phrases
	// columns is nil for a list, whose rows have a label and a value.
	columns []string
	rows    [][]phrases
	// body is shown as it is. about says whose it is, for a format that sets it apart.
	body, language, about string
	// urgent blocks are the last to go when there is no room.
	urgent bool
}

const maxListedNames = 12

func outlineReview(report *review.Report) []block {
	verdict := block{depth: 1, title: verdictOf(report), urgent: true}
	if report.Base != report.Head {
		verdict.rows = [][]phrases{{ours("Commits"), theirs(report.Base.Short() + ".." + report.Head.Short())}}
	}
	blocks := []block{verdict, reachBlock(report.Reach)}
	for _, agent := range report.Agents {
		name := path.Join(agent.Project, "agents", agent.ID)
		heading := block{depth: 2, title: theirs(name), urgent: agent.Counts != review.Counts{}}
		if agent.From != "" {
			heading.title = heading.title.and(ours(", renamed from "), theirs(agent.From))
		} else if agent.Change != review.Changed {
			heading.title = heading.title.and(ours(", " + string(agent.Change)))
		}
		heading.rows = labelled("Note", ours, agent.Notes)
		blocks = append(blocks, heading, permissionsBlock(agent), doubtsBlock(agent), specialistsBlock(agent), reachBlock(agent.Reach))
		for _, ability := range agent.Abilities {
			blocks = append(blocks, abilityBlocks(ability, name)...)
		}
		if len(agent.Files) > 0 {
			blocks = append(blocks, block{depth: 3, title: ours("The agent's own files"), rows: fileRows("Files", agent.Files)},
				diffBlock("Changes outside abilities", name, agent.Files))
		}
	}
	return slices.DeleteFunc(blocks, func(b block) bool { return b.depth == 3 && len(b.rows) == 0 && b.body == "" })
}

func verdictOf(report *review.Report) phrases {
	if len(report.Agents)+len(report.Reach) == 0 {
		return ours("No agent changes")
	}
	verdict := ours("No loosening")
	if report.Loosenings > 0 {
		verdict = alarm(text.Count(report.Loosenings, "loosening"))
	}
	if report.NewReach > 0 {
		verdict = verdict.and(ours(", "), alarm(text.Count(report.NewReach, "sign")+" of new reach"))
	} else {
		verdict = verdict.and(ours(", no new reach"))
	}
	if report.Unverified > 0 {
		verdict = verdict.and(ours(", "), alarm(text.Count(report.Unverified, "ability")+" not verified"))
	}
	if len(report.Agents) == 0 {
		return verdict
	}
	return verdict.and(ours(" in " + text.Count(len(report.Agents), "agent")))
}

func labelled(label string, kind func(string) phrases, values []string) (rows [][]phrases) {
	for _, value := range values {
		rows = append(rows, []phrases{kind(label), theirs(value)})
	}
	return rows
}

func markIf(is bool, mark string) phrases {
	if is {
		return alarm(mark)
	}
	return nil
}

func permissionsBlock(agent *review.Agent) block {
	b := block{depth: 3, title: ours("Permissions"), columns: []string{"Tool", "Scope", "Decision", "", "Ability"}, urgent: agent.Loosenings > 0}
	for _, p := range agent.Permissions {
		tool, effect := theirs(p.Tool), fmt.Sprintf("%s -> %s", p.Before, p.After)
		switch {
		case p.New:
			effect = "new tool -> " + p.After.String()
		case p.Before == p.After:
			effect = p.After.String() + ", on another condition"
		}
		if p.Tool == actauth.OtherTools {
			tool = ours("every other tool")
		} else if p.Inner {
			effect += ", inside specialists"
		}
		b.rows = append(b.rows, []phrases{tool, theirs(p.Scope), ours(effect), markIf(p.Loosened, "LOOSENED"), theirs(p.Ability)})
	}
	return b
}

func doubtsBlock(agent *review.Agent) block {
	return block{depth: 3, title: ours("Permissions that cannot be read, and so count as loosened"), rows: labelled("UNKNOWN", alarm, agent.Unknowns), urgent: true}
}

func specialistsBlock(agent *review.Agent) block {
	b := block{depth: 3, title: ours("Specialists"), columns: []string{"", "Change"}}
	var loosened, rest [][]phrases
	var whole specialist.Change
	for _, change := range agent.Specialists {
		b.urgent = b.urgent || change.Loosened || change.Reach
		switch {
		case change.Loosened:
			loosened = append(loosened, []phrases{alarm("LOOSENED"), theirs(change.String())})
		case change.Field == "definition":
			whole = change
			fallthrough
		case change.Reach || change.Kind != whole.Kind || change.Name != whole.Name: // the rest of a new file is in its diff
			rest = append(rest, []phrases{markIf(change.Reach, "REACH"), theirs(change.String())})
		}
	}
	b.rows = append(loosened, rest...)
	return b
}

func reachBlock(found []review.Reach) block {
	b := block{depth: 3, title: ours("New reach (read from the source text; not a proof)"), columns: []string{"Kind", "What", "Where", "Ability"}, urgent: true}
	for _, reach := range found {
		where := reach.File
		if reach.Line > 0 {
			where += fmt.Sprint(":", reach.Line)
		}
		b.rows = append(b.rows, []phrases{ours(string(reach.Kind)), theirs(reach.What), theirs(where), theirs(reach.Ability)})
	}
	return b
}

func abilityBlocks(ability *review.Ability, agent string) []block {
	pin := cmp.Or(ability.After, ability.Before)
	versions := theirs(pin.Version)
	if ability.Change == review.Upgraded || ability.Change == review.Downgraded {
		versions = theirs(ability.Before.Version).and(ours(" -> "), versions)
	}
	b := block{depth: 3, title: theirs(ability.Name).and(ours(" "), versions, ours(", "+string(ability.Change)))}
	if verification := ability.Verification; verification != nil && verification.Verified {
		b.rows = [][]phrases{{ours("Verified"), ours("what is listed as upstream's is what the source published")}}
	} else if verification != nil {
		b.rows, b.urgent = labelled("NOT VERIFIED", alarm, verification.Problems), true
	}
	b.rows = slices.Concat(b.rows, labelled("Source", ours, []string{cmp.Or(pin.Resolved, pin.Spec, "not recorded")}),
		nameRows("Tools", ability.Tools), nameRows("Skills", ability.Skills), fileRows("Upstream", ability.Upstream),
		fileRows("Local edits", ability.Edits), fileRows("Kept edits", ability.KeptEdits), labelled("Note", ours, ability.Notes))
	changelog := block{depth: 3, title: ours("Changelog"), body: ability.Changelog, language: "text"}
	if ability.Change == review.Downgraded {
		changelog.title = ours("Changelog of what is undone")
	}
	about := ability.Name + " in " + agent
	return []block{b, changelog, diffBlock("Upstream's changes", about, ability.Upstream),
		diffBlock("Local edits made here", about, ability.Edits), diffBlock("Local edits kept from before", about, ability.KeptEdits)}
}

func nameRows(label string, names review.Names) [][]phrases {
	var value phrases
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
			value = value.and(ours(separator), theirs(name))
		}
		if more := len(group.names) - maxListedNames; more > 0 {
			value = value.and(ours(fmt.Sprintf(" and %d more", more)))
		}
	}
	if value == nil {
		return nil
	}
	return [][]phrases{{ours(label), value}}
}

func fileRows(label string, files []*review.File) [][]phrases {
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

func diffBlock(title, about string, files []*review.File) block {
	var body strings.Builder
	for _, file := range files {
		if file.Diff != "" {
			fmt.Fprintf(&body, "diff %s (%s)\n%s", text.OneLine(movedPath(file)), file.Change, file.Diff)
		}
	}
	return block{depth: 3, title: ours(title), body: body.String(), language: "diff", about: about}
}
