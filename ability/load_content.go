package ability

import (
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/internal/files"
	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
)

const (
	// maxScannedAsset keeps data files out of memory. Markdown is meant for a model, so it is scanned or refused.
	maxScannedAsset  = 8 << 20
	maxMarkdownBytes = 16 << 20
	// maxToolBytes bounds all of a package's tools together.
	maxToolBytes = 32 << 20
)

// checkContent parses the tools and looks for hidden text, on every core.
func (l *loader) checkContent() {
	var checks []func(*loader)
	var toolBytes int64
	for i, tool := range l.Tools {
		checks, toolBytes = append(checks, func(l *loader) {
			l.checkTool(&l.Tools[i])
		}), toolBytes+min(tool.File.Size, typescript.MaxScriptBytes)
	}
	if toolBytes > maxToolBytes {
		l.refuse("tools", "too-large", fmt.Sprintf("the tools together are past the limit of %d MiB", maxToolBytes>>20),
			"move shared code into an npm dependency")
		return
	}
	for _, skill := range l.Skills {
		for _, file := range skill.Files {
			if files.IsMarkdown(file.Path) && file.Size > maxMarkdownBytes {
				l.report(finding.Error, file.Path, "too-large",
					fmt.Sprintf("the file is past the limit of %d MiB for Markdown", maxMarkdownBytes>>20), "split it")
			} else if file.Size <= maxScannedAsset || files.IsMarkdown(file.Path) {
				checks = append(checks, func(l *loader) { l.checkVisible(file) })
			}
		}
	}
	for _, definition := range l.Definitions {
		checks = append(checks, func(l *loader) { l.checkVisible(definition.File) })
	}
	found := make([]finding.List, len(checks))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, check := range checks {
		group.Go(func() error {
			own := &loader{Ability: l.Ability, parsed: l.parsed}
			check(own)
			found[i] = own.findings
			return nil
		})
	}
	_ = group.Wait()
	l.findings = append(l.findings, slices.Concat(found...)...)
}

func (l *loader) checkVisible(file source.File) {
	if data, err := readText(file); !l.failed(file.Path, err) {
		l.findings = slices.Concat(l.findings, text.Hidden(data).In(file.Path),
			text.ConflictMarkers(file.Path, data).In(file.Path))
		if source.IsLFSPointer(data) {
			l.report(finding.Error, file.Path, "unsafe-path",
				"this is a pointer to a file that "+string(source.SkippedLFS),
				"run `git lfs pull` in the source, and install or publish it from there")
		}
	}
}

func (l *loader) checkTool(tool *Tool) {
	file := tool.File.Path
	data, err := io.ReadAll(io.LimitReader(tool.File.Open(), typescript.MaxScriptBytes+1))
	if l.failed(file, err) {
		return
	}
	script := typescript.Scan(data)
	if tool.Script = script; script.Unread != "" {
		l.findings = append(l.findings, typescript.LimitFinding(file, script.Unread))
		return
	}
	var findings finding.List
	if !l.parsed(data) {
		findings = script.CheckSyntax(file, data)
	}
	l.findings = slices.Concat(l.findings, findings.In(file), text.Hidden(data).In(file))
	if findings.Err() != nil {
		return
	}
	if export := agent.Camel(tool.Name); !slices.Contains(script.Exports, export) {
		l.report(finding.Error, file, "missing-export", "the file does not export "+export,
			fmt.Sprintf("export the tool as `export const %s`, its file name in camelCase", export))
	}
	if len(script.ToolNames) > 0 && !slices.Contains(script.ToolNames, tool.Name) {
		l.report(finding.Warning, file, "tool-name-differs",
			fmt.Sprintf("the tool calls itself %q, so rules for %s will not apply to it",
				script.ToolNames[0], tool.Name),
			fmt.Sprintf("write name: '%s', or rename the file", tool.Name))
	}
	for _, imported := range script.Imports {
		if target, found := l.importedFile(file, imported.Path); found && !l.staysImportable(imported.Path, target) {
			l.findings = append(l.findings, finding.Finding{
				ID: "import-not-installed", Severity: finding.Error, File: file, Line: imported.Line,
				Column: imported.Column,
				Message: fmt.Sprintf("%s will not be at %s once the tool is installed, so the agent would not start",
					target, imported.Path),
				Fix: "move that code into the tool file, or into an npm dependency",
			})
		}
	}
}

// importedFile returns the package's file that a relative import names.
func (a *Ability) importedFile(from, specifier string) (string, bool) {
	if !strings.HasPrefix(specifier, ".") {
		return "", false
	}
	target := path.Join(path.Dir(from), specifier)
	for _, candidate := range []string{strings.TrimSuffix(target, ".js") + ".ts", target} {
		_, found := a.File(candidate)
		if _, leftOut := a.skipped(candidate); found || leftOut && !strings.HasPrefix(candidate, "../") {
			return candidate, true
		}
	}
	return "", false
}

// staysImportable says whether an import still leads to target once the tool is copied into tools/.
func (a *Ability) staysImportable(specifier, target string) bool {
	reached := path.Dir(path.Join(ToolsDir, specifier))
	if slices.ContainsFunc(a.Tools, func(tool Tool) bool { return tool.File.Path == target }) {
		return reached == ToolsDir
	}
	return slices.ContainsFunc(a.Skills, func(skill Skill) bool {
		inside, ok := strings.CutPrefix(target, skill.Dir+"/")
		_, packed := a.File(target)
		return ok && packed && reached == path.Dir(path.Join(SkillsDir, skill.ID, inside))
	})
}
