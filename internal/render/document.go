package render

import "slices"

// Document is what a command says, as data. Text and Markdown each lay it out in their own way.
type Document []Block

type phraseKind int

const (
	ourWords phraseKind = iota
	// theirWords come from a package or a branch, and must stay text.
	theirWords
	alarmWords
)

type phrase struct {
	kind phraseKind
	text string
}

// Phrases is a line of words from several sources.
type Phrases []phrase

// Ours returns words of our own.
func Ours(words string) Phrases { return Phrases{{ourWords, words}} }

// Theirs returns words that must stay text.
func Theirs(words string) Phrases { return Phrases{{theirWords, words}} }

// Alarm returns words of our own that stand out.
func Alarm(words string) Phrases { return Phrases{{alarmWords, words}} }

// And returns the line with more at its end.
func (p Phrases) And(more ...Phrases) Phrases { return slices.Concat(p, slices.Concat(more...)) }

// Block is a title with a table, a list or a long text below it.
type Block struct {
	// Depth is 1 for the headline, 2 for a section and 3 for a part of one.
	Depth int
	Title Phrases
	// Columns is nil for a list, whose rows have a label and a value.
	Columns []string
	Rows    [][]Phrases
	// Body is shown as it is. about says whose it is, for a format that sets it apart.
	Body, Language, About string
	// Urgent blocks are the last to go when there is no room.
	Urgent bool
}
