package gitops

import (
	"bytes"

	"git-loopengine/gitops/git"
)

// maxRestyled keeps data files away from line-end conversion and from a formatter.
const maxRestyled = 1 << 20

const byteOrderMark = "\uFEFF"

// textStyle is how an editor, or a teammate's core.autocrlf, saved a file. Changing it is no edit.
type textStyle struct {
	crlf, mark bool
}

func styleOf(text []byte) textStyle {
	crlf := bytes.Count(text, []byte("\r\n"))
	return textStyle{crlf: 2*crlf > bytes.Count(text, []byte("\n")), mark: bytes.HasPrefix(text, []byte(byteOrderMark))}
}

// apply leaves a text of this style as it is, stray line ends included.
func (s textStyle) apply(text []byte) []byte {
	if styleOf(text).crlf != s.crlf {
		if text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")); s.crlf {
			text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
		}
	}
	if text = bytes.TrimPrefix(text, []byte(byteOrderMark)); s.mark {
		text = append([]byte(byteOrderMark), text...)
	}
	return text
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
	text, err := w.smallText(entry)
	if style := styleOf(modelText); text != nil && styleOf(text) != style {
		entry.ID = w.Repo.PutBlob(style.apply(text))
	}
	return entry, err
}

// onlyRestyled says whether ours is the published file in another style. It needs only the published id.
func (w *Workspace) onlyRestyled(published, ours git.Entry) (bool, error) {
	text, err := w.smallText(ours)
	for _, style := range []textStyle{{}, {crlf: true}, {mark: true}, {crlf: true, mark: true}} {
		if text != nil && w.Repo.PutBlob(style.apply(text)) == published.ID {
			return true, nil
		}
	}
	return false, err
}
