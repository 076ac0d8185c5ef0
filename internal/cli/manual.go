//go:build manual

// These commands serve the Makefile. The tag keeps them, and the Markdown library, out of the shipped program.

package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"git-loopengine/internal/tools/manual"
)

func init() {
	register(writeCommand("write-reference <file>", func(root *cobra.Command, file string) error {
		page, err := manual.Reference(root)
		return cmp.Or(err, os.WriteFile(file, page, 0o666))
	}))
	register(writeCommand("write-share <folder>", writeShare))
}

func writeCommand(use string, write func(root *cobra.Command, path string) error) func(*app) *cobra.Command {
	return func(*app) *cobra.Command {
		return &cobra.Command{
			Use: use, Hidden: true, Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error { return write(cmd.Root(), args[0]) },
		}
	}
}

// writeShare puts the completion scripts and man pages where each shell, and man, look below share/.
func writeShare(root *cobra.Command, share string) error {
	files := map[string][]byte{"fish/vendor_conf.d/git-loopengine.fish": []byte(fishAfterGit)}
	for shell, name := range map[string]string{
		"bash": "bash-completion/completions/git-loopengine",
		"zsh":  "zsh/site-functions/_git-loopengine",
		"fish": "fish/vendor_completions.d/git-loopengine.fish",
	} {
		script, err := completionScript(root, shell)
		if err != nil {
			return err
		}
		files[name] = []byte(script)
	}
	for name, content := range files {
		file := filepath.Join(share, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, content, 0o666)); err != nil {
			return err
		}
	}
	return manual.WriteManPages(root, filepath.Join(share, "man", "man1"))
}
