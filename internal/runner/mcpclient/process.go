package mcpclient

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/procgroup"
	"git-loopengine/internal/runner/launch"
)

const (
	// gracePeriod is how long a server gets at each step of being stopped.
	gracePeriod = 500 * time.Millisecond
	tailSize    = 1500
)

// baseVariables are what a program needs in order to start, on Unix and on Windows.
var baseVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "TMPDIR",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES", "SYSTEMDRIVE",
	"SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
}

// process is a local server, with whatever it starts.
type process struct {
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	messages io.ReadCloser
	exited   chan struct{}
	stop     func()

	mu   sync.Mutex
	tail []byte
}

func start(server specialist.Server, dir string) (*process, error) {
	cmd := exec.Command(server.Command, server.Args...)
	if cmd.Dir = server.Cwd; !filepath.IsAbs(cmd.Dir) {
		cmd.Dir = filepath.Join(dir, server.Cwd)
	}
	for _, name := range baseVariables {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range server.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, launch.NestedVariable+"=1") // the last value wins
	cmd.SysProcAttr = procgroup.Own()

	p := &process{cmd: cmd, exited: make(chan struct{})}
	p.stop = sync.OnceFunc(p.escalate)
	stdout, toStdout := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = toStdout, p, gracePeriod
	var err error
	if p.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.messages = p.jsonLines(stdout)
	go func() {
		_ = cmd.Wait() // lastWords tells how it ended
		procgroup.KillLeftovers(cmd.Process)
		close(p.exited)
		toStdout.Close()
	}()
	return p, nil
}

// jsonLines passes on the messages in a server's output. Many servers also log there.
func (p *process) jsonLines(stdout io.ReadCloser) io.ReadCloser {
	messages, toMessages := io.Pipe()
	go func() {
		defer stdout.Close()
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, mcp.DefaultMaxLineLength)
		for lines.Scan() {
			line, to := lines.Bytes(), io.Writer(p)
			if bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
				to = toMessages
			}
			_, _ = to.Write(append(bytes.Clone(line), '\n')) // with no reader left, keep draining
		}
		err := lines.Err()
		if errors.Is(err, bufio.ErrTooLong) {
			err = fmt.Errorf("it sent a message past the limit of %d MiB, and was cut off",
				mcp.DefaultMaxLineLength>>20)
		}
		toMessages.CloseWithError(err)
	}()
	return messages
}

// Write keeps the end of what the server logs.
func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tail = append(p.tail, data...)
	if extra := len(p.tail) - tailSize; extra > 0 {
		// Whole lines only: half of a secret would not be recognised and hidden.
		_, p.tail, _ = bytes.Cut(p.tail[extra:], []byte("\n"))
	}
	return len(data), nil
}

// lastWords says how the server ended and what it logged. It is empty while the server runs.
func (p *process) lastWords() string {
	select {
	case <-p.exited:
	default:
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.TrimRight("; it ended with "+p.cmd.ProcessState.String()+"\n"+string(p.tail), "\r\n ")
}

// escalate stops the server as MCP prescribes: close its input, then ask, then kill.
func (p *process) escalate() {
	p.stdin.Close()
	for _, force := range []bool{false, true} {
		select {
		case <-p.exited:
			return
		case <-time.After(gracePeriod):
			procgroup.Terminate(p.cmd.Process, force)
		}
	}
	p.messages.Close()
	<-p.exited
}
