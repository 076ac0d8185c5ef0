package jsonobject

import (
	"fmt"
	"testing"
)

func TestDecodeSeesWhatJavaScriptSees(t *testing.T) {
	for input, want := range map[string]string{
		`{"name": "a"}`:              "a <nil>",
		`{"name": "a", "Name": "b"}`: "a <nil>",
		`{"name": "a", "name": "b"}`: `a "name" is listed twice`,
		`{"name": 1}`:                ` "name" cannot be a JSON number`,
		`[]`:                         ` "the top" cannot be a JSON array`,
	} {
		var target struct {
			Name string `json:"name"`
		}
		err := Decode([]byte(input), &target)
		if got := fmt.Sprint(target.Name, " ", err); got != want {
			t.Errorf("%s gives %q, want %q", input, got, want)
		}
	}
}
