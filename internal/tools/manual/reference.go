package manual

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// Reference returns every command's help as one page of Markdown.
func Reference(root *cobra.Command) []byte {
	var page bytes.Buffer
	fmt.Fprintf(&page, "# Commands\n\n<!-- `make docs` writes this page from the commands' help. -->\n\n%s\n", description(root))
	for _, group := range root.Groups() {
		writeTable(&page, title(group), "[`%s`](#%[1]s)", members(root, group.ID))
	}
	writeTable(&page, "Option of every command", "`%s`", options(root.PersistentFlags()))
	for _, cmd := range documented(root)[1:] {
		name := strings.TrimPrefix(cmd.CommandPath(), root.CommandPath()+" ")
		ownOptions := options(cmd.LocalFlags())
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n\n%s\n", name, synopsis(cmd), description(cmd))
		writeTable(&page, "Option", "`%s`", ownOptions)
		if cmd.HasExample() {
			fmt.Fprintf(&page, "\n%s\n", examples(cmd))
		}
	}
	return page.Bytes()
}

func writeTable(page *bytes.Buffer, heading, nameFormat string, entries []entry) {
	if len(entries) > 0 {
		fmt.Fprintf(page, "\n| %s | |\n|---|---|\n", heading)
	}
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, entry := range entries {
		fmt.Fprintf(page, "| %s | %s |\n", cell(fmt.Sprintf(nameFormat, entry.name)), cell(entry.text))
	}
}
