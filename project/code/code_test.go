package code

import (
	"slices"
	"strings"
	"testing"

	"git-loopengine/ability/specialist"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/testenv"
	"git-loopengine/project"
)

func TestOf(t *testing.T) {
	dir := testenv.Repository(t, map[string]string{
		"package.json":  `{"workspaces": ["packages/*"], "imports": {"#db": {"node": "./lib/db.js"}}}`,
		"tsconfig.json": "\ufeff{\r\n// Aliases.\r\n\"extends\": [\"./base\"],}",
		"base.json":     `{"compilerOptions": {"baseUrl": "lib", "paths": {"@/*": ["*"], "@/long/*": ["../other/*"]}}}`,

		"agents/desk/index.ts": "import 'dotenv/config'; export const config = {}",
		"agents/desk/tools/index.ts": "import { a } from './a.js'; import { b } from '@/b'; " +
			"export const tools = [a, b]",
		"agents/desk/tools/a.ts": "import '#db'; import 'kit/x'; import '@/long/c.js'; import '../../../../out.js'\n" +
			"export const a = { name: 'a', execute: () => run('python3 ops/job.py', import(`../../../plugins/${x}`)) }",
		"lib/b.ts": "import type { T } from './db.js'; export const b = { name: 'b' }", "lib/db.js": "",
		"other/c.ts":                "",
		"packages/kit/package.json": `{"name": "kit", "exports": {"./x": "./dist/x.js"}}`, "packages/kit/src/x.ts": "",
		"ops/job.py": "import util", "ops/util.py": "", "ops/unused.py": "", "plugins/p.ts": "",

		"agents/desk/skills/s/SKILL.md": "Run ops/util.py, not lib/b.ts.", "agents/desk/skills/s/README.md": "",
	})
	l := testenv.Must(project.Open(t.Context(), dir))(t)
	defer l.Close()
	a, _ := testenv.Must(l.Head())(t).Agent("", "desk")
	c := testenv.Must(Of(a, testenv.Must(a.Tools())(t), &specialist.Set{}))(t)
	for part, want := range map[Part]string{
		{Tool, "a"}: "certain agents/desk/tools/a.ts, certain lib/db.js, named ops/job.py, named ops/util.py, " +
			"certain other/c.ts, certain packages/kit/package.json, certain packages/kit/src/x.ts, " +
			"possible plugins/p.ts, " +
			"package kit, ../../../../out.js",
		{Tool, "b"}:    "certain lib/b.ts",
		{Kind: Index}:  "certain agents/desk/tools/index.ts",
		{Kind: Config}: "certain agents/desk/index.ts, package dotenv, package loopengine",
		{Skill, "s"}:   "idle agents/desk/skills/s/README.md, certain agents/desk/skills/s/SKILL.md, named ops/util.py",
	} {
		var got, packages []string
		for _, name := range sets.SortedKeys(c.Parts[part].Files) {
			got = append(got, []string{"idle", "possible", "named", "certain"}[c.Parts[part].Files[name].Use]+" "+name)
		}
		for used := range c.Parts[part].Packages {
			packages = append(packages, "package "+used.Name)
		}
		slices.Sort(packages)
		testenv.ExpectText(t, strings.Join(slices.Concat(got, packages, c.Parts[part].Elsewhere), ", "), want)
	}
}
