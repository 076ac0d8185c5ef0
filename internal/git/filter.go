package git

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
)

// ExitNotFound is the status with which a shell says that it has no such command.
const ExitNotFound = 127

// Filter pipes content through a shell command of the user's, in the folder dir, with %f
// standing for the file's path from there. Git's alias mechanism supplies the shell, on Windows too.
func Filter(r *Repo, command, dir, file string, content []byte) ([]byte, error) {
	relative, err := filepath.Rel(r.Path(dir), r.Path(file))
	if err != nil {
		return nil, err
	}
	// The path travels in a variable, so that no name can become shell code or an option.
	script := `cd "$LOOPENGINE_DIR" && ` + strings.NewReplacer(`"%f"`, `"$LOOPENGINE_FILE"`, `'%f'`,
		`"$LOOPENGINE_FILE"`, "%f", `"$LOOPENGINE_FILE"`).Replace(command)
	tools := []string{
		filepath.Join(r.Path(dir), "node_modules", ".bin"), filepath.Join(r.Top, "node_modules", ".bin"),
		os.Getenv("PATH"),
	}
	asUser := r.asUser().withEnv(
		"LOOPENGINE_DIR="+r.Path(dir), "LOOPENGINE_FILE=./"+filepath.ToSlash(relative),
		"PATH="+strings.Join(tools, string(os.PathListSeparator)))
	return asUser.withConfig("alias.loopengine-formatter=!"+script).pipe(r.ctx, bytes.NewReader(content),
		"loopengine-formatter")
}
