package testenv

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Ability describes a plain package: each tool has one allow rule named <tool>-ok, and each
// skill has a SKILL.md and one asset, notes.txt. Every file has the lines "<name> line 1" to
// "<name> line 12", so that edits a few lines apart merge.
type Ability struct {
	Name, Version string
	Tools, Skills []string
}

// Write replaces whatever is in dir, but for a .git folder, with the package.
func (a Ability) Write(dir string) error {
	old, _ := os.ReadDir(dir)
	for _, entry := range old {
		if entry.Name() != ".git" {
			if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	manifest := struct {
		LoopengineVersion string   `json:"loopengineVersion"`
		Tools             []string `json:"tools"`
		Skills            []string `json:"skills"`
		Actauth           string   `json:"actauth"`
	}{">=0.1.62 <1.0.0", []string{}, []string{}, "rules.yml"}
	files := map[string]string{
		"package.json": fmt.Sprintf("{\n  \"name\": %q,\n  \"version\": %q\n}\n", a.Name, a.Version),
		"rules.yml":    "[]\n",
	}
	var rules strings.Builder
	for _, tool := range a.Tools {
		manifest.Tools = append(manifest.Tools, "tools/"+tool+".ts")
		files["tools/"+tool+".ts"] = ToolSource(tool)
		fmt.Fprintf(&rules, "- name: %s-ok\n  scope: \"*/*\"\n  tool: %[1]s\n  decision: allow\n", tool)
		files["rules.yml"] = rules.String()
	}
	for _, skill := range a.Skills {
		manifest.Skills = append(manifest.Skills, "skills/"+skill)
		files["skills/"+skill+"/SKILL.md"] = "# " + skill + "\n\n" + numberedLines("", skill)
		files["skills/"+skill+"/notes.txt"] = numberedLines("", skill+" notes")
	}
	encoded, err := json.MarshalIndent(manifest, "", "  ")
	files["loopengine.ability.json"] = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(encoded)) + "\n"
	return errors.Join(err, WriteFiles(dir, files))
}

// ToolSource returns a tool file that exports the tool of that name.
func ToolSource(name string) string {
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return fmt.Sprintf(`import type { ToolDefinition } from 'loopengine'

%s
export const %s: ToolDefinition = {
  name: '%s',
  description: 'A tool for tests.',
  input_schema: { type: 'object', properties: {} },
  execute: async () => 'done',
}
`, numberedLines("// ", name), strings.Join(words, ""), name)
}

func numberedLines(prefix, name string) string {
	var lines strings.Builder
	for n := 1; n <= 12; n++ {
		fmt.Fprintf(&lines, "%s%s line %d.\n", prefix, name, n)
	}
	return lines.String()
}

// WriteFiles writes files by their slash-separated paths below dir.
func WriteFiles(dir string, files map[string]string) error {
	for name, content := range files {
		file := filepath.Join(dir, filepath.FromSlash(name))
		err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o666))
		if err != nil {
			return err
		}
	}
	return nil
}
