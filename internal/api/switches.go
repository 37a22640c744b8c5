package api

import (
	"context"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A SwitchSkillsInput names the skills to turn on or off.
type SwitchSkillsInput struct {
	Scoped
	Body SwitchSkillsRequest
}

// SwitchSkillsRequest is the request body of [SwitchSkills].
type SwitchSkillsRequest struct {
	Names      []string `json:"names,omitempty" doc:"Skills, or plugins that are installed as a set."`
	NoSets     bool     `json:"noSets,omitempty" doc:"Each name means a skill, even if a plugin has it too."`
	All        bool     `json:"all,omitempty" doc:"In place of names: every skill."`
	Enabled    bool     `json:"enabled"`
	Everywhere bool     `json:"everywhere,omitempty" doc:"Also outside the project that the gateway runs in."`
}

// Switched says how some skills stand after they were turned on or off.
type Switched struct {
	Project string           `json:"project,omitempty" doc:"Left out if the skills were switched everywhere."`
	Skills  []SwitchedSkill  `json:"skills"`
	Clients []ClientStanding `json:"clients" doc:"The coding agents that read any of the skills from disk."`
	History int64            `json:"history,omitempty" doc:"Left out if all was so already."`
}

// A SwitchedSkill is one skill of [Switched].
type SwitchedSkill struct {
	Name         string `json:"name"`
	Enabled      bool   `json:"enabled"`
	Changed      bool   `json:"changed"`
	OffElsewhere bool   `json:"offElsewhere,omitempty" doc:"It is enabled only in this project."`
}

// SwitchSkills turns skills off for an agent, or on again. It changes none of their files.
var SwitchSkills = define(&Route[SwitchSkillsInput, Switched]{
	ID:      "switch-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/switches",
	Role:    Owner,
	Summary: "Disable or enable any of an agent's skills by name, in the project or everywhere",
	Handle:  switchSkills,
})

func switchSkills(ctx context.Context, c *Call, in *SwitchSkillsInput) (Switched, error) {
	request := in.Body
	if request.All == (len(request.Names) > 0) {
		return Switched{}, fault.Invalidf("give either names or all")
	}
	names, err := c.namesToSwitch(ctx, request.Names, !request.NoSets)
	if err != nil {
		return Switched{}, err
	}

	action := gate.ActionDisable
	if request.Enabled {
		action = gate.ActionEnable
	}
	switching := c.newSwitching(action, request.Everywhere)
	for _, name := range names {
		switching.Enabled[name] = request.Enabled
	}

	switched, err := c.switchSkills(ctx, switching)
	if request.All {
		switched.dropUnchanged()
	}
	return switched, err
}

func (s *Switched) dropUnchanged() {
	s.Skills = slices.DeleteFunc(s.Skills, func(s SwitchedSkill) bool { return !s.Changed })
}

func (c *Call) newSwitching(action string, everywhere bool) gate.Switching {
	switching := gate.Switching{Agent: c.Agent, Enabled: map[string]bool{}, Action: action}
	if !everywhere {
		switching.Project = c.App.Folders.SwitchedProject(c.Agent)
	}
	return switching
}

// namesToSwitch returns the skills that some words mean, or without words all. A name that has a switch counts even
// if its skill is gone, so that the switch can be removed.
func (c *Call) namesToSwitch(ctx context.Context, words []string, withSets bool) ([]string, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return nil, err
	}
	view, err := m.Catalog.View(ctx)
	if err != nil {
		return nil, err
	}

	withSwitch := view.Switches().Names()
	var names []string
	if len(words) == 0 {
		names = withSwitch
		for _, s := range slices.Concat(view.Skills, view.Withheld) {
			names = append(names, s.Name)
		}
	}
	for _, word := range words {
		var members []string
		if withSets {
			members = m.MembersOf(word)
		}
		if len(members) == 0 {
			members = []string{word}
		}
		for _, member := range members {
			name, err := nameToSwitch(view, member, withSwitch)
			if err != nil {
				return nil, err
			}
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func nameToSwitch(view *catalog.View, word string, withSwitch []string) (string, error) {
	if slug := skill.Slug(word); slices.Contains(withSwitch, slug) {
		return slug, nil
	}
	// A client that reads the folder still sees a withheld skill, so there is reason to disable one.
	found, err := view.FindToInspect(word)
	if err != nil {
		return "", fault.Hintf(err, "'knack list' shows them all")
	}
	return found.Name, nil
}

func (c *Call) switchSkills(ctx context.Context, switching gate.Switching) (Switched, error) {
	g, err := c.App.Gate(ctx)
	if err != nil {
		return Switched{}, err
	}
	op, err := g.SwitchSkills(ctx, c.Caller.Actor(), switching)
	if err != nil {
		return Switched{}, err
	}
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return Switched{}, err
	}

	changed := map[string]bool{}
	for _, key := range switchKeys(op.Settings) {
		changed[key.Name] = true
	}
	now := state.Switches(c.Agent, switching.Project)
	switched := Switched{Project: switching.Project, Skills: []SwitchedSkill{}, History: op.ID}
	var keys []store.SwitchKey
	for _, name := range slices.Sorted(maps.Keys(switching.Enabled)) {
		enabled := switching.Enabled[name]
		switched.Skills = append(switched.Skills, SwitchedSkill{
			Name:         name,
			Enabled:      enabled,
			Changed:      changed[name],
			OffElsewhere: enabled && now.IsOffEverywhere(name),
		})
		keys = append(keys, store.SwitchKey{Agent: c.Agent, Project: switching.Project, Name: name})
	}
	if c.Caller.Role != Admin && switched.Project != "" {
		switched.Project = "the gateway's project"
	}

	switched.Clients = c.syncClients(ctx, keys)
	return switched, nil
}

// switchKeys returns the switches among some changes to settings.
func switchKeys(changes []store.SettingChange) []store.SwitchKey {
	var keys []store.SwitchKey
	for _, change := range changes {
		if change.Kind == store.KindSkillSwitch {
			keys = append(keys, change.SwitchKey())
		}
	}
	return keys
}
