package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"testing/fstest"
	"time"

	"github.com/klauspost/compress/gzip"
)

// packArchive returns one folder, laid out as a prefix with bin/ and share/. No owner, umask or
// clock of the building machine gets in, so the same files give the same checksum.
func packArchive(version string, p platform) (file string, archive []byte, err error) {
	top, files := fmt.Sprintf("%s-%s-%s", name, version, p), fstest.MapFS{}
	if err := errors.Join(collect(files, top+"/bin", p.programsDir(), 0o755),
		collect(files, top+"/share", shareDir, 0o644)); err != nil {
		return "", nil, err
	}
	var out bytes.Buffer
	if p.os == "windows" {
		zipped := zip.NewWriter(&out)
		err = errors.Join(zipped.AddFS(files), zipped.Close())
		return top + ".zip", out.Bytes(), err
	}
	compressed := gzip.NewWriter(&out)
	tarred := tar.NewWriter(compressed)
	err = errors.Join(tarred.AddFS(files), tarred.Close(), compressed.Close())
	return top + ".tar.gz", out.Bytes(), err
}

// collect puts what the folder from holds into files, below to.
func collect(files fstest.MapFS, to, from string, mode fs.FileMode) error {
	source, modified := os.DirFS(from), time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	folder := &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: modified}
	files[path.Dir(to)] = folder
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			files[path.Join(to, name)] = folder
			return err
		}
		data, err := fs.ReadFile(source, name)
		files[path.Join(to, name)] = &fstest.MapFile{Data: data, Mode: mode, ModTime: modified}
		return err
	})
}
