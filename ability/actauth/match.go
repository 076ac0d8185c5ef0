package actauth

import "slices"

// identity is what makes two versions of a rule the same rule: its name, else its scope and tool.
func (r Rule) identity() string {
	if r.Name != "" {
		return "name\x00" + r.Name
	}
	return r.target()
}

// target is what stays of a rule that is renamed.
func (r Rule) target() string { return "target\x00" + r.Scope + "\x00" + r.Tool }

// matching pairs the elements of two lists. An element with no partner has -1.
type matching struct{ right, left []int }

func newMatching(left, right int) matching {
	unpaired := func(n int) []int {
		list := make([]int, n)
		for i := range list {
			list[i] = -1
		}
		return list
	}
	return matching{right: unpaired(left), left: unpaired(right)}
}

// pair joins the unpaired elements that have equal keys. It works from the end of the lists,
// where an ability's rules are added. An empty key matches nothing.
func (m matching) pair(leftKey, rightKey func(int) string) {
	if !slices.Contains(m.right, -1) || !slices.Contains(m.left, -1) {
		return
	}
	waiting := map[string][]int{}
	for j, partner := range m.left {
		if partner < 0 {
			key := rightKey(j)
			waiting[key] = append(waiting[key], j)
		}
	}
	for i := len(m.right) - 1; i >= 0; i-- {
		if m.right[i] >= 0 {
			continue
		}
		if key := leftKey(i); key != "" && len(waiting[key]) > 0 {
			last := len(waiting[key]) - 1
			m.right[i], m.left[waiting[key][last]] = waiting[key][last], i
			waiting[key] = waiting[key][:last]
		}
	}
}

// pairRules applies each key in turn.
func (m matching) pairRules(left, right []Rule, keys ...func(Rule) string) {
	for _, key := range keys {
		m.pair(func(i int) string { return key(left[i]) }, func(j int) string { return key(right[j]) })
	}
}

// sameRule pairs by identity. Among namesakes it prefers an equal rule, then one with the same condition.
var sameRule = []func(Rule) string{Rule.meaning, Rule.conditionalIdentity, Rule.identity}

func (r Rule) conditionalIdentity() string {
	if r.Name != "" {
		return r.identity()
	}
	return r.identity() + "\x00" + r.condition()
}

// renamedRule pairs a dropped rule with an added one for the same tool and scope.
var renamedRule = []func(Rule) string{
	func(r Rule) string { return r.named("").meaning() },
	func(r Rule) string { return r.named("").conditionalIdentity() },
	Rule.target,
}

func rulesOf(items []entry) []Rule {
	rules := make([]Rule, len(items))
	for i, e := range items {
		rules[i] = e.rule
	}
	return rules
}
