package cli

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"git-loopengine/ability/actauth"
	"git-loopengine/ability/source"
	"git-loopengine/ability/specialist"
	"git-loopengine/gitops/review"
	"git-loopengine/internal/render"
)

// reviewSaying has words in every place that a package or a branch can fill.
func reviewSaying(words string, agents int) *review.Report {
	report := &review.Report{}
	files, pin, all := []*review.File{{Path: words, From: words, Diff: words}},
		&source.Pin{Version: words, Spec: words}, []string{words}
	for range agents {
		report.Agents = append(report.Agents, &review.Agent{
			ID: words, From: words, Unknowns: all, Notes: all, Files: files,
			Permissions: []review.Permission{
				{DecisionChange: actauth.DecisionChange{Tool: words, Scope: words}, Ability: words},
			},
			Specialists: []specialist.Change{{Name: words, After: words, Reach: true}},
			Reach:       []review.Reach{{Kind: review.ReachEnv, What: words, File: words, Ability: words}},
			Abilities: []*review.Ability{{
				Name: words, Change: review.Upgraded, Before: pin, After: pin, Changelog: words, Notes: all,
				Tools:    review.Names{Added: all},
				Upstream: files, Edits: files, Verification: &review.Verification{Problems: all},
			}},
		})
	}
	return report
}

// outsideCode renders Markdown as GitHub does, and returns all but the content of its code.
func outsideCode(t *testing.T, markdown string) string {
	var page bytes.Buffer
	err := goldmark.New(goldmark.WithExtensions(extension.GFM),
		goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`<code[^>]*>[^<]*</code>|\(\d+ lines?\)`).ReplaceAllString(page.String(), "")
}

func TestMarkdownKeepsForeignTextInCode(t *testing.T) {
	want := outsideCode(t, outlineReview(reviewSaying("plain", 1)).Markdown())
	for _, words := range []string{
		"@someone #1 https://example.test", "` @someone `", "``@someone", "a | @someone | b", `a\| @someone \`,
		"x\n\n# @someone\r/merge",
		"</code></details><img src=x>", "x\n```\n@someone\n ````\n~~~", "x\n" + strings.Repeat("`", 300) + "\n@someone",
		"\xff\x1b[2J", strings.Repeat("é`", 999),
	} {
		markdown := outlineReview(reviewSaying(words, 1)).Markdown()
		got := outsideCode(t, markdown)
		if got != want || strings.ContainsAny(markdown, "\x1b\r") ||
			strings.Contains(markdown, strings.Repeat("`", 20)) {
			t.Errorf("%.40q changes the page to\n%s", words, got)
		}
	}
}

func TestMarkdownFitsACommentAndKeepsFindings(t *testing.T) {
	for _, agents := range []int{1, 20, 400} {
		report := reviewSaying("words", agents)
		report.Agents[0].Files = []*review.File{{Path: "big.ts", Diff: strings.Repeat("+@someone\n", 20_000)}}
		last := &review.Agent{ID: "last", Counts: review.Counts{Loosenings: 1}}
		for n := range 3000 {
			last.Permissions = append(last.Permissions, review.Permission{
				DecisionChange: actauth.DecisionChange{Tool: fmt.Sprint("tool", n), Loosened: true},
			})
		}
		if agents < 400 {
			report.Agents = append(report.Agents, last)
		}
		markdown := outlineReview(report).Markdown()
		page := outsideCode(t, markdown)
		if len(markdown) > render.MaxComment || !strings.Contains(page, "cut to fit") || strings.Contains(page, "@") ||
			strings.Count(page, "<details>") != strings.Count(page, "</details>") ||
			agents < 400 && !strings.Contains(page, "LOOSENED") {
			t.Errorf("%d agents give %d bytes, which end in\n%s", agents, len(markdown), page[max(0, len(page)-500):])
		}
	}
}
