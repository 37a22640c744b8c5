package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/storage/store"
)

// Agents reads and changes the settings of an installation's agents.
type Agents struct {
	Database *database.Database
	Registry *registry.Mirror
	Gates    *gate.Factory
	// Serving says that the process lives for long, and so reads settings from the registry's mirror.
	Serving bool
	// Node names this machine among replicas.
	Node string
	// EraseTurns deletes an agent's recorded turns.
	EraseTurns func(ctx context.Context, agent string) error
}

// AgentIDs names, in order, the default agent and each agent that has settings or an assignment.
func AgentIDs(state *registry.State) []string {
	ids := slices.Concat(state.Known(), []string{catalog.DefaultAgent})
	slices.Sort(ids)
	return slices.Compact(ids)
}

// List returns the agents that were added and the default one, by ID.
func (a *Agents) List(ctx context.Context) ([]store.Agent, error) {
	agents, err := a.stored(ctx, "")
	if err != nil {
		return nil, err
	}

	hasDefault := slices.ContainsFunc(agents, func(agent store.Agent) bool { return agent.ID == catalog.DefaultAgent })
	if !hasDefault {
		agents = append(agents, store.NewAgent(catalog.DefaultAgent))
	}
	slices.SortFunc(agents, func(a, b store.Agent) int { return strings.Compare(a.ID, b.ID) })
	return agents, nil
}

// stored returns the row with an ID, or all rows for "". It creates no database.
func (a *Agents) stored(ctx context.Context, id string) ([]store.Agent, error) {
	if !a.Database.HasStore() {
		return nil, nil
	}
	db, err := a.Database.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.Agents(ctx, id)
}

// Get returns an agent's settings. An agent that was never added has nothing turned on, and
// neither has one whose settings cannot be read.
func (a *Agents) Get(ctx context.Context, id string) (agent store.Agent, exists bool, err error) {
	if a.Serving {
		var state *registry.State
		state, err = a.Registry.State(ctx)
		if err == nil && state.Agents[id].ID != "" {
			return state.Agents[id], true, nil
		}
	} else {
		var found []store.Agent
		found, err = a.stored(ctx, id)
		if err == nil && len(found) > 0 {
			return found[0], true, nil
		}
	}
	return store.NewAgent(id), id == catalog.DefaultAgent, err
}

// Set changes an agent's settings, or creates the agent. An agent that stops recording turns keeps none.
func (a *Agents) Set(
	ctx context.Context, actor gate.Actor, id string, settings gate.AgentSettings,
) (gate.ChangedAgent, error) {
	g, _, err := a.Gates.Open(ctx)
	if err != nil {
		return gate.ChangedAgent{}, err
	}

	settings.MergeSandbox = a.mergeSandbox
	agent, err := g.SetAgent(ctx, actor, id, settings)
	if err != nil {
		return agent, err
	}
	if settings.RecordTurns != nil && !agent.RecordTurns {
		return agent, a.EraseTurns(ctx, id)
	}
	return agent, nil
}

// mergeSandbox also gives a sandbox that is a folder to this node, where other nodes share the database.
func (a *Agents) mergeSandbox(present *store.Sandbox, given store.Sandbox) (*store.Sandbox, error) {
	merged, err := delivery.Merge(present, given)
	if err != nil {
		return nil, err
	}
	if merged != nil && merged.Node == "" && a.Database.Shared() && delivery.IsLocal(merged.Backend) {
		merged.Node = a.Node
	}
	return merged, nil
}

// Remove forgets an agent's settings and recorded turns.
func (a *Agents) Remove(ctx context.Context, actor gate.Actor, id string) error {
	g, _, err := a.Gates.Open(ctx)
	if err != nil {
		return err
	}
	err = g.RemoveAgent(ctx, actor, id)
	if err != nil {
		return err
	}
	return a.EraseTurns(ctx, id)
}
