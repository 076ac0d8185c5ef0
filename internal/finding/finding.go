// Package finding describes a problem at a place in a file.
package finding

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a finding blocks.
type Severity string

// An Error blocks a commit or an install; a Warning does not.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one problem. Line and Column count from 1.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Column   int      `json:"column"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
}

func (f Finding) String() string {
	return fmt.Sprintf("%s:%d:%d: %s: %s [%s]\n  fix: %s", f.File, f.Line, f.Column, f.Severity, f.Message, f.ID, f.Fix)
}

// Compare orders findings by their place, so that a report is the same from run to run.
func Compare(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.ID, b.ID),
		cmp.Compare(a.Message, b.Message))
}

// List is a set of findings. As an error it prints them all.
type List []Finding

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, f := range l {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// In returns the findings with file as their place. Parsers see bytes only and leave it empty.
func (l List) In(file string) List {
	placed := slices.Clone(l)
	for i := range placed {
		placed[i].File = file
	}
	return placed
}

// Errors returns the findings that block.
func (l List) Errors() List {
	return slices.DeleteFunc(slices.Clone(l), func(f Finding) bool { return f.Severity != Error })
}

// Err returns the findings that block as an error, or nil when there are none.
func (l List) Err() error {
	if blocking := l.Errors(); len(blocking) > 0 {
		return blocking
	}
	return nil
}

// InFile gives a parser's findings the file that they are about. Any other error stays as it is.
func InFile(file string, err error) error {
	if found, ok := errors.AsType[List](err); ok {
		return found.In(file)
	}
	return err
}

// Join makes one List of those among errs. An error of another kind comes first, and alone.
func Join(errs ...error) error {
	var all List
	for _, err := range errs {
		found, ok := errors.AsType[List](err)
		if all = append(all, found...); err != nil && !ok {
			return err
		}
	}
	return all.Err()
}

// Split is for a caller to whom findings are data. It returns them apart from any other error.
func Split(err error) (List, error) {
	if found, ok := errors.AsType[List](err); ok {
		return found, nil
	}
	return nil, err
}
