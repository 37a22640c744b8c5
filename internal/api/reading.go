package api

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/install"
)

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

// attendedManager is manager for a route that may fetch a source.
func (c *Call) attendedManager(ctx context.Context) (*install.Manager, error) {
	m, err := c.manager(ctx)
	if err == nil && c.Local.Attend != nil {
		c.Local.Attend(ctx, m)
	}
	return m, err
}

// A reading is one call's look at an agent's skills.
type reading struct {
	catalog *catalog.Catalog
	view    *catalog.View
	// paths replaces the gateway's own folders in a message. It is nil for an admin.
	paths *strings.Replacer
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

// folderLabels replaces each folder that holds skills by its tier, as in [private]/deploy.
func (c *Call) folderLabels(cat *catalog.Catalog) *strings.Replacer {
	type folder struct{ path, label string }
	var folders []folder
	for _, layer := range cat.Layers() {
		folders = append(folders, folder{path: layer.Shelf.Path("."), label: string(layer.Tier)})
	}
	folders = append(folders,
		folder{path: c.App.Config.Commons.Path, label: string(catalog.Commons)},
		folder{path: c.App.CacheDir(), label: "cache"},
		folder{path: c.App.Home(), label: "home"},
	)

	// A replacer takes the first that matches, and one folder may lie inside another.
	slices.SortStableFunc(folders, func(a, b folder) int { return cmp.Compare(len(b.path), len(a.path)) })
	var pairs []string
	for _, f := range folders {
		if filepath.IsAbs(f.path) {
			pairs = append(pairs, f.path, "["+f.label+"]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// public returns a path or a message as the caller may see it.
func (r *reading) public(message string) string {
	if r.paths == nil {
		return message
	}
	return r.paths.Replace(message)
}

// publicError is public for an error that is the caller's to read.
func (r *reading) publicError(err error) error {
	if r.paths == nil || err == nil {
		return err
	}
	told := *ErrorOf(err)
	told.Detail.Message = r.public(told.Detail.Message)
	return &told
}

func (r *reading) publicRow(row Row) Row {
	row.Path = r.public(row.Path)
	row.ShadowedBy = r.public(row.ShadowedBy)
	for i, warning := range row.Warnings {
		row.Warnings[i] = r.public(warning)
	}
	return row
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

// checker looks for requirements on a gateway's machine only where that can be the agent's, and only for an admin.
func (c *Call) checker(ctx context.Context, r *reading) *catalog.Checker {
	check := r.view.Checker()
	if r.catalog.Settings().Remote && c.Caller.Role == Admin && !c.App.Shared() {
		agent, _, _ := c.App.Agents.Get(ctx, c.Agent) // the view has been read, so this can be
		check.Here = agent.Sandbox == nil || agent.Sandbox.Backend == delivery.Host
	}
	return check
}
