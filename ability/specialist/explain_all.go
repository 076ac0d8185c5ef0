package specialist

// ExplainAll describes the specialists, then the domains.
func (s *Set) ExplainAll() []Explanation {
	var all []Explanation
	for _, h := range s.Holders() {
		all = append(all, s.explain(h))
	}
	return all
}
