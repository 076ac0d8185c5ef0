package ability

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/text"
)

// The trailers that commits and trailer files share.
const (
	KeyName      = "Ability"
	KeyVersion   = "Ability-Version"
	KeySpec      = "Ability-Spec"
	KeyResolved  = "Ability-Resolved"
	KeyIntegrity = "Ability-Integrity"
)

const (
	keyFormat    = "Ability-Format"
	keyNamespace = "Ability-Namespace"
	keyPartial   = "Ability-Partial"
	keyMCP       = "Ability-MCP"
	keyMCPOff    = "Ability-MCP-Off"
	keyFile      = "Ability-File"
	keyRule      = "Ability-Rule"

	trailerFormat = 1
	// LockSuffix ends the name of a trailer file.
	LockSuffix     = ".trailers"
	modeFile       = "100644"
	modeExecutable = "100755"
)

// LockPath returns the path of an ability's trailer file in the agent's folder.
func LockPath(name string) string {
	return agent.LockDir + "/" + name + LockSuffix
}

// Trailer writes one line, without its end. A value that is not plain text is quoted.
func Trailer(key, value string) string {
	quoted := strconv.Quote(value)
	if value == "" || value != strings.TrimSpace(value) || value[0] == '"' || text.OneLine(value) != value {
		value = quoted
	}
	return key + ": " + value
}

// CutTrailer reads a line that Trailer wrote.
func CutTrailer(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(strings.TrimSpace(line), ": ")
	return key, unquote(strings.TrimSpace(value)), ok
}

// field writes one of several values on a line, so that it holds no space.
func field(value string) string {
	if quoted := strconv.Quote(value); value == "" || quoted != `"`+value+`"` || strings.Contains(value, " ") {
		return strings.ReplaceAll(quoted, " ", `\x20`)
	}
	return value
}

func unquote(value string) string {
	if unquoted, err := strconv.Unquote(value); err == nil && value[0] == '"' {
		return unquoted
	}
	return value
}

// PinTrailers returns the lines that say which package this is.
func (i *Lock) PinTrailers() []string {
	return []string{
		Trailer(KeyName, i.Name), Trailer(KeyVersion, i.Version), Trailer(KeySpec, i.Spec),
		Trailer(KeyResolved, i.Resolved), Trailer(KeyIntegrity, i.Integrity),
	}
}

// Bytes returns the trailer file. The title is there because git reads trailers only after one.
func (i *Lock) Bytes() []byte {
	lines := append([]string{"Written by git loopengine: this ability as it was published. Do not edit.", ""},
		i.PinTrailers()...)
	lines = append(lines, Trailer(keyFormat, strconv.Itoa(trailerFormat)))
	if i.Namespace {
		lines = append(lines, Trailer(keyNamespace, "true"))
	}
	if i.Partial {
		lines = append(lines, Trailer(keyPartial, "true"))
	}
	for _, file := range i.Files {
		mode := modeFile
		if file.Executable {
			mode = modeExecutable
		}
		lines = append(lines,
			fmt.Sprintf("%s: %s %s %s %s", keyFile, file.ID, mode, field(file.Installed), field(file.Published)))
	}
	for _, rule := range i.Rules {
		lines = append(lines, fmt.Sprintf("%s: %s %s", keyRule, rule.Published.Compact(), field(rule.Name)))
	}
	if i.MCP != nil {
		lines = append(lines, Trailer(keyMCP, string(i.MCP.JSON())))
	}
	if len(i.MCPOff) > 0 {
		lines = append(lines, Trailer(keyMCPOff, string(jsonobject.Stringify(i.MCPOff))))
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

// ParseLock reads a trailer file. Its error is a finding.List.
func ParseLock(data []byte) (*Lock, error) {
	const restore = "restore the file from history: git log -- <file>, then git checkout <commit> -- <file>"
	bad := func(line int, message, fix string) error {
		return finding.List{
			{ID: "bad-trailers", Severity: finding.Error, Line: line, Column: 1, Message: message, Fix: fix},
		}
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return nil, bad(1, err.Error(), restore)
	}
	lines := strings.Split(string(decoded), "\n")
	// The format is looked at first: a later one may have lines that we would call damaged.
	formatLine := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, keyFormat+":") })
	if formatLine < 0 {
		return nil, bad(1, "the trailer file has no "+keyFormat, restore)
	}
	if _, format, _ := CutTrailer(lines[formatLine]); format != strconv.Itoa(trailerFormat) {
		return nil, bad(formatLine+1,
			fmt.Sprintf("the trailer file has format %q, and this git loopengine reads format %d",
				format, trailerFormat), "upgrade this tool")
	}
	lock, line, err := readLock(lines)
	if err != nil {
		return nil, bad(line, "the trailer file is damaged: "+err.Error(), restore)
	}
	return lock, nil
}

// Validate holds a lock that was not read from a file to the rules of one.
func (i *Lock) Validate() error {
	_, _, err := readLock(strings.Split(string(i.Bytes()), "\n"))
	return err
}

func readLock(lines []string) (_ *Lock, badLine int, _ error) {
	reader := trailerReader{seen: map[string]bool{}}
	for n, line := range lines {
		if isTitle := n == 0 && !strings.HasPrefix(line, KeyName); isTitle || strings.TrimSpace(line) == "" {
			continue
		}
		if err := reader.read(line); err != nil {
			return nil, n + 1, err
		}
	}
	if !isPackageName(reader.Name) || !npmrange.Valid(reader.Version) {
		return nil, 1, errors.New("it lacks a valid " + KeyName + " or " + KeyVersion)
	}
	return &reader.Lock, 0, nil
}

type trailerReader struct {
	Lock
	seen map[string]bool
}

func (r *trailerReader) read(line string) error {
	key, value, ok := CutTrailer(line)
	if !ok || strings.ContainsAny(key, " <>|=") {
		return errors.New("this line is not a trailer")
	}
	switch key {
	case keyFile:
		return r.readFile(value)
	case keyRule:
		return r.readRule(value)
	case KeyName:
		r.Name = value
	case KeyVersion:
		r.Version = value
	case KeySpec:
		r.Spec = value
	case KeyResolved:
		r.Resolved = value
	case KeyIntegrity:
		r.Integrity = value
	case keyNamespace:
		r.Namespace = value == "true"
	case keyMCP:
		if err := jsonobject.Decode([]byte(value), &r.MCP); err != nil {
			return fmt.Errorf("%s needs a JSON object: %w", keyMCP, err)
		}
	case keyMCPOff:
		if err := jsonobject.Decode([]byte(value), &r.MCPOff); err != nil {
			return fmt.Errorf("%s needs a JSON list of names: %w", keyMCPOff, err)
		}
	case keyPartial:
		r.Partial = value == "true"
	default:
		return nil
	}
	return r.once(key)
}

func (r *trailerReader) once(what string) error {
	if r.seen[what] {
		return fmt.Errorf("%s is there twice", what)
	}
	r.seen[what] = true
	return nil
}

func (r *trailerReader) readFile(value string) error {
	fields := strings.Split(value, " ")
	if len(fields) != 4 || !isObjectID(fields[0]) || fields[1] != modeFile && fields[1] != modeExecutable {
		return errors.New(keyFile + " needs an id, a mode and two paths")
	}
	file := File{
		ID: fields[0], Executable: fields[1] == modeExecutable, Installed: unquote(fields[2]),
		Published: unquote(fields[3]),
	}
	// Whoever can edit this file must not be able to make an upgrade touch anything else.
	if !isInstallable(file.Installed) || unsafePath(file.Published) != "" ||
		path.Dir(file.Installed) == ToolsDir && !agent.ValidToolName(ToolName(file.Published)) {
		return fmt.Errorf("an ability cannot install %q at %q", file.Published, file.Installed)
	}
	r.Files = append(r.Files, file)
	return r.once("the file " + file.Installed)
}

func (r *trailerReader) readRule(value string) error {
	space := strings.LastIndexByte(value, ' ')
	published, err := actauth.ParseCompact(value[:max(space, 0)])
	if err != nil {
		return fmt.Errorf("%s needs a rule and its installed name: %w", keyRule, err)
	}
	rule := Rule{Published: published, Name: unquote(value[space+1:])}
	r.Rules = append(r.Rules, rule)
	return r.once("the rule " + rule.Name)
}

func isObjectID(id string) bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(id, "0123456789abcdef") == ""
}

func isInstallable(at string) bool {
	top, rest, _ := strings.Cut(at, "/")
	switch {
	case unsafePath(at) != "" || rest == "":
		return false
	case top == ToolsDir:
		return at == ToolPath(ToolName(at)) && agent.ValidToolName(ToolName(at)) && at != agent.IndexFile
	case top == SkillsDir:
		return strings.Contains(rest, "/")
	default:
		return top == specialist.SpecialistsDir || top == specialist.DomainsDir || top == specialist.ServersDir
	}
}
