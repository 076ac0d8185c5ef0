package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"git-loopengine/internal/files"
	"git-loopengine/internal/testenv"
)

// layers are the folders of Go code. Each may import only itself and those after it.
var layers = []string{"cmd", "internal/cli", "internal/runner", "internal/tools", "hooks", "gitops", "project", "ability", "internal"}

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

// startsGit finds a call into os/exec that names git.
func startsGit(file *ast.File) bool {
	for node := range ast.Preorder(file) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		function, ok := call.Fun.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		if from, ok := function.X.(*ast.Ident); ok && from.Name == "exec" && slices.ContainsFunc(call.Args, isGit) {
			return true
		}
	}
	return false
}

func isGit(argument ast.Expr) bool {
	literal, ok := argument.(*ast.BasicLit)
	return ok && literal.Value == `"git"`
}

func TestOnlyOnePackageStartsGit(t *testing.T) {
	var starters []string
	eachSourceFile(t, func(name string, file *ast.File) {
		shipped := !strings.HasSuffix(name, "_test.go") && !files.Within(name, "internal/testenv") && !files.Within(name, "internal/tools")
		if shipped && startsGit(file) {
			starters = append(starters, path.Dir(name))
		}
	})
	if starters = slices.Compact(starters); !slices.Equal(starters, []string{"internal/git"}) {
		t.Errorf("git is started by %v, want internal/git alone", starters)
	}
}
