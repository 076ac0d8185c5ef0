package gitops

import (
	"bytes"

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
	return textStyle{crlf: 2*crlf > bytes.Count(content, []byte("\n")), mark: bytes.HasPrefix(content, []byte(text.BOM))}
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
func (w *Workspace) smallText(entry git.Entry) ([]byte, error) {
	if !entry.IsFile() {
		return nil, nil
	}
	if size, err := w.Repo.Size(entry.ID); err != nil || size == 0 || size > maxRestyled {
		return nil, err
	}
	content, err := w.Repo.Blob(entry.ID)
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, err
	}
	return content, err
}

// InStyleOf returns a file with the line ends and byte order mark of another.
func (w *Workspace) InStyleOf(model, entry git.Entry) (git.Entry, error) {
	modelText, err := w.smallText(model)
	if modelText == nil {
		return entry, err
	}
	content, err := w.smallText(entry)
	if style := styleOf(modelText); content != nil && styleOf(content) != style {
		entry.ID = w.Repo.PutBlob(style.apply(content))
	}
	return entry, err
}

// onlyRestyled says whether ours is the published file in another style. It needs only the published id.
func (w *Workspace) onlyRestyled(published, ours git.Entry) (bool, error) {
	content, err := w.smallText(ours)
	for _, style := range []textStyle{{}, {crlf: true}, {mark: true}, {crlf: true, mark: true}} {
		if content != nil && w.Repo.PutBlob(style.apply(content)) == published.ID {
			return true, nil
		}
	}
	return false, err
}
