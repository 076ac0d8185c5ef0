package npmrc

import (
	"encoding/json"
	"os"
	"strings"

	"git-loopengine/internal/text"
)

// settings maps a key to its values as written. Only a "key[]" has more than one.
type settings map[string][]string

// parse reads npm's dialect of INI, whose keys hold colons and whose sections have no meaning to npm.
func parse(content string) settings {
	found := settings{}
	for line := range strings.FieldsFuncSeq(content, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if line[0] == '[' && strings.Index(line, "]") == len(strings.TrimSpace(line))-1 {
			break
		}
		key, value, hasValue := strings.Cut(line, "=")
		if key = unquote(key); key == "" {
			continue
		}
		if value = unquote(value); !hasValue {
			value = "true"
		}
		key, isList := strings.CutSuffix(key, "[]")
		if isList {
			found[key] = append(found[key], value)
		} else {
			found[key] = []string{value}
		}
	}
	return found
}

// unquote takes the quotes off a key or value, or else the comment after it.
func unquote(s string) string {
	s = strings.TrimSpace(s)
	if len(s) >= 2 && s[0] == s[len(s)-1] && (s[0] == '"' || s[0] == '\'') {
		if s[0] == '\'' {
			s = s[1 : len(s)-1]
		}
		var decoded string
		if strings.HasPrefix(s, `"`) && json.Unmarshal([]byte(s), &decoded) == nil {
			return decoded
		}
		return s
	}
	var out strings.Builder
	for i := 0; i < len(s) && s[i] != ';' && s[i] != '#'; i++ {
		if s[i] == '\\' && i+1 < len(s) && strings.Contains(`\;#`, s[i+1:i+2]) {
			i++
		}
		out.WriteByte(s[i])
	}
	return strings.TrimSpace(out.String())
}

var variablePattern = text.Pattern(`(\\*)\$\{([^${}?]+)(\?)?\}`)

// expand puts in environment variables. ${NAME} stays as it is if unset, and ${NAME?} becomes nothing.
func expand(s string) string {
	if !strings.Contains(s, "${") {
		return s
	}
	return variablePattern().ReplaceAllStringFunc(s, func(whole string) string {
		match := variablePattern().FindStringSubmatch(whole)
		escapes := match[1]
		value, set := os.LookupEnv(match[2])
		if len(escapes)%2 == 1 || !set && match[3] == "" {
			value = whole[len(escapes):]
		}
		return escapes[:len(escapes)/2] + value
	})
}

// unsetVariable returns the first variable that an expanded value still names.
func unsetVariable(value string) string {
	if match := variablePattern().FindStringSubmatch(value); match != nil {
		return match[2]
	}
	return ""
}
