package record

import (
	"fmt"
	"slices"
	"strings"

	"git-loopengine/internal/jsonobject"
	"git-loopengine/internal/merging"
)

// Merge merges the record by ability. An entry describes one published version, so
// two changes to it never combine; only fields that this tool does not know merge one by one.
func Merge(sides merging.Sides, options merging.Options) (merging.Merged, error) {
	if result, trivial := merging.OneSided(sides); trivial {
		return result, nil
	}
	var records [3]*Record
	for i, side := range [][]byte{sides.Ours, sides.Base, sides.Theirs} {
		record, err := Parse(side)
		if err != nil {
			return merging.ByLine(sides, options)
		}
		records[i] = record
	}
	ours, base, theirs := records[0], records[1], records[2]
	names := ours.Names()
	for _, name := range theirs.Names() {
		if ours.find(name) < 0 {
			names = append(names, name)
		}
	}

	// Build the record three times. Each takes its own side's value wherever there is a conflict.
	var result merging.Merged
	outcomes := [3]Record{*ours, *ours, *ours}
	for i := range outcomes {
		outcomes[i].items = nil
	}
	for _, name := range names {
		items := [3]recordItem{ours.item(name), base.item(name), theirs.item(name)}
		if merged, clean := mergeItem(items[0], items[1], items[2]); clean {
			items = [3]recordItem{merged, merged, merged}
		} else {
			result.Conflicts = append(result.Conflicts,
				fmt.Sprintf("%q is %s on one side and %s on the other", name, items[0].state(), items[2].state()))
		}
		for i, item := range items {
			if item.value == nil {
				continue
			}
			if item.text != ours.item(name).text {
				item.text = ours.spell(item)
			}
			outcomes[i].items = append(outcomes[i].items, item)
		}
	}
	if len(result.Conflicts) > 0 || len(outcomes[0].items) > 0 || sides.Ours != nil && sides.Theirs != nil {
		result.Text = []byte(options.Labels.MarkDifference(string(outcomes[0].Bytes()), string(outcomes[1].Bytes()),
			string(outcomes[2].Bytes())))
	}
	return result, nil
}

func (r *Record) item(name string) recordItem {
	if i := r.find(name); i >= 0 {
		return r.items[i]
	}
	return recordItem{name: name}
}

func (item recordItem) state() string {
	if item.value == nil {
		return "removed"
	}
	return strings.TrimSuffix(fmt.Sprintf("%q from %q", item.entry.Version, item.entry.Spec), ` from ""`)
}

// pick returns the side that changed, if the other did not or did the same.
func pick[T any](ours, base, theirs T, same func(a, b T) bool) (T, bool) {
	if same(base, theirs) || same(ours, theirs) {
		return ours, true
	}
	return theirs, same(base, ours)
}

// mergeMCP merges an ability's MCP block by field, since the record is the only place where a user can edit it.
func mergeMCP(ours, base, theirs *MCP) (*MCP, bool) {
	if whole, clean := pick(ours, base, theirs, (*MCP).Equal); clean || ours == nil || base == nil || theirs == nil {
		return whole, clean
	}
	server, clean := pick(ours.Server, base.Server, theirs.Server, sameJSON)
	// Each tool is on or off by itself.
	var tools []MCPTool
	named := map[string]MCPTool{}
	for _, tool := range slices.Concat(theirs.Tools, ours.Tools) {
		if slices.Contains(base.Tools, tool) &&
			(!slices.Contains(ours.Tools, tool) || !slices.Contains(theirs.Tools, tool)) || named[tool.Name] == tool {
			continue
		}
		clean = clean && named[tool.Name] == MCPTool{}
		tools, named[tool.Name] = append(tools, tool), tool
	}
	return &MCP{Server: server, Tools: tools}, clean
}

func mergeItem(ours, base, theirs recordItem) (recordItem, bool) {
	if item, clean := pick(ours, base, theirs,
		func(a, b recordItem) bool { return sameJSON(a.value, b.value) }); clean {
		return item, true
	}
	merged, clean := pick(ours, base, theirs, func(a, b recordItem) bool {
		a.entry.MCP, b.entry.MCP = nil, nil
		return (a.value == nil) == (b.value == nil) &&
			sameJSON(jsonobject.Compact(a.entry.members()), jsonobject.Compact(b.entry.members()))
	})
	mcp, mcpClean := mergeMCP(ours.entry.MCP, base.entry.MCP, theirs.entry.MCP)
	if !clean || !mcpClean || merged.value == nil {
		return merged, clean && mcpClean
	}
	merged.entry.MCP = mcp
	var unknown [3]map[string]jsonobject.Member
	var keys []string
	known := merged.entry.members()
	for i, item := range []recordItem{ours, base, theirs} {
		unknown[i] = map[string]jsonobject.Member{}
		members, _ := jsonobject.Parse(item.value)
		for _, m := range members {
			if !slices.ContainsFunc(known, func(field jsonobject.Member) bool { return field.Key == m.Key }) {
				unknown[i][m.Key], keys = m, append(keys, m.Key)
			}
		}
	}
	members, _ := jsonobject.Parse(merged.value)
	members = jsonobject.Set(members, "mcp", mcp.JSON(), "tools")
	for _, key := range keys {
		field, clean := pick(unknown[0][key], unknown[1][key], unknown[2][key], func(a, b jsonobject.Member) bool {
			return sameJSON(a.Value, b.Value)
		})
		if !clean {
			return merged, false
		}
		members = jsonobject.Set(members, key, field.Value, "contentHashes")
	}
	merged.value, merged.text = jsonobject.Compact(members), ""
	return merged, true
}
