package check

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/internal/files"
	"git-loopengine/internal/text"
	"git-loopengine/internal/typescript"
	"git-loopengine/project/access"
)

// checkFiles reports all that would keep the agent from starting, or from reading its own files.
func (v *view) checkFiles() {
	if !v.Snapshot.OnDisk() {
		// Listing the files reads the folders in one round trip a level.
		folder, errFolder := v.Folder()
		_, err := folder.Files()
		v.failed(cmp.Or(errFolder, err))
	}
	v.toolFiles = slices.DeleteFunc(v.filesIn(ability.ToolsDir), func(name string) bool {
		return !typescript.IsScript(name) || isTestOrTypes(name)
	})
	v.report(asScript, v.toolFiles...)
	var errAccess error
	v.Access, errAccess = access.Of(v.Agent)
	entries, err := v.Snapshot.List(v.Path(""))
	v.failed(cmp.Or(errAccess, err))
	v.checkCase(v.Path(""), entries)
	v.checkRulesFile()
	v.checkRecord()
	_, err = v.Gateway()
	v.parsed(err)
	v.checkConfig()
	v.checkIndex()
	for _, f := range v.SpecialistFaults {
		f.File = v.Path(f.File)
		v.found = append(v.found, f)
	}
}

func (v *view) checkConfig() {
	if v.Entry == "" {
		return
	}
	file := v.ConfigFile()
	v.report(asScript, file)
	if v.Name != v.Agent.Name && !v.IsSubagent() {
		source := v.read(file)
		line, column := text.Position(source, strings.Index(string(source), v.Name))
		v.warn(place{file, line, column}, IDConfigOverride, "name the agent "+v.Agent.Name+", or rename its folder",
			"the agent is named %s, so the runtime reads its tools, rules and skills from agents/%[1]s/, not from %s/",
			v.Name, v.Dir)
	}
	config, _ := v.Config() // checkFiles has its error
	ignored := map[string]string{
		"tools": agent.IndexFile + " and MCP abilities", "rules": agent.RulesFile, "skillsDirs": "skills/",
	}
	for _, o := range config.Overrides {
		v.warn(place{file, o.Line, o.Column}, IDConfigOverride,
			"remove "+o.Key+" from the config, or have it include them",
			"the config sets %s, so the runtime ignores %s, where abilities are installed", o.Key, ignored[o.Key])
	}
	v.toolsInline = config.Sets("tools")
}

func (v *view) checkRulesFile() {
	v.found = append(v.found, v.RuleFindings()...)
	for _, misnamed := range []string{"actauth.yaml", "actauth.json"} {
		if !v.HasRules && v.Snapshot.IsFile(v.Path(misnamed)) {
			v.warn(place{file: v.Path(misnamed)}, IDRulesNotRead, "rename it to "+agent.RulesFile,
				"the runtime reads only %s, so these rules never apply", agent.RulesFile)
		}
	}
}

func (v *view) checkRecord() {
	file := v.Path(agent.RecordFile)
	recorded, err := v.Record()
	v.parsed(err)
	if bytes.HasPrefix(v.read(file), []byte(text.BOM)) {
		v.fail(place{file: file}, "record-syntax", "save the file as UTF-8 without one",
			"the record starts with a byte order mark, so the runtime cannot parse it")
	}
	spelled := map[string]string{}
	for _, name := range recorded.Names() {
		if other, twice := spelled[files.Fold(name)]; twice {
			v.fail(place{file, recorded.Line(name), 1}, IDCaseClash, "remove one of them",
				"the abilities %s and %s differ only in case, so they would share files on macOS and Windows",
				other, name)
		}
		spelled[files.Fold(name)] = name
	}
}
