package jsonobject

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Fault says where JSON is not what Decode wanted.
type Fault struct {
	Offset  int
	Message string
	// Wanted is the kind of value that belongs there. It is Invalid if the fault is another.
	Wanted reflect.Kind
}

func (f *Fault) Error() string { return f.Message }

// Option changes how Decode reads.
type Option = json.Options

// LastKeyWins is the option of Decode for npm's own files, in which npm lets a key stand twice.
var LastKeyWins = jsontext.AllowDuplicateNames(true)

// Decode reads JSON so that we never see another value than JavaScript does: the case of a key
// counts, and a key that stands twice is refused. Its error is a *Fault.
func Decode[T any](data []byte, target *T, options ...Option) error {
	err := json.Unmarshal(data, target, append(options, jsontext.AllowInvalidUTF8(true))...)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return &Fault{
			Offset: int(syntax.ByteOffset), Message: fmt.Sprintf("%q is listed twice", syntax.JSONPointer.LastToken()),
		}
	} else if ok {
		return &Fault{Offset: int(syntax.ByteOffset), Message: fmt.Sprint("not valid JSON: ", syntax.Err)}
	}
	if mistyped, ok := errors.AsType[*json.SemanticError](err); ok {
		at := cmp.Or(strings.TrimPrefix(string(mistyped.JSONPointer), "/"), "the top")
		if mistyped.Err != nil {
			return &Fault{Offset: int(mistyped.ByteOffset), Message: fmt.Sprintf("at %q: %v", at, mistyped.Err)}
		}
		kind := map[jsontext.Kind]string{'"': "string", '0': "number", '[': "array", '{': "object"}[mistyped.JSONKind]
		return &Fault{
			int(mistyped.ByteOffset), fmt.Sprintf("%q cannot be a JSON %s", at, cmp.Or(kind, "boolean")),
			mistyped.GoType.Kind(),
		}
	}
	return err
}
