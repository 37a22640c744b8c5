package api

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

// A Call is one use of a route: who makes it, and what the route reports besides its result.
type Call struct {
	*Service
	Caller Caller
	Agent  string // the agent that the path names, or else the caller's

	Page     *Page    // set by a list
	Answer   *Answer  // the result, if it is encoded already
	Changed  string   // what the call has changed, as the audit log has it
	Warnings []string // for the caller to read

	omitsHints bool // see [Client.OmitsHints]
}

func (c *Call) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// warnWithHint ends a warning with the command that is the way out, if the caller has commands.
func (c *Call) warnWithHint(warning, hint string) {
	if !c.omitsHints {
		warning += "; " + hint
	}
	c.Warnings = append(c.Warnings, warning)
}

func (c *Call) view(ctx context.Context) (*catalog.View, error) {
	cat, err := c.catalog(ctx)
	if err != nil {
		return nil, err
	}
	return cat.View(ctx)
}

// Track runs work so that the audit log names this caller and operation for whatever the gate
// commits. It then sends any change on to sandboxes, also if work failed after making it.
func (c *Call) Track(ctx context.Context, operation string, work func(context.Context)) {
	request := &gate.Request{Caller: c.Caller.auditName(), Operation: operation}
	work(gate.WithRequest(ctx, request))

	for _, notice := range request.Notices() {
		c.warn("%s", c.pathMask(ctx).public(notice))
	}
	c.Changed = request.Changed()
	if c.Changed == "" {
		return
	}
	c.dropPrivateFiles(context.WithoutCancel(ctx))
	c.warnOfSandboxes(c.App.Syncer.Push(ctx, c.SyncTimeout))
}

// warnOfSandboxes names those of the agents whose sandboxes are behind that the caller may know of.
func (c *Call) warnOfSandboxes(behind []string) {
	const mostNamed = 5

	if c.Caller.Role != Admin {
		behind = slices.DeleteFunc(behind, func(agent string) bool { return agent != c.Caller.Agent })
	}
	switch len(behind) {
	case 0:
	case 1:
		c.warn("the sandbox of %s is not in sync yet; its status says why", behind[0])
	default:
		c.warn("the sandboxes of %s are not in sync yet; their status says why", text.ShortList(behind, mostNamed))
	}
}

// Local is what a command adds when it runs routes in its own process. None of it can come over
// a network, so a gateway's is zero.
type Local struct {
	// Catalog stands in for the agent's own catalog, as --refs asks. It may be nil.
	Catalog func(context.Context) (*catalog.Catalog, error)
	// Client is the coding agent whose own skills the index leaves out. It may be nil.
	Client *client.Client
	// Attend lets a manager show progress, and ask for a password, on the terminal. It may be nil.
	Attend func(context.Context, *install.Manager)
	// Choose asks on the terminal which skills of a source to install. It is nil if nobody can be asked.
	Choose func(context.Context, Collection) []string
}

const skillsDisabled = "skills.enabled is false, so there are no skills; run: knack config set skills.enabled true"

func (c *Call) catalog(ctx context.Context) (*catalog.Catalog, error) {
	if c.Local.Catalog != nil {
		return c.Local.Catalog(ctx)
	}
	return c.App.Catalog(c.Agent)
}

// manager returns a manager of the shelves that the caller may write.
func (c *Call) manager(ctx context.Context) (*install.Manager, error) {
	return c.App.Managers.For(ctx, c.Caller.Actor(), c.Agent)
}

// attendedManager is manager for a route that may fetch a source, and so may need the terminal.
func (c *Call) attendedManager(ctx context.Context) (*install.Manager, error) {
	m, err := c.manager(ctx)
	if err != nil {
		return nil, err
	}
	if c.Local.Attend != nil {
		c.Local.Attend(ctx, m)
	}
	return m, nil
}

// fleet returns the registry's operations, with the caller's rights.
func (c *Call) fleet(ctx context.Context) (*fleet.Fleet, error) {
	return c.App.Fleet(ctx, c.Caller.Actor())
}

// isLocal reports whether the caller is the person at this machine, whose files these are.
func (c *Call) isLocal() bool { return c.Caller.Actor() == gate.Person() }
