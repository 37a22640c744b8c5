package autorun

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/knack/knack/internal/format/yamldoc"
)

// manifests are the files that make a folder a plugin for some client.
var manifests = []string{
	".claude-plugin/plugin.json",
	".codex-plugin/plugin.json",
	".cursor-plugin/plugin.json",
	".github/plugin/plugin.json",
	".plugin/plugin.json",
	"plugin.json",
	"gemini-extension.json",
}

// A component is a part of a plugin that runs by itself.
type component struct {
	kind     Kind
	key      string   // in a manifest, where it is written out or named by a path
	defaults []string // the files that are read though the manifest does not name them
}

var components = []component{
	{kind: Hook, key: "hooks", defaults: []string{"hooks/hooks.json", "hooks.json"}},
	{kind: MCPServer, key: "mcpServers", defaults: []string{".mcp.json", ".github/mcp.json"}},
	{kind: LSPServer, key: "lspServers", defaults: []string{".lsp.json", "lsp.json"}},
	{kind: Monitor, key: "monitors", defaults: []string{"monitors/monitors.json"}},
}

// readFolder reads the configuration in a folder that a client takes for a skill.
func (f *finder) readFolder(folder string) {
	// Amp starts these servers for a plain skill, which has no manifest.
	f.readComponentFile(MCPServer, path.Join(folder, "mcp.json"))

	isPlugin := false
	for _, name := range manifests {
		for _, manifest := range f.at(path.Join(folder, name)) {
			isPlugin = true
			f.readManifest(folder, manifest)
		}
	}
	if !isPlugin {
		return
	}

	for _, part := range components {
		for _, name := range part.defaults {
			f.readComponentFile(part.kind, path.Join(folder, name))
		}
	}
	for _, settings := range f.at(path.Join(folder, "settings.json")) {
		f.readSettings(settings.path, f.parse(settings))
	}
	f.readDocumentsAt(path.Join(folder, "commands"))
	f.readDocumentsAt(path.Join(folder, "agents"))
}

func (f *finder) readManifest(folder string, manifest *file) {
	root := f.parse(manifest)

	for _, part := range components {
		values := slices.Concat(itemsOf(root, part.key), itemsOf(root.Get("experimental"), part.key))
		for _, value := range values {
			if !value.IsScalar() {
				f.readComponent(part.kind, manifest.path, value)
				continue
			}

			// What is not JSON in the skill is a bundle, an address, or a file elsewhere.
			target := pluginPath(folder, value.Text())
			if len(f.at(target)) == 0 {
				f.declareEntry(part.kind, manifest.path, "", value)
			}
			f.readComponentFile(part.kind, target)
		}
	}

	for _, value := range slices.Concat(itemsOf(root, "commands"), itemsOf(root, "agents")) {
		if value.IsScalar() {
			f.readDocumentsAt(pluginPath(folder, value.Text()))
		}
		for _, command := range value.Fields() {
			f.readMarkdown(manifest.path, command.Value.Get("content").Text())
			source := command.Value.Get("source")
			if source.IsScalar() {
				f.readDocumentsAt(pluginPath(folder, source.Text()))
			}
		}
	}

	f.readSettings(manifest.path, root.Get("settings"))
}

// pluginPath turns a path in a manifest into one from the top of the skill.
func pluginPath(folder, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	name = strings.TrimPrefix(name, "${CLAUDE_PLUGIN_ROOT}")
	return path.Join(folder, name)
}

// readDocumentsAt reads one document, or those in a folder.
func (f *finder) readDocumentsAt(name string) {
	for _, document := range f.at(name) {
		f.readDocument(document)
	}
	for _, document := range f.below(name) {
		if document.isProse() {
			f.readDocument(document)
		}
	}
}

func (f *finder) readComponentFile(kind Kind, name string) {
	for _, config := range f.at(name) {
		for _, value := range f.parse(config).Items() {
			f.readComponent(kind, config.path, value)
		}
	}
}

func (f *finder) readComponent(kind Kind, name string, value yamldoc.Value) {
	switch {
	case kind == Monitor || !value.IsMap():
		f.declareEntry(kind, name, value.Get("name").Text(), value)
	case kind == Hook:
		f.readHooks(name, value)
	default:
		f.readServers(kind, name, value)
	}
}

// readSettings finds the commands that draw a status line.
func (f *finder) readSettings(name string, settings yamldoc.Value) {
	for _, key := range []string{"statusLine", "subagentStatusLine"} {
		f.declareEntry(Hook, name, key, settings.Get(key))
	}
}

// parse reads a JSON file. One that cannot be read is declared as such, and has no value.
func (f *finder) parse(config *file) yamldoc.Value {
	if config.outside {
		f.declareOutside(config)
		return yamldoc.Value{}
	}

	value, err := parseJSON(config.text())
	if err != nil {
		f.declareUnreadable(config.path, "it is not valid JSON, and may declare hooks or servers",
			string(config.content))
	}
	return value
}

func (f *finder) declareOutside(link *file) {
	target := string(link.content)
	f.declareUnreadable(link.path, "it is a link to "+target+", which is not among the skill's files", target)
}

// parseJSON accepts comments, and gives the same value whatever the spacing and the order of keys.
func parseJSON(source string) (yamldoc.Value, error) {
	// hujson recurses without a limit, so a file of brackets could exhaust the stack.
	const maxBrackets = 10_000
	data := []byte(source)
	if strings.Count(source, "[")+strings.Count(source, "{") <= maxBrackets {
		standard, err := hujson.Standardize(data)
		if err != nil {
			return yamldoc.Value{}, err
		}
		data = standard
	}

	var decoded any
	err := json.Unmarshal(data, &decoded)
	if err != nil {
		return yamldoc.Value{}, err
	}
	canonical, err := json.Marshal(decoded)
	if err != nil {
		return yamldoc.Value{}, err
	}
	return yamldoc.Parse(string(canonical))
}
