package review

import (
	"context"
	"io"
	"slices"
	"strings"

	"git-loopengine/ability/source"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// readChangelog takes the entries from the higher of the two versions. Only the package has them.
func readChangelog(ctx context.Context, sources *project.Sources, a *Ability) {
	if a.Change != Upgraded && a.Change != Downgraded {
		return
	}
	low, high := a.before, a.after
	if a.Change == Downgraded {
		low, high = high, low
	}
	if high.Pin().Resolved == "" {
		return
	}
	pkg, err := sources.Of(high.Agent.Project).FetchPinned(ctx, high.Pin())
	if err != nil {
		a.note("the changelog, if there is one, could not be fetched: %s", text.FirstLine(err.Error()))
		return
	}
	i := slices.IndexFunc(pkg.Files, func(file source.File) bool {
		stem, extension, _ := strings.Cut(strings.ToLower(file.Path), ".")
		return slices.Contains([]string{"changelog", "changes", "history", "releases"}, stem) &&
			slices.Contains([]string{"md", "markdown", "txt", ""}, extension)
	})
	if i < 0 {
		return
	}
	data, err := io.ReadAll(io.LimitReader(pkg.Files[i].Open(), maxScanned))
	if err == nil {
		data, err = text.Decode(data)
	}
	if err != nil {
		a.note("%s could not be read: %s", pkg.Files[i].Path, text.FirstLine(err.Error()))
	} else if a.Changelog = entriesBetween(string(data), low.Entry.Version, high.Entry.Version); a.Changelog == "" {
		a.note("%s has no entry for these versions", pkg.Files[i].Path)
	}
}

// versionHeading matches a version that opens a line, or follows a heading's mark and one word or date.
var versionHeading = text.Pattern(
	`^(#{1,3}\s+(?:\S+\s+(?:[-–]\s+)?)??(?:\S+@|<\w+>)?)?[\[(*]*[vV]?(\d+\.\d+\.\d+(?:-[0-9A-Za-z.-]+)?)(.*)`)

// entriesBetween returns the sections for the versions above low, up to and with high.
func entriesBetween(changelog, low, high string) string {
	var entries strings.Builder
	wanted, fenced := false, false
	for line := range strings.Lines(strings.ReplaceAll(changelog, "\r\n", "\n")) {
		fenced = fenced != strings.HasPrefix(line, "```")
		// Without a heading's mark, only a date may follow: prose can open with a version too.
		match := versionHeading().FindStringSubmatch(line)
		if match != nil && !fenced && (match[1] != "" || strings.Trim(match[3], " /-:()[]*0123456789") == "") {
			wanted = npmrange.Compare(match[2], low) > 0 && npmrange.Compare(match[2], high) <= 0
		}
		if wanted {
			entries.WriteString(line)
		}
	}
	return strings.TrimSpace(entries.String())
}
