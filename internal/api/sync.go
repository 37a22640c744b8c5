package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/delivery"
	"github.com/knack/knack/internal/fault"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/private"
	"github.com/knack/knack/internal/registry"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/tree"
)

// A SyncInput names one skill, or none for all.
type SyncInput struct{ Body *SyncRequest }

// A SyncRequest is its body.
type SyncRequest struct {
	ID      string `json:"id,omitempty" doc:"Left out, empty or * for all."`
	Archive []byte `json:"archive,omitempty" doc:"New files for that one skill."`
	Force   bool   `json:"force,omitempty"`
	Agent   string `json:"agentId,omitempty" doc:"Check only this agent's sandbox."`
	Adopt   bool   `json:"adopt,omitempty" doc:"Also take over sandboxes that another database or agent has filled."`
}

// A SyncResult has each skill's.
type SyncResult struct {
	Results         []fleet.Synced    `json:"results"`
	AgentsRefreshed int               `json:"agentsRefreshed" doc:"The agents that have any of them."`
	Sandboxes       []delivery.Status `json:"sandboxes" doc:"Those that were to be checked."`
}

// Sync is OpenHermit's.
var Sync = define(&Route[SyncInput, SyncResult]{
	ID:      "sync-skills",
	Method:  "POST",
	Path:    "/api/admin/skills/sync",
	Role:    Admin,
	Summary: "Read skills' files and headers again",
	Upload:  true,
	Handle:  onFleet(syncSkills),
})

func syncSkills(ctx context.Context, c *Call, f *fleet.Fleet, in *SyncInput) (out SyncResult, err error) {
	req := orZero(in.Body)
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return out, err
	}
	ids, all := []string{req.ID}, req.isForAll()
	var upload *tree.Tree
	var omitted []private.Omission
	switch {
	case req.Agent != "" && !slices.Contains(app.AgentIDs(state), req.Agent):
		err = cmp.Or(app.CheckAgent(req.Agent), noAgent(req.Agent))
	case all && req.Archive != nil:
		err = fault.Invalidf("an archive is for one skill; give its id")
	case all:
		ids = nil
		for _, r := range state.Rows(registry.System) {
			ids = append(ids, r.Path)
		}
	case state.Row(registry.System, req.ID) == nil:
		var own []fleet.Skill
		if own, err = c.userSkills(ctx, state); slices.ContainsFunc(own, func(s fleet.Skill) bool { return s.ID == req.ID || s.Slug == req.ID }) {
			err = fault.Invalidf("%s is an agent's own skill, and sync is only for system skills", req.ID)
		}
	case req.Archive != nil:
		upload, omitted, err = fleet.ReadArchive(req.Archive, c.App.Limits())
	}
	if err == nil {
		out.Results, err = f.Sync(ctx, ids, upload, req.Force)
	}
	if err != nil {
		return out, err
	}
	if upload != nil {
		out.Results[0].LeftBehind = omitted
	}
	var checked []string
	out.AgentsRefreshed, checked = req.reach(state, out.Results)
	if req.Adopt {
		c.did("%s, adopting the sandbox of %s", cmp.Or(req.ID, store.Everyone), cmp.Or(req.Agent, store.Everyone))
	} else if slices.ContainsFunc(out.Results, func(r fleet.Synced) bool { return r.Action == fleet.Updated || r.ContentChanged }) {
		c.did("%s", cmp.Or(req.ID, store.Everyone))
	}
	out.Sandboxes, err = c.recheck(ctx, req.Adopt, checked)
	return out, err
}

func (req SyncRequest) isForAll() bool { return req.ID == "" || req.ID == store.Everyone }

// reach counts the agents that have any of the skills, and names those whose sandboxes are to be checked.
func (req SyncRequest) reach(state *registry.State, results []fleet.Synced) (having int, checked []string) {
	for _, agent := range state.Known() {
		selection := state.Selection(agent, false)
		has := slices.ContainsFunc(results, func(r fleet.Synced) bool { return r.Read != "" && selection.Has(r.ID) })
		if cmp.Or(req.Agent, agent) != agent {
			continue
		} else if has {
			having++
		}
		if has || req.isForAll() {
			checked = append(checked, agent)
		}
	}
	return having, checked
}

// recheck returns the status of those agents that have a sandbox, after a while at most.
func (c *Call) recheck(ctx context.Context, adopt bool, agents []string) ([]delivery.Status, error) {
	if len(agents) == 0 {
		return []delivery.Status{}, nil
	}
	const patience = 15 * time.Second
	courier := c.App.Courier
	if err := courier.Recheck(ctx, adopt, agents...); err != nil {
		return nil, err
	}
	courier.Push(ctx, max(c.Patience, patience))
	return courier.Statuses(ctx, agents...)
}
