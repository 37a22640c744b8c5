package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// A SyncInput names one skill, or none for all.
type SyncInput struct{ Body *SyncRequest }

// A SyncRequest is its body.
type SyncRequest struct {
	ID      string        `json:"id,omitempty" doc:"Left out, empty or * for all."`
	Archive []byte        `json:"archive,omitempty" doc:"New files for that one skill."`
	Trust   catalog.Trust `json:"trust,omitempty" enum:"community,reviewed" doc:"For an archive of a third party's skill, the trust that it has where it comes from."`
	Force   bool          `json:"force,omitempty"`
	Agent   string        `json:"agentId,omitempty" doc:"Only check and repair this agent's sandbox. No skill is read again, since a new version would reach every agent."`
	Adopt   bool          `json:"adopt,omitempty" doc:"Also take over sandboxes that another database or agent has filled."`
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

func syncSkills(ctx context.Context, c *Call, f *fleet.Fleet, in *SyncInput) (SyncResult, error) {
	req := orZero(in.Body)
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return SyncResult{}, err
	}
	err = c.checkSync(ctx, req, state)
	if err != nil {
		return SyncResult{}, err
	}

	var out SyncResult
	out.Results, err = c.readSkills(ctx, f, req, state)
	if err != nil {
		return SyncResult{}, err
	}
	var checked []string
	out.AgentsRefreshed, checked = req.reach(state, out.Results)
	out.Sandboxes, err = c.recheck(ctx, req.Adopt, checked)
	return out, err
}

func (c *Call) checkSync(ctx context.Context, req SyncRequest, state *registry.State) error {
	if req.Agent != "" && !slices.Contains(fleet.AgentIDs(state), req.Agent) {
		return cmp.Or(catalog.CheckAgent(req.Agent), noAgent(req.Agent))
	}
	if req.Archive != nil && req.Agent != "" {
		return fault.Invalidf("new files would reach every agent that has the skill, and not only %s, so nothing was changed; "+
			"leave the agent out to send them to all, or register them under another id and enable that for %[1]s", req.Agent)
	}
	if req.Archive != nil && req.isForAll() {
		return fault.Invalidf("an archive is for one skill; give its id")
	}
	if req.isForAll() || state.Row(registry.System, req.ID) != nil {
		return nil
	}

	own, err := c.userSkills(ctx, state)
	if slices.ContainsFunc(own, func(s fleet.Skill) bool { return s.ID == req.ID || s.Slug == req.ID }) {
		return fault.Invalidf("%s is an agent's own skill, and sync is only for system skills", req.ID)
	}
	return err
}

// readSkills takes new versions of the skills that a request names, unless it is for one agent.
func (c *Call) readSkills(ctx context.Context, f *fleet.Fleet, req SyncRequest, state *registry.State) ([]fleet.Synced, error) {
	ids := []string{req.ID}
	if req.isForAll() {
		ids = nil
		for _, row := range state.Rows(registry.System) {
			ids = append(ids, row.Path)
		}
	}

	if req.Agent != "" {
		return fleet.AsStored(state, ids), nil
	}
	if req.Archive == nil {
		return f.Sync(ctx, ids, nil, req.Force)
	}

	files, omitted, err := fleet.ReadArchive(req.Archive, c.App.Limits())
	if err != nil {
		return nil, err
	}
	results, err := f.Sync(ctx, ids, &fleet.Upload{Files: files, Trust: req.Trust}, req.Force)
	if err != nil {
		return nil, err
	}
	results[0].LeftBehind = omitted
	return results, nil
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
	syncer := c.App.Syncer
	var err error
	if adopt {
		err = syncer.Adopt(ctx, c.Caller.Actor(), agents...)
	} else {
		err = syncer.Recheck(ctx, agents...)
	}
	if err != nil {
		return nil, err
	}
	syncer.Push(ctx, max(c.SyncTimeout, patience))
	return syncer.Statuses(ctx, agents...)
}
