package git

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/diff"
	lines "github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
)

const (
	// maxDiffed is the size of the largest file whose lines are shown.
	maxDiffed = 8 << 20
	// diffTime limits the search for the shortest diff of one file. A diff that hits the limit is right, but longer.
	diffTime = 2 * time.Second
)

// sourceExtensions keep one NUL byte in a comment from making a script "binary", and its diff unseen.
var sourceExtensions = strings.Fields(".js .ts .cjs .mjs .cts .mts .jsx .tsx .json .md .yml .yaml .sh .py")

// Patch returns the diff of two trees, with renames, for people to read. The trees may be pending.
func (r *Repo) Patch(from, to Tree) (string, error) {
	changes, err := from.Diff(to)
	var renames map[string]string
	if slices.ContainsFunc(changes, func(c Change) bool { return !c.From.Exists() }) &&
		slices.ContainsFunc(changes, func(c Change) bool { return !c.To.Exists() }) {
		renames, err = r.Renames(from, to)
	}
	if err != nil {
		return "", err
	}
	var patch strings.Builder
	renamed := sets.Of(slices.Collect(maps.Values(renames)))
	for _, change := range changes {
		if renamed[change.Path] {
			continue
		}
		newPath := cmp.Or(renames[change.Path], change.Path)
		if newPath != change.Path {
			change.To, _ = to.Entry(newPath) // the diff has read it
		}
		hunks, err := r.Hunks(change)
		if err != nil {
			return "", err
		}
		patch.WriteString(encode(filePatch{from: fileAt(change.Path, change.From), to: fileAt(newPath, change.To)}) +
			hunks)
	}
	return patch.String(), nil
}

// Hunks returns the lines that differ in one file, with control codes spelled out,
// or one line that says why there are none.
func (o *Objects) Hunks(change Change) (string, error) {
	var texts [2]string
	for i, entry := range []Entry{change.From, change.To} {
		if change.From.ID == change.To.ID || !entry.Exists() || entry.Mode == ModeSubmodule {
			continue
		}
		if size, err := o.Size(entry.ID); err != nil || size > maxDiffed {
			return "Too large to show here; see `git diff`\n", err
		}
		data, err := o.Blob(entry.ID)
		if err != nil || bytes.IndexByte(data, 0) >= 0 && !slices.Contains(sourceExtensions, path.Ext(change.Path)) {
			return "Binary files differ\n", err
		}
		texts[i] = string(data)
	}
	var patch filePatch
	for _, each := range lines.DoWithTimeout(texts[0], texts[1], diffTime) {
		patch.chunks = append(patch.chunks, chunk{each})
	}
	return encode(patch), nil
}

func encode(patch filePatch) string {
	var out strings.Builder
	_ = diff.NewUnifiedEncoder(&out, diff.DefaultContextLines).Encode(patch) // writing to memory cannot fail
	return text.Printable(strings.ReplaceAll(hunkHeader().ReplaceAllString(out.String(), "$1"), "\r\n", "\n"))
}

// hunkHeader matches the line that go-git ends with whatever came before the hunk, which tells a reader nothing.
var hunkHeader = text.Pattern(`(?m)^(@@ [-+0-9, ]+ @@).*$`)

// filePatch, chunk and file give go-git's encoder what it asks for. A patch without files has no header.
type filePatch struct {
	from, to diff.File
	chunks   []diff.Chunk
}

func (p filePatch) FilePatches() []diff.FilePatch { return []diff.FilePatch{p} }
func (p filePatch) Message() string               { return "" }
func (p filePatch) IsBinary() bool                { return false }
func (p filePatch) Files() (from, to diff.File)   { return p.from, p.to }
func (p filePatch) Chunks() []diff.Chunk          { return p.chunks }

type chunk struct{ diff diffmatchpatch.Diff }

func (c chunk) Content() string { return c.diff.Text }

var operations = map[diffmatchpatch.Operation]diff.Operation{
	diffmatchpatch.DiffInsert: diff.Add, diffmatchpatch.DiffDelete: diff.Delete,
}

func (c chunk) Type() diff.Operation { return operations[c.diff.Type] }

type file struct {
	path  string
	entry Entry
}

func fileAt(path string, entry Entry) diff.File {
	if !entry.Exists() {
		return nil
	}
	return file{path, entry}
}

func (f file) Hash() plumbing.Hash { return plumbing.NewHash(string(f.entry.ID)) }
func (f file) Mode() Mode          { return f.entry.Mode }
func (f file) Path() string        { return text.OneLine(f.path) }
