package publish

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/text/fault"
)

const (
	claudeMarketplace = ".claude-plugin/marketplace.json"
	codexMarketplace  = ".agents/plugins/marketplace.json"
	cursorMarketplace = ".cursor-plugin/marketplace.json"
)

// A marketplace has the fields of a marketplace.json that come from the description.
type marketplace struct {
	Name     string               `json:"name"`
	Owner    *Author              `json:"owner,omitempty"`
	Metadata *marketplaceMetadata `json:"metadata,omitempty"`
	Plugins  []json.RawMessage    `json:"plugins"`
}

type marketplaceMetadata struct {
	Description string `json:"description"`
	Version     string `json:"version"`
}

// An entry is a plugin in the marketplace of Claude Code or of Cursor.
type entry struct {
	Name        string   `json:"name"`
	Source      string   `json:"source"`
	Description string   `json:"description"`
	Version     string   `json:"version,omitempty"`
	Strict      *bool    `json:"strict,omitempty"`
	Skills      []string `json:"skills,omitempty"`
}

// A codexEntry is a plugin in the marketplace of Codex.
type codexEntry struct {
	Name   string `json:"name"`
	Source struct {
		Kind string `json:"source"`
		Path string `json:"path"`
	} `json:"source"`
}

// planMarketplaces plans each client's list of the plugins.
func (r *release) planMarketplaces(plugins []*resolvedPlugin) error {
	d := r.description
	owner := &Author{Name: d.Author.Name, Email: d.Author.Email} // an owner has no URL
	described := marketplace{
		Name:     d.Name,
		Owner:    owner,
		Metadata: &marketplaceMetadata{Description: d.Description, Version: d.Version},
	}
	if err := planMarketplace(r, claudeMarketplace, described, plugins, r.claudeEntry); err != nil {
		return err
	}

	// The other clients need a manifest in each plugin's folder.
	withManifest := slices.DeleteFunc(slices.Clone(plugins), func(p *resolvedPlugin) bool { return p.sharesFolder })
	if len(withManifest) < len(plugins) {
		r.warnf("plugins that share a folder are listed only for Claude Code and Copilot; " +
			"for Codex and Cursor, give each a path of its own")
	}
	if len(withManifest) == 0 {
		return nil
	}
	if err := planMarketplace(r, cursorMarketplace, described, withManifest, cursorEntry); err != nil {
		return err
	}
	return planMarketplace(r, codexMarketplace, marketplace{Name: d.Name}, withManifest, newCodexEntry)
}

func (r *release) claudeEntry(p *resolvedPlugin) entry {
	e := entry{Name: p.Name, Source: p.sourcePath(), Description: p.Description, Version: r.description.Version}
	if p.sharesFolder {
		e.Strict = new(false) // the entry stands for the manifest
	}
	if p.sharesFolder || !p.isUsual && p.Path == "." {
		e.Skills = p.skillPaths() // a manifest's list only adds to skills/, but this one replaces it
	}
	return e
}

func cursorEntry(p *resolvedPlugin) entry {
	return entry{Name: p.Name, Source: p.sourcePath(), Description: p.Description}
}

func newCodexEntry(p *resolvedPlugin) codexEntry {
	e := codexEntry{Name: p.Name}
	e.Source.Kind = "local"
	e.Source.Path = p.sourcePath()
	return e
}

// planMarketplace plans one marketplace.json. The entries that it has of plugins elsewhere, or of plugins
// without skills, stay after the described ones.
func planMarketplace[Entry entry | codexEntry](
	r *release, file string, m marketplace, plugins []*resolvedPlugin, entryOf func(*resolvedPlugin) Entry,
) error {
	old, err := r.readEntries(file)
	if err != nil {
		return err
	}

	for _, p := range plugins {
		var earlier json.RawMessage
		at := slices.IndexFunc(old, func(e oldEntry) bool { return e.name == p.Name })
		if at >= 0 {
			earlier = old[at].raw
			old = slices.Delete(old, at, at+1)
		}

		merged, err := overlay(earlier, entryOf(p), "skills", "strict")
		if err != nil {
			return err
		}
		m.Plugins = append(m.Plugins, merged)
	}

	for _, e := range old {
		if r.isOutdated(e, plugins) {
			r.warnf("the plugin %.80q is no longer described, and leaves %s", e.name, file)
			continue
		}
		m.Plugins = append(m.Plugins, e.raw)
	}
	return planJSON(r, file, m)
}

// An oldEntry is a plugin that a marketplace's file lists now.
type oldEntry struct {
	name   string
	folder string // "" if the plugin is in another source
	raw    json.RawMessage
}

func (r *release) readEntries(file string) ([]oldEntry, error) {
	src, err := r.files.readJSON(file)
	if err != nil || src == nil {
		return nil, err
	}
	var m struct{ Plugins []json.RawMessage }
	if err := json.Unmarshal(src, &m); err != nil {
		return nil, fault.Invalidf("the plugins in %s are not a list; mend the file, or delete it", file)
	}

	entries := make([]oldEntry, len(m.Plugins))
	for i, raw := range m.Plugins {
		// A source is a path or an object. Whichever it is not fails to decode, and stays empty.
		var plain struct{ Name, Source string }
		var nested struct{ Source struct{ Source, Path string } }
		_ = json.Unmarshal(raw, &plain)
		_ = json.Unmarshal(raw, &nested)

		entries[i] = oldEntry{name: plain.Name, folder: plain.Source, raw: raw}
		if nested.Source.Source == "local" {
			entries[i].folder = nested.Source.Path
		}
	}
	return entries, nil
}

// isOutdated reports whether an entry's folder is gone, or now belongs to a plugin of another name.
func (r *release) isOutdated(e oldEntry, plugins []*resolvedPlugin) bool {
	if !isRelative(e.folder) {
		return false
	}
	folder := path.Clean(e.folder)
	isTaken := slices.ContainsFunc(plugins, func(p *resolvedPlugin) bool { return p.Path == folder })
	return isTaken || !r.files.exists(folder)
}

// isRelative reports whether a source is a path from the repository's root. A bare name may be one from the
// marketplace's pluginRoot.
func isRelative(folder string) bool {
	return folder == "." || strings.HasPrefix(folder, "./")
}
