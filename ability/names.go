package ability

import (
	"path"
	"strings"

	"git-loopengine/internal/dotenv"
	"git-loopengine/internal/text"
)

// Folders of an agent that abilities install into, besides those of specialists.
const (
	ToolsDir  = "tools"
	SkillsDir = "skills"
	// SkillFile makes a folder a skill.
	SkillFile = "SKILL.md"
)

// generatedDir stands in the published path of a tool that we write for a specialist.
const generatedDir = "<generated>"

// Prefix is the form of a package's name that tool and rule names can carry: @acme/note-kit is acme_note_kit.
func Prefix(packageName string) string {
	prefix := joinWords(packageName)
	if prefix == "" || prefix[0] < 'a' {
		return "a_" + prefix
	}
	return prefix
}

// joinWords keeps the runs of ASCII letters and digits, in lower case, with _ between them.
func joinWords(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !isLowerOrDigit(r) }), "_")
}

func isLowerOrDigit(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= '0' && r <= '9'
}

func namespaced(packageName, name string) string {
	return Prefix(packageName) + "__" + name
}

// ToolPath returns where a tool of that installed name is, in the agent's folder.
func ToolPath(name string) string {
	return ToolsDir + "/" + name + ".ts"
}

// ToolName returns the name of the tool in a file.
func ToolName(file string) string {
	return strings.TrimSuffix(path.Base(file), ".ts")
}

// unsafePath says why a path cannot be written into a repository, or "".
func unsafePath(at string) string {
	for segment := range strings.SplitSeq(at, "/") {
		plain := plainName(segment)
		switch {
		case plain == "":
			return "leads outside its folder"
		case plain == ".git" || plain == "git~1" || strings.HasPrefix(plain, ".git:"):
			return "has a .git entry"
		case plain == ".gitattributes" || plain == ".gitmodules":
			return "would change how git treats your files"
		case strings.ContainsFunc(segment, func(r rune) bool {
			return r < ' ' || r == '\\' || r == 0x7f || r == '\uFFFD'
		}):
			return "has a backslash or a control character in its name"
		}
	}
	return ""
}

// plainName undoes spellings: Windows drops trailing dots and spaces, and macOS ignores some code points.
func plainName(segment string) string {
	return strings.ToLower(strings.TrimRight(strings.Map(dropIgnorable, segment), ". "))
}

// shortName matches what Windows also calls .gitmodules and .gitattributes, as git's fsck does.
var shortName = text.Pattern(`^((gitmod|gitatt)~[1-4]|(g(i(7(e(ba?)?|d(29?)?)?)?)?)?~[1-9][0-9]*)$`)

// unwantedInSkill says why a package may not bring a path, or "". A lock may still list it, so that it can be removed.
func unwantedInSkill(at string) string {
	for segment := range strings.SplitSeq(at, "/") {
		name, _, _ := strings.Cut(segment, ":") // Windows takes the rest for a stream of that file
		switch name = plainName(name); {
		case name == ".gitmodules" || name == ".gitattributes" ||
			len(name) == len("gitmod~1") && shortName().MatchString(name):
			return "would change how git treats your files"
		case name == ".npmrc":
			return "would change where npm fetches from"
		}
	}
	if name, _, _ := strings.Cut(path.Base(at), ":"); dotenv.IsFile(plainName(name)) {
		return "is a .env file, which may hold secrets and sets variables for whatever runs beside it"
	}
	return ""
}

func dropIgnorable(r rune) rune {
	if r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff {
		return -1
	}
	return r
}
