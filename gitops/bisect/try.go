package bisect

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"git-loopengine/internal/procgroup"
	"git-loopengine/internal/text"
)

// The statuses that mean more than "bad" to git-bisect(1), and those that a shell would give.
const (
	exitSkip          = 125
	exitNotExecutable = 126
	exitNotFound      = 127
	exitAbort         = 128
)

// gracePeriod is how long an interrupted command gets to end by itself.
const gracePeriod = 2 * time.Second

// Try is one state, and what came of it.
type Try struct {
	State   string  `json:"state"`
	Verdict Verdict `json:"verdict"`
	// Reason explains a verdict other than Good.
	Reason string `json:"reason,omitempty"`
}

func (s *search) try(candidate state) (verdict Verdict, err error) {
	try := Try{State: candidate.label, Verdict: Skip, Reason: candidate.unmakeable}
	if candidate.unmakeable == "" {
		if try.Verdict, try.Reason, err = s.runOn(candidate); err != nil {
			return "", err
		}
	}
	s.Tries = append(s.Tries, try)
	s.Tried(try)
	return try.Verdict, nil
}

func (s *search) runOn(candidate state) (verdict Verdict, reason string, err error) {
	if s.sandbox == nil {
		if s.sandbox, err = newSandbox(s.in.Locator, s.differ.Head, s.WithEnv); err != nil {
			return "", "", err
		}
		s.Starting()
	}
	if !s.WithEnv {
		var withheld []string
		if s.Runs == 0 {
			withheld = s.sandbox.withholdSecrets(s.in.Locator, s.head.Tree)
		}
		if withheld = append(withheld, s.sandbox.withholdSecrets(s.in.Locator, candidate.tree)...); len(withheld) > 0 {
			s.Notify("the command does not get " + strings.Join(withheld, ", ") + "; --with-env passes them on")
		}
	}
	dir, err := s.sandbox.show(candidate)
	if err != nil {
		return "", "", err
	}
	s.Runs++
	status, reason, err := s.execute(dir)
	switch {
	case err != nil:
		return "", "", err
	case status == 0:
		return Good, "", nil
	case status == exitSkip:
		return Skip, reason, nil
	case status < 0 || status >= exitAbort:
		return "", "", fmt.Errorf("the search stops at %s: %s\n"+
			"exit with 0 for good, 125 to skip, and another status below 128 for bad",
			text.OneLine(candidate.label), reason)
	default:
		return Bad, reason, nil
	}
}

// execute runs the command, and leaves none of its children behind. A signal gives a negative status.
func (s *search) execute(dir string) (status int, reason string, err error) {
	ctx := s.ctx
	cmd := exec.CommandContext(ctx, s.Command[0], s.Command[1:]...)
	if filepath.Base(s.Command[0]) != s.Command[0] && !filepath.IsAbs(s.Command[0]) {
		cmd = exec.CommandContext(ctx, filepath.Join(dir, s.Command[0]), s.Command[1:]...)
	}
	cmd.Dir, cmd.Env = dir, append(s.sandbox.Env, "PWD="+dir)
	cmd.Stdout, cmd.Stderr = s.Output, s.Output
	cmd.SysProcAttr, cmd.WaitDelay = procgroup.Own(), gracePeriod
	cmd.Cancel = func() error {
		procgroup.Terminate(cmd.Process, false)
		return nil
	}
	switch err := cmd.Start(); {
	case ctx.Err() != nil && err != nil:
		return 0, "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return exitNotFound, s.Command[0] + " was not found", nil
	case errors.Is(err, fs.ErrPermission):
		return exitNotExecutable, s.Command[0] + " is not executable", nil
	case err != nil:
		return 0, "", fmt.Errorf("%w\nif it is a script, start it with a #! line, or name its interpreter", err)
	}
	_ = cmd.Wait() // the process's state says more
	procgroup.KillLeftovers(cmd.Process)
	return cmd.ProcessState.ExitCode(), cmd.ProcessState.String(), ctx.Err()
}
