package agent

// PrefixedName returns the variable that sets name for one agent alone: DESK_TOKEN for TOKEN.
func PrefixedName(agentName, name string) string { return envWord(agentName) + "_" + name }
