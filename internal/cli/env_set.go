package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"git-loopengine/internal/dotenv"
	"git-loopengine/project/env"
)

func envSetCommand(a *app) *cobra.Command {
	var agentID string
	cmd := &cobra.Command{
		Use:   "set <name>",
		Short: "Write a variable to the right .env, from a hidden prompt or stdin",
		Long: `Write a variable to the .env in which the runtime looks for it, quoted so that
Node reads back the same value. The value comes from a hidden prompt, or from
standard input. It refuses a file that git tracks or does not ignore.`,
		Example: `  git loopengine env set ORDERS_TOKEN
  git loopengine env set SERVICE_ACCOUNT --agent support < key.json`,
		// Cobra's own messages would repeat a value that was typed here.
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || !dotenv.ValidName(args[0]) {
				return errors.New("give the variable's name alone, in capitals, digits and _\n" +
					"the value comes from a prompt or stdin, to keep it out of your shell's history")
			}
			return nil
		},
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			statuses, _ := envStatuses(a, agentID)
			for _, status := range statuses {
				names = append(names, status.Name)
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
	empty := cmd.Flags().Bool("empty", false, "set it to nothing, which counts as set")
	var dryRun bool
	dryRunFlag(cmd, &dryRun)
	a.agentFlag(cmd, &agentID)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := a.open(); err != nil {
			return err
		}
		target, err := env.Locate(a.in.Locator, agentID, args[0])
		if err != nil {
			return err
		}
		if len(target.Near) > 0 {
			a.hint("note: no ability here declares %s; did you mean %s?",
				target.Name, strings.Join(target.Near, " or "))
		}
		if dryRun {
			a.say("Would set %s in %s.", target.Key, a.shown(target.File))
			a.noteDryRun(dryRun)
			return nil
		}
		value := ""
		if !*empty {
			if value, err = readValue(a, target); err != nil {
				return err
			}
		}
		unaffected, err := target.Write(value)
		if err != nil {
			return err
		}
		a.say("Set %s in %s.", target.Key, a.shown(target.File))
		for _, s := range unaffected {
			if s.Set {
				a.hint("note: %s still takes the value in %s", s.Agent, s.Where)
			} else {
				a.hint("note: %s needs its own: run `%s`", s.Agent, s.SetCommand())
			}
		}
		return nil
	}
	return cmd
}

func readValue(a *app, target *env.Target) (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.stdin, env.MaxValueSize+1)) }
	if isTerminal(a.stdin) {
		if target.Multiline {
			// A prompt would take the first line, and leave the rest of a paste for the shell to run.
			return "", fmt.Errorf("%s can span lines, so it has to come from a file\n"+
				"run `git loopengine env set %[1]s < FILE`", target.Name)
		}
		state, err := term.MakeRaw(int(a.stdin.Fd()))
		if err != nil {
			return "", err
		}
		defer func() {
			_ = term.Restore(int(a.stdin.Fd()), state)
			a.hint("")
		}()
		fmt.Fprintf(a.stderr, "%s (hidden): ", target.Name)
		read = func() ([]byte, error) { return readTypedLine(a.stdin) }
	}
	// Reading cannot be cancelled, and must not outlast a signal.
	var input []byte
	done := make(chan error, 1)
	go func() {
		var err error
		input, err = read()
		done <- err
	}()
	select {
	case <-a.ctx.Done():
		return "", a.ctx.Err()
	case err := <-done:
		if err != nil {
			return "", err
		}
		return target.ValueOf(input)
	}
}

// readTypedLine reads from a raw terminal. The terminal's own line editing, and that of the
// term package, silently cut a token that is longer than a few thousand bytes.
func readTypedLine(terminal io.Reader) ([]byte, error) {
	const interrupt, endOfInput, backspace, killLine, rubout = 0x03, 0x04, 0x08, 0x15, 0x7f
	keys := bufio.NewReader(terminal)
	var line []byte
	for {
		switch key, err := keys.ReadByte(); {
		case err != nil || key == interrupt || key == endOfInput:
			return nil, errors.New("cancelled, so nothing was written")
		case (key == '\r' || key == '\n') && keys.Buffered() > 1:
			return nil, errors.New("several lines were pasted, so nothing was written\ngive such a value on stdin")
		case key == '\r' || key == '\n':
			return line, nil
		case key == backspace || key == rubout:
			_, size := utf8.DecodeLastRune(line)
			line = line[:len(line)-size]
		case key == killLine:
			line = nil
		case key < ' ' && key != '\t':
			return nil, errors.New("a control or arrow key was pressed, so nothing was written\nrun the command again")
		default:
			line = append(line, key)
		}
	}
}
