// Package manual writes the man pages and the command reference from the command tree.
package manual

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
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

// prepare rewrites the help of each command as Markdown, which cobra/doc takes it for. Left as it is,
// it would lose each <placeholder>.
func prepare(root *cobra.Command) []*cobra.Command {
	commands := documented(root)
	for _, cmd := range commands {
		cmd.Long, cmd.DisableAutoGenTag = description(cmd), true
	}
	return commands
}

// Reference returns every command's help as one page of Markdown.
func Reference(root *cobra.Command) ([]byte, error) {
	page := bytes.NewBufferString("# Commands\n\n<!-- `make docs` writes this page from the commands' help. -->\n\n")
	anchor := func(file string) string { return "#" + strings.ReplaceAll(strings.TrimSuffix(file, ".md"), "_", "-") }
	for _, cmd := range prepare(root) {
		var section strings.Builder
		if err := doc.GenMarkdownCustom(cmd, &section, anchor); err != nil {
			return nil, err
		}
		// On one page, the inherited options and the links need not be repeated for each command.
		own, _, _ := strings.Cut(section.String(), "### Options inherited")
		page.WriteString(strings.ReplaceAll(own, "### Synopsis\n\n", ""))
	}
	return page.Bytes(), nil
}

// WriteManPages writes a page for each command into a folder.
func WriteManPages(root *cobra.Command, dir string) error {
	for _, cmd := range prepare(root) {
		cmd.Use = asMarkdown(cmd.Use)
		if cmd.HasParent() {
			cmd.Parent().Long += fmt.Sprintf("\n\n**%s**\n: %s", cmd.Name(), asMarkdown(cmd.Short))
		}
	}
	header := &doc.GenManHeader{Section: "1", Source: root.Name() + " " + root.Version, Manual: "Git Manual"}
	return cmp.Or(os.MkdirAll(dir, 0o777), doc.GenManTree(root, header, dir))
}
