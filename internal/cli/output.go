package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"git-loopengine/gitops"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/render"
)

// say prints a line of a result.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stdout, render.Safely(format, args...))
}

// hint prints a line that is not part of the result.
func (a *app) hint(format string, args ...any) {
	fmt.Fprintln(a.stderr, render.Safely(format, args...))
}

// note prints a note. Its further lines are indented, so that none can pass for a line of ours.
func (a *app) note(note string) {
	label := "note:"
	for _, line := range linesOf(note) {
		a.hint("%-5s %s", label, line)
		label = ""
	}
}

func linesOf(words string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimRight(words, "\r\n"), "\r\n", "\n"), "\n")
}

// checkedWriter remembers a failed write, so that a command whose result was lost does not end well.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	w.err = cmp.Or(w.err, err)
	return n, err
}

// noteDryRun ends the text of every command that takes --dry-run.
func (a *app) noteDryRun(dryRun bool) {
	if dryRun {
		a.hint("This was a dry run: nothing was changed.")
	}
}

// writeJSON prints the one document of a command that was given --json.
func writeJSON[T any](to io.Writer, document T) error {
	encoder := json.NewEncoder(to)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// fail reports the error that ends a command. With --json it is also the document.
func (a *app) fail(err error) {
	a.hint("%s %s", a.errStyle.Red("error:"), render.Plain(strings.TrimSpace(err.Error())))
	if !a.json {
		return
	}
	document := struct {
		Error    string       `json:"error"`
		Findings finding.List `json:"findings,omitempty"`
	}{Error: err.Error()}
	if invalid, ok := errors.AsType[*gitops.PackageError](err); ok {
		document.Findings = invalid.Findings
	}
	_ = writeJSON(a.stdout, document)
}

func styleFor(file *os.File) render.Style {
	return render.Style{Colour: isTerminal(file) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// table prints rows in aligned columns.
func (a *app) table(indent string, rows [][]render.Styled) {
	fmt.Fprint(a.stdout, render.Table(indent, rows))
}

func (a *app) heading(titles ...string) []render.Styled {
	row := make([]render.Styled, len(titles))
	for i, title := range titles {
		row[i] = a.style.Faint(title)
	}
	return row
}

// agentCell names the project too, when the user is above it.
func agentCell(a *app, project, agent string) render.Styled {
	if below, ok := strings.CutPrefix("/"+project, strings.TrimSuffix("/"+a.in.Locator.Dir, "/")+"/"); ok {
		return render.Cell(path.Join(below, agent))
	}
	return render.Cell(agent)
}
