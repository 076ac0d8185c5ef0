package program

import (
	"bytes"
	"slices"
	"strings"

	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

var (
	shellVariable = text.Pattern(`(?:\$\{?|\bprintenv\s+)([A-Z][A-Z0-9_]+)`)
	shellAssigned = text.Pattern(`(?m)(?:^|[\s;(])([A-Z][A-Z0-9_]+)\+?=((?:"[^"\n]*"|[^\s;])*)`)
	shellFunction = text.Pattern(`(?m)^\s*(?:function\s+)?(\w+)\s*\(\)`)
	// shellFilled finds a command whose first arguments are names.
	shellFilled   = text.Pattern(`(\w+)(?:[ \t]+(?:-\w+|"[^"\n]*"|'[^'\n]*'|[a-z:]+))*?((?:[ \t]+[A-Z][A-Z0-9_]+\b)+)`)
	shellKeyword  = text.Pattern(`\b(?:while|until|if|then|do|else)\b`)
	shellListsAll = text.Pattern(`(?m)(?:^|[;(|&])[ \t]*(env|printenv)[ \t]*(?:$|[|)>;])`)
	shellClient   = text.Pattern(`(?m)(?:^|[\s;("'|&` + "`" + `])((?:curl|wget|nc|ssh|scp)\s.*)`)
	bareHost      = text.Pattern(`(?i)\s["']?(?:\w+@)?((?:[a-z0-9-]+\.)+[a-z]{2,})[/:]`)
	runsDownload  = text.Pattern(
		`(?m)(\b(?:curl|wget)\s.*\|\s*(?:sudo\s+(?:-\w+\s+)*)?(?:(?:ba|z)?sh\b|(?:python3?|node)\s*(?:-\s|$))` +
			`|\b(?:(?:ba|z)?sh|eval|source)\b.*[$<]\(\s*(?:curl|wget)\s.*)`)
	// usualVariables hold nothing that a program could not find out otherwise.
	usualVariables = strings.Fields(`BASH BASHPID BASH_REMATCH BASH_SOURCE BASH_VERSION COLUMNS DISPLAY EDITOR EUID
		FUNCNAME HOME HOSTNAME IFS LANG LC_ALL LINENO LOGNAME MSYSTEM NF NODE_ENV NO_COLOR NR OLDPWD OPTARG OPTIND
		OSTYPE PATH PIPESTATUS PPID PWD RANDOM REPLY SECONDS SHELL TEMP TERM TMP TMPDIR TZ UID USER WAYLAND_DISPLAY`)
)

// IsUsualVariable says whether a variable is one that every shell has.
func IsUsualVariable(name string) bool {
	return slices.Contains(usualVariables, name) || strings.HasPrefix(name, "XDG_")
}

func (r *Reach) readShell(code string) {
	own := map[string]bool{}
	firstUse := map[string]int{}
	for _, at := range slices.Backward(shellVariable().FindAllStringSubmatchIndex(code, -1)) {
		firstUse[code[at[2]:at[3]]] = at[2]
	}
	for _, at := range slices.Backward(shellAssigned().FindAllStringSubmatchIndex(code, -1)) {
		// NAME=${NAME:-default} takes it from outside. A use further up is mostly in a function, but a secret's counts.
		name := code[at[2]:at[3]]
		own[name] = firstUse[name] >= at[1] || firstUse[name] < at[2] && !text.NamesSecret(name)
	}
	fills := sets.Of([]string{"for", "read", "getopts", "mapfile", "printf"})
	for _, function := range find(shellFunction(), code) {
		// One that is given a name may look it up as well as set it.
		fills[function.Name] = !strings.Contains(code, "${!") || strings.Contains(code, "printf -v")
	}
	for _, match := range shellFilled().FindAllStringSubmatch(shellKeyword().ReplaceAllString(code, ";"), -1) {
		for name := range strings.FieldsSeq(match[2]) {
			own[name] = own[name] || fills[match[1]]
		}
	}
	r.Variables = slices.DeleteFunc(find(shellVariable(), code), func(m typescript.Mention) bool { return own[m.Name] })
	for _, use := range find(shellListsAll(), code) {
		r.Powers = append(r.Powers, typescript.Power{Does: typescript.ReadsAnyVariable, Line: use.Line})
	}
	for _, command := range find(shellClient(), code) {
		r.Powers = append(r.Powers, typescript.Power{Does: UsesNetwork, Line: command.Line})
		for _, host := range find(bareHost(), command.Name+"/") {
			r.Hosts = append(r.Hosts, mentions(HostsIn("https://"+host.Name), command.Line)...)
		}
	}
}

// DownloadsRun returns the hosts of the commands in a text that give a download to an interpreter.
func DownloadsRun(prose []byte) (hosts []typescript.Mention) {
	if !bytes.Contains(prose, []byte("curl")) && !bytes.Contains(prose, []byte("wget")) {
		return nil
	}
	for _, command := range find(runsDownload(),
		strings.NewReplacer("\\\r\n", "", "\\\n", "", "\r", "").Replace(string(prose))) {
		hosts = append(hosts, mentions(HostsIn(command.Name), command.Line)...)
	}
	return hosts
}
