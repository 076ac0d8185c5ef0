package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"git-loopengine/internal/files"
	"git-loopengine/internal/text"
)

const (
	// createdHeader starts a hook that we made, which uninstall therefore deletes.
	createdHeader = "#!/bin/sh\n# Made by `git loopengine hooks install`.\n"
	// asideSuffix has no dot: Node refuses to run a file with an extension that it does not know.
	asideSuffix = "-before-loopengine"
)

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

func readOptional(file string) (string, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func within(dir, file string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, file)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

func (s *Setup) step(action, file string, apply func() error) {
	step := Step{Action: action, Target: file, apply: func() error { return apply() }}
	if relative, inside := within(s.repo.Top, file); inside {
		_, private := within(s.repo.CommonDir, file)
		step.Target, step.Shared = relative, !private
	}
	s.Steps = append(s.Steps, step)
}

// write plans to give a file new content. Empty content deletes it. A file that is there keeps its mode.
func (s *Setup) write(file, current, content string, mode fs.FileMode) {
	switch {
	case content == current:
	case content == "":
		s.step("removed", file, func() error { return os.Remove(file) })
	case current == "":
		s.step("created", file, func() error { return files.Write(file, []byte(content), mode) })
	default:
		s.step("updated", file, func() error { return files.Write(file, []byte(content), mode) })
	}
}

// addToScript puts the block at the top of a shell script, where no exit or exec can skip it.
func (s *Setup) addToScript(file string, b block) error {
	current, err := readOptional(file)
	content := current
	if !exists(file) {
		content = createdHeader
	}
	// Husky up to 8 starts the script anew from the line that loads it.
	head := regexp.MustCompile(`^(?:` + regexp.QuoteMeta(createdHeader) +
		`|#!.*\n?)?(?:\s*\. .*husky\.sh.*\n?)?`).FindString(content)
	if head != "" && !strings.HasSuffix(head, "\n") {
		head, content = head+"\n", content+"\n"
	}
	s.write(file, current, b.setIn(content, len(head)), 0o755)
	return err
}

// addToHook adds the block to a hook that git starts. One that cannot take shell lines, or
// that must not start running, is moved aside and called from a new one.
func (s *Setup) addToHook(file string, b block) error {
	info, err := os.Lstat(file)
	if err != nil {
		return s.addToScript(file, b)
	}
	current, err := readOptional(file)
	if err != nil {
		return err
	}
	isShell := regexp.MustCompile(`^#![^\n]*[/ ](?:ba|da|k|z)?sh\b`).MatchString(current)
	runs := info.Mode()&0o100 != 0 || runtime.GOOS == "windows"
	if info.Mode().IsRegular() && isShell && runs {
		return s.addToScript(file, b)
	}
	aside, sameName := asides(file)
	if strings.Contains(current, "basename") || strings.Contains(current, "${0##") {
		aside = sameName
	}
	target := filepath.Join(filepath.Dir(file), aside)
	if exists(target) {
		return fmt.Errorf("%s has to be moved aside, but %s is in the way\ndelete whichever of the two is out of date",
			file, target)
	}
	s.step("moved to", target, func() error { return moveHook(file, target) })
	s.write(file, "", b.setIn(createdHeader+callAside(aside), len(createdHeader)), 0o755)
	return nil
}

// asides are the places to which an existing hook is moved, relative to it. There are two:
// a script that serves several hooks must keep its name, and any other may load files beside it.
func asides(file string) (sameFolder, sameName string) {
	name, _, _ := strings.Cut(filepath.Base(file), ".")
	return name + asideSuffix, "../" + filepath.Base(filepath.Dir(file)) + asideSuffix + "/" + name
}

func callAside(aside string) string {
	return `earlier="$(dirname "$0")"/` + text.ShellWord(aside) + "\n" +
		`if [ -x "$earlier" ]; then exec "$earlier" "$@"; fi` + "\n"
}

// moveHook keeps a relative link pointing at the same file.
func moveHook(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	link, err := os.Readlink(from)
	if err != nil || filepath.IsAbs(link) || filepath.Dir(from) == filepath.Dir(to) {
		return os.Rename(from, to)
	}
	if link, err = filepath.Rel(filepath.Dir(to), filepath.Join(filepath.Dir(from), link)); err != nil {
		return err
	}
	if err := os.Symlink(link, to); err != nil {
		return err
	}
	return os.Remove(from)
}

func (s *Setup) removeFromHook(file string, b block) error {
	current, err := readOptional(file)
	if _, _, found := b.find(current); err != nil || !found {
		return err
	}
	content := b.cutFrom(current)
	if strings.ReplaceAll(content, "\r\n", "\n") == createdHeader {
		content = ""
	}
	sameFolder, sameName := asides(file)
	for _, aside := range []string{sameFolder, sameName} {
		source := filepath.Join(filepath.Dir(file), aside)
		if content == createdHeader+callAside(aside) && exists(source) {
			s.step("restored", file, func() error {
				err := errors.Join(os.Remove(file), moveHook(source, file))
				_ = os.Remove(filepath.Dir(source)) // only if that left it empty
				return err
			})
			return nil
		}
	}
	s.write(file, current, content, 0o755)
	return nil
}
