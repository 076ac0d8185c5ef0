package cli

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// linkedVersion is set by `make install` and `make dist`.
var linkedVersion string

var version = programVersion()

// programVersion falls back on the version that Go reads from the clone's tags.
func programVersion() string {
	if linkedVersion != "" {
		return linkedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}

// The groups of the help page.
const (
	groupChange      = "change"
	groupReport      = "report"
	groupGuard       = "guard"
	groupSpecialists = "specialists"
	groupAuthor      = "author"
	groupHelp        = "help"
)

// commands holds each command's constructor. A command's file registers it in an init function.
var commands []func(*app) *cobra.Command

func register(command func(*app) *cobra.Command) {
	commands = append(commands, command)
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:         "git-loopengine",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "git loopengine"},
		Short:       "Manage the abilities of loopengine agents with git",
		Long: `Manage the abilities of loopengine agents with git.

An install is a commit on a vendor branch, an upgrade is a three-way merge that
keeps your edits, and a removal is a revert.`,
		Example: `  git loopengine add @acme/order-tools --agent support
  git loopengine upgrade @acme/order-tools
  git loopengine remove @acme/order-tools`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupChange, Title: "Change abilities:"},
		&cobra.Group{ID: groupReport, Title: "See what is there and what happened:"},
		&cobra.Group{ID: groupGuard, Title: "Keep the rules right:"},
		&cobra.Group{ID: groupSpecialists, Title: "Run specialists:"},
		&cobra.Group{ID: groupAuthor, Title: "Write abilities:"},
		&cobra.Group{ID: groupHelp, Title: "Get help:"},
	)
	root.SetHelpCommandGroupID(groupHelp)
	root.PersistentFlags().BoolVar(&a.offline, "offline", false, "use only the cache and paths on this machine")
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	root.SetFlagErrorFunc(suggestFlag)
	refuseUnknownTopics(root)
	markStart(a, root)
	return root
}

// markStart tells a command's own errors from those that cobra finds in the command line before it.
func markStart(a *app, cmd *cobra.Command) {
	if runE := cmd.RunE; runE != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			a.started = true
			return runE(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		markStart(a, child)
	}
}
