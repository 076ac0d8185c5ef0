package ability

import (
	"testing"

	"git-loopengine/ability/specialist"
)

func TestPrefix(t *testing.T) {
	for name, want := range map[string]string{
		"@acme/note-kit": "acme_note_kit", "Note.Kit--2": "note_kit_2", "3d-tools": "a_3d_tools", "@x/_y_": "x_y",
	} {
		if got := Prefix(name); got != want {
			t.Errorf("Prefix(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestMCPToolName(t *testing.T) {
	for _, c := range []struct{ prefix, remote, want string }{
		{"wiki", "getPage", "wiki_get_page"},
		{"wiki", "search-wiki", "search_wiki"},
		{"wiki", "wikipedia", "wiki_wikipedia"},
		{"my-wiki", "getHTML5Page", "my_wiki_get_html5_page"},
	} {
		if got := specialist.PrefixedName(c.prefix, c.remote); got != c.want {
			t.Errorf("specialist.PrefixedName(%q, %q) = %q, want %q", c.prefix, c.remote, got, c.want)
		}
	}
}

func TestUnsafePath(t *testing.T) {
	for _, at := range []string{"..", "a/../b", "/a", "a//b", "a/.git/x", "a/.GIT", "a/.git. ", "a/.g\u200cit",
		"GIT~1/x", `a\b`, "a\nb", "a/.gitattributes"} {
		if unsafePath(at) == "" {
			t.Errorf("%q passes as safe", at)
		}
	}
	for _, at := range []string{"a", "a b/é.md", ".github/x.yml", "a/.gitkeep", "a..b"} {
		if why := unsafePath(at); why != "" {
			t.Errorf("%q %s", at, why)
		}
	}
}
