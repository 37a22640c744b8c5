// Package source fetches skills from a folder or file, a URL, a git repository, a well-known
// index or the hub. The package installs nothing, and runs nothing that it fetches.
//
// Every kind of source becomes an [fs.FS], so that skills are found, and links are resolved, in
// the same way for all of them.
package source

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
)

// A Source is the skills that one location offered when it was fetched.
type Source struct {
	// Spec is the spec that was fetched, with its kind and its commit filled in.
	Spec Spec
	// Official reports that the default hub marks the package as official.
	Official bool
	// Skills are those that the source offers, sorted by name.
	Skills []*Skill
	// LeftOut are the source's other skills, sorted by path.
	LeftOut []*Skill
	// Plugins are sorted by name.
	Plugins []*Plugin
	// Marketplace is nil unless the source is one.
	Marketplace *Marketplace
	// Warnings tell of manifests that could not be followed.
	Warnings []string

	// Submodules are those that were not searched for skills.
	Submodules []UnreadSubmodule
	repository *repository // nil for any other kind of source

	files        *fileSet             // nil if each skill comes by itself
	surroundings func() *Surroundings // nil if each skill comes by itself
}

// All returns every skill of the source: first those that it offers, and then those that are left out.
func (s *Source) All() []*Skill {
	return slices.Concat(s.Skills, s.LeftOut)
}

// At returns the skill at a path of the source, even one that is left out, or nil. The root's path is ".".
func (s *Source) At(skillPath string) *Skill {
	for _, list := range [][]*Skill{s.Skills, s.LeftOut} {
		for _, candidate := range list {
			if candidate.Path == skillPath {
				return candidate
			}
		}
	}
	return nil
}

// IsEmpty reports whether the source has neither a skill, even one that is left out, nor a marketplace's entry.
func (s *Source) IsEmpty() bool {
	return len(s.Skills)+len(s.LeftOut) == 0 && (s.Marketplace == nil || len(s.Plugins) == 0)
}

// Names returns the names of the skills that the source offers.
func (s *Source) Names() []string {
	names := make([]string, len(s.Skills))
	for i, offered := range s.Skills {
		names[i] = offered.Name
	}
	return names
}

// A Skill is a skill that a source offers. Its files are not read until Load is called.
type Skill struct {
	Name        string
	Description string
	// Path is where the skill is within the source.
	Path string
	// PluginRoot is the folder of the skill's plugin within the source, which ${CLAUDE_PLUGIN_ROOT} stands
	// for. It is "." for the source's root, and "" if the skill is in no plugin.
	PluginRoot string
	// Unnamed reports that the skill has no folder of its own, and that its header gives no name.
	Unnamed bool
	// Folder is the skill's folder on this machine, if the source is a folder.
	Folder string
	// Reason is why the skill is left out, or "" if the source offers it.
	Reason Reason

	entry       string // the name of its document in its folder
	document    string // the document's path, with links resolved
	linked      bool   // the way to the document passes a link
	usesPlugin  bool   // its document has paths from its plugin's folder
	documentSum [sha256.Size]byte
	contentSum  string // "" until it is needed
	mark        Reason // that its header gives
	place       placement
	listings    []listing
	original    *Skill   // that it is a copy or a build of
	builds      []*Skill // for other clients, if it is the original
	sharesName  bool     // with another skill on offer, or with a plugin

	selection func() (*private.Selection, error) // nil unless Folder is set
	load      func(context.Context) (*tree.Tree, error)
}

// Original returns the skill that this one is a copy or a build of, or else the skill itself.
func (s *Skill) Original() *Skill {
	if s.original != nil {
		return s.original
	}
	return s
}

// Load returns the skill's files, with each link replaced by its target.
func (s *Skill) Load(ctx context.Context) (*tree.Tree, error) {
	return s.load(ctx)
}

// LeftBehind lists the private files in the skill's Folder, which Load omits.
func (s *Skill) LeftBehind() []private.Omission {
	if s.selection == nil {
		return nil
	}
	selection, err := s.selection()
	if err != nil {
		return nil // Load reports this error
	}
	return selection.Omitted
}
