package compat

import (
	"cmp"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// TestJSONFieldsAreKept finds each type that a command prints or a tool answers with. A line starts
// with the type's name, which is no promise: after a rename, edit json.txt to match.
func TestJSONFieldsAreKept(t *testing.T) {
	files := token.NewFileSet()
	imports, found := newImporter(files), fields{}
	for use, instance := range check(t, files, imports, "cli").Instances {
		if slices.Contains([]string{"printJSON", "printJSONList", "printResult", "show"}, use.Name) {
			found.add("", instance.TypeArgs.At(instance.TypeArgs.Len()-1))
		}
	}
	for use, instance := range check(t, files, imports, "tools").Instances {
		if use.Name == "resultOf" {
			found.add("", instance.TypeArgs.At(0))
		}
	}
	testkit.Frozen(t, "json.txt", slices.Collect(maps.Keys(found)))
}

func check(t *testing.T, files *token.FileSet, imports types.Importer, name string) *types.Info {
	pkg, err := build.ImportDir("../internal/"+name, 0)
	testkit.Must(t, err)
	parsed := make([]*ast.File, len(pkg.GoFiles))
	for i, file := range pkg.GoFiles {
		parsed[i], err = parser.ParseFile(files, filepath.Join(pkg.Dir, file), nil, 0)
		testkit.Must(t, err)
	}
	info := &types.Info{Instances: map[*ast.Ident]types.Instance{}, Types: map[ast.Expr]types.TypeAndValue{}}
	_, err = (&types.Config{Importer: imports}).Check(name, files, parsed, info)
	testkit.Must(t, err)
	return info
}

type fields map[string]bool

// add returns what a type is in JSON, and notes the fields of each object in it.
func (found fields) add(owner string, t types.Type) string {
	if named, ok := t.(*types.Named); ok {
		if owner = spell(named); types.NewMethodSet(t).Lookup(nil, "MarshalJSON") != nil || types.NewMethodSet(t).Lookup(nil, "MarshalText") != nil {
			return owner
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return found.add(owner, t.Elem())
	case *types.Slice:
		return "[]" + found.add(owner, t.Elem())
	case *types.Map:
		return "{}" + found.add(owner, t.Elem())
	case *types.Struct:
		if !found[owner] {
			found[owner] = true
			found.addFields(owner, t)
		}
		return owner
	case *types.Basic:
		if t.Info()&types.IsNumeric != 0 {
			return "number"
		}
	}
	return t.Underlying().String()
}

func (found fields) addFields(owner string, s *types.Struct) {
	for i := range s.NumFields() {
		f := s.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ",")
		if f.Embedded() && name == "" {
			found[owner+" has all of "+found.add(owner, f.Type())] = true
		} else if f.Exported() && name != "-" {
			path := owner + "." + cmp.Or(name, f.Name())
			found[strings.TrimSpace(path+" "+found.add(path, f.Type())+" "+options)] = true
		}
	}
}
