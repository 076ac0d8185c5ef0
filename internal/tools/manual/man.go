package manual

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
)

// ManPages returns a page for each command, by the name of its file.
func ManPages(root *cobra.Command) map[string][]byte {
	pages := map[string][]byte{}
	for _, cmd := range documented(root) {
		pages[pageName(cmd)+".1"] = md2man.Render(manMarkdown(cmd))
	}
	return pages
}

func pageName(cmd *cobra.Command) string {
	return strings.ReplaceAll(cmd.CommandPath(), " ", "-")
}

func manMarkdown(cmd *cobra.Command) []byte {
	var page bytes.Buffer
	root := cmd.Root()
	fmt.Fprintf(&page, "%% %q 1 \"\" %q \"Git Manual\"\n\n", strings.ToUpper(pageName(cmd)), root.Name()+" "+root.Version)
	fmt.Fprintf(&page, "# NAME\n\n%s - %s\n\n", pageName(cmd), asMarkdown(cmd.Short))
	fmt.Fprintf(&page, "# SYNOPSIS\n\n%s\n\n# DESCRIPTION\n\n%s\n\n", asMarkdown(synopsis(cmd)), description(cmd))
	for _, group := range cmd.Groups() {
		writeDefinitions(&page, title(group), members(cmd, group.ID))
	}
	writeDefinitions(&page, "Commands", members(cmd, ""))
	writeDefinitions(&page, "Options", append(options(cmd.LocalFlags()), options(cmd.InheritedFlags())...))
	if cmd.HasExample() {
		fmt.Fprintf(&page, "# EXAMPLES\n\n%s\n\n", examples(cmd))
	}
	page.WriteString("# SEE ALSO\n\n")
	if cmd.HasParent() {
		fmt.Fprintf(&page, "**%s**(1)\n\n", pageName(cmd.Parent()))
	}
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&page, "Each command has a page of its own, such as **%s**(1).\n", pageName(documented(cmd)[1]))
	}
	return page.Bytes()
}

func writeDefinitions(page *bytes.Buffer, heading string, entries []entry) {
	if len(entries) > 0 {
		fmt.Fprintf(page, "# %s\n\n", strings.ToUpper(heading))
	}
	for _, entry := range entries {
		fmt.Fprintf(page, "**%s**\n: %s\n\n", asMarkdown(entry.name), entry.text)
	}
}
