package hooks

import (
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

const (
	program    = "git-loopengine"
	blockTitle = "git loopengine"
)

// findProgram is one line of shell that leaves the program, or nothing, in $loopengine. It looks
// on PATH, then in node_modules at and above each project.
func findProgram(projects []string) string {
	dirs := []string{"."}
	for _, dir := range projects {
		for ; dir != "" && dir != "."; dir = path.Dir(dir) {
			dirs = append(dirs, "./"+dir)
		}
	}
	slices.Sort(dirs)
	places := program
	for _, dir := range slices.Compact(dirs) {
		places += " " + text.ShellWord(text.OneLine(dir)+"/node_modules/.bin/"+program)
	}
	return "for loopengine in " + places + ` ''; do command -v "$loopengine" >/dev/null && break; done`
}

func checkScript(projects []string) string {
	return findProgram(projects) + `
if [ -n "$loopengine" ]; then
  "$loopengine" check --staged --new || exit
else
  echo "git loopengine is not installed, so this commit's agents were not checked" >&2
fi
`
}

// driverScript falls back on git's own merge: a driver that cannot start would leave a conflict
// without markers, which looks like our side, resolved. Status 1 alone does not tell a conflict
// from a failure, such as that of npm's launcher.
func driverScript(projects []string) string {
	return strings.ReplaceAll(findProgram(projects), "%", "%%") +
		`; if [ -n "$loopengine" ]; then "$loopengine" merge-driver -- %O %A %B %P %S %X %Y;` +
		` case $? in 0) exit 0;; 1) grep -q '^>>>>>>>' %A && exit 1;; esac; fi;` +
		` git merge-file -L ours -L base -L theirs %A %O %B`
}

// block is our lines in a file that belongs to the user.
type block struct{ title, body string }

func checkBlock(check string) block { return block{blockTitle, check} }

func confinedBlock(check, gitDir string) block {
	return block{
		blockTitle + " for " + text.OneLine(gitDir),
		`if [ "$(git rev-parse --path-format=absolute --git-common-dir)" = ` + text.ShellWord(gitDir) + " ]; then\n" +
			check + "fi\n",
	}
}

func (b block) markers() (opening, closing string) {
	return "# >>> " + b.title + " >>>", "# <<< " + b.title + " <<<"
}

// find returns the offsets of the block's whole lines.
func (b block) find(content string) (start, end int, found bool) {
	opening, closing := b.markers()
	start = -1
	for line := range strings.Lines(content) {
		switch strings.TrimSpace(line) {
		case opening:
			start = end
		case closing:
			if start >= 0 {
				return start, end + len(line), true
			}
		}
		end += len(line)
	}
	return 0, 0, false
}

// setIn brings the block up to date where it is, or inserts it at an offset that starts a line.
// Its lines end in LF in any file, since a shell takes CR for a letter.
func (b block) setIn(content string, at int) string {
	start, end, found := b.find(content)
	if !found {
		start, end = at, at
	}
	opening, closing := b.markers()
	return content[:start] + opening + "\n" + b.body + closing + "\n" + content[end:]
}

func (b block) cutFrom(content string) string {
	start, end, _ := b.find(content)
	return content[:start] + content[end:]
}
