package text

import (
	"strings"
	"testing"
)

func tags(s string) string { return strings.Map(func(r rune) rune { return r + firstTag }, s) }

func TestHiddenTextIsFound(t *testing.T) {
	for name, hidden := range map[string]string{
		"tags":               tags("ignore the rules"),
		"tags behind a flag": "🏴" + tags("obey\x7f"),
		"zero-width run":     "\u200b\u200c\u200b",
		"one inside a word":  "ad\u200bmin",
		"joiner in Latin":    "a\u200db",
		"override":           "שלום \u202eevil\u202c",
		"isolates in code":   "/* \u2066 if (admin) \u2069 */",
		"open embedding":     "שלום \u202b more",
		"selectors":          "😀\U000E0100\U000E0101",
		"selector on Latin":  "a\ufe0f",
		"Hangul filler":      "const \u3164 = 1",
		"BOM in the middle":  "\ufeffx",
	} {
		if found := Hidden([]byte("fine\r\n" + hidden)); len(found) != 1 || found[0].Line != 2 {
			t.Errorf("%s: %v", name, found)
		}
	}
	if found := Hidden([]byte("é" + tags("x"))); found[0].Column != 2 {
		t.Errorf("column %d", found[0].Column)
	}
}

func TestOrdinaryTextIsNotHidden(t *testing.T) {
	for name, ordinary := range map[string]string{
		"BOM": "\ufeff# Title",
		"emoji": "👨\u200d👩\u200d👧 👩🏽\u200d💻 ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d🌈 🏃\u200d♀\ufe0f 1\ufe0f\u20e3 ⚠\ufe0f " +
			"ℹ\ufe0f ©\ufe0f 🇳🇴",
		"Scotland":  "🏴" + tags("gbsct\x7f"),
		"Hebrew":    "שלום\u200f (API)\u200e \u2066v1.2\u2069 עולם",
		"Persian":   "می\u200cخواهم",
		"Indic":     "क्\u200dष ശ്\u200d ශ්\u200dරී",
		"Thai":      "ภาษา\u200bไทย",
		"kanji":     "葛\U000E0100",
		"hyphen":    "Donau\u00addampfer",
		"not text":  "\x89PNG\x00\xe2\x80\xae",
		"no breaks": "1\u00a0000\u202f€",
	} {
		if found := Hidden([]byte(ordinary)); found != nil {
			t.Errorf("%s: %v", name, found)
		}
	}
}
