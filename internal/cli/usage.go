package cli

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"git-loopengine/internal/text"
)

// usageError is a mistake in the command line that only the command itself can see.
type usageError struct{ error }

func usage(message string) error {
	return usageError{errors.New(message)}
}

const unlimited = math.MaxInt

// takes checks the number of arguments. A missing one is named as in the command's synopsis.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("missing %s", strings.TrimSuffix(strings.Fields(cmd.Use)[1+len(args)], "..."))
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q", args[most])
		}
		return nil
	}
}

// onlySubcommands refuses any argument, since cobra has already taken one that names a subcommand.
func onlySubcommands(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return text.Unknown("command", args[0], " in "+cmd.Name(), subcommands(cmd), "")
}

// needsSubcommand runs a command that does nothing by itself.
func needsSubcommand(cmd *cobra.Command, _ []string) error {
	return usage("missing a command\nchoose from: " + strings.Join(subcommands(cmd), ", "))
}

func subcommands(cmd *cobra.Command) (names []string) {
	for _, child := range cmd.Commands() {
		names = append(names, child.Name())
	}
	return names
}

// excludes refuses a flag that was given together with one of the others.
func excludes(cmd *cobra.Command, flag string, others ...string) error {
	for _, other := range others {
		if cmd.Flags().Changed(flag) && cmd.Flags().Changed(other) {
			return usage("--" + flag + " and --" + other + " exclude each other")
		}
	}
	return nil
}

// suggestFlag adds the near matches to the error for an unknown flag.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			known = append(known, flag.Name)
		}
	})
	if near := text.Near(unknown.GetSpecifiedName(), known); len(near) > 0 {
		return fmt.Errorf("%w\ndid you mean --%s?", err, strings.Join(near, " or --"))
	}
	return err
}

// refuseUnknownTopics makes `help` of no command wrong usage, where cobra would exit with 0.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
}
