package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/knack/knack/internal/testkit"
)

// Checking the types takes seconds for each system, where compiling for it takes a minute.
func TestTheProgramsTypesHoldOnOtherSystems(t *testing.T) {
	root, err := filepath.Abs("..")
	testkit.Must(t, err)

	// Only the declarations of other modules matter.
	parse := func(files *token.FileSet, name string, src []byte) (*ast.File, error) {
		file, err := parser.ParseFile(files, name, src, parser.SkipObjectResolution)
		if err != nil || strings.HasPrefix(name, root+string(filepath.Separator)) {
			return file, err
		}
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				function.Body = nil
			}
		}
		return file, nil
	}

	for _, system := range []string{"darwin", "windows"} {
		config := &packages.Config{
			Mode:      packages.LoadAllSyntax&^packages.NeedTypesInfo | packages.NeedModule,
			Dir:       root,
			Env:       append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"),
			ParseFile: parse,
		}
		loaded, err := packages.Load(config, "./cmd/knack")
		testkit.Must(t, err)

		checked := 0
		for pkg := range packages.Postorder(loaded) {
			if pkg.Module == nil || !pkg.Module.Main {
				continue
			}
			checked++
			for _, problem := range pkg.Errors {
				t.Errorf("%s: %v", system, problem)
			}
		}
		if checked < 2 {
			t.Errorf("%s: only %d packages were checked", system, checked)
		}
	}
}
