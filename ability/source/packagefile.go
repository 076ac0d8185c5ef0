package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/npm/packlist"
	"git-loopengine/internal/text"
)

const (
	packageFile = "package.json"
	// maxNameBytes is npm's limit.
	maxNameBytes = 214
)

var errNoPackageFile = errors.New("it has no " + packageFile)

// packageJSON is what fetching needs to know of a package.json.
type packageJSON struct {
	name, version string
	packing       packlist.Manifest
	// bins are the files that npm makes executable.
	bins        []string
	buildScript string
}

func readPackageFile(size int64, read func() ([]byte, error)) (packageJSON, error) {
	var p packageJSON
	if size > MaxConfigBytes {
		return p, fmt.Errorf("%s is over the limit of %d MiB", packageFile, MaxConfigBytes>>20)
	}
	data, err := read()
	if err != nil {
		return p, err
	}
	if data, err = text.Decode(data); err != nil {
		return p, fmt.Errorf("%s: %w", packageFile, err)
	}
	failAt := func(offset int, problem string) error {
		line, _ := text.Position(data, offset)
		return fmt.Errorf("%s:%d: %s", packageFile, line, problem)
	}
	// A struct would also take "Name" for "name", which npm does not.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return p, failAt(int(syntax.Offset)-1, "not valid JSON: "+syntax.Error())
		}
		return p, failAt(0, "not a JSON object")
	}
	invalid := func(key, wanted string) error {
		if fields[key] == nil {
			return failAt(0, fmt.Sprintf("%q is missing; it must be %s", key, wanted))
		}
		return failAt(bytes.Index(data, []byte(`"`+key+`"`)), fmt.Sprintf("%q must be %s", key, wanted))
	}
	if p.name = strings.TrimSpace(lenient[string](fields["name"])); !npmspec.ValidName(p.name) ||
		len(p.name) > maxNameBytes {
		return p, invalid("name", "an npm package name, such as order-tools or @acme/order-tools")
	}
	version, build, hasBuild := strings.Cut(strings.TrimSpace(lenient[string](fields["version"])), "+")
	if p.version = npmrange.Clean(version); hasBuild {
		p.version += "+" + build
	}
	if !npmrange.Valid(p.version) {
		return p, invalid("version", "a version such as 1.0.0")
	}
	if files := fields["files"]; files != nil && json.Unmarshal(files, &p.packing.Files) != nil {
		return p, invalid("files", "a list of strings")
	}
	for _, bin := range append(slices.Sorted(maps.Values(lenient[map[string]string](fields["bin"]))),
		lenient[string](fields["bin"])) {
		p.bins = append(p.bins, path.Join("/", strings.ReplaceAll(bin, `\`, "/"))[1:])
	}
	p.packing.Always = slices.DeleteFunc(append([]string{lenient[string](fields["browser"]),
		lenient[string](fields["main"])}, p.bins...),
		func(target string) bool { return target == "" })
	scripts := lenient[map[string]string](fields["scripts"])
	for _, name := range []string{"build", "prepack", "prepare"} {
		if scripts[name] != "" {
			p.buildScript = name
			break
		}
	}
	return p, nil
}

// lenient reads a field that npm passes over when it is missing or of another type.
func lenient[T any](field json.RawMessage) (value T) {
	_ = json.Unmarshal(field, &value)
	return value
}
