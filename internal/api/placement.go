package api

import (
	"context"

	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text/fault"
)

// A Placement chooses one of the agent's folders.
type Placement struct {
	Global  bool `json:"global,omitempty" doc:"Use the agent's own folder, even inside a project."`
	Library bool `json:"library,omitempty" doc:"Use the folder that only knack reads."`
}

func (p Placement) destination() (stack.Destination, error) {
	switch {
	case p.Global && p.Library:
		return stack.Nearest, fault.Invalidf("give either global or library")
	case p.Global:
		return stack.Private, nil
	case p.Library:
		return stack.InLibrary, nil
	}
	return stack.Nearest, nil
}

// managerAt returns a manager of the one shelf that a placement chooses, or else of all the agent's shelves.
func (c *Call) managerAt(ctx context.Context, where Placement) (*install.Manager, error) {
	to, err := where.destination()
	if err != nil {
		return nil, err
	}
	m, err := c.attendedManager(ctx)
	if err != nil {
		return nil, err
	}
	if to == stack.Nearest && len(m.Shelves) > 0 {
		return m, nil
	}

	only, err := c.App.Managers.Shelf(c.Agent, to)
	if err != nil {
		return nil, err
	}
	err = m.Gate.Reaches(m.Actor, only.Ref)
	if err != nil {
		return nil, err
	}
	m.Shelves = []install.Shelf{only}
	m.ShelfChosen = true
	return m, nil
}

// sourceManager is managerAt for a call that names sources.
func (c *Call) sourceManager(ctx context.Context, where Placement) (*install.Manager, error) {
	m, err := c.managerAt(ctx, where)
	if err != nil {
		return nil, err
	}
	if !c.isLocal() {
		m.Places.WorkDir = "" // owner/repo must not mean a folder that lies where the gateway was started
	}
	return m, nil
}
