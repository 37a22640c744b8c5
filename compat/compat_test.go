package compat

import (
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/testkit"
)

const module = "github.com/knack/knack"

// newImporter reads the compiler's own export data, which is in its cache already.
func newImporter(files *token.FileSet) types.Importer {
	return importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
}

func TestTheGoAPIIsKept(t *testing.T) {
	imports := newImporter(token.NewFileSet())
	var surface []string
	for _, path := range []string{module, module + "/skill", module + "/scan"} {
		pkg, err := imports.Import(path)
		testkit.Must(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				surface = append(surface, features(pkg.Name()+"."+name, object)...)
			}
		}
	}
	testkit.Frozen(t, "go.txt", surface)
}

// spell leaves out the names of parameters, which are no promise.
func spell(t types.Type) string {
	if s, ok := t.(*types.Signature); ok {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var vars []*types.Var
			for v := range tuple.Variables() {
				vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
			}
			return types.NewTuple(vars...)
		}
		t = types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
	}
	return types.TypeString(t, func(p *types.Package) string { return p.Name() })
}

func features(name string, object types.Object) []string {
	if constant, ok := object.(*types.Const); ok {
		return []string{fmt.Sprintf("const %s %s = %s", name, spell(object.Type()), constant.Val())}
	} else if _, ok := object.(*types.TypeName); !ok {
		return []string{name + " " + spell(object.Type())}
	}
	t := object.Type()
	lines := []string{"type " + name + " " + spell(t.Underlying())} // so an interface cannot grow
	if strings.HasSuffix(name, ".Option") {                         // what it is applied to is private
		lines[0] = "type " + name
	} else if s, ok := t.Underlying().(*types.Struct); ok {
		lines[0] = "type " + name + " struct"
		for i := range s.NumFields() {
			if f := s.Field(i); f.Exported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s.%s %s %s", name, f.Name(), spell(f.Type()), s.Tag(i))))
			}
		}
	}
	if name == "skill.Ref" && types.Comparable(t) { // other structs may gain a list
		lines = append(lines, "type "+name+" is comparable")
	}
	for receiver, of := range map[string]types.Type{name: t, "(*" + name + ")": types.NewPointer(t)} {
		for m := range types.NewMethodSet(of).Methods() {
			if m.Obj().Exported() && (of == t || types.NewMethodSet(t).Lookup(nil, m.Obj().Name()) == nil) {
				lines = append(lines, receiver+"."+m.Obj().Name()+" "+spell(m.Type()))
			}
		}
	}
	return lines
}

func TestTheToolsAreKept(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	lib, err := knack.Open(knack.WithHome(home), knack.WithDiscovery(home), knack.WithTools("save_skill", "manage_skill", "run_script"))
	testkit.Must(t, err)
	defer lib.Close()
	agent, err := lib.Agent("ops")
	testkit.Must(t, err)
	var surface []string
	for _, tool := range agent.Tools() {
		var schema struct {
			Required   []string
			Properties map[string]struct {
				Type string
				Enum []string
			}
		}
		testkit.Must(t, json.Unmarshal(tool.InputSchema, &schema))
		surface = append(surface, fmt.Sprint(tool.Name, " requires ", schema.Required))
		for name, property := range schema.Properties {
			surface = append(surface, fmt.Sprint(tool.Name, " ", name, " ", property.Type))
			for _, value := range property.Enum {
				surface = append(surface, fmt.Sprint(tool.Name, " ", name, " may be ", value))
			}
		}
	}
	testkit.Frozen(t, "tools.txt", surface)
}
