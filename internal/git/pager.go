package git

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
)

// Pager starts the pager that git would, and returns its input, or nil if the user wants none.
// Close waits until they have left it.
func Pager(r *Repo, terminal, stderr *os.File) (io.WriteCloser, error) {
	config, err := r.Config()
	if err != nil {
		return nil, err
	}
	command, err := r.git.line(r.ctx, "var", "GIT_PAGER")
	if err != nil {
		return nil, err
	}
	// Git itself acts on pager.loopengine before it starts us.
	if _, decided := config["pager.loopengine"]; decided || command == "" || command == "cat" {
		return nil, nil
	}
	if program, _, _ := strings.Cut(command, " "); program == "less" || program == "pager" {
		if _, err := exec.LookPath(program); err != nil {
			return nil, err
		}
	}
	// The pager gets the user's own locale, and outlives an interrupt as git's does. Git's alias
	// mechanism supplies the shell, on Windows too.
	env := append(os.Environ(), "LESS="+cmp.Or(os.Getenv("LESS"), "FRX"), "LV="+cmp.Or(os.Getenv("LV"), "-c"))
	cmd := runner{Env: env}.withConfig("alias.loopengine-pager=!"+command).command(context.WithoutCancel(r.ctx),
		"--no-pager", "loopengine-pager")
	cmd.Stdout, cmd.Stderr = terminal, stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return pager{in, cmd}, nil
}

type pager struct {
	io.WriteCloser
	cmd *exec.Cmd
}

// Write drops what the user has left the pager without reading.
func (p pager) Write(data []byte) (int, error) {
	_, _ = p.WriteCloser.Write(data)
	return len(data), nil
}

func (p pager) Close() error {
	_ = p.WriteCloser.Close()
	return p.cmd.Wait()
}
