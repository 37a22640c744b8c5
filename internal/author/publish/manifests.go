package publish

import (
	"bytes"
	"path"

	"github.com/knack/knack/internal/text/fault"
)

const (
	claudeManifest      = ".claude-plugin/plugin.json"
	agentPluginManifest = "plugin.json"
	agentPluginSchema   = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
	geminiManifest      = "gemini-extension.json"
)

// clientManifests share one format. Copilot reads Claude Code's.
var clientManifests = []string{claudeManifest, ".codex-plugin/plugin.json", ".cursor-plugin/plugin.json"}

// A pluginManifest has the fields of a plugin's manifest that come from the description.
type pluginManifest struct {
	Schema      string   `json:"$schema,omitempty"`
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Author      *Author  `json:"author,omitempty"`
	Homepage    string   `json:"homepage,omitempty"`
	Repository  string   `json:"repository,omitempty"`
	License     string   `json:"license,omitempty"`
	Keywords    []string `json:"keywords,omitempty"`
	Skills      []string `json:"skills,omitempty"`
}

// planManifests plans the manifests in one plugin's folder.
func (r *release) planManifests(p *resolvedPlugin) error {
	if p.sharesFolder {
		return r.refuseManifestsIn(p.Path)
	}

	d := r.description
	manifest := pluginManifest{
		Name:        p.Name,
		Version:     d.Version,
		Description: p.Description,
		Author:      &d.Author,
		Homepage:    d.Homepage,
		Repository:  d.Repository,
		License:     d.License,
		Keywords:    d.Keywords,
	}
	if !p.isUsual {
		manifest.Skills = p.skillPaths()
	}
	for _, file := range clientManifests {
		if err := planJSON(r, path.Join(p.Path, file), manifest, "skills"); err != nil {
			return err
		}
	}

	// Agent Plugins and Gemini's extensions cannot list skills.
	if !p.isUsual {
		r.warnf("%s gets no manifest for Agent Plugins or Gemini, which take exactly the skills in %s/",
			p.Name, path.Join(p.Path, usualFolder))
		return nil
	}
	if err := r.planAgentPlugin(p, manifest); err != nil {
		return err
	}
	extension := pluginManifest{Name: p.Name, Version: d.Version, Description: p.Description}
	return planJSON(r, path.Join(p.Path, geminiManifest), extension)
}

func (r *release) planAgentPlugin(p *resolvedPlugin, manifest pluginManifest) error {
	file := path.Join(p.Path, agentPluginManifest)
	old, err := r.files.read(file)
	if err != nil {
		return err
	}
	if old != nil && !bytes.Contains(old, []byte("agent-plugins.org")) {
		r.warnf("%s is no manifest of Agent Plugins, and was left as it is", file)
		return nil
	}

	manifest.Schema = agentPluginSchema
	return planJSON(r, file, manifest)
}

// refuseManifestsIn fails if a folder that several plugins share has a manifest, which clients would take for each.
func (r *release) refuseManifestsIn(folder string) error {
	for _, name := range clientManifests {
		file := path.Join(folder, name)
		old, err := r.files.read(file)
		if err != nil {
			return err
		}
		if old != nil {
			return fault.Invalidf("%s describes one plugin, but %s puts several in that folder; "+
				"delete the manifest, or give each plugin a path of its own", file, descriptionFile)
		}
	}
	return nil
}
