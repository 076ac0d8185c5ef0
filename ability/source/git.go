package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/text"
)

// Transport reaches git repositories. An address is a URL or an absolute path.
// Only with prompt may git ask the user for credentials.
type Transport interface {
	// Refs maps HEAD and the full name of each ref to its commit, never to a tag object.
	Refs(ctx context.Context, address string, prompt bool) (map[string]string, error)
	// Download makes the empty folder dir a repository that has commit, if the remote has it.
	// For an id that is abbreviated or empty, it takes the history of all branches and tags.
	Download(ctx context.Context, address, commit, dir string, prompt bool) error
	// Read hands use the first of revisions that the repository at dir has, and does not call it if there is none.
	// The tree is a commitTree, in which a submodule has the mode fs.ModeIrregular.
	Read(ctx context.Context, dir string, revisions []string, use func(revision, commit string, tree fs.FS) error) error
}

const (
	tagPrefix    = "refs/tags/"
	branchPrefix = "refs/heads/"
)

// refList is what a repository advertises.
type refList struct {
	commits map[string]string
	// addresses are those of the spec, less the ones that failed.
	addresses []string
}

// checkout is the package in a commit, and the tag that led there, if any.
type checkout struct {
	content     *Package
	commit, tag string
}

// fromGit returns a package and the spec of its commit.
func (f *Fetcher) fromGit(ctx context.Context, s npmspec.Spec, fresh bool) (*Package, npmspec.Spec, error) {
	resolved, err := f.resolveRef(ctx, s)
	if err != nil {
		return nil, s, err
	}
	key := npmspec.Spec{Kind: npmspec.Git, Location: s.Location, Ref: resolved.Ref, Subdir: s.Subdir}
	found, err := f.checkouts.Get(packageKey{key.String(), fresh && !s.Local()}, func() (checkout, error) {
		if !s.Local() {
			return f.fromRemote(ctx, resolved, key, fresh)
		}
		dir, err := f.locate(s.Path)
		if err != nil {
			return checkout{}, err
		}
		return f.readCommit(ctx, dir, resolved)
	})
	resolved.Ref, resolved.Tag = found.commit, cmp.Or(found.tag, resolved.Tag)
	return found.content, resolved, err
}

// resolveRef turns a range, or a remote's branch or tag, into a commit.
// A local one is looked up as it is read, which saves a process.
func (f *Fetcher) resolveRef(ctx context.Context, s npmspec.Spec) (npmspec.Spec, error) {
	if npmspec.IsCommit(s.Ref) {
		s.Ref = strings.ToLower(s.Ref)
		return s, nil
	}
	if s.Tag = ""; s.Local() && s.Range == "" {
		return s, nil
	}
	refs, err := f.listRefs(ctx, s)
	if err != nil {
		return s, err
	}
	return refs.resolve(s)
}

func (r refList) resolve(s npmspec.Spec) (npmspec.Spec, error) {
	s.URLs = r.addresses
	if s.Range != "" {
		tags := r.versionTags()
		if own := r.seriesOf(s.Subdir, ""); s.Subdir != "" && len(own) > 0 {
			tags = own
		}
		tag, err := r.pick(tags, s.Range)
		return atTag(s, tag), err
	}
	for _, name := range refNames(s.Ref) {
		if commit, ok := r.commits[name]; ok {
			s.Ref, s.Tag = commit, tagOf(name)
			return s, nil
		}
	}
	if npmspec.MayBeCommit(s.Ref) {
		return s, nil
	}
	return s, r.noSuchRef(s.Ref)
}

// refNames lists what a ref may stand for. As in npm and git, a tag comes before a branch.
func refNames(ref string) []string {
	switch {
	case ref == "" || ref == "HEAD":
		return []string{"HEAD"}
	case strings.HasPrefix(ref, "refs/"), npmspec.IsCommit(ref):
		return []string{ref}
	}
	return []string{tagPrefix + ref, branchPrefix + ref, "refs/" + ref, "refs/" + ref + "/head"}
}

func tagOf(ref string) string {
	if tag, ok := strings.CutPrefix(ref, tagPrefix); ok {
		return tag
	}
	return ""
}

func (f *Fetcher) listRefs(ctx context.Context, s npmspec.Spec) (refList, error) {
	return f.refs.Get(s.Location+" "+strings.Join(s.URLs, " "), func() (refs refList, err error) {
		question := "refs of " + s.Location
		switch {
		case s.Local():
			var dir string
			if dir, err = f.locate(s.Path); err == nil {
				refs.commits, err = f.options.Git.Refs(ctx, dir, false)
			}
		case f.options.Offline:
			refs.addresses = s.URLs
			refs.commits, err = recall[map[string]string](f.cache, question)
		default:
			err = f.tryAddresses(ctx, s.URLs, func(ctx context.Context, address, _ string, prompt bool) (err error) {
				refs.addresses = []string{address}
				refs.commits, err = f.options.Git.Refs(ctx, address, prompt)
				return err
			})
			if err == nil {
				remember(f.cache, question, refs.commits)
			}
		}
		return refs, err
	})
}

// tryAddresses runs a transfer, each time with an empty folder, until one succeeds.
// Only the last may prompt: a user whose ssh key works is not to be asked for an https password.
func (f *Fetcher) tryAddresses(
	ctx context.Context, addresses []string, run func(ctx context.Context, address, dir string, prompt bool) error,
) error {
	var failures []error
	addresses = f.withSourceToken(addresses)
	for i, address := range addresses {
		dir, err := temporary(f.cache, os.MkdirTemp)
		if err != nil {
			return err
		}
		prompt := f.options.Progress != nil && i == len(addresses)-1
		err = f.watch(ctx, transfer{sizeOf(dir), maxRepositoryBytes, prompt}, func(ctx context.Context) error {
			return run(ctx, address, dir, prompt)
		})
		_ = os.RemoveAll(dir)
		if err == nil || errors.Is(err, errNotCached) {
			return err
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// withSourceToken puts first the address with the token of loopengine's own source for a GitHub owner, if there is one.
func (f *Fetcher) withSourceToken(addresses []string) []string {
	u, err := url.Parse(addresses[0])
	if err != nil || u.Scheme != "https" || u.Host != "github.com" || u.User != nil {
		return addresses
	}
	owner, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	if config, err := f.npm(); err == nil && config.GitHubToken(owner) != "" {
		u.User = url.UserPassword("x-access-token", config.GitHubToken(owner))
		return append([]string{u.String()}, addresses...)
	}
	return addresses
}

func (f *Fetcher) fromRemote(ctx context.Context, s, key npmspec.Spec, fresh bool) (found checkout, readErr error) {
	if !fresh {
		if cached := f.cache.lastFrom(key.String()); cached != nil {
			return checkout{content: cached, commit: s.Ref}, nil
		}
	}
	err := f.tryAddresses(ctx, s.URLs, func(transferCtx context.Context, address, dir string, prompt bool) error {
		err := f.options.Git.Download(transferCtx, address, s.Ref, dir, prompt)
		if err == nil {
			found, readErr = f.readCommit(ctx, dir, s)
		}
		return err
	})
	if err := cmp.Or(err, readErr); err != nil {
		return found, err
	}
	key.Ref = found.commit
	remember(f.cache, key.String(), found.content.Integrity)
	return found, nil
}

// readCommit packs a commit of the repository at dir.
func (f *Fetcher) readCommit(ctx context.Context, dir string, s npmspec.Spec) (found checkout, err error) {
	revisions := refNames(s.Ref)
	if npmspec.MayBeCommit(s.Ref) {
		revisions = append(revisions, s.Ref)
	}
	err = f.options.Git.Read(ctx, dir, revisions, func(revision, commit string, tree fs.FS) (err error) {
		if tree, err = fs.Sub(tree, cmp.Or(s.Subdir, ".")); err != nil {
			return err
		}
		found.commit, found.tag = commit, tagOf(revision)
		switch found.content, err = f.storeTree(ctx, tree); {
		case errors.Is(err, errNoPackageFile) && s.Subdir == "":
			return fmt.Errorf("%w at the top; name the package's folder with #path:FOLDER or #REF::path:FOLDER", err)
		case errors.Is(err, errNoPackageFile):
			return fmt.Errorf("%w in %q", err, s.Subdir)
		}
		return err
	})
	if err != nil || found.content != nil {
		return found, err
	}
	var refs refList
	if s.Local() {
		refs, _ = f.listRefs(ctx, s) // only to suggest other names
	}
	return found, refs.noSuchRef(s.Ref)
}

func (r refList) noSuchRef(ref string) error {
	switch {
	case ref == "":
		return errors.New("the repository has no default branch with a commit; name a branch after a #")
	case npmspec.IsCommit(ref):
		return fmt.Errorf("the repository has no commit %s", ref)
	}
	var names []string
	for name := range r.commits {
		names = append(names, strings.TrimPrefix(strings.TrimPrefix(name, tagPrefix), branchPrefix))
	}
	if near := text.Near(ref, names); len(near) > 0 {
		return fmt.Errorf("the repository has no branch, tag or commit %q; did you mean %s?",
			ref, text.OneLine(strings.Join(near, " or ")))
	}
	return fmt.Errorf("the repository has no branch, tag or commit %q", ref)
}
