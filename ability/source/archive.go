package source

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/npm/npmspec"
)

func (c *cache) storeArchiveFile(ctx context.Context, name string, s npmspec.Spec) (*Package, error) {
	expected, err := parseChecksum(s.Checksum)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return c.storeArchive(ctx, file, s.Subdir, expected)
}

// storeArchive reads a tarball or a zip archive in one pass. No name in it ever becomes a path on disk.
func (c *cache) storeArchive(ctx context.Context, r io.Reader, subdir string, expected checksum) (*Package, error) {
	return c.store(func(w *bundleWriter) error {
		hashes := newHashes(expected)
		raw := bufio.NewReaderSize(io.TeeReader(limited(ctx, r, maxArchiveBytes, errTooLarge), hashes), bufferBytes)
		start, err := raw.Peek(4)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		u := unpacker{bundle: w}
		isZip := string(start) == zipMagic
		if isZip {
			err = u.unzip(ctx, raw, c)
		} else {
			err = u.untar(ctx, raw, strings.HasPrefix(string(start), gzipMagic))
		}
		if err != nil {
			return err
		}
		if err := hashes.verify(); err != nil {
			return err
		}
		if !isZip && subdir == "" {
			w.Integrity = hashes.integrity()
		}
		return u.keepRoot(subdir)
	})
}

const (
	tarBlock  = 512
	zipMagic  = "PK\x03\x04"
	gzipMagic = "\x1f\x8b"
)

type unpacker struct {
	listing
	bundle *bundleWriter
}

func (u *unpacker) untar(ctx context.Context, raw io.Reader, gzipped bool) error {
	content := raw
	if gzipped {
		inflated, err := gzip.NewReader(raw)
		if err != nil {
			return damagedArchive(err)
		}
		content = limited(ctx, inflated, maxArchiveBytes, errTooLarge)
	}
	counted := &countedBody{r: content}
	archive := tar.NewReader(counted)
	for {
		if _, err := io.Copy(io.Discard, archive); err != nil {
			return damagedArchive(err)
		}
		entryEnd := counted.count.Load()
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && !gzipped && counted.count.Load()-entryEnd < tarBlock:
			// Only its closing blocks show that a plain archive is whole.
			return damagedArchive(io.ErrUnexpectedEOF)
		case errors.Is(err, io.EOF):
			// The checksums cover what follows the last entry, too. Some tools pad the compressed stream.
			if _, err = io.Copy(io.Discard, content); err == nil || errors.Is(err, gzip.ErrHeader) {
				_, err = io.Copy(io.Discard, raw)
			}
			return damagedArchive(err)
		case u.seen == 0 && (errors.Is(err, tar.ErrHeader) || !gzipped && errors.Is(err, io.ErrUnexpectedEOF)):
			return errors.New("it is neither a tarball nor a zip archive; a git repository's URL starts with git+")
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return damagedArchive(err)
		}
		mode := header.FileInfo().Mode()
		switch header.Typeflag {
		case tar.TypeLink:
			mode |= fs.ModeSymlink
		case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		default:
			mode |= fs.ModeIrregular
		}
		if err := u.take(ctx, header.Name, mode, header.Size, archive); err != nil {
			return damagedArchive(err)
		}
	}
}

// maxZipDirectoryBytes bounds a zip archive's table of contents, which is held in memory.
const maxZipDirectoryBytes = 16 << 20

func (u *unpacker) unzip(ctx context.Context, raw io.Reader, c *cache) error {
	spool, err := temporary(c, os.CreateTemp)
	if err != nil {
		return err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	size, err := io.Copy(spool, raw)
	if err != nil {
		return err
	}
	metered := &meteredFile{spool, maxZipDirectoryBytes}
	archive, err := zip.NewReader(metered, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damagedArchive(err)
	}
	metered.left = 2 * maxArchiveBytes
	for _, file := range archive.File {
		content, err := file.Open()
		if err == nil {
			// Archives made on Windows may use its separator.
			name, mode := strings.ReplaceAll(file.Name, `\`, "/"), file.Mode()
			if strings.HasSuffix(name, "/") {
				mode |= fs.ModeDir
			}
			files := u.files
			if err = u.take(ctx, name, mode, int64(file.UncompressedSize64), content); err == nil && u.files > files {
				_, err = io.Copy(io.Discard, content) // reaching the end checks the CRC
			}
			_ = content.Close()
		}
		if err != nil {
			return damagedArchive(err)
		}
	}
	return nil
}

// meteredFile fails once more than left bytes were read.
type meteredFile struct {
	file io.ReaderAt
	left int
}

func (m *meteredFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if m.left -= len(buffer); m.left < 0 {
		return 0, errTooManyFiles
	}
	return m.file.ReadAt(buffer, offset)
}

func damagedArchive(err error) error {
	for _, damage := range []error{io.ErrUnexpectedEOF, gzip.ErrChecksum, gzip.ErrHeader, tar.ErrHeader, zip.ErrFormat,
		zip.ErrChecksum} {
		if errors.Is(err, damage) {
			return fmt.Errorf("the archive is damaged or cut short: %w", err)
		}
	}
	return err
}

func (u *unpacker) take(ctx context.Context, name string, mode fs.FileMode, size int64, content io.Reader) error {
	if err := u.see(ctx, name); err != nil {
		return err
	}
	switch clean := path.Clean(name); {
	case mode.IsDir():
	case path.IsAbs(name) || clean == "." ||
		slices.Contains(strings.Split(strings.ReplaceAll(name, `\`, "/"), "/"), ".."):
		u.skip(strings.TrimPrefix(name, "./"), SkippedUnsafe)
	case mode&fs.ModeSymlink != 0:
		u.skip(clean, SkippedLink)
	case !mode.IsRegular():
		u.skip(clean, SkippedSpecial)
	default:
		if admitted, err := u.admit(clean, size); !admitted {
			return err
		}
		return u.bundle.add(clean, mode&0o100 != 0, size, content)
	}
	return nil
}

// keepRoot makes paths relative to the package's folder, and drops the files outside it.
func (u *unpacker) keepRoot(subdir string) error {
	root, err := findRoot(u.bundle.Entries, subdir)
	if err != nil {
		return err
	}
	var kept []entry
	for _, e := range u.bundle.Entries {
		var inside bool
		if e.Path, inside = strings.CutPrefix(e.Path, root); inside {
			kept = append(kept, e)
		}
	}
	u.bundle.Entries = kept
	for _, skipped := range u.skipped {
		if name, inside := strings.CutPrefix(skipped.Path, root); inside || skipped.Reason == SkippedUnsafe {
			u.bundle.Skipped = append(u.bundle.Skipped, Skipped{name, skipped.Reason})
		}
	}
	return nil
}

// findRoot returns the folder, with its final slash, that holds package.json. An archive's
// single top folder need not be spelled out in subdir, which may hold wildcards.
func findRoot(entries []entry, subdir string) (string, error) {
	for _, top := range []string{"package", "", "*"} {
		var roots []string
		for _, e := range entries {
			if matched, _ := path.Match(path.Join(top, subdir, packageFile), e.Path); matched {
				roots = append(roots, strings.TrimSuffix(e.Path, packageFile))
			}
		}
		switch roots = slices.Compact(roots); {
		case len(roots) == 1:
			return roots[0], nil
		case len(roots) > 1:
			return "", fmt.Errorf("both %q and %q hold a package; name one after the archive's name, "+
				"as ARCHIVE//FOLDER", roots[0], roots[1])
		}
	}
	if subdir != "" {
		return "", fmt.Errorf("%w in %q", errNoPackageFile, subdir)
	}
	return "", fmt.Errorf("%w at the top; name the package's folder after the archive's name, as ARCHIVE//FOLDER",
		errNoPackageFile)
}
