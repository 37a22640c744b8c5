package api

import (
	"context"

	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
)

// A Collection is what there is to choose from in a source, or in one of its plugins.
type Collection struct {
	Source   string            `json:"source"`
	Skills   []Available       `json:"skills"`
	Plugins  []AvailablePlugin `json:"plugins,omitempty"`
	LeftOut  []LeftOutSkill    `json:"leftOut,omitempty" doc:"The skills that the source has, and does not offer."`
	Warnings []string          `json:"warnings,omitempty" doc:"Manifests that could not be followed."`
}

// An AvailablePlugin is a set of skills that a source declares.
type AvailablePlugin struct {
	Name        string   `json:"name"`
	Choice      string   `json:"choice" doc:"The name to install the whole plugin by."`
	Description string   `json:"description"`
	Skills      []string `json:"skills,omitempty" doc:"Not known for a plugin elsewhere until that plugin is listed."`
	Needs       []string `json:"needs,omitempty" doc:"The plugins that it depends on."`
	Elsewhere   string   `json:"elsewhere,omitempty" doc:"Where the plugin is, if that is not in the source."`
	Error       string   `json:"error,omitempty" doc:"Why the plugin cannot be installed."`

	NotInstalled []string `json:"notInstalled,omitempty" doc:"What it holds besides skills."`
}

// MayHaveSkills reports whether installing the plugin could bring a skill.
func (p AvailablePlugin) MayHaveSkills() bool {
	return p.Error == "" && (len(p.Skills)+len(p.Needs) > 0 || p.Elsewhere != "")
}

// A LeftOutSkill is a skill that its source does not offer. It can still be installed by its choice.
type LeftOutSkill struct {
	Name   string        `json:"name"`
	Choice string        `json:"choice" doc:"Its path in the source."`
	Reason source.Reason `json:"reason"`
	Why    string        `json:"why" doc:"The reason in words."`
}

// Names returns the words that choose each of the collection's skills.
func (c Collection) Names() []string {
	names := make([]string, len(c.Skills))
	for i, offered := range c.Skills {
		names[i] = offered.Word()
	}
	return names
}

// collectionOf lists a source. given is the source as it was typed.
func collectionOf(from *source.Source, given string) Collection {
	c := Collection{Source: source.Redact(given), Skills: []Available{}, Warnings: from.Warnings}
	for _, offered := range from.Skills {
		c.Skills = append(c.Skills, availableSkill(offered, offered.Word()))
	}
	for _, plugin := range from.Plugins {
		c.Plugins = append(c.Plugins, availablePlugin(plugin))
	}
	for _, each := range from.LeftOut {
		c.LeftOut = append(c.LeftOut,
			LeftOutSkill{Name: each.Name, Choice: each.Word(), Reason: each.Reason, Why: each.Why()})
	}
	return c
}

func availableSkill(offered *source.Skill, word string) Available {
	available := Available{Name: offered.Name, Description: offered.Description, Path: offered.Path}
	if word != offered.Name {
		available.Choice = word
	}
	return available
}

func availablePlugin(plugin *source.Plugin) AvailablePlugin {
	available := AvailablePlugin{
		Name:         plugin.Name,
		Choice:       plugin.Word(),
		Description:  plugin.Description,
		NotInstalled: plugin.OtherParts(),
	}
	for _, member := range plugin.Skills {
		available.Skills = append(available.Skills, member.Name)
	}
	for _, need := range plugin.Needs {
		available.Needs = append(available.Needs, need.Name)
	}
	if plugin.Remote != nil {
		available.Elsewhere = plugin.Remote.String()
	}
	if plugin.Err != nil {
		available.Error = source.Redact(plugin.Err.Error())
	}
	return available
}

// availableIn lists the picks of a plugin.
func availableIn(picks []install.Pick) []Available {
	all := make([]Available, len(picks))
	for i, pick := range picks {
		all[i] = availableSkill(pick.Skill, pick.Word())
	}
	return all
}

// A ListSourceInput names a source, a plugin in a source, or a plugin in a tap.
type ListSourceInput struct {
	Scoped
	Body ListSourceRequest
}

// ListSourceRequest is the request body of [ListSource].
type ListSourceRequest struct {
	Source string `json:"source,omitempty"`
	Plugin string `json:"plugin,omitempty" doc:"List this plugin's skills, and fetch it if it lies elsewhere."`
}

// ListSource says what a source offers, and why it leaves out the rest. It fetches the source, so it needs an admin.
var ListSource = define(&Route[ListSourceInput, Collection]{
	ID:      "list-source",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/available/source",
	Role:    Admin,
	Summary: "List the skills and plugins of a source, and what it leaves out",
	Handle:  listSource,
})

func listSource(ctx context.Context, c *Call, in *ListSourceInput) (Collection, error) {
	m, err := c.sourceManager(ctx, Placement{})
	if err != nil {
		return Collection{}, err
	}
	request := in.Body
	if request.Plugin == "" {
		from, err := m.Open(ctx, request.Source)
		if err != nil {
			return Collection{}, err
		}
		for _, unread := range from.Submodules {
			c.warn("%s", unread.Reason)
		}
		return collectionOf(from, request.Source), nil
	}

	picks, _, err := m.Picks(ctx, m.Shelves[0], install.WholePlugin(request.Plugin), request.Source, false)
	if err != nil {
		return Collection{}, err
	}
	return Collection{
		Source:  source.Redact(request.Source),
		Skills:  availableIn(picks),
		Plugins: []AvailablePlugin{pluginOfPicks(picks)},
	}, nil
}

// pluginOfPicks describes the plugin that some picks are the skills of.
func pluginOfPicks(picks []install.Pick) AvailablePlugin {
	chosen := picks[0].Chosen()
	plugin := AvailablePlugin{
		Name:         chosen.Plugin,
		Choice:       install.WholePlugin(chosen.Plugin),
		NotInstalled: chosen.NotInstalled,
	}
	for _, pick := range picks {
		plugin.Skills = append(plugin.Skills, pick.Skill.Name)
	}
	return plugin
}
