package gitops

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// Action is what a commit of ours does to an ability.
type Action string

// The values of the Ability-Action trailer.
const (
	Add     Action = "add"
	Upgrade Action = "upgrade"
	Remove  Action = "remove"
	Adopt   Action = "adopt"
)

const (
	keyAgent  = "Ability-Agent"
	keyAction = "Ability-Action"
	// maxLine is what commit linters allow.
	maxLine = 100
)

// Trailers is what the trailers of a commit say. A value too long for a commit is missing.
type Trailers struct {
	source.Pin
	Agent  string
	Action Action
}

// ReadTrailers reads a commit's trailers. We parse them ourselves, because the user's
// trailer.* settings change what git prints.
func ReadTrailers(message string) (p Trailers, ok bool) {
	action := ""
	fields := map[string]*string{
		ability.KeyName: &p.Name, ability.KeyVersion: &p.Version, ability.KeySpec: &p.Spec,
		ability.KeyResolved: &p.Resolved, ability.KeyIntegrity: &p.Integrity, keyAgent: &p.Agent, keyAction: &action,
	}
	for line := range strings.Lines(message) {
		// A squash quotes the messages that it joins, indented.
		if key, value, _ := ability.CutTrailer(line); fields[key] != nil && strings.HasPrefix(line, key) {
			*fields[key] = value
		}
	}
	p.Action = Action(action)
	return p, action != ""
}

// subject writes a commit's first line in the conventional style, cut to fit.
func subject(kind, agentID, summary string) string {
	title := text.OneLine(fmt.Sprintf("%s(%s): %s", kind, path.Base(agentID), summary))
	if len(title) > maxLine {
		title = strings.ToValidUTF8(title[:maxLine-len("…")], "") + "…"
	}
	return title
}

func commitMessage(title string, body []string, a *project.Agent, action Action, lock *ability.Lock) string {
	trailers := slices.Insert(lock.PinTrailers(), 2, ability.Trailer(keyAgent, a.ID),
		ability.Trailer(keyAction, string(action)))
	return messageOf(title, body, trailers)
}

// messageOf leaves out a trailer that is empty or too long.
func messageOf(title string, body, trailers []string) string {
	trailers = slices.DeleteFunc(trailers, func(line string) bool {
		return len(line) > maxLine || strings.HasSuffix(line, `: ""`)
	})
	paragraphs := slices.DeleteFunc([]string{title, strings.Join(body, "\n"), strings.Join(trailers, "\n")},
		func(p string) bool { return p == "" })
	return strings.Join(paragraphs, "\n\n") + "\n"
}
