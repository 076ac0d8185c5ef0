// Package jsonobject reads and writes a JSON object in its written order, as JavaScript keeps it.
package jsonobject

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
)

// Member is one key of an object.
type Member struct {
	Key   string
	Value json.RawMessage
	// Start and End are the offsets of the key and of the end of the value in what was parsed.
	Start, End int
}

// Parse returns an object's members.
func Parse(object []byte) ([]Member, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, errors.New("not a JSON object")
	}
	var members []Member
	for decoder.More() {
		offset := int(decoder.InputOffset())
		m := Member{Start: offset + bytes.IndexByte(object[offset:], '"')}
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if err := decoder.Decode(&m.Value); err != nil {
			return nil, err
		}
		m.Key, _ = key.(string)
		m.End = int(decoder.InputOffset())
		members = append(members, m)
	}
	return members, nil
}

// Compact writes the members that have a value as an object.
func Compact(members []Member) json.RawMessage {
	var pairs []string
	for _, m := range members {
		if m.Value != nil {
			pairs = append(pairs, string(Stringify(m.Key))+":"+string(m.Value))
		}
	}
	return json.RawMessage("{" + strings.Join(pairs, ",") + "}")
}

// Stringify is JSON.stringify for values that always encode.
func Stringify[T any](value T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

// WriteIndented writes JSON.stringify(value, null, 2) and a newline.
func WriteIndented[T any](to io.Writer, value T) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Set replaces a key's value in place, or adds the key after the one named. A nil value deletes the key.
func Set(members []Member, key string, value json.RawMessage, after string) []Member {
	find := func(key string) int { return slices.IndexFunc(members, func(m Member) bool { return m.Key == key }) }
	switch i := find(key); {
	case i >= 0 && value == nil:
		return slices.Delete(members, i, i+1)
	case i >= 0:
		members[i].Value = value
	case value != nil:
		return slices.Insert(members, find(after)+1, Member{Key: key, Value: value})
	}
	return members
}
