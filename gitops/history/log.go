package history

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// LogOptions narrow a log down.
type LogOptions struct {
	Agent string
	// Target is an ability's name, or a path as the user typed it.
	Target string
	// Limit is the most events to return, or 0 for all.
	Limit int
}

// Log is the history of abilities, newest first.
type Log struct {
	// Path is the target's path in the repository, if it is not an ability.
	Path string `json:"path,omitempty"`
	// Origin is the ability that the path belongs to at HEAD, if any.
	Origin *Origin `json:"origin,omitempty"`
	Events []Event `json:"events"`
}

// ReadLog returns the history that leads up to HEAD.
func ReadLog(ctx context.Context, l *project.Locator, formatter project.Formatter, options LogOptions) (*Log, error) {
	differ, err := NewDiffer(l, func(a project.Ability) project.Ignore { return formatter.Ignore(ctx, a) })
	if err != nil {
		return nil, err
	}
	all, err := differ.events("HEAD")
	if err != nil {
		return nil, err
	}
	log := &Log{Events: onceEach(all)}
	if options.Agent != "" {
		if log.Events = ofAgent(log.Events, agent.TypedID(options.Agent)); len(log.Events) == 0 {
			if _, unknown := l.Agents(differ.Head, options.Agent); unknown != nil {
				return nil, unknown
			}
		}
	}
	isTarget := func(event Event) bool { return event.Ability == options.Target }
	if slices.ContainsFunc(all, isTarget) {
		log.Events = slices.DeleteFunc(log.Events, func(event Event) bool { return !isTarget(event) })
	} else if options.Target != "" {
		if err := log.narrowToPath(l, differ, options.Target); err != nil {
			return nil, err
		}
		if _, missing := os.Lstat(l.Path(log.Path)); missing != nil && len(log.Events) == 0 {
			return nil, unknownTarget(options.Target, all)
		}
	}
	if options.Limit > 0 {
		log.Events = log.Events[:min(options.Limit, len(log.Events))]
	}
	log.Events = append([]Event{}, log.Events...)
	return log, nil
}

// onceEach drops the copy that a merge leaves of an install that was made on both branches.
func onceEach(events []Event) []Event {
	latest := map[Subject]AbilityChange{}
	var kept []Event
	for _, event := range slices.Backward(events) {
		if event.Action != Edit {
			last := latest[event.Subject]
			// Without a digest, two upgrades within one version look alike.
			if last.Action == event.Action && last.From == event.From && last.Pin() == event.Pin() &&
				(last.Integrity != "" || last.From != last.Version) {
				continue
			}
			latest[event.Subject] = event.AbilityChange
		}
		if event.Action == Move {
			delete(latest, event.Earlier())
		}
		kept = append(kept, event)
	}
	slices.Reverse(kept)
	return kept
}

// ofAgent keeps the events of an agent, under its earlier names too. It may be one that is gone.
func ofAgent(events []Event, id string) []Event {
	wanted := map[Subject]bool{}
	var kept []Event
	for _, event := range events {
		if is, renamed := wanted[event.Subject]; !is && (renamed || event.Agent != id) {
			continue
		}
		kept = append(kept, event)
		if event.Action == Move {
			wanted[event.Subject], wanted[event.Earlier()] = false, true
		}
	}
	return kept
}

func (log *Log) narrowToPath(l *project.Locator, differ *Differ, typed string) (err error) {
	if log.Path, err = inRepository(l, typed); err != nil {
		return err
	}
	if log.Origin, err = differ.origin(log.Path); err != nil {
		return err
	}
	paths := map[string]bool{log.Path: true}
	if log.Origin != nil {
		paths[log.Origin.Installed] = true
	}
	var kept []Event
	for _, event := range log.Events {
		concerned := false
		for _, at := range slices.Collect(maps.Keys(paths)) {
			concerned = concerned || slices.ContainsFunc(event.files(), func(file string) bool {
				return files.Within(file, at)
			})
			if dir := event.Path(""); event.Action == Move && files.Within(at, dir) {
				paths[event.Earlier().Path(at[len(dir):])] = true
				concerned = concerned || log.Origin != nil && log.Origin.Ability == event.Ability
			}
		}
		if concerned {
			kept = append(kept, event)
		}
	}
	log.Events = kept
	return nil
}

func inRepository(l *project.Locator, typed string) (string, error) {
	if !filepath.IsAbs(typed) {
		typed = filepath.Join(l.Path(l.Dir), typed)
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(typed)); err == nil {
		typed = filepath.Join(dir, filepath.Base(typed)) // git gives the top without links
	}
	relative, err := filepath.Rel(l.Top, typed)
	if err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%s is outside the repository", typed)
	}
	return path.Clean(filepath.ToSlash(relative)), nil
}

func unknownTarget(target string, events []Event) error {
	names := map[string]bool{}
	for _, event := range events {
		names[event.Ability] = true
	}
	return text.Unknown("ability or file", target, " in this history", sets.SortedKeys(names),
		"no ability was ever installed")
}
