package api

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/install/switches"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// A ClientStanding says how far a coding agent follows the switches of some skills.
type ClientStanding struct {
	ID         string   `json:"id"`
	Title      string   `json:"title"`
	Edited     []string `json:"edited,omitempty" doc:"The settings files that were changed."`
	StillSees  []string `json:"stillSees,omitempty" doc:"The disabled skills that it still reads from disk."`
	StillHides []string `json:"stillHides,omitempty" doc:"The enabled skills that its own settings turn off."`
	Reason     string   `json:"reason,omitempty" doc:"Why it does not follow."`
}

// Gap returns a sentence on where the client does not follow the switches, or "" if it does.
func (s ClientStanding) Gap() string {
	const mostNamed = 5

	var gaps []string
	if len(s.StillSees) > 0 {
		gaps = append(gaps, "still sees "+text.ShortList(s.StillSees, mostNamed))
	}
	if len(s.StillHides) > 0 {
		gaps = append(gaps, "still hides "+text.ShortList(s.StillHides, mostNamed))
	}
	if len(gaps) == 0 {
		return ""
	}
	return fmt.Sprintf("%s %s: %s", s.Title, text.List(gaps, "and"), s.Reason)
}

// reachesClients reports whether the caller's coding agents are on this machine, and read this agent's folders.
func (c *Call) reachesClients() bool {
	isHere := c.isLocal() || c.Personal && c.Caller.Role == Admin
	return isHere && c.Agent == catalog.DefaultAgent
}

// syncClients has the coding agents on this machine follow some switches, and warns of each that does not.
// The switches are made by now, so nothing here is an error.
func (c *Call) syncClients(ctx context.Context, keys []store.SwitchKey) []ClientStanding {
	if !c.reachesClients() || len(keys) == 0 {
		return []ClientStanding{}
	}

	standings, err := c.syncAndCheck(ctx, keys)
	if err != nil {
		c.warn("coding agents that read skills from disk may not follow this change: %v", err)
		return []ClientStanding{}
	}
	for _, standing := range standings {
		if gap := standing.Gap(); gap != "" {
			c.warn("%s", gap)
		}
	}
	return standings
}

func (c *Call) syncAndCheck(ctx context.Context, keys []store.SwitchKey) ([]ClientStanding, error) {
	g, db, err := c.App.Gates.Open(ctx)
	if err != nil {
		return nil, err
	}
	syncer := switches.Syncer{
		Gate:     g,
		Actor:    c.Caller.Actor(),
		Store:    db,
		Folders:  c.App.Folders,
		Catalogs: c.App.Catalogs,
	}
	result, err := syncer.Sync(ctx, keys)
	if err != nil {
		return nil, err
	}

	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Name
	}
	found, err := c.App.Catalogs.Standings(ctx, slices.Compact(slices.Sorted(slices.Values(names))))
	if err != nil {
		return nil, err
	}
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}

	now := state.Switches(c.Agent, c.App.Folders.SwitchedProject(c.Agent))
	standings := []ClientStanding{}
	for _, standing := range found {
		standings = append(standings, compareStanding(standing, now, result))
	}
	return standings, nil
}

// compareStanding says where a client's settings, as they are now, differ from the switches.
func compareStanding(standing stack.Standing, now catalog.Switches, result switches.Result) ClientStanding {
	compared := ClientStanding{ID: standing.ID, Title: standing.Title, Edited: result.Edited[standing.ID]}
	reason := ""
	for _, name := range standing.Sees {
		if now.Disabled(name) != catalog.Nowhere {
			compared.StillSees = append(compared.StillSees, name)
			reason = "another of its settings turns that on"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(standing.Hides)) {
		if now.Disabled(name) == catalog.Nowhere {
			compared.StillHides = append(compared.StillHides, name)
			reason = "see " + standing.Hides[name]
		}
	}
	if reason == "" {
		return compared
	}

	if _, err := client.Find(standing.ID); err != nil {
		reason = client.ErrNoSwitch.Error()
	}
	if refusal := result.Refused[standing.ID]; refusal != nil {
		reason = refusal.Error()
	}
	compared.Reason = reason
	return compared
}

// syncUndoneSwitches has coding agents follow an undo, which is history's entry with this ID.
func (c *Call) syncUndoneSwitches(ctx context.Context, db *store.Store, id int64) error {
	// The entry that was undone may have come from a list, which has only its first few settings.
	reversals, err := db.History(ctx, store.Filter{ID: id})
	if err != nil {
		return err
	}
	for _, reversal := range reversals {
		isOtherAgents := func(key store.SwitchKey) bool { return key.Agent != c.Agent }
		c.syncClients(ctx, slices.DeleteFunc(switchKeys(reversal.Settings), isOtherAgents))
	}
	return nil
}
