package toolindex

import (
	"cmp"
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

// addition is a part to write into an index.
type addition struct {
	kind partKind
	// code has no closing semicolon or comma. comment ends its line, where it gets one of its own.
	code, comment string
	// after is the part that it follows. With none it comes last, or first if that is set.
	after *part
	first bool
}

type splice struct {
	start, end int
	text       string
}

func (x *Index) spliced(splices []splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	out := make([]byte, 0, len(x.Source))
	done := 0
	for _, s := range splices {
		out = append(out, x.Source[done:max(done, s.start)]...)
		out = append(out, s.text...)
		done = max(done, s.end)
	}
	return append(out, x.Source[done:]...)
}

// edited adds parts and then removes others, so that a replacement takes the place and
// the layout of what it replaces.
func (x *Index) edited(additions []addition, removals []*part) (*Index, error) {
	// Parts are found again by key. They are counted, since an addition may have the same one.
	gone, counted := map[string]int{}, map[*part]bool{}
	for _, p := range removals {
		if !counted[p] {
			gone[p.key], counted[p] = gone[p.key]+1, true
		}
	}
	var err error
	if len(additions) > 0 {
		if x, err = Parse(x.spliced(x.insertions(additions))); err != nil {
			return nil, err
		}
	}
	if len(removals) == 0 {
		return x, nil
	}
	return Parse(x.spliced(x.deletions(gone)))
}

func (x *Index) insertions(additions []addition) []splice {
	s := x.style()
	// Imports, wrappers and elements are each in order in parts, and come in that order.
	var last [elementPart + 1]*part
	for _, p := range x.parts {
		if p.kind == elementPart || p.From < x.array {
			last[p.kind] = p
		}
	}
	type place struct {
		kind  partKind
		after *part
	}
	var places []place
	groups := map[place][]addition{}
	slices.SortStableFunc(additions, func(a, b addition) int { return cmp.Compare(a.kind, b.kind) })
	for _, a := range additions {
		at := place{a.kind, a.after}
		if a.after == nil && !a.first {
			at.after = last[a.kind]
		}
		if at.after == nil && a.kind == wrapperPart {
			at.after = last[importPart]
		}
		if groups[at] == nil {
			places = append(places, at)
		}
		groups[at] = append(groups[at], a)
	}
	var splices []splice
	for _, at := range places {
		if at.kind == elementPart {
			splices = append(splices, x.insertElements(at.after, groups[at], s)...)
		} else {
			splices = append(splices, x.insertStatements(at.after, groups[at], s))
		}
	}
	return splices
}

func joined(group []addition, spell func(i int, a addition) string) string {
	var out strings.Builder
	for i, a := range group {
		out.WriteString(spell(i, a))
	}
	return out.String()
}

func (x *Index) insertStatements(after *part, group []addition, s style) splice {
	next := x.At(0)
	if after != nil {
		next = x.At(after.To)
	}
	if next.Text != ";" && (!next.IsWord() || next.IsOneOf("with", "assert")) {
		s.semicolon = ";" // what follows would continue the statement
	}
	if after == nil {
		at := x.top()
		return splice{at, at, joined(group, func(_ int, a addition) string {
			return a.code + s.semicolon + a.comment + s.newline
		})}
	}
	if end, ends := x.lineEnd(after.To - 1); ends {
		indent, _ := x.indent(x.At(after.From).Start)
		return splice{end, end, joined(group, func(_ int, a addition) string {
			return s.newline + indent + a.code + s.semicolon + a.comment
		})}
	}
	at := x.At(after.To - 1).End
	return splice{at, at, joined(group, func(_ int, a addition) string { return " " + a.code + ";" })}
}

// top returns where a first import goes: below what heads the file, above the comment of
// the first statement.
func (x *Index) top() int {
	top := len(x.Source) - len(strings.TrimPrefix(x.Source, text.BOM))
	offset, inComment := top, false
	for line := range strings.Lines(x.Source[top:x.At(0).Start]) {
		offset += len(line)
		trimmed := strings.TrimSpace(line)
		if opens, closes := strings.LastIndex(line, "/*"), strings.LastIndex(line, "*/"); opens != closes {
			inComment = opens > closes
		}
		heads := trimmed == "" || strings.HasPrefix(trimmed, "#!") || strings.HasPrefix(trimmed, "///") ||
			strings.Contains(trimmed, "@ts-nocheck")
		if heads && !inComment && strings.HasSuffix(line, "\n") {
			top = offset
		}
	}
	return top
}

func (x *Index) insertElements(after *part, group []addition, s style) []splice {
	lines := func(at int, indent string, lastComma bool) splice {
		return splice{at, at, joined(group, func(i int, a addition) string {
			if i == len(group)-1 && !lastComma {
				return s.newline + indent + a.code + a.comment
			}
			return s.newline + indent + a.code + "," + a.comment
		})}
	}
	separator := ", "
	comma := x.ExpressionEnd(x.array + 1)
	if x.At(comma).Text == "," && x.At(comma+1).Start == x.At(comma).End && x.At(comma+1).Text != "]" {
		separator = ","
	}
	inline := joined(group, func(_ int, a addition) string { return separator + a.code })

	if after != nil {
		end := x.At(after.To - 1).End
		indent, lineEnd, own := x.ownLines(after)
		switch {
		case !own:
			for gap := x.Source[end:x.At(after.To).Start]; strings.HasPrefix(strings.TrimLeft(gap, " "), "/*"); {
				length := strings.Index(gap, "/*") + 2
				length += strings.Index(gap[length:], "*/") + 2
				end, gap = end+length, gap[length:]
			}
			return []splice{{end, end, inline}}
		case x.At(after.To).Text == ",":
			return []splice{lines(lineEnd, indent, true)}
		}
		return []splice{{end, end, ","}, lines(lineEnd, indent, false)}
	}
	first := x.At(x.array + 1)
	indent, _ := x.indent(first.Start)
	inline = inline[len(separator):]
	end, broken := x.lineEnd(x.array)
	switch {
	case broken && first.Text == "]":
		return []splice{lines(end, indent+"  ", true)}
	case broken:
		return []splice{lines(end, indent, true)}
	case first.Text == "]":
		end = x.At(x.array).End
		if x.Source[end] == ' ' {
			inline = " " + inline
		}
		return []splice{{end, end, inline}}
	}
	return []splice{{first.Start, first.Start, inline + separator}}
}

// deletions undoes exactly what insertions does.
func (x *Index) deletions(gone map[string]int) []splice {
	var splices []splice
	var doomed []*part
	for _, p := range x.parts {
		if gone[p.key]--; gone[p.key] >= 0 {
			doomed = append(doomed, p)
		}
	}
	slices.SortFunc(doomed, func(a, b *part) int { return cmp.Compare(a.From, b.From) })
	// keptAfter finds the first token after a part that is not deleted with it.
	keptAfter := map[int]int{}
	for _, p := range slices.Backward(doomed) {
		next := x.lastToken(p) + 1
		keptAfter[p.From] = cmp.Or(keptAfter[next], next)
	}
	fileStart := len(x.Source) - len(strings.TrimPrefix(x.Source, text.BOM))
	for _, p := range doomed {
		start, end := x.At(p.From).Start, x.At(x.lastToken(p)).End
		indent, lineEnd, own := x.ownLines(p)
		kept := x.At(keptAfter[p.From])
		_, startsLine := x.indent(start)
		switch lineStart := start - len(indent); {
		case own && lineStart == fileStart:
			fileStart = lineEnd + strings.IndexByte(x.Source[lineEnd:], '\n') + 1
			splices = append(splices, splice{start: lineStart, end: max(fileStart, lineEnd)})
		case own:
			before := strings.TrimSuffix(strings.TrimSuffix(x.Source[:lineStart], "\n"), "\r")
			splices = append(splices, splice{start: len(before), end: lineEnd})
		case kept.Line == x.At(x.lastToken(p)).Line && kept.Text != "]" && (p.kind == elementPart || startsLine):
			splices = append(splices, splice{
				start: start, end: len(x.Source) - len(strings.TrimLeft(x.Source[end:], " \t")),
			})
		default:
			splices = append(splices, splice{start: lineStart, end: end})
		}
	}
	// A list that had no trailing comma does not gain one.
	if x.At(x.At(x.array).Closer-1).Text != "," {
		for _, p := range doomed {
			comma := x.At(p.From - 1)
			if p.kind == elementPart && keptAfter[p.From] == x.At(x.array).Closer && comma.Text == "," {
				splices = append(splices, splice{start: comma.Start, end: comma.End})
			}
		}
	}
	return splices
}
