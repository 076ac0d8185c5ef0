package specialist

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

// The memory tools, which a caller and its specialists share.
const (
	SaveMemory   = "save_memory"
	RecallMemory = "recall_memory"
	ForgetMemory = "forget_memory"
)

// AbilityCommands are the commands that AbilitiesRead offers, as the tools of AbilityTool.
var AbilityCommands = []string{"list", "status", "log", "review"}

// AbilityTool names the tool that runs one of AbilityCommands.
func AbilityTool(command string) string { return "abilities_" + command }

const maxToolName = 64 // the shorter of the two model APIs' limits

var (
	separators = text.Pattern(`[^A-Za-z0-9]+`)
	humps      = text.Pattern(`([a-z0-9])([A-Z])`)
)

func snake(name string) string {
	return strings.ToLower(strings.Trim(separators().ReplaceAllString(humps().ReplaceAllString(name, "${1}_$2"), "_"),
		"_"))
}

// PrefixedName names an MCP tool as loopengine does: with the prefix wiki, getPage is
// wiki_get_page, and search-wiki is search_wiki.
func PrefixedName(prefix, remote string) string {
	if slices.Contains(strings.Split(snake(remote), "_"), snake(prefix)) {
		return snake(remote)
	}
	return snake(prefix + "_" + remote)
}

// ToolName is the name under which a model sees a server's tool.
func (s Server) ToolName(remote string) string {
	name := PrefixedName(s.Name, remote)
	if len(name) > maxToolName {
		return fmt.Sprintf("%s_%.4x", name[:maxToolName-9], sha256.Sum256([]byte(name)))
	}
	return name
}
