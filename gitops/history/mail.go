package history

import (
	"encoding/base64"
	"fmt"
	"mime"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"git-loopengine/internal/git"
)

// mailOf writes a diff as git-format-patch(1) does.
func mailOf(author git.Signature, message string, diff []byte) string {
	subject, rest, _ := strings.Cut(message, "\n")
	var body strings.Builder
	for line := range strings.Lines(strings.TrimSpace(rest) + "\n") {
		// Git would take such a line for the start of the diff, or of another mail.
		if slices.ContainsFunc([]string{"---", "diff -", "Index: ", "From "},
			func(start string) bool { return strings.HasPrefix(line, start) }) {
			line = "> " + line
		}
		body.WriteString(line)
	}
	body.WriteString("---\n")
	body.Write(diff)

	// Git drops the carriage returns of a mail that is not encoded, and JSON could not hold other bytes than UTF-8.
	content, encoding := body.String(), "8bit"
	if strings.Contains(content, "\r") || !utf8.ValidString(content) {
		body.Reset()
		for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(content))), 76) {
			body.Write(line)
			body.WriteByte('\n')
		}
		content, encoding = body.String(), "base64"
	}
	return fmt.Sprintf("From %040d Mon Sep 17 00:00:00 2001\nFrom: %s\nDate: %s\nSubject: [PATCH] %s\n"+
		"MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: %s\n\n%s",
		0, &mail.Address{Name: author.Name, Address: author.Email}, author.When.Format(time.RFC1123Z),
		mime.QEncoding.Encode("UTF-8", strings.TrimSpace(subject)), encoding, content)
}
