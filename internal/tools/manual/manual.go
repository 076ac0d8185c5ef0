// Package manual writes the man pages and the command reference from the command tree.
// cobra/doc would drop each <placeholder>, and has no reference on one page.
package manual

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// asMarkdown keeps help text as it is written, outside its code spans.
func asMarkdown(help string) string {
	spans := strings.Split(help, "`")
	for outside := 0; outside < len(spans); outside += 2 {
		spans[outside] = escaper.Replace(spans[outside])
	}
	return strings.Join(spans, "`")
}

var escaper = strings.NewReplacer(`\`, `\\`, "<", `\<`, "*", `\*`, "_", `\_`, "[", `\[`)

// documented returns a command and those below it, less the hidden ones.
func documented(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			all = append(all, documented(child)...)
		}
	}
	return all
}

// entry is a command or an option in a list, and its Markdown.
type entry struct{ name, text string }

func members(parent *cobra.Command, groupID string) (entries []entry) {
	for _, cmd := range parent.Commands() {
		if cmd.GroupID == groupID && cmd.IsAvailableCommand() {
			entries = append(entries, entry{cmd.Name(), asMarkdown(cmd.Short)})
		}
	}
	return entries
}

func options(flags *pflag.FlagSet) (entries []entry) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name := "--" + flag.Name
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if value != "" {
			name += " <" + value + ">"
		}
		switch flag.DefValue {
		case "", "false", "0", "0s", "[]":
		default:
			usage += " (default " + flag.DefValue + ")"
		}
		entries = append(entries, entry{name, asMarkdown(usage)})
	})
	return entries
}

func title(group *cobra.Group) string {
	return strings.TrimSuffix(group.Title, ":")
}

func synopsis(cmd *cobra.Command) string {
	if cmd.HasAvailableSubCommands() && !cmd.HasParent() {
		return cmd.CommandPath() + " <command> [flags]"
	}
	return cmd.UseLine()
}

// description returns a command's long help. A paragraph with an indented line is laid out by hand, and stays so.
func description(cmd *cobra.Command) string {
	paragraphs := strings.Split(cmd.Long, "\n\n")
	if cmd.Long == "" {
		paragraphs[0] = cmd.Short + "."
	}
	for i, paragraph := range paragraphs {
		if strings.Contains("\n"+paragraph, "\n  ") {
			paragraphs[i] = "```text\n" + paragraph + "\n```"
		} else {
			paragraphs[i] = asMarkdown(paragraph)
		}
	}
	if len(cmd.Aliases) > 0 {
		paragraphs = append(paragraphs, "Also called `"+strings.Join(cmd.Aliases, "`, `")+"`.")
	}
	return strings.Join(paragraphs, "\n\n")
}

func examples(cmd *cobra.Command) string {
	return "```sh" + strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n") + "\n```"
}
