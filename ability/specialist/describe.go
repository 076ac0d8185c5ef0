package specialist

import (
	"maps"
	"strings"

	"git-loopengine/ability/text"
)

const mask = "***"

var (
	secretName   = text.Pattern(`(?i)token|secret|passw|key|auth|cookie|credential`)
	secretOption = text.Pattern(`(?i)^--[\w-]*(token|secret|password|key)$`)
	secretInText = text.Pattern(`(?i)(://[^/:@\s]*:)[^/@\s$]+(@)|((?:token|secret|password|key)=)[^&\s$]+`)
)

// ShortestSecret is the length below which a value is a placeholder, and hiding it would garble text.
const ShortestSecret = 8

// NamesSecret reports whether a variable or header of this name is likely to hold a secret.
func NamesSecret(name string) bool { return secretName().MatchString(name) }

// Masked returns the server for showing: secrets that were written into the file are hidden.
// A ${VAR} stays, since a reader needs to see which variables a server gets.
func (s Server) Masked() Server {
	hide := func(setting string) string { return secretInText().ReplaceAllString(setting, "$1$3"+mask+"$2") }
	s.URL = hide(s.URL)
	args := s.Args
	s.Args, s.Env, s.Headers = nil, maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range args {
		if i > 0 && secretOption().MatchString(args[i-1]) && !strings.HasPrefix(arg, "-") && !variable().MatchString(arg) {
			arg = mask
		}
		s.Args = append(s.Args, hide(arg))
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for key, setting := range table {
			if table[key] = hide(setting); NamesSecret(key) && !variable().MatchString(setting) {
				table[key] = mask
			}
		}
	}
	return s
}

// Target is the server's command line or URL.
func (s Server) Target() string {
	if s.Command == "" {
		return s.URL
	}
	words := []string{text.ShellWord(s.Command)}
	for _, arg := range s.Args {
		words = append(words, text.ShellWord(arg))
	}
	return strings.Join(words, " ")
}
