// Command dist packs what `make dist` has put in dist/build: an archive for each platform with
// their checksums, and the folders of the npm packages.
//
//	dist VERSION OS-ARCH...
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const (
	name     = "git-loopengine"
	outDir   = "dist"
	buildDir = "dist/build"
	shareDir = "dist/build/share"
)

// platform has Go's names for a system and a processor.
type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "-" + p.arch }

func (p platform) programsDir() string { return filepath.Join(buildDir, p.String()) }

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("run `make dist`, which gives the version and the platforms")
	}
	version := args[0]
	if _, err := semver.StrictNewVersion(version); err != nil {
		return fmt.Errorf("npm takes no version %q; run `make dist VERSION=1.2.3`", version)
	}
	var platforms []platform
	for _, arg := range args[1:] {
		system, arch, _ := strings.Cut(arg, "-")
		platforms = append(platforms, platform{system, arch})
	}
	if err := removeLastRelease(); err != nil {
		return err
	}
	var checksums strings.Builder
	for _, p := range platforms {
		file, archive, err := packArchive(version, p)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(outDir, file), archive, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), file)
	}
	fmt.Print(checksums.String())
	return errors.Join(os.WriteFile(filepath.Join(outDir, "checksums.txt"), []byte(checksums.String()), 0o666),
		writeNpmPackages(version, platforms))
}

// removeLastRelease leaves nothing of another version to be published by mistake.
func removeLastRelease() error {
	archives, err := filepath.Glob(filepath.Join(outDir, name+"-*"))
	for _, path := range append(archives, npmDir) {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}
