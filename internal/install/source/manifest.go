package source

import (
	"io/fs"
	"path"
)

// pluginManifests are the files that make a folder a plugin.
var pluginManifests = []string{
	".claude-plugin/plugin.json",
	".codex-plugin/plugin.json",
	".cursor-plugin/plugin.json",
	".github/plugin/plugin.json",
	"plugin.json",
	"gemini-extension.json",
}

// pluginRootOf returns the nearest folder at or above a skill that has a plugin's manifest, or "".
func (files *fileSet) pluginRootOf(skillPath string) string {
	for folder := skillPath; ; folder = path.Dir(folder) {
		for _, manifest := range pluginManifests {
			if _, err := fs.Lstat(files.fsys, path.Join(folder, manifest)); err == nil {
				return folder
			}
		}
		if folder == "." {
			return ""
		}
	}
}
