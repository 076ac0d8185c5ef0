package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"git-loopengine/internal/files"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/testenv"
)

// layers are the folders of Go code. Each may import only itself and those after it.
var layers = []string{
	"cmd", "internal/cli", "internal/runner", "internal/tools", "hooks", "gitops", "project", "ability", "internal",
}

// eachSourceFile visits the Go files of every layer, tests included.
func eachSourceFile(t *testing.T, visit func(name string, file *ast.File)) {
	root := os.DirFS(testenv.Root())
	for _, layer := range layers {
		if strings.Contains(layer, "/") {
			continue // it is walked with its parent
		}
		err := fs.WalkDir(root, layer, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" {
				return err
			}
			source, err := fs.ReadFile(root, name)
			if err != nil {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
			if err == nil {
				visit(name, file)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return files.Within(name, layer) })
}

func TestImportsPointOneWay(t *testing.T) {
	eachSourceFile(t, func(name string, file *ast.File) {
		if strings.HasSuffix(file.Name.Name, "_test") {
			return // a test from outside its package joins the layers as a program does
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if own, ok := strings.CutPrefix(imported, "git-loopengine/"); ok && layerOf(own) < layerOf(name) {
				t.Errorf("%s imports %s, against the order %s", name, own, strings.Join(layers, " -> "))
			}
		}
	})
}

// starters are the shipped files that may start a process, and what each starts.
var starters = map[string]string{
	"internal/git/run.go":                      "git",
	"ability/source/registry.go":               "npm",
	"ability/source/url.go":                    "the program that fetches from buckets",
	"gitops/bisect/try.go":                     "the user's command",
	"internal/procgroup/procgroup_windows.go":  "taskkill",
	"internal/runner/launch/launch_unix.go":    "the runtime",
	"internal/runner/launch/launch_windows.go": "the runtime",
	"internal/runner/mcpclient/process.go":     "an MCP server",
	"internal/runner/nested/abilities.go":      "the main program",
}

func isShipped(name string) bool {
	return !strings.HasSuffix(name, "_test.go") && !files.Within(name, "internal/testenv") &&
		!files.Within(name, "internal/tools")
}

// It goes by the call and not by the program's name, which may be in a variable.
func TestOnlyKnownFilesStartAProcess(t *testing.T) {
	found := map[string]bool{}
	starts := []string{"exec.Command", "exec.CommandContext", "os.StartProcess", "syscall.Exec", "syscall.ForkExec"}
	eachSourceFile(t, func(name string, file *ast.File) {
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.CompositeLit)
			if ok && types.ExprString(literal.Type) == "exec.Cmd" && isShipped(name) {
				found[name] = true
			} else if selector, ok := node.(*ast.SelectorExpr); ok &&
				slices.Contains(starts, types.ExprString(selector)) && isShipped(name) {
				found[name] = true
			}
		}
	})
	if got, want := sets.SortedKeys(found), sets.SortedKeys(starters); !slices.Equal(got, want) {
		t.Errorf("processes are started by\n%v, want\n%v", got, want)
	}
}

// Package git exports one function for each job, and none that takes git's arguments or hands out a process.
func TestGitCannotBeRunFromOutsideItsPackage(t *testing.T) {
	eachSourceFile(t, func(name string, file *ast.File) {
		for _, declaration := range file.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok || path.Dir(name) != "internal/git" || !isShipped(name) || !function.Name.IsExported() {
				continue
			}
			signature := types.ExprString(function.Type)
			for _, leak := range []string{"args ", "runner", "exec.", "process"} {
				if strings.Contains(signature, leak) {
					t.Errorf("%s exports %s: %s", name, function.Name, signature)
				}
			}
		}
	})
}
