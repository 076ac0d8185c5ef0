package actauth

import (
	"gopkg.in/yaml.v3"

	"git-loopengine/internal/yamldoc"
)

func keyOf(key *yaml.Node) string {
	if key = yamldoc.Resolve(key); key.Kind == yaml.ScalarNode {
		return key.Value
	}
	return valueOf(key).meaning()
}

func isMergeKey(key *yaml.Node) bool { return key.Tag == "!!merge" }

type pair struct{ key, value *yaml.Node }

// pairs returns the keys and values of a map, followed by those that `<<` brings in.
func pairs(node *yaml.Node) []pair {
	own := make([]pair, 0, len(node.Content)/2)
	var merged []pair
	for i := 0; i+1 < len(node.Content); i += 2 {
		p := pair{node.Content[i], node.Content[i+1]}
		if !isMergeKey(p.key) {
			own = append(own, p)
			continue
		}
		sources := []*yaml.Node{p.value}
		if list := yamldoc.Resolve(p.value); list.Kind == yaml.SequenceNode {
			sources = list.Content
		}
		for _, source := range sources {
			if source = yamldoc.Resolve(source); source.Kind == yaml.MappingNode {
				merged = append(merged, pairs(source)...)
			}
		}
	}
	if len(merged) == 0 {
		return own
	}
	var all []pair
	seen := map[string]bool{}
	for _, p := range append(own, merged...) {
		if key := keyOf(p.key); !seen[key] {
			seen[key] = true
			all = append(all, p)
		}
	}
	return all
}

func lookUp(all []pair, key string) (pair, bool) {
	for _, p := range all {
		if keyOf(p.key) == key {
			return p, true
		}
	}
	return pair{}, false
}
