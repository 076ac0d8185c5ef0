package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/gitops/review"
	"git-loopengine/internal/render"
	"git-loopengine/internal/text"
)

// sharedRows is a table that says once what several agents have.
type sharedRows struct {
	render.Block
	places map[string]int
	agents [][]*review.Agent
}

func newSharedRows(title string, columns ...string) *sharedRows {
	return &sharedRows{
		Block:  render.Block{Depth: 3, Title: render.Ours(title), Columns: columns, Urgent: true},
		places: map[string]int{},
	}
}

// add takes a row for an agent, or for all if that is nil.
func (s *sharedRows) add(agent *review.Agent, row ...render.Phrases) {
	key := fmt.Sprint(row)
	if _, known := s.places[key]; !known {
		s.places[key], s.Rows, s.agents = len(s.Rows), append(s.Rows, row), append(s.agents, nil)
	}
	if agent != nil {
		s.agents[s.places[key]] = append(s.agents[s.places[key]], agent)
	}
}

// block names the agents of each row, unless the report has only one.
func (s *sharedRows) block(all int) render.Block {
	if all < 2 {
		return s.Block
	}
	s.Columns = append(s.Columns, "Agents")
	for i, agents := range s.agents {
		names := render.Theirs(text.List(pathsOf(agents), maxNamedParts))
		if len(agents) == all && all > 2 {
			names = render.Ours(fmt.Sprintf("all %d agents below", all))
		}
		s.Rows[i] = append(s.Rows[i], names)
	}
	return s.Block
}

// decisionBlocks has all that needs a decision, the loosest first.
func decisionBlocks(report *review.Report) (blocks []render.Block) {
	policy := newSharedRows("Policy", "", "What")
	permissions := newSharedRows("Permissions", "Tool", "Scope", "Decision", "", "Ability", "For example")
	unknowns := newSharedRows("Permissions that cannot be read, and so count as loosened", "", "What")
	specialists := newSharedRows("Specialists", "", "Change")
	reach := newSharedRows(newReachTitle, "Kind", "What", "Where", "Ability")
	unverified := newSharedRows("Sources", "", "Why", "Ability")
	for _, lifted := range report.Policy {
		policy.add(nil, render.Alarm("LOOSENED"), render.Theirs(lifted))
	}
	addReach := func(agent *review.Agent, found []review.Reach) {
		for _, r := range folded(found) {
			reach.add(agent, render.Ours(string(r.Kind)), render.Theirs(r.What), render.Theirs(r.Where()),
				render.Theirs(r.Ability))
		}
	}
	addReach(nil, report.Reach)
	for _, l := range loosestFirst(report.Agents) {
		permissions.add(l.agent, render.Theirs(toolOf(l.Permission)), render.Theirs(l.Scope), render.Ours(l.Effect()),
			render.Alarm("LOOSENED"), render.Theirs(l.Ability), render.Theirs(l.Example()))
	}
	for _, agent := range report.Agents {
		for _, breach := range agent.Breaches {
			policy.add(agent, render.Alarm("BREACH"), render.Theirs(breach))
		}
		for _, unknown := range agent.Unknowns {
			unknowns.add(agent, render.Alarm("UNKNOWN"), render.Theirs(unknown))
		}
		for _, mark := range []string{"LOOSENED", "REACH"} {
			for _, change := range agent.Specialists {
				if change.Loosened == (mark == "LOOSENED") && (change.Loosened || change.Reach) {
					specialists.add(agent, render.Alarm(mark), render.Theirs(change.String()))
				}
			}
		}
		addReach(agent, agent.Reach)
		for _, ability := range agent.Abilities {
			for _, problem := range cmp.Or(ability.Verification, &review.Verification{}).Problems {
				unverified.add(agent, render.Alarm("NOT VERIFIED"), render.Theirs(problem), render.Theirs(ability.Name))
			}
		}
	}
	for _, table := range []*sharedRows{policy, permissions, unknowns, specialists, unverified, reach} {
		blocks = append(blocks, table.block(len(report.Agents)))
	}
	return blocks
}

const newReachTitle = "New reach (read from the source text; not a proof)"

type loosening struct {
	review.Permission
	agent *review.Agent
}

// loosestFirst puts a tool that the agent had before a new one.
func loosestFirst(agents []*review.Agent) (all []loosening) {
	for _, agent := range agents {
		for _, p := range agent.Permissions {
			if p.Loosened {
				all = append(all, loosening{p, agent})
			}
		}
	}
	rank := func(l loosening) (rank int) {
		if l.After.Loosest() != actauth.Allow {
			rank += 2
		}
		if l.New {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(all, func(a, b loosening) int { return rank(a) - rank(b) })
	return all
}

// folded joins the variables and the packages that an ability declares, a few to a row.
func folded(found []review.Reach) (rows []review.Reach) {
	const longestRow = 70
	for _, r := range found {
		declared := r.File == "" && !strings.Contains(r.What, " ") &&
			(r.Kind == review.ReachEnv || r.Kind == review.ReachSecret || r.Kind == review.ReachDependency)
		last := len(rows) - 1
		if declared {
			r.Tools = nil
		}
		if declared && last >= 0 && rows[last].File == "" && rows[last].Kind == r.Kind &&
			rows[last].Ability == r.Ability &&
			len(rows[last].What)+len(r.What) < longestRow {
			rows[last].What += ", " + r.What
		} else {
			rows = append(rows, r)
		}
	}
	return rows
}
