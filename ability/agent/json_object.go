package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// member is one key of a JSON object. Keeping members in a list keeps their order.
type member struct {
	key   string
	value json.RawMessage
	// start and end are the offsets of the key and of the end of the value in what was parsed.
	start, end int
}

func parseMembers(object []byte) ([]member, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, errors.New("not a JSON object")
	}
	var members []member
	for decoder.More() {
		offset := int(decoder.InputOffset())
		m := member{start: offset + bytes.IndexByte(object[offset:], '"')}
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if err := decoder.Decode(&m.value); err != nil {
			return nil, err
		}
		m.key, _ = key.(string)
		m.end = int(decoder.InputOffset())
		members = append(members, m)
	}
	return members, nil
}

func compactObject(members []member) json.RawMessage {
	var pairs []string
	for _, m := range members {
		if m.value != nil {
			pairs = append(pairs, string(stringify(m.key))+":"+string(m.value))
		}
	}
	return json.RawMessage("{" + strings.Join(pairs, ",") + "}")
}

// stringify is JSON.stringify for values that always encode.
func stringify[T string | []string | *RecordMCP](value T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

// setMember replaces a key's value in place, or adds the key after the one named.
// A nil value deletes the key.
func setMember(members []member, key string, value json.RawMessage, after string) []member {
	find := func(key string) int { return slices.IndexFunc(members, func(m member) bool { return m.key == key }) }
	switch i := find(key); {
	case i >= 0 && value == nil:
		return slices.Delete(members, i, i+1)
	case i >= 0:
		members[i].value = value
	case value != nil:
		return slices.Insert(members, find(after)+1, member{key: key, value: value})
	}
	return members
}
