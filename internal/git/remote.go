package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

// Remote reaches the repositories that packages come from, with the user's own credentials and URL rewrites.
// An address is a URL or an absolute path. Only with prompt may git ask the user anything.
type Remote struct{}

// ownRepositoryVars would point git at the user's repository, as they do inside a hook.
var ownRepositoryVars = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE",
	"GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH",
	"GIT_REPLACE_REF_BASE",
	"GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

func outsideRepository() runner {
	env := slices.DeleteFunc(environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(ownRepositoryVars, name)
	})
	return runner{Env: env}.withEnv("GIT_NO_REPLACE_OBJECTS=1").withConfig("protocol.ext.allow=never",
		"core.hooksPath="+os.DevNull)
}

// inPlace runs git in the repository at dir, and not in one above it. Git finds it by itself,
// because only then does it check who owns it.
func inPlace(dir string) (runner, error) {
	physical, err := filepath.EvalSymlinks(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s does not exist", dir)
	}
	git := outsideRepository().withConfig("safe.bareRepository=all").
		withEnv("GIT_CEILING_DIRECTORIES="+filepath.Dir(physical), "GIT_TERMINAL_PROMPT=0")
	git.Dir = physical
	return git, err
}

func explainInPlace(dir string, err error) error {
	if failed, ok := errors.AsType[*Error](err); ok && strings.Contains(failed.Stderr, "not a git repository") {
		return fmt.Errorf("%s is not the top of a git repository; a folder inside one is named with #path:FOLDER", dir)
	}
	return err
}

// Refs maps HEAD and the full name of each ref to its commit, never to a tag object.
func (Remote) Refs(ctx context.Context, address string, prompt bool) (map[string]string, error) {
	out, err := listRefs(ctx, address, prompt)
	if err != nil {
		return nil, err
	}
	commits := map[string]string{}
	for line := range strings.Lines(string(out)) {
		// An annotated tag's commit follows it, under the tag's name with ^{}.
		if i := strings.IndexAny(line, " \t"); i > 0 {
			commits[strings.TrimSuffix(strings.TrimRight(line[i+1:], "\r\n"), "^{}")] = line[:i]
		}
	}
	return commits, nil
}

func listRefs(ctx context.Context, address string, prompt bool) ([]byte, error) {
	if !filepath.IsAbs(address) {
		// No repository's own settings apply to the download, so none may apply here.
		return connect(ctx, outsideRepository().withEnv("GIT_DIR="+os.DevNull), address, prompt, "ls-remote",
			"--", address)
	}
	git, err := inPlace(address)
	if err != nil {
		return nil, err
	}
	out, err := git.output(ctx, "show-ref", "--head", "--dereference")
	if ExitCode(err) == 1 {
		return nil, nil // it has no refs
	}
	return out, explainInPlace(address, err)
}

// Hexadecimal digits in a whole object id.
const (
	sha1Digits   = 40
	sha256Digits = 64
)

// Download makes the empty folder dir a repository that has commit, if the remote has it.
// For an id that is abbreviated or empty, it takes the history of all branches and tags.
func (r Remote) Download(ctx context.Context, address, commit, dir string, prompt bool) error {
	digits := len(commit)
	whole := digits == sha1Digits || digits == sha256Digits
	if !whole {
		refs, err := r.Refs(ctx, address, prompt)
		if err != nil {
			return err
		}
		for _, id := range refs {
			digits = len(id)
		}
	}
	format := "sha1"
	if digits == sha256Digits {
		format = "sha256"
	}
	// A pack that is kept whole reaches the disk as it arrives, which is how progress is seen.
	git := outsideRepository().withEnv("GIT_DIR="+dir).withConfig("fetch.unpackLimit=1",
		"core.fsync=none").withConfig(lowMemory...)
	if _, err := git.output(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
		return err
	}
	fetch := func(args ...string) error {
		_, err := connect(ctx, git, address, prompt, append([]string{
			"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance",
			"--no-recurse-submodules",
		}, args...)...)
		return err
	}
	if whole {
		if err := fetch("--depth=1", "--", address, commit); !needsHistory(err) {
			return err
		}
	}
	return fetch("--", address, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
}

// needsHistory reports whether the server was reached but will not send one commit by its id.
func needsHistory(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc([]string{"unadvertised object", "not our ref", "shallow", "not valid"},
		func(sign string) bool {
			return strings.Contains(failed.Stderr, sign)
		})
}

// connect runs a call that talks to address. Its error holds none of the address's credentials.
func connect(ctx context.Context, git runner, address string, prompt bool, args ...string) ([]byte, error) {
	if !prompt {
		git = git.withEnv("GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
	}
	var stdout, stderr bytes.Buffer
	cmd := git.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if !prompt {
		detachFromTerminal(cmd)
	}
	err := failure(ctx, args[0], cmd.Run(), &stderr)
	if failed, ok := errors.AsType[*Error](err); ok {
		failed.Stderr = text.Printable(text.WithoutSecretsOf(address, strings.ReplaceAll(failed.Stderr, "\r", "")))
		if strings.Contains(failed.Stderr, "terminal prompts disabled") ||
			strings.Contains(failed.Stderr, "Authentication failed") {
			return nil, fmt.Errorf("%w\nthe server wants credentials that git does not have; "+
				"see `git help credentials`", err)
		}
	}
	return stdout.Bytes(), err
}

// Read hands use the first of revisions that the repository at dir has, and does not call it if there is none.
// It starts one process.
func (Remote) Read(
	ctx context.Context, dir string, revisions []string, use func(revision, commit string, tree fs.FS) error,
) error {
	git, err := inPlace(dir)
	if err != nil {
		return err
	}
	objects := newObjects(ctx, git)
	defer objects.Close()
	var names []string
	for _, revision := range revisions {
		names = append(names, revision+"^{commit}", revision+"^{commit}^{tree}")
	}
	headers, err := objects.Headers(names...)
	if err != nil {
		return explainInPlace(dir, err)
	}
	for i, revision := range revisions {
		if commit, tree := headers[2*i], headers[2*i+1]; tree.ID != "" {
			return use(revision, string(commit.ID), foreignTree{objects.Tree(tree.ID)})
		}
	}
	return nil
}
