package render

import (
	"strings"
	"testing"
)

func TestForeignWordsStayText(t *testing.T) {
	const foreign = "@team | `x`\n\x1b[2J"
	document := Document{
		{Depth: 2, Title: Ours("Tools"), Columns: []string{"Name"}, Rows: [][]Phrases{{Theirs(foreign)}}},
	}
	if got := document.Text(Style{}); strings.Contains(got, "\x1b") || strings.Count(got, "\n") != 3 {
		t.Errorf("the text is %q", got)
	}
	got := document.Markdown()
	row := got[strings.LastIndex(strings.TrimSpace(got), "\n")+1:]
	if strings.Count(row, "|") != 2 || !strings.HasPrefix(row, "| ``") || !strings.Contains(row, "@team") {
		t.Errorf("the Markdown is %q", got)
	}
}

func TestColumnsGoByWidthOnTheScreen(t *testing.T) {
	rows := [][]Styled{{Cell("山田"), "x"}, {Cell("e\u0301"), "x"}, {Cell("abc"), "x"}}
	if got, want := Table("", rows), "山田  x\ne\u0301     x\nabc   x\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
