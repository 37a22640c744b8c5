package api

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/delivery"
)

// A reading is an agent's skills as one call sees them, with the means to hide the gateway's paths from the
// caller.
type reading struct {
	catalog *catalog.Catalog
	view    *catalog.View
	pathMask
}

func (c *Call) reading(ctx context.Context) (*reading, error) {
	cat, err := c.catalog(ctx)
	if err != nil {
		return nil, err
	}
	view, err := cat.View(ctx)
	if err != nil {
		return nil, err
	}

	r := &reading{catalog: cat, view: view}
	if c.Caller.Role != Admin {
		r.paths = c.folderLabels(cat)
	}
	return r, nil
}

func (r *reading) problems() []catalog.Problem {
	problems := []catalog.Problem{}
	for _, p := range r.view.Problems {
		p.Path = r.public(p.Path)
		p.Reason = r.public(p.Reason)
		problems = append(problems, p)
	}
	return problems
}

// warnings says why an answer about all skills may lack some.
func (r *reading) warnings() []string {
	var warnings []string
	if r.catalog.Settings().Disabled {
		warnings = append(warnings, skillsDisabled)
	}
	for _, p := range r.problems() {
		warnings = append(warnings, p.String())
	}
	return warnings
}

// checker returns a checker of skills' requirements. It looks on a gateway's machine only where that machine can
// be the agent's, and only for an admin.
func (c *Call) checker(ctx context.Context, r *reading) *catalog.Checker {
	check := r.view.Checker()
	if r.catalog.Settings().Remote && c.Caller.Role == Admin && !c.App.Shared() {
		agent, _, _ := c.App.Agents.Get(ctx, c.Agent) // cannot fail, since the view has just been read
		check.Here = agent.Sandbox == nil || agent.Sandbox.Backend == delivery.Host
	}
	return check
}
