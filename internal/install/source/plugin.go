package source

import (
	"cmp"
	"path"
	"slices"

	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Plugin is a named set of skills, which a marketplace or the plugin's own manifest declares.
type Plugin struct {
	Name        string
	Description string
	Version     string
	// Skills are sorted by name. Each may be a copy that the source does not offer by itself.
	Skills []*Skill
	// Needs are the other plugins that this plugin depends on.
	Needs []Dependency
	// Missing are the paths that a manifest lists as skills, and that have none.
	Missing []string

	// Remote is where the plugin is, if that is not in the source. Only the name and the description
	// of such a plugin are known before [Fetcher.FetchPlugin].
	Remote *Remote
	// Err is why the marketplace's entry cannot be used, or nil.
	Err error

	entry  *marketplaceEntry
	client string // whose marketplace has the entry
	roots  []string
	listed []*Skill
	parts  map[string]string

	sharesName bool // with a skill on offer that is not all of the plugin
}

// OtherParts names what the plugin holds besides skills, such as "hooks" or "commands (build, test)".
func (p *Plugin) OtherParts() []string {
	var names []string
	for _, kind := range partKinds {
		if part := p.parts[kind.name]; part != "" {
			names = append(names, part)
		}
	}
	return names
}

// MayHaveSkills reports whether installing the plugin could bring a skill.
func (p *Plugin) MayHaveSkills() bool {
	return len(p.Skills) > 0 || len(p.Needs) > 0 || p.Remote != nil
}

// Find returns the plugin's skill with a name, or else the one whose folder has that name.
func (p *Plugin) Find(name string) (*Skill, error) {
	matches := named(p.Skills, name)
	switch len(matches) {
	case 0:
		return nil, &NoMemberError{Name: name, Plugin: p}
	case 1:
		return matches[0], nil
	}

	ambiguous := &AmbiguousError{Name: p.Name + ":" + name}
	for _, match := range matches {
		ambiguous.Choices = append(ambiguous.Choices, Alternative{Word: pathWord(match.Path), What: match.Path})
	}
	return nil, ambiguous
}

func (p *Plugin) addMissing(listed string) {
	// Generated manifests name skills/ whether or not the plugin has any.
	if path.Clean(listed) != "skills" && !slices.Contains(p.Missing, listed) {
		p.Missing = append(p.Missing, listed)
	}
}

// learnFrom adds what one client's manifests say of the plugin.
func (p *Plugin) learnFrom(d *declaration, parts map[string]string) {
	p.roots = append(p.roots, d.root)
	if p.parts == nil {
		p.parts = map[string]string{}
	}
	for kind, part := range parts {
		p.parts[kind] = cmp.Or(p.parts[kind], part)
	}

	var needs []Dependency
	if d.entry != nil {
		needs = d.entry.Dependencies
	}
	if d.manifest != nil {
		needs = slices.Concat(needs, d.manifest.Dependencies)
		p.Description = cmp.Or(p.Description, text.Fold(d.manifest.Description))
		if len(p.roots) == 1 {
			p.Version = cmp.Or(d.manifest.Version, p.Version)
		}
	}
	for _, need := range needs {
		if !slices.Contains(p.Needs, need) {
			p.Needs = append(p.Needs, need)
		}
	}
}

// settle keeps those of the listed skills that are for the plugin's users, and one build or copy of each.
func (p *Plugin) settle() {
	seen := map[*Skill]bool{}
	for _, member := range p.listed {
		switch {
		case member.original != nil && member.Reason == ReasonBuild:
			member = member.original // which knows its builds
		case member.Reason != "" && member.Reason != ReasonCopy:
			continue
		}
		if original := member.Original(); !seen[original] {
			seen[original] = true
			p.Skills = append(p.Skills, member)
		}
	}
	sortByName(p.Skills)
}

// A Marketplace is what a source's marketplaces say besides their entries.
type Marketplace struct {
	Name string
	// MayDependOn names the other marketplaces whose plugins this marketplace's plugins may need.
	MayDependOn []string

	renames map[string]string
}

func (s *Source) addMarketplace(manifest *marketplaceManifest) {
	if s.Marketplace == nil {
		s.Marketplace = &Marketplace{Name: manifest.Name, renames: map[string]string{}}
	}
	s.Marketplace.MayDependOn = append(s.Marketplace.MayDependOn, manifest.AllowCrossMarketplaceDependenciesOn...)
	for from, to := range manifest.Renames {
		s.Marketplace.renames[skill.Slug(from)] = skill.Slug(to)
	}
}

// Plugin returns the plugin that has a name, or had it before the marketplace renamed the plugin.
// If there is none, the error is a [NoPluginError].
func (s *Source) Plugin(name string) (*Plugin, error) {
	var renames map[string]string
	if s.Marketplace != nil {
		renames = s.Marketplace.renames
	}

	current := skill.Slug(name)
	for range len(renames) + 1 { // which ends a cycle of renames
		if i := slices.IndexFunc(s.Plugins, func(p *Plugin) bool { return p.Name == current }); i >= 0 {
			return s.Plugins[i], nil
		}
		next, wasRenamed := renames[current]
		if !wasRenamed {
			break
		}
		if next == "" {
			return nil, &NoPluginError{Name: name, Source: s, Withdrawn: true}
		}
		current = next
	}
	return nil, &NoPluginError{Name: name, Source: s}
}

// Unusable returns the error for a plugin whose entry cannot be used, or nil.
func (p *Plugin) Unusable() error {
	if p.Err == nil {
		return nil
	}
	return fault.Invalidf("the plugin %s cannot be installed: %w", p.Name, p.Err)
}
