package merging

import "slices"

// Words is all that a file says, less its layout.
type Words struct {
	// Code holds the tokens in order, and Comments each line of each comment.
	Code, Comments []string
}

func (w Words) count() map[string]int {
	counts := make(map[string]int, len(w.Code))
	for _, word := range slices.Concat(w.Code, w.Comments) {
		counts[word]++
	}
	return counts
}

// Beyond returns the words that w has more often than the others together, each once and in order.
// It is the guard of an edit: the file before it may have nothing beyond the file after it and what was to go.
func (w Words) Beyond(others ...Words) []string {
	left := w.count()
	for _, other := range others {
		for word, n := range other.count() {
			left[word] -= n
		}
	}
	return w.where(func(word string) bool { return left[word] > 0 })
}

// LostIn is the guard of a merge. It returns the words that w added to base and that no version of the result has.
// A word that occurs many times may lose as many occurrences as the other side took out.
func (w Words) LostIn(base, other Words, results ...Words) []string {
	mine, was, theirs, kept := w.count(), base.count(), other.count(), map[string]int{}
	for _, result := range results {
		for word, n := range result.count() {
			kept[word] = max(kept[word], n)
		}
	}
	return w.where(func(word string) bool {
		return mine[word] > was[word] && kept[word] < mine[word]-max(0, was[word]-theirs[word])
	})
}

func (w Words) where(wanted func(word string) bool) []string {
	var found []string
	seen := map[string]bool{}
	for _, word := range slices.Concat(w.Code, w.Comments) {
		if wanted(word) && !seen[word] {
			found, seen[word] = append(found, word), true
		}
	}
	return found
}
