package gitops

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/internal/text"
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
	// vendorPrefix is the first segment of a vendor branch's name.
	vendorPrefix = "loopengine"
	// maxLine is what commit linters allow.
	maxLine = 100
)

// Provenance is what the trailers of a commit say. A value too long for a commit is missing.
type Provenance struct {
	source.Pin
	Agent  string
	Action Action
}

// ReadProvenance reads a commit's trailers. We parse them ourselves, because the user's
// trailer.* settings change what git prints.
func ReadProvenance(message string) (p Provenance, ok bool) {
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

// Subject writes a commit's first line in the conventional style, cut to fit.
func Subject(kind, agentID, summary string) string {
	subject := text.OneLine(fmt.Sprintf("%s(%s): %s", kind, path.Base(agentID), summary))
	if len(subject) > maxLine {
		subject = strings.ToValidUTF8(subject[:maxLine-len("…")], "") + "…"
	}
	return subject
}

func commitMessage(subject string, body []string, a *Agent, action Action, install *ability.Lock) string {
	trailers := slices.Insert(install.PinTrailers(), 2, ability.Trailer(keyAgent, a.ID), ability.Trailer(keyAction, string(action)))
	return messageOf(subject, body, trailers)
}

// messageOf leaves out a trailer that is empty or too long.
func messageOf(subject string, body, trailers []string) string {
	trailers = slices.DeleteFunc(trailers, func(line string) bool { return len(line) > maxLine || strings.HasSuffix(line, `: ""`) })
	paragraphs := slices.DeleteFunc([]string{subject, strings.Join(body, "\n"), strings.Join(trailers, "\n")}, func(p string) bool { return p == "" })
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// VendorBranch returns the name of an ability's vendor branch. What git does not allow in a name becomes a hyphen.
func (a *Agent) VendorBranch(name string) string {
	segments := strings.Split(path.Join(vendorPrefix, a.Project, a.ID, name), "/")
	for i, segment := range segments {
		segment = strings.Map(func(r rune) rune {
			if r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\{"<>|`, r) {
				return '-'
			}
			return r
		}, strings.ReplaceAll(segment, "..", "--"))
		if rest, hidden := strings.CutPrefix(segment, "."); hidden {
			segment = "-" + rest
		}
		if strings.HasSuffix(segment, ".") || strings.HasSuffix(segment, ".lock") {
			segment += "-"
		}
		segments[i] = segment
	}
	return strings.Join(segments, "/")
}
