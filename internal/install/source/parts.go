package source

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path"
	"slices"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
)

// A partKind is something other than skills that a plugin may hold.
type partKind struct {
	name     string
	declared func(otherParts) json.RawMessage // nil if no field declares it
	folder   string                           // that has one file for each, by default
	files    []string                         // that declare it, by default
}

var partKinds = []partKind{
	{name: "commands", folder: "commands", declared: func(p otherParts) json.RawMessage { return p.Commands }},
	{name: "agents", folder: "agents", declared: func(p otherParts) json.RawMessage { return p.Agents }},
	{
		name:     "hooks",
		files:    []string{"hooks/hooks.json", "hooks.json"},
		declared: func(p otherParts) json.RawMessage { return p.Hooks },
	},
	{
		name:     "MCP servers",
		files:    []string{".mcp.json", "mcp.json"},
		declared: func(p otherParts) json.RawMessage { return p.MCPServers },
	},
	{
		name:     "language servers",
		files:    []string{".lsp.json", "lsp.json"},
		declared: func(p otherParts) json.RawMessage { return p.LSPServers },
	},
	{
		name:     "output styles",
		folder:   "output-styles",
		declared: func(p otherParts) json.RawMessage { return p.OutputStyles },
	},
	{name: "rules", folder: "rules", declared: func(p otherParts) json.RawMessage { return p.Rules }},
	{name: "apps", files: []string{".app.json"}, declared: func(p otherParts) json.RawMessage { return p.Apps }},
	{
		name:     "monitors",
		files:    []string{"monitors/monitors.json"},
		declared: func(p otherParts) json.RawMessage { return p.Monitors },
	},
	{name: "themes", declared: func(p otherParts) json.RawMessage { return p.Themes }},
	{name: "a context file", declared: func(p otherParts) json.RawMessage { return p.ContextFileName }},
	{name: "programs in bin/", files: []string{"bin"}},
}

// partsOf returns what a plugin holds besides skills, by the name of each kind, as in "commands (build, test)".
func (s *survey) partsOf(d *declaration) map[string]string {
	var fields []otherParts
	if d.entry != nil {
		fields = append(fields, d.entry.otherParts)
	}
	if d.manifest != nil {
		fields = append(fields, d.manifest.otherParts)
		for _, vendor := range d.manifest.Extensions {
			fields = append(fields, vendor.otherParts)
		}
	}

	parts := map[string]string{}
	for _, kind := range partKinds {
		isDeclared := func(p otherParts) bool { return kind.declared != nil && !isEmptyJSON(kind.declared(p)) }
		exists := func(file string) bool {
			_, _, ok := s.inside(d.root, file)
			return ok
		}

		const mostNamed = 5
		if names := s.partsIn(d.root, kind.folder); len(names) > 0 {
			parts[kind.name] = kind.name + " (" + text.ShortList(names, mostNamed) + ")"
		} else if slices.ContainsFunc(fields, isDeclared) || slices.ContainsFunc(kind.files, exists) {
			parts[kind.name] = kind.name
		}
	}
	return parts
}

// partsIn returns the names of the commands, agents or the like in one of a plugin's folders.
func (s *survey) partsIn(root, folder string) []string {
	target, isFolder, _ := s.inside(root, folder)
	if folder == "" || !isFolder {
		return nil
	}

	var names []string
	children, _ := fs.ReadDir(s.files.fsys, target) // a folder that cannot be read has no parts
	for _, child := range children {
		isPart := child.IsDir() || slices.Contains([]string{".md", ".mdc", ".toml"}, path.Ext(child.Name()))
		if isPart && child.Name() != "README.md" && !layout.IsSkipped(child.Name()) {
			names = append(names, layout.Stem(child.Name(), !child.IsDir()))
		}
	}
	return names
}

func isEmptyJSON(value json.RawMessage) bool {
	compact := string(bytes.Join(bytes.Fields(value), nil))
	return slices.Contains([]string{"", "null", "{}", "[]", `""`}, compact)
}
