package api

import (
	"context"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A NamedProfile is a choice of skills that can be switched to at once.
type NamedProfile struct {
	Name string `json:"name"`
	store.Profile
	Summary string `json:"summary" doc:"For people."`
	InUse   bool   `json:"inUse" doc:"Each of the agent's skills is as the profile has it."`
}

func describeProfile(name string, profile store.Profile, view *catalog.View) NamedProfile {
	differs := func(s *catalog.Skill) bool { return enables(profile, s.Name) == s.IsDisabled() }
	return NamedProfile{
		Name:    name,
		Profile: profile,
		Summary: gate.DescribeProfile(&profile),
		InUse:   !slices.ContainsFunc(view.Skills, differs),
	}
}

func enables(profile store.Profile, name string) bool {
	_, isNamed := slices.BinarySearch(profile.Skills, name)
	return isNamed == profile.Only
}

// ListProfiles lists an agent's profiles by name.
var ListProfiles = define(&Route[ScopedList, []NamedProfile]{
	ID:      "list-profiles",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/profiles",
	Role:    Owner,
	Summary: "List an agent's profiles, each of which disables some skills",
	Handle:  listProfiles,
})

func listProfiles(ctx context.Context, c *Call, in *ScopedList) ([]NamedProfile, error) {
	profiles, err := c.profiles(ctx)
	if err != nil {
		return nil, err
	}
	view, err := c.view(ctx)
	if err != nil {
		return nil, err
	}

	listed := []NamedProfile{}
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		listed = append(listed, describeProfile(name, profiles[name], view))
	}
	return page(c, in.Paging, listed, func(p NamedProfile) string { return p.Name })
}

func (c *Call) profiles(ctx context.Context) (map[string]store.Profile, error) {
	db, err := c.App.Peek(ctx)
	if err != nil {
		return nil, err
	}
	return db.Profiles(ctx, c.Agent)
}

// A ProfileInput names one of an agent's profiles.
type ProfileInput struct {
	Scoped
	Profile string `path:"profile"`
}

// A SaveProfileInput is a profile to store.
type SaveProfileInput struct {
	ProfileInput
	Body *SaveProfileRequest
}

// SaveProfileRequest is the request body of [SaveProfile]. With neither list, the profile is the skills as they are.
type SaveProfileRequest struct {
	Disable []string `json:"disable,omitempty" doc:"Skills or plugins to disable. All others are enabled."`
	Only    []string `json:"only,omitempty" doc:"Skills or plugins to enable. All others are disabled."`
}

// A SavedProfile is a profile that has been stored.
type SavedProfile struct {
	NamedProfile
	History int64 `json:"history,omitempty" doc:"Left out if the profile was so already."`
}

// SaveProfile stores a profile, in place of any of that name. It switches nothing.
var SaveProfile = define(&Route[SaveProfileInput, SavedProfile]{
	ID:      "save-profile",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/profiles/{profile}",
	Role:    Owner,
	Summary: "Save a profile",
	Handle:  saveProfile,
})

func saveProfile(ctx context.Context, c *Call, in *SaveProfileInput) (SavedProfile, error) {
	const longestName = 64

	name := skill.Slug(in.Profile)
	if name == "" || text.Length(name) > longestName {
		return SavedProfile{}, fault.Invalidf("a profile's name is 1 to %d letters, digits and hyphens", longestName)
	}
	view, err := c.view(ctx)
	if err != nil {
		return SavedProfile{}, err
	}
	profile, err := c.draftProfile(ctx, view, orZero(in.Body))
	if err != nil {
		return SavedProfile{}, err
	}

	g, err := c.App.Gate(ctx)
	if err != nil {
		return SavedProfile{}, err
	}
	id, err := g.PutProfile(ctx, c.Caller.Actor(), c.Agent, name, &profile)
	return SavedProfile{NamedProfile: describeProfile(name, profile, view), History: id}, err
}

func (c *Call) draftProfile(ctx context.Context, view *catalog.View, asked SaveProfileRequest) (store.Profile, error) {
	if len(asked.Disable) > 0 && len(asked.Only) > 0 {
		return store.Profile{}, fault.Invalidf("give either the skills to disable or the only ones to enable")
	}
	if words := slices.Concat(asked.Disable, asked.Only); len(words) > 0 {
		names, err := c.namesToSwitch(ctx, words, true)
		return store.Profile{Skills: names, Only: len(asked.Only) > 0}, err
	}

	profile := store.Profile{Skills: []string{}}
	for _, name := range view.Switches().Names() {
		if view.Switches().Disabled(name) != catalog.Nowhere {
			profile.Skills = append(profile.Skills, name)
		}
	}
	return profile, nil
}

// A RemovedProfile is a profile that is gone.
type RemovedProfile struct {
	Name    string `json:"name"`
	History int64  `json:"history"`
}

// RemoveProfile removes a profile, and leaves the skills as they are.
var RemoveProfile = define(&Route[ProfileInput, RemovedProfile]{
	ID:      "remove-profile",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/profiles/{profile}",
	Role:    Owner,
	Summary: "Remove a profile",
	Handle:  removeProfile,
})

func removeProfile(ctx context.Context, c *Call, in *ProfileInput) (RemovedProfile, error) {
	g, err := c.App.Gate(ctx)
	if err != nil {
		return RemovedProfile{}, err
	}
	name := skill.Slug(in.Profile)
	id, err := g.PutProfile(ctx, c.Caller.Actor(), c.Agent, name, nil)
	return RemovedProfile{Name: name, History: id}, err
}

// A UseProfileInput names the profile to switch to.
type UseProfileInput struct {
	ProfileInput
	Body *UseProfileRequest
}

// UseProfileRequest is the request body of [UseProfile].
type UseProfileRequest struct {
	Everywhere bool `json:"everywhere,omitempty" doc:"Also outside the project that the gateway runs in."`
}

// UseProfile turns every skill on or off as a profile says. The result has the skills that changed.
var UseProfile = define(&Route[UseProfileInput, Switched]{
	ID:      "use-profile",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/profiles/{profile}/use",
	Role:    Owner,
	Summary: "Disable and enable an agent's skills as a profile says",
	Handle:  useProfile,
})

func useProfile(ctx context.Context, c *Call, in *UseProfileInput) (Switched, error) {
	profiles, err := c.profiles(ctx)
	if err != nil {
		return Switched{}, err
	}
	slug := skill.Slug(in.Profile)
	profile, exists := profiles[slug]
	if !exists {
		suggestion := text.Suggest(text.Nearest(slug, maps.Keys(profiles), 3))
		missing := fault.NotFoundf("there is no profile named %.80q%s", in.Profile, suggestion)
		return Switched{}, fault.Hintf(missing, "'knack profile list' lists them")
	}
	names, err := c.namesToSwitch(ctx, nil, false)
	if err != nil {
		return Switched{}, err
	}

	switching := c.newSwitching(gate.ActionUseProfile, orZero(in.Body).Everywhere)
	if switching.Project == "" && !profile.Only {
		names = append(names, profile.Skills...) // another project may have them
	}
	for _, name := range names {
		switching.Enabled[name] = enables(profile, name)
	}

	switched, err := c.switchSkills(ctx, switching)
	switched.dropUnchanged()
	return switched, err
}
