package git

import (
	"context"
	"strings"
)

// Staged is what a commit made now would change.
type Staged struct {
	Edits Edits
	// Unmerged are the paths that still have a conflict. They are not in Edits.
	Unmerged []string
}

// ReadStaged takes one process, and needs neither an open repository nor a first commit.
func ReadStaged(ctx context.Context, dir string) (Staged, error) {
	out, err := runner{Dir: dir}.output(ctx, "diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames",
		"--no-relative", "--no-color", "--ignore-submodules=none")
	staged := Staged{Edits: Edits{}}
	for fields := splitNUL(out); err == nil && len(fields) >= 2; fields = fields[2:] {
		// :old-mode new-mode old-id new-id status
		switch change, path := strings.Fields(fields[0]), fields[1]; change[4] {
		case "U":
			staged.Unmerged = append(staged.Unmerged, path)
		case "D":
			staged.Edits[path] = Entry{}
		default:
			staged.Edits[path] = Entry{Mode: canonicalMode(change[1]), ID: ID(change[3])}
		}
	}
	return staged, err
}
