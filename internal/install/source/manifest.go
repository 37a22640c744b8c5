package source

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
)

// A manifestFile is where one client looks for a manifest, from the folder that the manifest describes.
type manifestFile struct {
	path   string
	client string // as in clientFolders; "" if the format is every client's
}

// marketplaceFiles list plugins. Of two entries with one name, the earlier file's describes the plugin.
var marketplaceFiles = []manifestFile{
	{path: ".claude-plugin/marketplace.json", client: "claude"},
	{path: ".agents/plugins/marketplace.json", client: "codex"},
	{path: ".cursor-plugin/marketplace.json", client: "cursor"},
	{path: ".github/plugin/marketplace.json", client: "github"},
}

// agentPluginFile is the manifest of Agent Plugins and of Copilot. Unrelated programs use the name too.
const agentPluginFile = "plugin.json"

// pluginFiles make a folder a plugin.
var pluginFiles = []manifestFile{
	{path: ".claude-plugin/plugin.json", client: "claude"},
	{path: agentPluginFile},
	{path: ".codex-plugin/plugin.json", client: "codex"},
	{path: ".cursor-plugin/plugin.json", client: "cursor"},
	{path: ".github/plugin/plugin.json", client: "github"},
	{path: "gemini-extension.json", client: "gemini"},
}

// A marketplaceManifest is a marketplace.json of any client.
type marketplaceManifest struct {
	Name     string
	Metadata struct{ PluginRoot string }
	Plugins  []marketplaceEntry
	// Renames maps a plugin's earlier name to its next, or to "" if the plugin was withdrawn.
	Renames                             map[string]string
	AllowCrossMarketplaceDependenciesOn []string
}

// A marketplaceEntry says where a plugin is. It may also have any field of the plugin's own manifest.
type marketplaceEntry struct {
	pluginManifest
	Source entrySource
	Strict *bool
}

// An entrySource is the "source" of a marketplace's entry. A plain string becomes the kind "local".
type entrySource struct {
	Kind     string `json:"source"`
	Path     string
	Repo     string
	URL      string
	Ref      string
	SHA      string
	SHA256   string
	Package  string
	Version  string
	Registry string
}

// UnmarshalJSON takes a path or an object. Anything else leaves the kind empty.
func (s *entrySource) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &s.Path) == nil && s.Path != "" {
		s.Kind = "local"
		return nil
	}
	type fields entrySource
	if json.Unmarshal(data, (*fields)(s)) != nil {
		*s = entrySource{} // without a pin that could not be read, the source would be another
	}
	return nil
}

// A pluginManifest is a plugin.json of any client, or a gemini-extension.json.
type pluginManifest struct {
	Schema       string `json:"$schema"`
	Name         string
	Description  string
	Version      string
	Skills       pathList
	Dependencies []Dependency
	// Extensions are the vendors' own fields in an Agent Plugin.
	Extensions map[string]struct {
		Skills pathList
		otherParts
	}
	otherParts
}

// otherParts are the fields that declare what a plugin holds besides skills.
type otherParts struct {
	Commands        json.RawMessage
	Agents          json.RawMessage
	Hooks           json.RawMessage
	MCPServers      json.RawMessage
	LSPServers      json.RawMessage
	OutputStyles    json.RawMessage
	Rules           json.RawMessage
	Apps            json.RawMessage
	Monitors        json.RawMessage
	Themes          json.RawMessage
	ContextFileName json.RawMessage
}

// vendorSkills returns the skills that the manifest lists in vendors' fields.
func (m *pluginManifest) vendorSkills() []string {
	var listed []string
	for _, vendor := range slices.Sorted(maps.Keys(m.Extensions)) {
		listed = append(listed, m.Extensions[vendor].Skills...)
	}
	return listed
}

// A pathList is one path or several.
type pathList []string

// UnmarshalJSON takes a string or a list of strings, and ignores anything else.
func (l *pathList) UnmarshalJSON(data []byte) error {
	var paths []string
	if json.Unmarshal(data, &paths) != nil {
		paths = []string{""}
		_ = json.Unmarshal(data, &paths[0]) // another shape lists nothing
	}
	*l = slices.DeleteFunc(paths, func(listed string) bool { return listed == "" })
	return nil
}

// A Dependency is a plugin that another plugin needs.
type Dependency struct {
	Name string
	// Version is a semver range, or "" for any version.
	Version string
	// Marketplace is "" for the marketplace of the plugin that has the dependency.
	Marketplace string
}

// UnmarshalJSON takes "name", "name@marketplace" or an object.
func (d *Dependency) UnmarshalJSON(data []byte) error {
	var word string
	if json.Unmarshal(data, &word) == nil {
		d.Name, d.Marketplace, _ = strings.Cut(word, "@")
		return nil
	}
	type fields Dependency
	_ = json.Unmarshal(data, (*fields)(d)) // a dependency without a name is reported when it is resolved
	return nil
}

// decodeManifest decodes a manifest, and passes over each field of an unexpected type. Clients differ in
// their fields, and one odd entry must not hide a whole marketplace.
func decodeManifest[T any](data []byte) (*T, error) {
	manifest := new(T)
	decoded, _ := text.Decode(data) // what cannot be decoded fails as JSON
	err := json.Unmarshal([]byte(decoded), manifest)
	if _, isOddField := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !isOddField {
		return nil, err
	}
	return manifest, nil
}

// isMarketplace reports whether a file's content is a marketplace's manifest.
func isMarketplace(data []byte) bool {
	manifest, err := decodeManifest[marketplaceManifest](data)
	return err == nil && manifest.Plugins != nil
}

// marketplaceFolder returns the folder that a marketplace's file describes, if the path is that of such a file.
func marketplaceFolder(file string) (folder string, ok bool) {
	for _, known := range marketplaceFiles {
		if file == known.path {
			return ".", true
		}
		if folder, ok := strings.CutSuffix(file, "/"+known.path); ok {
			return folder, true
		}
	}
	return "", false
}
