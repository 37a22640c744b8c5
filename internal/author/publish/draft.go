package publish

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

const firstVersion = "0.1.0"

// draft describes a repository that has no description yet, from its folder's name, git's user and the
// manifests that it already has. It leaves out the user's email address, which they may not want published.
func (r *release) draft(ctx context.Context, found *source.Source) (*Description, error) {
	const namedSkills = 3

	d := &Description{
		Name:        cmp.Or(skill.Slug(filepath.Base(r.dir)), "skills"),
		Version:     cmp.Or(r.options.Version, firstVersion),
		Description: "Skills for AI agents: " + text.ShortList(found.Names(), namedSkills),
	}
	if found.Marketplace != nil && isName(found.Marketplace.Name) {
		d.Name = found.Marketplace.Name
	}
	d.Author.Name = cmp.Or(r.git.userName(ctx), d.Name)

	for _, plugin := range found.Plugins {
		if plugin.Remote == nil && len(plugin.Skills) > 0 {
			d.Plugins = append(d.Plugins, describePlugin(plugin, found))
		}
	}

	if r.options.Version != "" || r.options.NoTag {
		return d, nil
	}
	latest, err := source.HighestVersion(r.git.tags(ctx), nil)
	if err == nil {
		return nil, fault.Invalidf("the repository already has the tag %s; give the next version with --version",
			latest.Tag)
	}
	return d, nil
}

// describePlugin names a plugin's skills only if the folder has others too, so that new skills join by themselves.
func describePlugin(plugin *source.Plugin, found *source.Source) Plugin {
	described := Plugin{Name: plugin.Name, Description: plugin.Description}
	folder := cmp.Or(plugin.Skills[0].PluginRoot, ".")
	if folder != "." {
		described.Path = folder
	}

	if len(skillsBelow(folder, candidates(found))) != len(plugin.Skills) {
		for _, member := range plugin.Skills {
			described.Skills = append(described.Skills, member.Name)
		}
	}
	return described
}
