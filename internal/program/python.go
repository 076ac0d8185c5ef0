package program

import (
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

var (
	pythonVariable = text.Pattern(`(?:environ\s*(?:\[|\.(?:get|pop|setdefault)\()|getenv\()\s*["'](\w+)["']\s*[,)\]]`)
	pythonEnviron  = text.Pattern(`((?:\bimport .*)?\b(?:environ|getenv)\b` +
		`(?:\s*(?:\[|\(|\.\w+\()\s*["']\w+["']\s*[,)\]])?)`)
	pythonWord   = text.Pattern(`["']([A-Z][A-Z0-9]*_[A-Z0-9_]+)["'](?:[^\]]|\]\s*[^=\s]|\]\s*==)`)
	pythonImport = text.Pattern(`(?m)^[ \t]*((?:from[ \t]+[\w.]+[ \t]+)?import[ \t]+(?:\([^)]*\)|.*))`)
	pythonHost   = text.Pattern(`(?:Connection|connect|connection|SMTP|SMTP_SSL|FTP)\(\(?\s*` +
		`["']([\w-]+(?:\.[\w-]+)+)["']\s*[,)]`)
	pythonClients = strings.Fields(`aiohttp ftplib http.client httpx paramiko requests smtplib socket urllib.request
		urllib3 websocket websockets`)
)

func (r *Reach) readPython(code string) {
	r.Variables, r.VariableLike = find(pythonVariable(), code), find(pythonWord(), code)
	renamed := strings.Contains(code, "environ as ") || strings.Contains(code, "getenv as ")
	for _, use := range find(pythonEnviron(), code) {
		if (renamed || !strings.HasPrefix(use.Name, "import")) && !strings.ContainsAny(use.Name, `"'`) {
			r.AnyVariable = true
			r.Powers = append(r.Powers, typescript.Power{Does: typescript.ReadsAnyVariable, Line: use.Line})
		}
	}
	for _, host := range find(pythonHost(), code) {
		if !strings.HasSuffix(host.Name, ".db") && !strings.Contains(host.Name, ".sqlite") {
			r.Hosts = append(r.Hosts, mentions(HostsIn("tcp://"+host.Name), host.Line)...)
		}
	}
	for _, statement := range find(pythonImport(), code) {
		for _, module := range modulesOf(statement.Name) {
			r.Paths = append(r.Paths, PythonFiles(module)...)
			if slices.Contains(pythonClients, module) {
				r.Powers = append(r.Powers, typescript.Power{Does: UsesNetwork, Line: statement.Line})
			}
		}
	}
}

// modulesOf returns those that an import statement may load.
func modulesOf(statement string) (modules []string) {
	parent := ""
	if words := strings.Fields(statement); words[0] == "from" {
		parent, modules = strings.TrimSuffix(words[1], ".")+".", words[1:2]
	}
	_, names, _ := strings.Cut(" "+strings.Join(strings.Fields(statement), " "), " import ")
	for name := range strings.SplitSeq(strings.Trim(names, "()"), ",") {
		if words := strings.Fields(name); len(words) > 0 {
			modules = append(modules, parent+words[0])
		}
	}
	return modules
}

// PythonFiles returns the paths that a module and its packages may have.
func PythonFiles(module string) (paths []string) {
	name := strings.TrimLeft(module, ".")
	dir := strings.Repeat("../", max(0, len(module)-len(name)-1))
	for segment := range strings.SplitSeq(name, ".") {
		dir = path.Join(dir, segment)
		paths = append(paths, path.Join(dir, "__init__.py"))
	}
	return append(paths, dir+".py", path.Join(dir, "__main__.py"))
}
