package source

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A declaration is what one client's manifests say of a plugin whose files are in the source.
type declaration struct {
	plugin *Plugin
	root   string
	client string

	entry    *marketplaceEntry // nil if no marketplace lists the plugin
	base     string            // the marketplace's folder
	manifest *pluginManifest   // nil if the plugin has no manifest of its own
	folders  []memberFolder
}

// A memberFolder is the folder of one of a plugin's skills.
type memberFolder struct {
	path string
	// deep says that the manifest names neither the folder nor its parent, so conventions may still rule it out.
	deep bool
}

// readPlugins finds the source's plugins and their skills. It returns every declaration, also those of a
// marketplace above the folder that was asked for.
func (s *survey) readPlugins(ctx context.Context) ([]*declaration, error) {
	declared := s.readMarketplace(s.root)
	if s.root != "." {
		declared = append(declared, s.enclosingEntries()...)
	}
	for _, d := range declared {
		s.queueManifests(d.root)
	}
	if err := s.readBatch(ctx, nil, nil); err != nil {
		return nil, err
	}

	used := map[string]bool{}
	for _, d := range declared {
		used[s.attachManifest(d)] = true
	}
	declared = append(declared, s.unlistedPlugins(declared, used)...)
	return declared, s.findMembers(ctx, declared)
}

// readOutside finds the manifest and the skills of a plugin that a marketplace elsewhere points at.
func (s *survey) readOutside(ctx context.Context, d *declaration) error {
	s.queueManifests(d.root)
	if err := s.readBatch(ctx, nil, nil); err != nil {
		return err
	}
	s.attachManifest(d)
	return s.findMembers(ctx, []*declaration{d})
}

// readMarketplace adds the plugins of the marketplaces in a folder, and returns those that lie in the source.
func (s *survey) readMarketplace(base string) []*declaration {
	var declared []*declaration
	byName := map[string]*Plugin{}
	for _, file := range marketplaceFiles {
		manifest := decodeFile[marketplaceManifest](s, path.Join(base, file.path))
		if manifest == nil {
			continue
		}
		s.source.addMarketplace(manifest)

		for i := range manifest.Plugins {
			entry := &manifest.Plugins[i]
			name := skill.Slug(entry.Name)
			if name == "" {
				s.warn("%s has an entry without a name", path.Join(base, file.path))
				continue
			}

			listed, root := s.pluginOf(entry, base, manifest.Metadata.PluginRoot)
			listed.client = file.client
			plugin := byName[name]
			switch {
			case plugin == nil:
				plugin = listed
				byName[name] = plugin
				s.source.Plugins = append(s.source.Plugins, plugin)
			case plugin.Err != nil && listed.Err == nil:
				*plugin = *listed
			}
			if root != "" && plugin.Remote == nil {
				declared = append(declared,
					&declaration{plugin: plugin, root: root, client: file.client, entry: entry, base: base})
			}
		}
	}
	return declared
}

// pluginOf returns the plugin of a marketplace's entry, and its folder if that is in the source.
func (s *survey) pluginOf(entry *marketplaceEntry, base, pluginRoot string) (plugin *Plugin, root string) {
	plugin = &Plugin{
		Name:        skill.Slug(entry.Name),
		Description: text.Fold(entry.Description),
		Version:     entry.Version,
		entry:       entry,
	}
	listed, isRelative := entry.Source.relativePath()
	if !isRelative {
		plugin.Remote, plugin.Err = entry.Source.remote(s.source.Spec)
		return plugin, ""
	}

	// Clients differ on which paths pluginRoot applies to, so both readings are tried.
	candidates := []string{path.Join(pluginRoot, listed), listed}
	if strings.HasPrefix(listed, ".") || path.IsAbs(listed) {
		slices.Reverse(candidates)
	}
	for _, candidate := range candidates {
		if root, isFolder, ok := s.inside(base, candidate); ok && isFolder && !s.files.lone {
			return plugin, root
		}
	}

	plugin.Err = fault.Invalidf("its folder %.200q is not in the marketplace", listed)
	if s.files.lone {
		plugin.Err = fault.Invalidf("its source is a folder beside the marketplace's file; " +
			"give the marketplace's repository instead of that file")
	}
	return plugin, ""
}

// enclosingEntries returns the entries of a marketplace at the source's root, when only a folder below it was
// asked for. They are not offered, but they say which plugin a skill belongs to.
func (s *survey) enclosingEntries() []*declaration {
	offering := s.source
	s.source = &Source{Spec: offering.Spec}
	defer func() { s.source = offering }()

	return slices.DeleteFunc(s.readMarketplace("."), func(d *declaration) bool {
		_, encloses := relativeTo(d.root, s.root)
		_, isWithin := s.relative(d.root)
		return !encloses && !isWithin
	})
}

// decodeFile returns a manifest that has been read, or nil if there is none or it is damaged.
func decodeFile[T any](s *survey, name string) *T {
	data, ok := s.content[name]
	if !ok {
		return nil
	}
	manifest, err := decodeManifest[T](data)
	if err != nil {
		s.warn("%s is not valid JSON, and was not followed: %v", name, err)
	}
	return manifest
}

// attachManifest gives a declaration the manifest in its folder, that of its own client if there are several.
// It returns the manifest's path.
func (s *survey) attachManifest(d *declaration) string {
	own := slices.DeleteFunc(slices.Clone(pluginFiles), func(f manifestFile) bool { return f.client != d.client })
	for _, file := range slices.Concat(own, pluginFiles) {
		name := path.Join(d.root, file.path)
		if d.manifest = decodeFile[pluginManifest](s, name); d.manifest != nil {
			return name
		}
	}
	return ""
}

// unlistedPlugins adds the plugins that have a manifest of their own, which no marketplace's entry has used.
func (s *survey) unlistedPlugins(listed []*declaration, used map[string]bool) []*declaration {
	byName := map[string]*Plugin{}
	for _, plugin := range s.source.Plugins {
		byName[plugin.Name] = plugin
	}
	taken := map[[2]string]bool{} // by name and client
	for _, d := range listed {
		taken[[2]string{d.plugin.Name, d.client}] = true
	}

	var declared []*declaration
	for _, folder := range slices.Sorted(maps.Keys(s.searched)) {
		for _, file := range pluginFiles {
			name := path.Join(folder, file.path)
			if used[name] {
				continue
			}
			d := s.declare(folder, file)
			if d == nil {
				continue
			}
			declared = append(declared, d)

			// A plugin among examples or fixtures is not offered, but its skills keep their folder.
			relative, isWithin := s.relative(folder)
			key := [2]string{d.plugin.Name, d.client}
			if !isWithin || asideReason(relative) != "" || taken[key] {
				continue
			}
			taken[key] = true
			switch known := byName[d.plugin.Name]; {
			case known == nil:
				byName[d.plugin.Name] = d.plugin
				s.source.Plugins = append(s.source.Plugins, d.plugin)
			case known.Remote == nil && known.Err == nil:
				d.plugin = known
			}
		}
	}
	return declared
}

// declare returns the plugin that a manifest in a folder declares, or nil.
func (s *survey) declare(folder string, file manifestFile) *declaration {
	name := path.Join(folder, file.path)
	data, ok := s.content[name]
	if !ok {
		return nil
	}
	if file.path == agentPluginFile && !s.isAgentPlugin(folder, data) {
		return nil
	}
	manifest := decodeFile[pluginManifest](s, name)
	if manifest == nil {
		return nil
	}

	folderName := path.Base(folder)
	if folder == "." {
		folderName = s.files.name
	}
	plugin := &Plugin{Name: cmp.Or(skill.Slug(manifest.Name), skill.Slug(folderName), "plugin")}
	return &declaration{plugin: plugin, root: folder, client: file.client, manifest: manifest}
}

// isAgentPlugin tells the plugin.json of a plugin for agents from that of an unrelated program.
func (s *survey) isAgentPlugin(folder string, data []byte) bool {
	manifest, err := decodeManifest[pluginManifest](data)
	if err != nil || manifest.Name == "" {
		return false
	}
	_, hasSkillsFolder, _ := s.inside(folder, "skills")
	return hasSkillsFolder || len(manifest.Skills) > 0 || strings.Contains(manifest.Schema, "agent-plugins")
}

// findMembers finds the folders of each declaration's skills, and reads the skills that the walk has not reached.
func (s *survey) findMembers(ctx context.Context, declared []*declaration) error {
	var unread []layout.Place
	queued := map[string]bool{}
	for _, d := range declared {
		d.folders = s.memberFolders(d)
		for _, folder := range d.folders {
			_, isWithin := s.relative(folder.path)
			_, holdsPlugin := s.relative(d.root)
			if s.byFolder[folder.path] != nil || queued[folder.path] || !isWithin && !holdsPlugin {
				continue
			}
			queued[folder.path] = true
			unread = append(unread, layout.Place{Path: folder.path, Entry: s.documentIn(folder.path)})
		}
	}

	places, documents, _ := s.files.resolveDocuments(unread) // a broken document is no skill
	return s.readBatch(ctx, places, documents)
}

// memberFolders applies the rules by which an entry and a manifest list skills.
func (s *survey) memberFolders(d *declaration) []memberFolder {
	var listed, vendors []string
	scansDefault := true
	entryDecides := false
	if d.entry != nil && len(d.entry.Skills) > 0 {
		listed = d.entry.Skills
		// Several entries may share the marketplace's own folder, each with a part of its skills.
		entryDecides = d.root == d.base || d.entry.Strict != nil && !*d.entry.Strict
		scansDefault = !entryDecides
	}
	if d.manifest != nil && !entryDecides {
		listed = slices.Concat(listed, d.manifest.Skills)
		vendors = d.manifest.vendorSkills()
		// Only Claude Code reads skills/ besides the folders that a manifest names.
		scansDefault = len(d.manifest.Skills) == 0 || d.client == "claude"
	}

	var folders []memberFolder
	add := func(name string, roots ...string) {
		for _, root := range roots {
			if found := s.skillsIn(root, name); len(found) > 0 {
				folders = append(folders, found...)
				return
			}
		}
		d.plugin.addMissing(name)
	}
	for _, name := range listed {
		add(name, d.root)
	}
	for _, name := range vendors {
		add(name, d.root, cmp.Or(d.base, ".")) // a publisher's build copies these from the top of the repository
	}

	for _, folder := range s.skillsIn(d.root, "skills") {
		if scansDefault && (!folder.deep || len(listed) == 0) {
			folders = append(folders, folder)
		}
	}
	if len(folders) == 0 && s.documentIn(d.root) != "" {
		folders = append(folders, memberFolder{path: d.root})
	}
	return folders
}

// skillsIn returns the skill that a manifest's path names, or else the skills in that folder.
func (s *survey) skillsIn(root, listed string) []memberFolder {
	if layout.IsEntry(path.Base(listed)) {
		listed = path.Dir(listed)
	}
	target, isFolder, ok := s.inside(root, listed)
	if !ok || !isFolder {
		return nil
	}
	if s.documentIn(target) != "" {
		return []memberFolder{{path: target}}
	}

	var folders []memberFolder
	children, _ := fs.ReadDir(s.files.fsys, target) // a folder that cannot be read is not offered
	for _, child := range children {
		folder, isFolder, ok := s.inside(target, child.Name())
		if !ok || !isFolder || layout.IsSkipped(child.Name()) && s.below[folder] == nil {
			continue
		}
		if s.documentIn(folder) != "" {
			folders = append(folders, memberFolder{path: folder})
			continue
		}
		for _, deeper := range s.below[folder] {
			folders = append(folders, memberFolder{path: deeper.Path, deep: true})
		}
	}
	return folders
}

// documentIn returns the name of the SKILL.md in a folder, or "".
func (s *survey) documentIn(folder string) string {
	if found := s.byFolder[folder]; found != nil {
		return found.entry
	}
	children, _ := fs.ReadDir(s.files.fsys, folder) // a folder that cannot be read has no document
	return layout.EntryIn(children)
}

// setPluginRoots gives each skill the folder of the plugin that holds it, the nearest if there are several.
// A plugin needs no manifest if a marketplace elsewhere lists it, so the folder above skills/ counts too.
func (s *survey) setPluginRoots(declared []*declaration) {
	roots := map[string]bool{}
	for _, d := range declared {
		roots[d.root] = true
	}
	for _, found := range s.skills {
		folder := found.Path
		for !roots[folder] && folder != "." {
			folder = path.Dir(folder)
		}
		if roots[folder] {
			found.PluginRoot = folder
		} else if parent := path.Dir(found.Path); path.Base(parent) == "skills" && found.place.project == "" {
			found.PluginRoot = path.Dir(parent)
		}
	}
}

// enrol gives each of some plugins its skills and its other facts, and tells each skill who lists it.
func (s *survey) enrol(declared []*declaration, plugins []*Plugin) {
	offered := map[*Plugin]bool{}
	for _, plugin := range plugins {
		offered[plugin] = true
	}

	for _, d := range declared {
		if !offered[d.plugin] {
			continue
		}
		d.plugin.learnFrom(d, s.partsOf(d))
		for _, folder := range d.folders {
			member := s.byFolder[folder.path]
			if member == nil {
				continue
			}
			d.plugin.listed = append(d.plugin.listed, member)
			member.listings = append(member.listings, listing{plugin: d.plugin, client: d.client, deep: folder.deep})
		}
	}
}
