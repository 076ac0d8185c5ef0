package program

import (
	"slices"
	"strings"

	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

var (
	pythonVariable = text.Pattern(`(?:environ\s*(?:\[|\.(?:get|pop|setdefault)\()|getenv\()\s*["'](\w+)["']\s*[,)\]]`)
	pythonEnviron  = text.Pattern(`((?:\bimport .*)?\b(?:environ|getenv)\b` +
		`(?:\s*(?:\[|\(|\.\w+\()\s*["']\w+["']\s*[,)\]])?)`)
	pythonWord    = text.Pattern(`["']([A-Z][A-Z0-9]*_[A-Z0-9_]+)["'](?:[^\]]|\]\s*[^=\s]|\]\s*==)`)
	pythonImport  = text.Pattern(`(?m)^[ \t]*(?:from|import)[ \t]+([\w.]+(?:[ \t]*,[ \t]*[\w.]+)*)`)
	pythonClients = strings.Fields("aiohttp ftplib http.client httpx paramiko requests smtplib socket urllib " +
		"urllib.request urllib3 websocket websockets")
)

func (r *Reach) readPython(code string) {
	r.Variables, r.VariableLike = find(pythonVariable(), code), find(pythonWord(), code)
	for _, use := range find(pythonEnviron(), code) {
		if !strings.HasPrefix(use.Name, "import") && !strings.ContainsAny(use.Name, `"'`) {
			r.AnyVariable = true
			r.Powers = append(r.Powers, typescript.Power{Does: typescript.ReadsAnyVariable, Line: use.Line})
		}
	}
	for _, statement := range find(pythonImport(), code) {
		for module := range strings.SplitSeq(statement.Name, ",") {
			module = strings.Trim(module, " \t.")
			if r.Paths = append(r.Paths,
				strings.ReplaceAll(module, ".", "/")+".py"); slices.Contains(pythonClients, module) {
				r.Powers = append(r.Powers, typescript.Power{Does: UsesNetwork, Line: statement.Line})
			}
		}
	}
}
