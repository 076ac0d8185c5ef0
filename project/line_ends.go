package project

import (
	"bytes"
	"slices"

	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
)

// maxRestyled keeps data files away from line-end conversion and from a formatter.
const maxRestyled = 1 << 20

// textStyle is how an editor, or a teammate's core.autocrlf, saved a file. Changing it is no edit.
type textStyle struct {
	crlf, mark bool
}

func styleOf(content []byte) textStyle {
	crlf := bytes.Count(content, []byte("\r\n"))
	return textStyle{
		crlf: 2*crlf > bytes.Count(content, []byte("\n")), mark: bytes.HasPrefix(content, []byte(text.BOM)),
	}
}

// apply leaves a text of this style as it is, stray line ends included.
func (s textStyle) apply(content []byte) []byte {
	if styleOf(content).crlf != s.crlf {
		if content = text.ToLF(content); s.crlf {
			content = text.ToCRLF(content)
		}
	}
	if content = bytes.TrimPrefix(content, []byte(text.BOM)); s.mark {
		content = append([]byte(text.BOM), content...)
	}
	return content
}

// smallText returns nil for anything but a text file that is small enough to restyle.
func smallText(repo *git.Repo, entry git.Entry) ([]byte, error) {
	if !entry.IsFile() {
		return nil, nil
	}
	if size, err := repo.Size(entry.ID); err != nil || size == 0 || size > maxRestyled {
		return nil, err
	}
	content, err := repo.Blob(entry.ID)
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, err
	}
	return content, err
}

// InStyleOf returns a file with the line ends and byte order mark of another.
func InStyleOf(repo *git.Repo, model, entry git.Entry) (git.Entry, error) {
	modelText, err := smallText(repo, model)
	if modelText == nil {
		return entry, err
	}
	content, err := smallText(repo, entry)
	if style := styleOf(modelText); content != nil && styleOf(content) != style {
		entry.ID = repo.PutBlob(style.apply(content))
	}
	return entry, err
}

// sameButForLineEnds compares two files less their line ends and byte order marks. It needs only the id of from.
func sameButForLineEnds(repo *git.Repo, from, to git.Entry) (bool, error) {
	content, err := smallText(repo, to)
	return content != nil && slices.ContainsFunc([]textStyle{{}, {crlf: true}, {mark: true}, {crlf: true, mark: true}},
		func(style textStyle) bool { return repo.BlobID(style.apply(content)) == from.ID }), err
}
