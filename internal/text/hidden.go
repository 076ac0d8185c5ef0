package text

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"

	"git-loopengine/internal/finding"
)

const (
	zeroWidthSpace  = '\u200b'
	nonJoiner       = '\u200c'
	joiner          = '\u200d'
	emojiSelector   = '\ufe0f'
	textSelector    = '\ufe0e'
	keycap          = '\u20e3'
	blackFlag       = '\U0001F3F4'
	firstTag        = '\U000E0000'
	cancelTag       = '\U000E007F'
	maxHiddenPlaces = 20
)

// Hidden finds Unicode that makes a text read differently to a person and to a model or a
// compiler: one finding for a line, and twenty at most. Emoji, right-to-left prose and the
// joiners that a script needs are not findings. Data that is not UTF-8 text has none.
func Hidden(data []byte) finding.List {
	if !slices.ContainsFunc(data, isHighByte) {
		return nil
	}
	decoded, _ := Decode(data) // it replaces what it cannot decode
	if bytes.IndexByte(decoded, 0) >= 0 && !utf8.Valid(decoded) {
		return nil
	}
	var found finding.List
	number := 0
	for line := range bytes.Lines(decoded) {
		if number++; !slices.ContainsFunc(line, isHighByte) {
			continue
		}
		runes := bytes.Runes(line)
		if i, what := firstHidden(runes); what != "" {
			found = append(found, finding.Finding{
				ID: IDHidden, Severity: finding.Error, Line: number, Column: i + 1,
				Message: fmt.Sprintf("%s (%U)", what, runes[i]),
				Fix:     "delete it; in code that needs the character, write it as an escape",
			})
		}
		if len(found) == maxHiddenPlaces {
			break
		}
	}
	return found
}

func isHighByte(b byte) bool { return b >= utf8.RuneSelf }

func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf && !unicode.Is(unicode.Prepended_Concatenation_Mark, r) &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func isRightToLeft(r rune) bool {
	properties, _ := bidi.LookupRune(r)
	return unicode.IsLetter(r) && (properties.Class() == bidi.R || properties.Class() == bidi.AL)
}

// firstHidden judges each run of invisible characters by the two visible ones around it.
func firstHidden(line []rune) (int, string) {
	rightToLeft := slices.ContainsFunc(line, isRightToLeft)
	if i := unpairedDirection(line); i >= 0 {
		return i, "a bidirectional control reorders the rest of the line"
	}
	for i := 0; i < len(line); i++ {
		start := i
		for i < len(line) && isInvisible(line[i]) {
			i++
		}
		if i == start {
			continue
		}
		before, after := ' ', ' '
		if start > 0 {
			before = line[start-1]
		}
		if i < len(line) {
			after = line[i]
		}
		if run := line[start:i]; !ordinary(before, run, after, rightToLeft) {
			return start, describe(run)
		}
	}
	return 0, ""
}

// unpairedDirection finds an embedding or an isolate that its line does not close.
func unpairedDirection(line []rune) int {
	var open []int
	for i, r := range line {
		switch r {
		case '\u202a', '\u202b', '\u2066', '\u2067', '\u2068':
			open = append(open, i)
		case '\u202c', '\u2069':
			if last := len(open) - 1; last >= 0 && (r == '\u2069') == (line[open[last]] >= '\u2066') {
				open = open[:last]
			}
		}
	}
	if len(open) > 0 {
		return open[0]
	}
	return -1
}

func ordinary(before rune, run []rune, after rune, rightToLeft bool) bool {
	if before == blackFlag && slices.Contains([]string{"gbeng", "gbsct", "gbwls"}, flagRegion(run)) {
		return true
	}
	if rightToLeft && len(run) <= 3 {
		// Marks, embeddings and isolates set mixed prose in order. Overrides never do.
		run = slices.DeleteFunc(slices.Clone(run), func(r rune) bool {
			return unicode.Is(unicode.Bidi_Control, r) && r != '\u202d' && r != '\u202e'
		})
	}
	switch {
	case len(run) == 0:
		return true
	case len(run) == 2 && run[0] == emojiSelector && run[1] == joiner:
		return isPictograph(before) && isPictograph(after)
	case len(run) > 1:
		return false
	}
	switch r := run[0]; {
	case r == emojiSelector || r == textSelector:
		return isPictograph(before) || after == keycap
	case r == joiner && isPictograph(before) && isPictograph(after):
		return true
	case r == joiner || r == nonJoiner:
		return needsJoiners(before) || needsJoiners(after)
	case r == zeroWidthSpace || r == '\u2060':
		return breaksByMark(before) || breaksByMark(after)
	case r == '\u00ad':
		return unicode.IsLetter(before) && unicode.IsLetter(after)
	case unicode.Is(unicode.Mongolian, r):
		return unicode.Is(unicode.Mongolian, before)
	case unicode.Is(unicode.Variation_Selector, r):
		return unicode.Is(unicode.Han, before) || r == '\ufe00' && isPictograph(before)
	}
	return false
}

// flagRegion spells out a run of tags that ends as a flag's does.
func flagRegion(run []rune) string {
	if run[len(run)-1] != cancelTag {
		return ""
	}
	region := make([]rune, len(run)-1)
	for i := range region {
		region[i] = run[i] - firstTag
	}
	return string(region)
}

func isPictograph(r rune) bool {
	return r >= utf8.RuneSelf && unicode.IsSymbol(r) || r >= 0x1F000 && r <= 0x1FAFF ||
		slices.Contains([]rune("‼⁉ℹ〰〽"), r)
}

func needsJoiners(r rune) bool {
	return r >= 0x0590 && r <= 0x18AF && !unicode.Is(unicode.Hangul, r) || isRightToLeft(r)
}

// breaksByMark reports whether r is of a script that has no spaces between its words.
func breaksByMark(r rune) bool {
	return unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}

func describe(run []rune) string {
	switch last := run[len(run)-1]; {
	case last >= firstTag && last <= cancelTag:
		return "invisible tag characters spell out hidden text"
	case slices.ContainsFunc(run, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }):
		return "a bidirectional control can show text in another order than it is read in"
	case unicode.Is(unicode.Variation_Selector, last):
		return "variation selectors that vary nothing can carry hidden data"
	case len(run) > 1:
		return fmt.Sprintf("%d invisible characters in a row can carry hidden data", len(run))
	}
	return "an invisible character is hidden in the text"
}

// IDHidden is the id of the findings of Hidden.
const IDHidden = "hidden-unicode"
