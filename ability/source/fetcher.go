package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"git-loopengine/internal/memo"
	"git-loopengine/internal/npm/npmrc"
	"git-loopengine/internal/npm/npmspec"
)

// Options say where a Fetcher works and what it may use.
type Options struct {
	// Project is the absolute root of the project. npm's configuration is looked up from there,
	// and recorded paths are relative to it.
	Project string
	// Repository is the top of the work tree. A path inside it is recorded as a relative one.
	Repository string
	// ReadFile reads the package managers' settings. Nil means from the disk.
	ReadFile func(name string) ([]byte, error)
	// Notify, if set, tells the user why a fetch is waiting.
	Notify func(string)
	// Cwd is the base of the relative paths that the user types.
	Cwd string
	// Offline allows only the cache and paths on this machine.
	Offline bool
	Git     Transport
	// Progress is the terminal, or nil if there is none. Without one, nothing prompts.
	Progress io.Writer
}

// ErrChanged says that a source answered, but not with the content that is pinned.
var ErrChanged = errors.New("the source no longer has the content that was installed")

var errNotCached = errors.New("it is not in the cache; run the command without --offline")

// Fetcher gets packages, and asks each source only once. It is safe for concurrent use.
type Fetcher struct {
	*downloader
	cache *cache

	packages   memo.Table[packageKey, *Package]
	checkouts  memo.Table[packageKey, checkout]
	packuments memo.Table[string, *packument]
	refs       memo.Table[string, refList]
	builtIn    memo.Table[struct{}, npmrc.Registry]
}

// packageKey keeps the answers of the source itself apart from those that the cache may give.
type packageKey struct {
	location string
	fresh    bool
}

// NewFetcher returns a Fetcher, which must be closed.
func NewFetcher(options Options) *Fetcher {
	if options.ReadFile == nil {
		options.ReadFile = os.ReadFile
	}
	npm := sync.OnceValues(func() (*npmrc.Config, error) { return npmrc.Load(options.Project, options.ReadFile) })
	return &Fetcher{
		downloader: &downloader{options: options, progress: progress{terminal: options.Progress}, npm: npm},
		cache:      newCache(),
	}
}

// Close releases the files of every package that was fetched.
func (f *Fetcher) Close() error {
	return f.cache.close()
}

// Fetch gets the package that a spec names, as the user typed it.
func (f *Fetcher) Fetch(ctx context.Context, spec string) (*Package, error) {
	s, err := npmspec.Parse(spec)
	if err != nil {
		return nil, err
	}
	if isRelative(s.Path) && f.options.Cwd != "" {
		relative, err := filepath.Rel(f.options.Project, filepath.Join(f.options.Cwd, s.Path))
		if err != nil {
			return nil, err
		}
		s = s.WithPath(filepath.ToSlash(relative))
	}
	return f.fetch(ctx, f.portable(s), false)
}

// FetchRecorded is Fetch for a spec whose path is relative to the project.
func (f *Fetcher) FetchRecorded(ctx context.Context, spec string) (*Package, error) {
	s, err := npmspec.Parse(spec)
	if err != nil {
		return nil, err
	}
	return f.fetch(ctx, f.portable(s), false)
}

// FetchPinned gets exactly the pinned package, from the cache if it is there.
func (f *Fetcher) FetchPinned(ctx context.Context, pin Pin) (*Package, error) {
	resolved, err := parseResolved(pin)
	if err != nil {
		return nil, err
	}
	cached := f.cache.load(pin.Integrity)
	if cached != nil && cached.Name == pin.Name && cached.Version == pin.Version {
		return f.present(cached, resolved, pin.Spec, pin.Resolved), nil
	}
	p, err := f.refetch(ctx, pin, resolved)
	if err != nil && f.cache.wasDamaged(pin.Integrity) {
		err = fmt.Errorf("the cached copy was damaged; %w", err)
	}
	return p, err
}

// refetch gets the pinned package from its source, whatever the cache holds.
func (f *Fetcher) refetch(ctx context.Context, pin Pin, resolved npmspec.Spec) (*Package, error) {
	p, err := f.fetch(ctx, resolved, true)
	if err != nil {
		return nil, err
	}
	if p.Integrity != pin.Integrity || p.Name != pin.Name || p.Version != pin.Version {
		return nil, fmt.Errorf("%s: %w (it has %s %s, %s)", resolved, ErrChanged, p.Name, p.Version, p.Integrity)
	}
	p.Pin = pin
	return p, nil
}

func parseResolved(pin Pin) (npmspec.Spec, error) {
	s, err := npmspec.Parse(pin.Resolved)
	if err != nil {
		return s, fmt.Errorf("the recorded source of %s: %w", pin.Name, err)
	}
	s.Checksum = "" // the pin's integrity takes its place
	return s, nil
}

// fetch returns a Package of the caller's own. With fresh, its content does not come from the cache.
func (f *Fetcher) fetch(ctx context.Context, s npmspec.Spec, fresh bool) (*Package, error) {
	content, resolved, err := f.fromSource(ctx, s, fresh)
	if isDiskFull(err) {
		// The system's folder for temporary files may be on another disk.
		f.cache.full.Store(true)
		f.packages.Clear()
		f.checkouts.Clear()
		content, resolved, err = f.fromSource(ctx, s, fresh)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, f.withPathHint(s, cannotFetch(s, err))
	}
	resolved.Alias = ""
	p := f.present(content, resolved, s.String(), resolved.String())
	if len(s.Withheld) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s may be secret and was left out of the recorded URL; "+
			"if the server needs it, upgrade with --spec and the whole URL",
			strings.Join(s.Withheld, ", ")))
	}
	return p, nil
}

func (f *Fetcher) fromSource(
	ctx context.Context, s npmspec.Spec, fresh bool,
) (content *Package, resolved npmspec.Spec, err error) {
	switch s.Kind {
	case npmspec.Registry:
		return f.fromRegistry(ctx, s, fresh)
	case npmspec.Git:
		return f.fromGit(ctx, s, fresh)
	case npmspec.Path:
		content, err = f.fromPath(ctx, s)
		s.Location = "file:" + filepath.ToSlash(s.Path)
	case npmspec.Web, npmspec.Bucket:
		content, err = f.fromURL(ctx, s, fresh)
	default:
		err = errors.ErrUnsupported
	}
	return content, s, err
}

func cannotFetch(s npmspec.Spec, err error) error {
	if s.Kind == npmspec.Registry {
		s.Location = "" // the error names the registry where that matters
	}
	return fmt.Errorf("cannot fetch %s: %w", s, err)
}

// withPathHint helps a user who typed a path that npm's grammar reads as a name or as GitHub's owner/repository.
func (f *Fetcher) withPathHint(s npmspec.Spec, err error) error {
	if _, statErr := os.Stat(filepath.Join(f.options.Cwd, s.String())); statErr != nil || s.Local() {
		return err
	}
	return fmt.Errorf("%w\nfor the path of that name, write ./%s", err, s)
}

// present returns a copy of a shared package, with its origin filled in.
func (f *Fetcher) present(content *Package, source npmspec.Spec, spec, resolved string) *Package {
	p := *content
	p.Spec, p.Resolved, p.Origin, p.Local = spec, resolved, source.Location, source.Local()
	p.Notes = slices.Clone(p.Notes)
	if f.cache.wasDamaged(p.Integrity) {
		p.Notes = append(p.Notes,
			fmt.Sprintf("the cached copy of %s %s was damaged, so it was fetched again", p.Name, p.Version))
	}
	return &p
}
