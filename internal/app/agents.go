package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/script"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

// Agents returns those that were added, and the default one, by ID.
func (a *App) Agents(ctx context.Context) (agents []store.Agent, err error) {
	if a.HasStore() {
		db, err := a.Store(ctx)
		if err != nil {
			return nil, err
		}
		if agents, err = db.Agents(ctx); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(agents, func(known store.Agent) bool { return known.ID == DefaultAgent }) {
		agents = append(agents, store.Agent{ID: DefaultAgent, Tools: []string{}})
	}
	slices.SortFunc(agents, func(a, b store.Agent) int { return strings.Compare(a.ID, b.ID) })
	return agents, nil
}

// CheckTools refuses a name that is no tool, and returns those that are off by default.
func CheckTools(names []string) ([]string, error) {
	for _, name := range names {
		if !slices.Contains(tools.Optional, name) && !slices.Contains(tools.Standard, name) {
			return nil, fmt.Errorf("unknown tool %.40q; those that can be turned on are %s", name, text.List(tools.Optional, "and"))
		}
	}
	return slices.DeleteFunc(slices.Clone(tools.Optional), func(tool string) bool { return !slices.Contains(names, tool) }), nil
}

// Tools returns an agent's tools. If its settings cannot be read, those that are
// off by default stay off.
func (a *App) Tools(ctx context.Context, agent string, c *catalog.Catalog) []tools.Tool {
	on := a.opts.Tools
	agents, _ := a.Agents(ctx)
	if i := slices.IndexFunc(agents, func(known store.Agent) bool { return known.ID == agent }); i >= 0 {
		on = append(slices.Clip(on), agents[i].Tools...)
	}
	all := tools.All(c)
	// With named folders or references, the agent would not see what it installed.
	if all != nil && a.opts.Discover && !c.Pinned() && slices.Contains(on, tools.ManageSkill) {
		all = append(all, tools.Manage(c, func(ctx context.Context) (*install.Manager, error) { return a.managerFor(ctx, agent, c) }))
	}
	if all != nil && a.opts.Home != "" && slices.Contains(on, tools.RunScript) {
		settings := a.Config.Scripts
		runner := script.Runner{Dir: a.opts.WorkDir, Timeout: time.Duration(settings.TimeoutSeconds) * time.Second, MaxOutput: int(settings.OutputBytes), Allowed: settings.AllowEnv}
		all = append(all, tools.Run(c, runner, under(a.opts.Home, "agents", agent, "scripts")))
	}
	return all
}
