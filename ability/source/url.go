package source

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/sibling"
	"git-loopengine/internal/text"
)

// fromURL always asks the server, as a URL may give other content each time. Offline it is what the URL last gave.
func (f *Fetcher) fromURL(ctx context.Context, s npmspec.Spec, fresh bool) (*Package, error) {
	location := s.URLs[0] + "#" + s.Subdir + "?" + s.Checksum
	if f.options.Offline && !fresh {
		if p := f.cache.lastFrom(location); p != nil {
			return p, nil
		}
	}
	return f.packages.Get(packageKey{location: location}, func() (*Package, error) {
		fetch := f.fromWeb
		if s.Kind == npmspec.Bucket {
			fetch = f.fromBucket
		}
		p, err := fetch(ctx, s)
		if err == nil {
			remember(f.cache, location, p.Integrity)
		}
		return p, err
	})
}

func (f *Fetcher) fromWeb(ctx context.Context, s npmspec.Spec) (*Package, error) {
	expected, err := parseChecksum(s.Checksum)
	if err != nil {
		return nil, err
	}
	if config, err := f.npm(); err == nil && config.Get("allow-remote") == "none" {
		return nil, errors.New("npm's setting allow-remote=none forbids packages from a URL")
	}
	address, err := url.Parse(s.URLs[0])
	if err != nil {
		return nil, errors.New("the URL is malformed")
	}
	return f.downloadArchive(ctx, request{url: address}, s.Subdir, expected)
}

func (f *Fetcher) downloadArchive(
	ctx context.Context, r request, subdir string, expected checksum,
) (p *Package, err error) {
	err = f.download(ctx, r, func(ctx context.Context, body io.Reader) error {
		p, err = f.cache.storeArchive(ctx, body, subdir, expected)
		return err
	})
	return p, err
}

// fromBucket leaves the download to a program of its own, because the cloud SDKs are slow to start.
func (f *Fetcher) fromBucket(ctx context.Context, s npmspec.Spec) (*Package, error) {
	dir, err := temporary(f.cache, os.MkdirTemp)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	archive := filepath.Join(dir, "archive")
	err = f.watch(ctx, transfer{received: sizeOf(dir), limit: maxArchiveBytes}, func(ctx context.Context) error {
		program, err := sibling.Find(sibling.Fetch)
		if err != nil {
			return err
		}
		helper := exec.CommandContext(ctx, program, archive)
		helper.Stdin = strings.NewReader(s.URLs[0]) // any user can read a command line
		helper.WaitDelay = watchInterval
		out, err := helper.CombinedOutput()
		if err != nil && len(out) > 0 {
			return errors.New(text.Printable(strings.TrimSpace(string(out))))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return f.cache.storeArchiveFile(ctx, archive, s)
}
