package cli

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"git-loopengine/internal/testenv"
)

func init() {
	scriptCommands["releases"] = scriptReleases
	scriptCommands["each-fault"] = scriptEachFault
	scriptCommands["await-file"] = scriptAwaitFile
}

// releases registry|tags NAME LAST publishes the versions 1.0.0 to 1.LAST.0 of an ability with the tool NAME.
// The tool's file in 1.N.0 has the lines "// change 1." to "// change N.".
// A registry is set for npm, and logs to $WORK/requests; tags go into the repository $WORK/NAME.
func scriptReleases(ts *testscript.TestScript, _ bool, args []string) {
	name, dir := args[1], filepath.Join(ts.Getenv("WORK"), args[1])
	last, err := strconv.Atoi(args[2])
	ts.Check(err)
	registry, changes := testenv.NewRegistry(name), ""
	if args[0] == "registry" {
		serveLogged(ts, registry)
		ts.Setenv("npm_config_registry", ts.Getenv("SERVER")+"/")
	}
	for minor := 0; minor <= last; minor++ {
		version := fmt.Sprintf("1.%d.0", minor)
		ts.Check(testenv.Ability{Name: name, Version: version, Tools: []string{name}}.Write(dir))
		ts.Check(testenv.WriteFiles(dir, map[string]string{
			"tools/" + name + ".ts": testenv.ToolSource(name) + changes,
		}))
		changes += fmt.Sprintf("// change %d.\n", minor+1)
		if args[0] == "tags" {
			scriptPublish(ts, []string{dir, "v" + version})
		} else {
			registry.Publish(ts.Getenv("SERVER"), version, tarballOf(ts, dir))
		}
	}
}

func tarballOf(ts *testscript.TestScript, dir string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	ts.Check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content := ts.ReadFile(filepath.Join(dir, name))
			ts.Check(archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))}))
			_, err = io.WriteString(archive, content)
		}
		return err
	}))
	ts.Check(archive.Close())
	ts.Check(zipped.Close())
	return packed.Bytes()
}

// each-fault LAST MOST-RUNS BISECT-OPTION... takes each change of the ability orders, as `releases` made it, for the
// fault in turn. The command counts its own runs, and stops the search wherever the edit "by hand" is missing.
func scriptEachFault(ts *testscript.TestScript, _ bool, args []string) {
	last, err := strconv.Atoi(args[0])
	ts.Check(err)
	mostRuns, err := strconv.Atoi(args[1])
	ts.Check(err)
	for fault := 1; fault <= last; fault++ {
		tally := filepath.Join(ts.Getenv("WORK"), "runs")
		ts.Check(os.WriteFile(tally, nil, 0o666))
		const check = `echo >>"$1"; f=agents/support/tools/orders.ts; grep -q 'by hand' $f || exit 200; ! grep -qF "change $2." $f`
		command := append(append([]string{"loopengine", "bisect", "--json"}, args[2:]...), "--", "sh", "-c", check,
			"sh", tally, strconv.Itoa(fault))
		var result struct {
			FirstBad, LastGood string
			Runs               int
		}
		ts.Check(json.Unmarshal([]byte(output(ts, "git", command...)), &result))
		runs := len(ts.ReadFile(tally))
		if result.FirstBad != fmt.Sprintf("1.%d.0", fault) || result.LastGood != fmt.Sprintf("1.%d.0", fault-1) ||
			result.Runs != runs || runs > mostRuns {
			ts.Fatalf("with the fault in 1.%d.0 the command ran %d times, and the result is %+v", fault, runs, result)
		}
	}
}

// await-file FILE waits until a background command has made it.
func scriptAwaitFile(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s did not appear", args[0])
}
