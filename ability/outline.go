package ability

import "git-loopengine/ability/source"

// Outline reads the tools and rules that a package names, as far as it can. It is for
// telling an author about a package that Load refuses, and must not be installed.
func Outline(pkg *source.Package) *Ability {
	l := &loader{Ability: &Ability{Package: pkg}}
	if l.readManifest() {
		for _, read := range []func(){l.readRules, l.readTools, l.readSkills, l.readDefinitions, l.readMCP} {
			read()
		}
	}
	return l.Ability
}
