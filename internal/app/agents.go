package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools"
	"github.com/knack/knack/internal/tools/script"
)

// Agents returns those that were added, and the default one, by ID.
func (a *App) Agents(ctx context.Context) ([]store.Agent, error) {
	agents, err := a.storedAgents(ctx, "")
	if !slices.ContainsFunc(agents, func(known store.Agent) bool { return known.ID == DefaultAgent }) {
		agents = append(agents, store.NewAgent(DefaultAgent))
	}
	slices.SortFunc(agents, func(a, b store.Agent) int { return strings.Compare(a.ID, b.ID) })
	return agents, err
}

// AgentIDs names, in order, the default agent and each that has settings or an assignment.
func AgentIDs(state *registry.State) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(state.Known(), DefaultAgent))))
}

func (a *App) storedAgents(ctx context.Context, id string) ([]store.Agent, error) {
	if !a.HasStore() {
		return nil, nil
	}
	db, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.Agents(ctx, id)
}

// Agent returns an agent's settings. One that was never added has nothing turned on,
// and neither has one whose settings cannot be read.
func (a *App) Agent(ctx context.Context, id string) (agent store.Agent, exists bool, err error) {
	if a.opts.Serving {
		state, err := a.Registry.State(ctx)
		if err == nil && state.Agents[id].ID != "" {
			return state.Agents[id], true, nil
		}
		return store.NewAgent(id), id == DefaultAgent, err
	}
	found, err := a.storedAgents(ctx, id)
	if err != nil || len(found) == 0 {
		return store.NewAgent(id), id == DefaultAgent, err
	}
	return found[0], true, nil
}

// SetAgent changes an agent's settings, or creates the agent. An agent that stops recording turns keeps none.
func (a *App) SetAgent(ctx context.Context, actor gate.Actor, id string, settings gate.AgentSettings) (store.Agent, error) {
	g, err := a.Gate(ctx)
	if err != nil {
		return store.Agent{}, err
	}
	settings.MergeSandbox = func(present *store.Sandbox, given store.Sandbox) (*store.Sandbox, error) {
		merged, err := delivery.Merge(present, given)
		a.Place(merged)
		return merged, err
	}

	agent, err := g.SetAgent(ctx, actor, id, settings)
	if err == nil && settings.RecordTurns != nil && !agent.RecordTurns {
		err = a.eraseTurns(ctx, id)
	}
	return agent, err
}

// RemoveAgent forgets an agent's settings and turns.
func (a *App) RemoveAgent(ctx context.Context, actor gate.Actor, id string) error {
	g, err := a.Gate(ctx)
	if err != nil {
		return err
	}
	err = g.RemoveAgent(ctx, actor, id)
	if err != nil {
		return err
	}
	return a.eraseTurns(ctx, id)
}

// CheckTools refuses a name that is no tool, and returns those that are off by default.
func CheckTools(names []string) ([]string, error) {
	for _, name := range names {
		if !slices.Contains(tools.Optional, name) && !slices.Contains(tools.Standard, name) {
			return nil, fault.Invalidf("unknown tool %.40q; those that can be turned on are %s", name, text.List(tools.Optional, "and"))
		}
	}
	return slices.DeleteFunc(slices.Clone(tools.Optional), func(tool string) bool { return !slices.Contains(names, tool) }), nil
}

// Tools returns an agent's tools, for one conversation.
func (a *App) Tools(ctx context.Context, id string, s *tools.Session) []tools.Tool {
	agent, _, _ := a.Agent(ctx, id)
	on, c := slices.Concat(a.opts.Tools, agent.Tools), s.Catalog
	all := tools.All(s)
	if all == nil {
		return nil
	}
	// With named folders or references, the agent would not see what it installed.
	if a.opts.Discover && !c.Pinned() && slices.Contains(on, tools.ManageSkill) {
		all = append(all, tools.Manage(c, func(ctx context.Context) (*install.Manager, error) { return a.managerFor(ctx, id, c) }))
	}
	if a.opts.Home != "" && !a.opts.Serving && slices.Contains(on, tools.RunScript) {
		settings := a.Config.Scripts
		runner := script.Runner{Dir: a.opts.WorkDir, Timeout: time.Duration(settings.TimeoutSeconds) * time.Second, MaxOutput: int(settings.OutputBytes), Allowed: settings.AllowEnv}
		all = append(all, tools.Run(s, runner, under(a.opts.Home, "agents", id, "scripts")))
	}
	if a.ownDirs(id) != nil && !c.Pinned() && (agent.SkillLearning || slices.Contains(on, tools.SaveSkill)) {
		all = append(all, a.saveTool(id, s))
	}
	return all
}
