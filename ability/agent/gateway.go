package agent

import (
	"cmp"

	"gopkg.in/yaml.v3"

	"git-loopengine/internal/yamldoc"
)

// GatewayFile lists the tools that an agent takes from a gateway.
const GatewayFile = "gateway-tools.yml"

// Gateway is what an agent's GatewayFile gives it.
type Gateway struct {
	Tools []GatewayTool
	// Programs are those that the runtime starts to call them.
	Programs []string
}

// GatewayTool is a tool of a gateway, which knows it as Slug.
type GatewayTool struct {
	Name, Slug   string
	Line, Column int
}

// ParseGateway reads a GatewayFile. An error is a finding.List.
func ParseGateway(data []byte) (g Gateway, _ error) {
	doc, faults := yamldoc.Read(data)
	if faults != nil || doc.Root() == nil {
		return g, faults.Err()
	}
	var file struct {
		Sources []struct {
			Provider, Name string
			Slugs          []yaml.Node
			CLICommand     string `yaml:"cliCommand"`
			Resolved       map[string]struct{ Name string }
		}
	}
	if err := doc.Root().Decode(&file); err != nil {
		return g, yamldoc.ShapeFault("bad-gateway", err,
			"write `sources: [{provider: composio, name: gh, slugs: [A_SLUG]}]`")
	}
	for _, source := range file.Sources {
		g.Programs = append(g.Programs, cmp.Or(source.CLICommand, source.Provider))
		for _, node := range source.Slugs {
			slug := yamldoc.Resolve(&node).Value
			name := cmp.Or(source.Resolved[slug].Name, source.Name+"_"+slug)
			g.Tools = append(g.Tools, GatewayTool{name, slug, node.Line, node.Column})
		}
	}
	return g, nil
}
