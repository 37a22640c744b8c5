package api

import (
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

// SyncRequest is the request body of [Sync].
type SyncRequest struct {
	ID      string        `json:"id,omitempty" doc:"The skill to sync. Left out, empty or * for all."`
	Archive []byte        `json:"archive,omitempty" doc:"New files for the skill that id names."`
	Trust   catalog.Trust `json:"trust,omitempty" enum:"community,reviewed" doc:"The trust that a third party's archive has at its origin."`
	Force   bool          `json:"force,omitempty"`
	Agent   string        `json:"agentId,omitempty" doc:"Only repair this agent's sandbox, and reread no skill."`
	Adopt   bool          `json:"adopt,omitempty" doc:"Take over sandboxes that another database or agent filled."`
}

// A SyncResult says what became of each skill, and of each sandbox that was checked.
type SyncResult struct {
	Results         []fleet.Synced    `json:"results"`
	AgentsRefreshed int               `json:"agentsRefreshed" doc:"How many agents have any of the skills."`
	Sandboxes       []delivery.Status `json:"sandboxes" doc:"The sandboxes that were to be checked."`
}

// Sync rereads each linked skill, and delivers what changed. The route follows OpenHermit's API.
var Sync = define(&Route[SyncInput, SyncResult]{
	ID:      "sync-skills",
	Method:  "POST",
	Path:    "/api/admin/skills/sync",
	Role:    Admin,
	Summary: "Reread linked skills, and deliver what changed",
	Upload:  true,
	Handle:  syncSkills,
})

func syncSkills(ctx context.Context, c *Call, in *SyncInput) (SyncResult, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return SyncResult{}, err
	}
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return SyncResult{}, err
	}
	req := orZero(in.Body)
	if err := c.checkSync(ctx, req, state); err != nil {
		return SyncResult{}, err
	}

	results, err := c.readSkills(ctx, f, req, state)
	if err != nil {
		return SyncResult{}, err
	}
	refreshed, toCheck := req.affectedAgents(state, results)
	sandboxes, err := c.recheck(ctx, req.Adopt, toCheck)
	return SyncResult{Results: results, AgentsRefreshed: refreshed, Sandboxes: sandboxes}, err
}

// checkSync refuses a request that contradicts itself, or names something that cannot be synced.
func (c *Call) checkSync(ctx context.Context, req SyncRequest, state *registry.State) error {
	if req.Agent != "" && !slices.Contains(fleet.AgentIDs(state), req.Agent) {
		if err := catalog.CheckAgent(req.Agent); err != nil {
			return err
		}
		return noAgent(req.Agent)
	}
	if req.Archive != nil && req.Agent != "" {
		return fault.Invalidf("new files would reach every agent that has the skill, and not only %s, "+
			"so nothing was changed; leave the agent out to send them to all, "+
			"or register them under another id and enable that for %[1]s", req.Agent)
	}
	if req.Archive != nil && req.isForAll() {
		return fault.Invalidf("an archive is for one skill; give its id")
	}
	if req.isForAll() || state.Row(registry.System, req.ID) != nil {
		return nil
	}

	own, err := c.userSkills(ctx, state)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(own, func(s fleet.Skill) bool { return s.ID == req.ID || s.Slug == req.ID }) {
		return fault.Invalidf("%s is an agent's own skill, and sync is only for system skills", req.ID)
	}
	return nil
}

// affectedAgents counts the agents that have any of the skills, and names those whose sandboxes are to be checked.
func (req SyncRequest) affectedAgents(state *registry.State, results []fleet.Synced) (having int, toCheck []string) {
	for _, agent := range state.Known() {
		if req.Agent != "" && req.Agent != agent {
			continue
		}

		selection := state.Selection(agent, false)
		has := slices.ContainsFunc(results, func(r fleet.Synced) bool { return r.Read != "" && selection.Has(r.ID) })
		if has {
			having++
		}
		if has || req.isForAll() {
			toCheck = append(toCheck, agent)
		}
	}
	return having, toCheck
}

// readSkills takes new versions of the skills that a request names. For one agent it takes none, since a new
// version would reach every agent.
func (c *Call) readSkills(
	ctx context.Context, f *fleet.Fleet, req SyncRequest, state *registry.State,
) ([]fleet.Synced, error) {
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

// recheck has the agents' sandboxes checked, waits a limited time for them, and returns their statuses.
func (c *Call) recheck(ctx context.Context, adopt bool, agents []string) ([]delivery.Status, error) {
	if len(agents) == 0 {
		return []delivery.Status{}, nil
	}
	const shortestWait = 15 * time.Second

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
	syncer.Push(ctx, max(c.SyncTimeout, shortestWait))
	return syncer.Statuses(ctx, agents...)
}
