package git

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// repoFiles writes files inside the repository's own folder as git would.
type repoFiles struct {
	// Config reads the settings once.
	Config func() (Config, error)
}

// sharedMode returns the permissions that core.sharedRepository gives a file or folder made with mode.
func (c Config) sharedMode(mode fs.FileMode) fs.FileMode {
	const key = "core.sharedrepository"
	number, notANumber := strconv.ParseUint(c[key], 8, 32)
	kept, shared := mode.Perm(), fs.FileMode(0o660)
	switch {
	case !c.Bool(key) || c[key] == "umask":
		return mode
	case slices.Contains([]string{"all", "world", "everybody", "2"}, c[key]):
		shared = 0o664
	case notANumber == nil && number > 2:
		kept, shared = 0, fs.FileMode(number)&0o666
	}
	if mode&0o200 == 0 {
		shared &^= 0o222
	}
	if mode&0o100 != 0 {
		shared |= shared & 0o444 >> 2
	}
	if mode.IsDir() && shared&0o060 != 0 {
		shared |= fs.ModeSetgid
	}
	return mode.Type() | kept | shared
}

// share gives something that we made in the repository the permissions that git would.
func (r repoFiles) share(name string) error {
	config, err := r.Config()
	if err != nil {
		return err
	}
	info, err := os.Stat(name)
	if err != nil || config.sharedMode(info.Mode()) == info.Mode() {
		return err
	}
	return os.Chmod(name, config.sharedMode(info.Mode()))
}

// makeDir makes a folder in the repository, and those above it.
func (r repoFiles) makeDir(dir string) error {
	if exists(dir) {
		return nil
	}
	if err := r.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return r.share(dir)
}

// createTemp makes a file in the repository whose name starts with prefix. Unlike os.CreateTemp, it heeds the umask.
func (r repoFiles) createTemp(prefix string, mode fs.FileMode) (*os.File, error) {
	if err := r.makeDir(filepath.Dir(prefix)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(prefix+strconv.FormatUint(rand.Uint64(), 36), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if err := r.share(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return file, nil
}

// writeThenName writes a temporary file, and then gives it the name that write returns.
func (r repoFiles) writeThenName(
	prefix string, mode fs.FileMode, sync bool, write func(io.Writer) (string, error),
) error {
	file, err := r.createTemp(prefix, mode)
	if err != nil {
		return err
	}
	name, err := write(file)
	if err == nil && sync {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		if err = os.Rename(file.Name(), name); err == nil {
			return nil
		} else if mode&0o200 == 0 && exists(name) {
			err = nil // Windows does not replace an open file, and a read-only one is named by its content
		}
	}
	return errors.Join(err, os.Remove(file.Name()))
}
