package publish

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// usualFolder is where every client looks for a plugin's skills.
const usualFolder = "skills"

// A resolvedPlugin is a plugin with its skills found.
type resolvedPlugin struct {
	Plugin
	members []*source.Skill
	// sharesFolder says that another plugin has the same folder, so only the marketplace can describe this one.
	sharesFolder bool
	// isUsual says that its skills are exactly those directly in skills/, so no manifest needs to list them.
	isUsual bool
}

// candidates returns the skills that may be published. A skill that the last release's manifests do not list is
// among them, since it may be new.
func candidates(found *source.Source) []*source.Skill {
	return slices.DeleteFunc(found.All(), func(s *source.Skill) bool {
		return s.Reason != "" && s.Reason != source.ReasonUnlisted
	})
}

func skillsBelow(folder string, skills []*source.Skill) []*source.Skill {
	return slices.DeleteFunc(slices.Clone(skills), func(s *source.Skill) bool { return !isWithin(folder, s.Path) })
}

func isWithin(folder, name string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

// resolvePlugins finds the skills of each plugin in a description.
func resolvePlugins(d *Description, found *source.Source) ([]*resolvedPlugin, error) {
	skills := candidates(found)

	var plugins []*resolvedPlugin
	if len(d.Plugins) == 0 {
		plugins = pluginsByFolder(d.Name, skills)
	}
	for _, described := range d.Plugins {
		members, err := membersOf(described, found, skills)
		if err != nil {
			return nil, err
		}
		plugins = append(plugins, &resolvedPlugin{Plugin: described, members: members})
	}

	inFolder := map[string]int{}
	for _, p := range plugins {
		inFolder[p.Path]++
	}
	for _, p := range plugins {
		slices.SortFunc(p.members, func(a, b *source.Skill) int { return strings.Compare(a.Path, b.Path) })
		p.Description = cmp.Or(p.Description, d.Description)
		p.sharesFolder = inFolder[p.Path] > 1
		p.isUsual = p.hasOnlyUsualSkills(found)
	}
	return plugins, nil
}

// membersOf returns the skills that a plugin names, even such as are left out otherwise, or else those in its folder.
func membersOf(p Plugin, found *source.Source, skills []*source.Skill) ([]*source.Skill, error) {
	if len(p.Skills) == 0 {
		members := skillsBelow(p.Path, skills)
		if len(members) == 0 {
			return nil, fault.Invalidf("the plugin %s has no skill in %s; mend its path in %s",
				p.Name, p.Path, descriptionFile)
		}
		return members, nil
	}

	inFolder := skillsBelow(p.Path, slices.Concat(skills, found.LeftOut))
	var members []*source.Skill
	for _, name := range p.Skills {
		at := slices.IndexFunc(inFolder, func(s *source.Skill) bool { return s.Name == name })
		if at < 0 {
			return nil, fault.Invalidf("the plugin %s lists the skill %.80q, which is not in its folder; mend %s",
				p.Name, name, descriptionFile)
		}
		if !slices.Contains(members, inFolder[at]) {
			members = append(members, inFolder[at])
		}
	}
	return members, nil
}

// pluginsByFolder makes a plugin of each folder that has a skills/ of its own, such as plugins/docs. The other skills
// make one plugin with the repository's name.
func pluginsByFolder(name string, skills []*source.Skill) []*resolvedPlugin {
	byFolder := map[string]*resolvedPlugin{}
	var plugins []*resolvedPlugin

	for _, s := range skills {
		folder, _, isNested := strings.Cut(s.Path, "/"+usualFolder+"/")
		pluginName := skill.Slug(path.Base(folder))
		if !isNested || pluginName == "" || strings.HasPrefix(folder, ".") || isWithin(usualFolder, folder) {
			folder = "."
			pluginName = name
		}

		if byFolder[folder] == nil {
			byFolder[folder] = &resolvedPlugin{Plugin: Plugin{Name: pluginName, Path: folder}}
			plugins = append(plugins, byFolder[folder])
		}
		byFolder[folder].members = append(byFolder[folder].members, s)
	}

	slices.SortFunc(plugins, func(a, b *resolvedPlugin) int { return strings.Compare(a.Name, b.Name) })
	return plugins
}

func (p *resolvedPlugin) hasOnlyUsualSkills(found *source.Source) bool {
	usual := path.Join(p.Path, usualFolder)
	isElsewhere := func(s *source.Skill) bool { return path.Dir(s.Path) != usual }
	if slices.ContainsFunc(p.members, isElsewhere) {
		return false
	}
	return len(slices.DeleteFunc(found.All(), isElsewhere)) == len(p.members)
}

// skillPaths returns its skills' folders as manifests spell them: from the plugin's folder, and beginning with "./".
func (p *resolvedPlugin) skillPaths() []string {
	paths := make([]string, len(p.members))
	for i, member := range p.members {
		paths[i] = "./"
		if member.Path != p.Path {
			paths[i] += strings.TrimPrefix(member.Path, p.Path+"/")
		}
	}
	return paths
}

// sourcePath returns its folder as a marketplace spells it.
func (p *resolvedPlugin) sourcePath() string {
	if p.Path == "." {
		return "./"
	}
	return "./" + p.Path
}
