package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"git-loopengine/ability/agent"
)

// Gate is a kind of finding that can stop a merge.
type Gate string

// The gates, as --fail-on names them.
const (
	GateLoosen       Gate = "loosen"
	GateReach        Gate = "reach"
	GateUnverified   Gate = "unverified"
	GateCode         Gate = "code"
	GateInstructions Gate = "instructions"
)

// Gates are all that there are.
var Gates = []Gate{GateLoosen, GateReach, GateUnverified, GateCode, GateInstructions}

// Findings names each finding in a way that stays the same when lines move.
type Findings map[Gate][]string

func (f Findings) counts() Counts {
	return Counts{
		len(f[GateLoosen]), len(f[GateReach]), len(f[GateUnverified]), len(f[GateCode]), len(f[GateInstructions]),
	}
}

func (a *Agent) findings() Findings {
	f := Findings{
		GateLoosen: slices.Concat(a.Unknowns, a.Breaches), GateReach: keysOf(a.Reach), GateCode: a.Code,
		GateInstructions: a.Instructions,
	}
	for _, p := range a.Permissions {
		if p.Loosened {
			f[GateLoosen] = append(f[GateLoosen],
				p.Tool+" "+p.Scope+" "+p.Effect()+" "+p.Imports+" (rules "+p.rules+")")
		}
	}
	for _, change := range a.Specialists {
		if change.Loosened {
			f[GateLoosen] = append(f[GateLoosen], change.String())
		}
		if change.Reach {
			f[GateReach] = append(f[GateReach], change.String())
		}
	}
	for _, ability := range a.Abilities {
		if ability.Verification != nil && !ability.Verification.Verified {
			f[GateUnverified] = append(f[GateUnverified], fmt.Sprint(*ability.After))
		}
	}
	return f
}

func keysOf(found []Reach) (keys []string) {
	for _, reach := range found {
		keys = append(keys, fmt.Sprint(reach.Kind, " ", reach.What, " ", reach.File, reach.Tools))
	}
	return keys
}

// Findings returns those of all agents and projects.
func (report *Report) Findings() Findings {
	all := Findings{GateLoosen: slices.Clone(report.Policy), GateReach: keysOf(report.Reach)}
	for _, a := range report.Agents {
		for gate, keys := range a.findings() {
			for _, key := range keys {
				all[gate] = append(all[gate], a.Path()+": "+key)
			}
		}
	}
	return all
}

// Path returns the agent's folder in the repository.
func (a *Agent) Path() string { return path.Join(a.Project, agent.AgentsDir, a.ID) }

func (report *Report) sumUp() {
	for _, a := range report.Agents {
		a.Counts = a.findings().counts()
	}
	report.Counts, report.Agents = report.Findings().counts(), slices.DeleteFunc(report.Agents, (*Agent).isEmpty)
	slices.SortStableFunc(report.Agents, func(a, b *Agent) int {
		return cmp.Or(min(b.Unverified, 1)-min(a.Unverified, 1), min(b.Loosenings, 1)-min(a.Loosenings, 1),
			min(b.NewReach, 1)-min(a.NewReach, 1))
	})
}
