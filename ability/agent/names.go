package agent

import "strings"

// ValidToolName reports whether name matches ^[a-z][a-z0-9_]*$.
func ValidToolName(name string) bool {
	return name != "" && name[0] >= 'a' && name[0] <= 'z' &&
		!strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !lowerOrDigit(r) })
}

// Camel returns the identifier under which a tool's file exports it: get_order is getOrder.
func Camel(name string) string {
	var out strings.Builder
	for i := 0; i < len(name); i++ {
		if name[i] == '_' && i+1 < len(name) && lowerOrDigit(rune(name[i+1])) {
			i++
			out.WriteString(strings.ToUpper(name[i : i+1]))
		} else {
			out.WriteByte(name[i])
		}
	}
	return out.String()
}

func lowerOrDigit(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= '0' && r <= '9'
}

// SkillTool is the built-in tool that loads a skill.
const SkillTool = "Skill"

// BuiltInTools are the runtime's own, which no rule gates. A tool of the agent that has the name
// of one of them, other than SkillTool, takes its place and is gated.
var BuiltInTools = []string{
	SkillTool, "system_read_file", "system_ask_user", "system_schedule_task", "system_list_scheduled_tasks",
	"system_check_scheduled_task", "system_cancel_scheduled_task",
}
