// Package policy reads what a project allows its agents: where abilities may come from, and how loose a tool may be.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"git-loopengine/ability/actauth"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/glob"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/internal/yamldoc"
)

// File is in a project's folder.
const File = ".loopengine.yml"

// The ids of the findings about a policy.
const (
	IDFaulty = "bad-policy"
	IDBreach = "policy-breach"
)

// Policy is a project's. The zero Policy allows everything.
type Policy struct {
	// Sources are globs. Nil allows every source.
	Sources []string
	Limits  []actauth.Limit
}

type file struct {
	Sources *[]string `yaml:"sources"`
	Limits  []struct {
		Tool   string           `yaml:"tool"`
		Scope  *string          `yaml:"scope"`
		AtMost actauth.Decision `yaml:"at_most"`
	} `yaml:"limits"`
}

const shapeFix = "write `sources: [\"@acme/*\"]` and `limits: [{tool: \"refund_*\", scope: \"*/production\", " +
	"at_most: ask}]`"

// Parse reads a File. An error is a finding.List. A slip could lift a limit, so an unknown key is one.
func Parse(data []byte) (p Policy, _ error) {
	doc, faults := yamldoc.Read(data)
	root := doc.Root()
	if faults != nil || root == nil {
		return p, faults.Err()
	}
	var written file
	if err := root.Decode(&written); err != nil {
		return p, yamldoc.ShapeFault(IDFaulty, err, shapeFix)
	}
	refuse := func(at *yaml.Node, message, fix string) {
		faults = append(faults, finding.Finding{
			ID: IDFaulty, Severity: finding.Error, Line: at.Line, Column: at.Column,
			Message: text.OneLine(message), Fix: fix,
		})
	}
	values := func(node *yaml.Node, known ...string) map[string]*yaml.Node {
		found := map[string]*yaml.Node{}
		for pair := range slices.Chunk(yamldoc.Resolve(node).Content, 2) {
			if found[pair[0].Value] = yamldoc.Resolve(pair[1]); !slices.Contains(known, pair[0].Value) {
				refuse(pair[0], fmt.Sprintf("unknown key %q", pair[0].Value),
					"the keys here are "+strings.Join(known, ", "))
			}
		}
		return found
	}
	top := values(root, "sources", "limits")
	if written.Sources != nil {
		p.Sources = append([]string{}, *written.Sources...)
	} else if top["sources"] != nil {
		refuse(top["sources"], "sources has no value",
			"list the sources, write [] to allow none, or delete the key to allow all")
	}
	if top["limits"] == nil || len(top["limits"].Content) != len(written.Limits) {
		if len(written.Limits) > 0 || top["limits"] != nil {
			refuse(cmp.Or(top["limits"], root), "a limit is empty", shapeFix)
		}
		return p, faults.Err()
	}
	for i, node := range top["limits"].Content {
		values(node, "tool", "scope", "at_most")
		l := written.Limits[i]
		limit := actauth.Limit{Tool: l.Tool, Scope: *cmp.Or(l.Scope, new(actauth.AnyScope)), AtMost: l.AtMost}
		if fault := limit.Fault(); fault != "" {
			refuse(node, "the limit "+fault, shapeFix)
		} else {
			p.Limits = append(p.Limits, limit)
		}
	}
	return p, faults.Err()
}

// Lifted describes what a policy allows that an earlier one did not.
func Lifted(before, after Policy) (lifted []string) {
	for _, limit := range actauth.LiftedLimits(before.Limits, after.Limits) {
		lifted = append(lifted, "the limit of "+limit.String()+" no longer holds for every call")
	}
	if before.Sources != nil && after.Sources == nil {
		return append(lifted, "every source is allowed")
	}
	for _, added := range sets.Without(after.Sources, before.Sources) {
		samples, whole := glob.Samples(globsOf(append([]string{added}, before.Sources...)), 0)
		if before.Sources != nil && (!whole || slices.ContainsFunc(samples, func(s glob.Sample) bool {
			return slices.Equal(s.Matches, []int{0})
		})) {
			lifted = append(lifted, "the source "+added+" is allowed")
		}
	}
	return lifted
}
