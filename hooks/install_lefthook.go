package hooks

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Lefthook rewrites git's hooks whenever its configuration changes, so the check has to be
// in that configuration. It gets files of its own, and the user's file one entry in `extends`.
const (
	lefthookJobs   = ".lefthook/loopengine.yml"
	lefthookScript = ".lefthook/loopengine.sh"
	lefthookLocal  = "lefthook-local.yml"
	lefthookItem   = "- " + lefthookJobs
	lefthookKey    = "extends: # added by `git loopengine hooks install`"
)

// lefthookConfig returns the file that is to name our jobs, or "" without lefthook.
// If the main file is not YAML, that is the local file. Lefthook reads only one local file, so an existing one is used.
func (s *Setup) lefthookConfig() string {
	main := s.lefthookFile("")
	if main == "" || isYAML(main) {
		return main
	}
	return cmp.Or(s.lefthookFile("-local"), s.repo.Path(lefthookLocal))
}

func (s *Setup) lefthookFile(suffix string) string {
	for _, extension := range []string{".yml", ".yaml", ".json", ".jsonc", ".toml"} {
		for _, name := range []string{"lefthook", ".lefthook", ".config/lefthook"} {
			if file := s.repo.Path(name + suffix + extension); exists(file) {
				return file
			}
		}
	}
	return ""
}

func isYAML(file string) bool { return strings.HasPrefix(filepath.Ext(file), ".y") }

func (s *Setup) addToLefthook(check string) (configured bool, err error) {
	file := s.lefthookConfig()
	if file == "" {
		return false, nil
	}
	current, err := readOptional(file)
	if err != nil {
		return false, err
	}
	content, ok := extendLefthook(current)
	if !isYAML(file) {
		content, ok = current, strings.Contains(current, lefthookJobs)
	}
	if !ok {
		return false, fmt.Errorf("cannot add to `extends` in %s\nlist %s there by hand, and run the command again",
			filepath.Base(file), lefthookJobs)
	}
	jobs := "# Made by `git loopengine hooks install`.\n"
	for _, name := range hookNames {
		jobs += name + ":\n  commands:\n    loopengine:\n      run: sh " + lefthookScript + "\n"
	}
	if err := s.addToScript(s.repo.Path(lefthookScript), checkBlock(check)); err != nil {
		return false, err
	}
	currentJobs, err := readOptional(s.repo.Path(lefthookJobs))
	if currentJobs == "" {
		s.write(s.repo.Path(lefthookJobs), "", jobs, 0o644)
	}
	s.write(file, current, content, 0o644)
	return true, err
}

// extendLefthook lists our jobs under `extends`, and reads the result back to be sure of it.
func extendLefthook(config string) (string, bool) {
	listed := func(config string) bool {
		var parsed struct{ Extends []string }
		return yaml.Unmarshal([]byte(config), &parsed) == nil && slices.Contains(parsed.Extends, lefthookJobs)
	}
	if listed(config) {
		return config, true
	}
	var parsed struct{ Extends yaml.Node }
	if yaml.Unmarshal([]byte(config), &parsed) != nil {
		return "", false
	}
	newline := "\n"
	if strings.Contains(config, "\r\n") {
		newline = "\r\n"
	}
	lines := slices.Collect(strings.Lines(config))
	switch list := parsed.Extends; {
	case list.IsZero() && (config == "" || strings.HasSuffix(config, "\n")):
		lines = append(lines, lefthookKey+newline+"  "+lefthookItem+newline)
	case list.IsZero():
		lines = append(lines, newline+lefthookKey+newline+"  "+lefthookItem)
	case list.Kind == yaml.SequenceNode && list.Style == yaml.FlowStyle:
		lines[list.Line-1] = strings.Replace(lines[list.Line-1], "[", "["+lefthookJobs+", ", 1)
	case list.Kind == yaml.SequenceNode:
		lines = slices.Insert(lines, list.Line-1, strings.Repeat(" ", list.Column-1)+lefthookItem+newline)
	}
	config = strings.Join(lines, "")
	return config, listed(config)
}

func withoutLefthookJobs(config string) string {
	lines := slices.Collect(strings.Lines(strings.Replace(config, "["+lefthookJobs+", ", "[", 1)))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == lefthookItem })
	var parsed struct{ Extends []string }
	if yaml.Unmarshal([]byte(strings.Join(lines, "")), &parsed) == nil && len(parsed.Extends) == 0 {
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == lefthookKey })
	}
	rest := strings.Join(lines, "")
	if !strings.HasSuffix(config, "\n") {
		rest = strings.TrimSuffix(strings.TrimSuffix(rest, "\n"), "\r")
	}
	return rest
}

func (s *Setup) removeFromLefthook() error {
	if file := s.lefthookConfig(); isYAML(file) {
		current, err := readOptional(file)
		if err != nil {
			return err
		}
		s.write(file, current, withoutLefthookJobs(current), 0o644)
	}
	if err := s.removeFromHook(s.repo.Path(lefthookScript), checkBlock("")); err != nil {
		return err
	}
	if jobs := s.repo.Path(lefthookJobs); exists(jobs) {
		s.step("removed", jobs, func() error {
			err := os.Remove(jobs)
			_ = os.Remove(filepath.Dir(jobs)) // only if that left it empty
			return err
		})
	}
	return nil
}
