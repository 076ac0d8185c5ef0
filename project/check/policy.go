package check

// checkPolicy holds the agent against its project's policy.
func (v *view) checkPolicy() {
	allowed, err := v.Snapshot.Policy(v.Project)
	if v.parsed(err); allowed.Sources == nil && allowed.Limits == nil {
		return
	}
	tools, err := v.Tools()
	v.failed(err)
	for _, breach := range v.Breaches(tools, allowed) {
		v.found = append(v.found, breach.Finding)
	}
}
