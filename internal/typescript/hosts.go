package typescript

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"git-loopengine/internal/text"
)

var urlHost = text.Pattern(`(?i)\b(?:https?|wss?)://(?:[^\s/?#@]*@)?([\pL\pN][\pL\pN._-]*|\[[0-9a-f:.]+\])`)

// Hosts returns those of the URLs in a script's string literals, sorted.
func Hosts(source []byte) (hosts []string) {
	for _, t := range Lex(source).List {
		if t.IsLiteral() || t.Kind == js.TemplateStartToken || t.Kind == js.TemplateMiddleToken ||
			t.Kind == js.TemplateEndToken {
			hosts = append(hosts, hostsIn(t)...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func hostsIn(t Token) []string {
	value := t.Value()
	if !strings.Contains(value, "://") {
		return nil
	}
	var hosts []string
	for _, match := range urlHost().FindAllStringSubmatchIndex(value, -1) {
		host := strings.ToLower(value[match[2]:match[3]])
		if match[3] == len(value) && strings.HasSuffix(t.Text, "${") && strings.Contains(".-", host[len(host)-1:]) {
			host += "*" // the rest is computed
		}
		hosts = append(hosts, strings.TrimRight(host, "."))
	}
	return hosts
}

// HostsIn returns the hosts of the URLs in a text that is not a script.
func HostsIn(content []byte) []string {
	var hosts []string
	for _, match := range urlHost().FindAllSubmatch(content, -1) {
		hosts = append(hosts, strings.TrimRight(strings.ToLower(string(match[1])), "."))
	}
	return hosts
}
