package finding

import "cmp"

// Compare orders findings by their place, so that a report is the same from run to run.
func Compare(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.ID, b.ID), cmp.Compare(a.Message, b.Message))
}
