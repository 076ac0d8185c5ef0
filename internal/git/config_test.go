package git

import (
	"io/fs"
	"testing"
)

func TestWhatCoreFsyncCovers(t *testing.T) {
	for setting, want := range map[string][3]bool{
		"": {false, true, false}, "none": {}, "-pack": {}, "committed": {true, true, false}, "all": {true, true, true},
		"index, loose": {true, true, true}, "none,index": {false, false, true}, "-objects,pack": {false, true, false},
	} {
		c := Config{"core.fsync": setting}
		if got := [3]bool{c.syncs("loose-object"), c.syncs("pack"), c.syncs("index")}; got != want {
			t.Errorf("%q covers %v, want %v", setting, got, want)
		}
	}
}

func TestModesInASharedRepository(t *testing.T) {
	const sharedDir = fs.ModeDir | fs.ModeSetgid
	for setting, want := range map[string][3]fs.FileMode{
		"umask": {0o400, 0o600, fs.ModeDir | 0o700}, "group": {0o440, 0o660, sharedDir | 0o770},
		"all": {0o444, 0o664, sharedDir | 0o775}, "0640": {0o440, 0o640, sharedDir | 0o750},
	} {
		c := Config{"core.sharedrepository": setting}
		got := [3]fs.FileMode{c.sharedMode(0o400), c.sharedMode(0o600), c.sharedMode(fs.ModeDir | 0o700)}
		if got != want {
			t.Errorf("%s gives %v, want %v", setting, got, want)
		}
	}
}
