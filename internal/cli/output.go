package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"git-loopengine/gitops"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
)

// style colours text for a terminal. Its methods also make the text safe to print.
type style struct{ colour bool }

func styleFor(file *os.File) style {
	return style{colour: isTerminal(file) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (s style) paint(code, words string) styled {
	if words = text.Printable(words); s.colour && words != "" {
		words = "\x1b[" + code + "m" + words + "\x1b[0m"
	}
	return styled(words)
}

func (s style) bold(words string) styled   { return s.paint("1", words) }
func (s style) faint(words string) styled  { return s.paint("2", words) }
func (s style) red(words string) styled    { return s.paint("31", words) }
func (s style) green(words string) styled  { return s.paint("32", words) }
func (s style) yellow(words string) styled { return s.paint("33", words) }

// styled is text that is safe already, and whose control codes are ours.
type styled string

// plain makes text that may span lines safe to print.
func plain(words string) styled {
	return styled(text.Printable(words))
}

// safely formats like fmt.Sprintf, but no argument can send a control code or start a line, unless it is styled.
func safely(format string, args ...any) styled {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case styled, int:
			safe[i] = arg
		default:
			safe[i] = text.OneLine(fmt.Sprint(arg))
		}
	}
	return styled(fmt.Sprintf(format, safe...))
}

// say prints a line of a result.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stdout, safely(format, args...))
}

// hint prints a line that is not part of the result.
func (a *app) hint(format string, args ...any) {
	fmt.Fprintln(a.stderr, safely(format, args...))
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
	a.hint("%s %s", a.errStyle.red("error:"), plain(strings.TrimSpace(err.Error())))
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
