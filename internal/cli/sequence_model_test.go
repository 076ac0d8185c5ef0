package cli

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"git-loopengine/internal/testenv"
)

// The model of TestRandomSequences. It knows nothing of git: an ability is some parts, and a
// part is a few slots that merge one by one.

// slots are the lines 1, 4, 7 and 10 of a part's file, far enough apart to merge, and then its rule's decision.
type slots [5]string

const decisionSlot = 4

// skillPart is the one part that is a skill, and has no rule. Abilities share all names, so that they collide.
const skillPart = "notes"

var toolParts = []string{"find", "send", "count"}

// release maps the published name of each part to its content.
type release map[string]slots

type modelAbility struct {
	version int
	ours    release
	// names are the installed ones: a tool's name, or a skill's folder below skills/.
	names map[string]string
}

// model is an agent. It is copied on every change, so that a revert can go back to the one before.
type model map[string]modelAbility

func (m model) with(name string, ability modelAbility) model {
	changed := maps.Clone(m)
	changed[name] = ability
	return changed
}

func (m model) taken(installed string) bool {
	for _, ability := range m {
		if slices.Contains(slices.Collect(maps.Values(ability.names)), installed) {
			return true
		}
	}
	return false
}

// mergeOutcome is an upgrade as the model predicts it.
type mergeOutcome struct {
	merged modelAbility
	// fileConflicts are parts whose file conflicts; ruleConflict says that a rule does.
	fileConflicts []string
	ruleConflict  bool
}

// upgrade merges slot by slot. For an add, base is empty.
func (m model) upgrade(name string, base, theirs release, version int) mergeOutcome {
	before := m[name]
	outcome := mergeOutcome{merged: modelAbility{version: version, ours: release{}, names: map[string]string{}}}
	for part, published := range theirs {
		installed := before.names[part]
		if installed == "" {
			if installed = part; m.taken(part) {
				installed = name + map[bool]string{true: "/", false: "__"}[part == skillPart] + part
			}
		}
		outcome.merged.names[part] = installed
		ours, had := before.ours[part]
		for i := range published {
			switch {
			case !had || ours[i] == base[part][i]:
			case published[i] == base[part][i] || published[i] == ours[i]:
				published[i] = ours[i]
			case i == decisionSlot:
				outcome.ruleConflict = true
			case !slices.Contains(outcome.fileConflicts, part):
				outcome.fileConflicts = append(outcome.fileConflicts, part)
			}
		}
		outcome.merged.ours[part] = published
	}
	for part, ours := range before.ours {
		if _, stays := theirs[part]; !stays {
			published := base[part]
			outcome.ruleConflict = outcome.ruleConflict || ours[decisionSlot] != published[decisionSlot]
			if !slices.Equal(ours[:decisionSlot], published[:decisionSlot]) {
				outcome.fileConflicts = append(outcome.fileConflicts, part)
			}
		}
	}
	slices.Sort(outcome.fileConflicts)
	return outcome
}

// nextRelease changes some slots of the last release, and adds or drops a tool now and then.
func nextRelease(random *rand.Rand, last release, version int) release {
	next := release{skillPart: {}, toolParts[random.IntN(len(toolParts))]: {decisionSlot: "allow"}}
	for _, part := range slices.Sorted(maps.Keys(last)) {
		if _, kept := next[part]; !kept && random.IntN(5) == 0 {
			continue
		}
		content := last[part]
		if slot := random.IntN(7); slot < decisionSlot {
			content[slot] = fmt.Sprintf(" v%d", version)
		} else if slot == decisionSlot && part != skillPart {
			content[slot] = []string{"allow", "ask"}[random.IntN(2)]
		}
		next[part] = content
	}
	return next
}

func partPath(part, installed string) string {
	if part == skillPart {
		return "skills/" + installed + "/SKILL.md"
	}
	return "tools/" + installed + ".ts"
}

// partText is the same in every ability, which tempts git to pair one ability's file with another's.
func partText(part string, content slots) string {
	text := testenv.ToolSource(part)
	for i, suffix := range content[:decisionSlot] {
		line := fmt.Sprintf("line %d.", 3*i+1)
		text = strings.Replace(text, line, line+suffix, 1)
	}
	return text
}

func ruleText(ability, part, tool, decision string) string {
	return fmt.Sprintf("- name: %s-%s\n  scope: \"*/*\"\n  tool: %s\n  decision: %s\n", ability, part, tool, decision)
}

func (r release) files(name string, version int) map[string]string {
	files := map[string]string{"package.json": fmt.Sprintf(`{"name": %q, "version": "1.%d.0"}`, name, version)}
	var tools []string
	for _, part := range slices.Sorted(maps.Keys(r)) {
		files[partPath(part, part)] = partText(part, r[part])
		if part != skillPart {
			tools = append(tools, fmt.Sprintf("%q", partPath(part, part)))
			files["rules.yml"] += ruleText(name, part, part, r[part][decisionSlot])
		}
	}
	files["loopengine.ability.json"] = fmt.Sprintf(
		`{"loopengineVersion": "*", "tools": [%s], "skills": ["skills/%s"], "actauth": "rules.yml"}`, strings.Join(
			tools, ", "), skillPart)
	return files
}
