package specialist

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/text"
)

const mask = "***"

var (
	secretOption = text.Pattern(`(?i)^--[\w-]*(token|secret|password|key)$`)
	secretInText = text.Pattern(`(?i)(://[^/:@\s]*:)[^/@\s$]+(@)|((?:token|secret|password|key)=)[^&\s$]+`)
)

// ShortestSecret is the length below which a value is a placeholder, and hiding it would garble text.
const ShortestSecret = 8

// Secrets maps each of the server's secret values to its placeholder. A value is secret if its variable or its
// setting is named like a secret, whether it comes from the environment or is written in the file.
func (s Server) Secrets(value func(variable string) string) map[string]string {
	secrets := map[string]string{}
	variables := slices.DeleteFunc(s.Variables(), func(name string) bool { return !text.NamesSecret(name) })
	options := map[string]string{}
	for i, arg := range s.Args {
		if option, setting, joined := strings.Cut(arg, "="); joined && secretOption().MatchString(option) {
			options[option] = setting
		} else if i > 0 && secretOption().MatchString(s.Args[i-1]) {
			options[s.Args[i-1]] = arg
		}
	}
	for _, table := range []map[string]string{s.Env, s.Headers, options} {
		for key, setting := range table {
			if inside := VariablesIn(setting); text.NamesSecret(key) && inside == nil {
				secrets[strings.TrimPrefix(setting, "Bearer ")] = mask
			} else if text.NamesSecret(key) {
				variables = append(variables, inside...)
			}
		}
	}
	expanded := s.Expand(value)
	for _, setting := range slices.Concat([]string{expanded.URL}, expanded.Args,
		slices.Collect(maps.Values(expanded.Env))) {
		if address, err := url.Parse(setting); err == nil {
			password, _ := address.User.Password()
			secrets[password] = mask
		}
	}
	for _, name := range variables {
		secrets[value(name)] = "${" + name + "}"
	}
	return secrets
}

// Hider replaces each value by its stand-in, also where JSON or a URL has escaped it.
// The longest goes first, since one may start with another.
func Hider(standIns map[string]string) *strings.Replacer {
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(standIns), func(a, b string) int { return len(b) - len(a) }) {
		if len(value) >= ShortestSecret {
			quoted := string(jsonobject.Stringify(value))
			pairs = append(pairs, value, standIns[value], quoted[1:len(quoted)-1], standIns[value],
				url.QueryEscape(value), standIns[value])
		}
	}
	return strings.NewReplacer(pairs...)
}

// Masked returns the server for showing: secrets that were written into the file are hidden.
// A ${VAR} stays, since a reader needs to see which variables a server gets.
func (s Server) Masked() Server {
	hide := func(setting string) string { return secretInText().ReplaceAllString(setting, "$1$3"+mask+"$2") }
	s.URL = hide(s.URL)
	args := s.Args
	s.Args, s.Env, s.Headers = nil, maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range args {
		if i > 0 && secretOption().MatchString(args[i-1]) && !strings.HasPrefix(arg, "-") &&
			!variable().MatchString(arg) {
			arg = mask
		}
		s.Args = append(s.Args, hide(arg))
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for key, setting := range table {
			if table[key] = hide(setting); text.NamesSecret(key) && !variable().MatchString(setting) {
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
