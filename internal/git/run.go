// Package git is the only code that starts git. Starting a process costs more than most of what
// a process does for us, so objects are read through one long-lived cat-file, built in memory,
// and written as one pack.
package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// runner starts git in one folder.
type runner struct {
	Dir string
	// Env is the whole environment. Nil means environ().
	Env []string
	// config holds key=value settings for every call.
	config []string
}

// environ returns this process's environment, less what would make git's answers depend on
// the user's language or read our paths as patterns.
func environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") && strings.HasSuffix(name, "_PATHSPECS")
	})
	return append(env, "LC_ALL=C", "GIT_LITERAL_PATHSPECS=1", "GIT_OPTIONAL_LOCKS=0", "GIT_FLUSH=1")
}

// withEnv returns a runner whose calls also get the NAME=value variables.
func (r runner) withEnv(vars ...string) runner {
	if r.Env == nil {
		r.Env = environ()
	}
	r.Env = slices.Concat(r.Env, vars)
	return r
}

// withConfig returns a runner whose calls also get the key=value settings.
func (r runner) withConfig(settings ...string) runner {
	r.config = slices.Concat(r.config, settings)
	return r
}

var program = sync.OnceValues(func() (string, error) { return exec.LookPath("git") })

// command prepares a call for a caller that needs its streams.
func (r runner) command(ctx context.Context, args ...string) *exec.Cmd {
	var options []string
	for _, setting := range r.config {
		options = append(options, "-c", setting)
	}
	path, err := program()
	cmd := exec.CommandContext(ctx, path, append(options, args...)...)
	if err != nil {
		cmd.Err = fmt.Errorf("git 2.38 or later must be installed: %w", err)
	}
	cmd.Dir = r.Dir
	cmd.Env = r.withEnv().Env
	cmd.WaitDelay = 2 * time.Second
	stopWithParent(cmd)
	return cmd
}

// output runs git and returns its standard output, also when it fails.
func (r runner) output(ctx context.Context, args ...string) ([]byte, error) {
	return r.pipe(ctx, nil, args...)
}

// line is output for an answer of one line.
func (r runner) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.output(ctx, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// pipe is output with a standard input.
func (r runner) pipe(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	err := cmd.Run()
	return stdout.Bytes(), failure(ctx, args[0], err, &stderr)
}

// Error is a git call that ran and failed.
type Error struct {
	Command  string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	if e.Stderr == "" && e.ExitCode < 0 {
		return fmt.Sprintf("git %s was killed", e.Command)
	}
	if e.Stderr == "" {
		return fmt.Sprintf("git %s ended with status %d", e.Command, e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// ExitCode returns the status of a git call that failed, or -1 for any other error.
func ExitCode(err error) int {
	if failed, ok := errors.AsType[*Error](err); ok {
		return failed.ExitCode
	}
	return -1
}

// wasKilled says whether a signal ended a git call.
func wasKilled(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && failed.ExitCode < 0
}

func failure(ctx context.Context, command string, err error, stderr *bytes.Buffer) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &Error{Command: command, ExitCode: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	return err
}

// process is a git process that answers on its output what it is asked on its input.
type process struct {
	in  io.WriteCloser
	out *bufio.Reader
	// end closes the input and waits for the process. It may be called many times.
	end func() error
}

func (r runner) start(ctx context.Context, args ...string) (*process, error) {
	var stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stderr = &stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &process{in: in, out: bufio.NewReaderSize(out, 32<<10), end: sync.OnceValue(func() error {
		_ = in.Close()
		_, _ = io.Copy(io.Discard, out)
		return failure(ctx, args[0], cmd.Wait(), &stderr)
	})}, nil
}

// broken explains a failed read or write by what the process said as it ended.
func (d *process) broken(err error) error {
	if ended := d.end(); ended != nil {
		return ended
	}
	return err
}

// splitNUL splits output that was asked for with -z.
func splitNUL(out []byte) []string {
	if len(out) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

func nulTerminated(items []string) io.Reader {
	var all strings.Builder
	for _, item := range items {
		all.WriteString(item)
		all.WriteByte(0)
	}
	return strings.NewReader(all.String())
}
