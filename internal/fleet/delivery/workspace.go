package delivery

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

// An agent's own skills in its sandbox are mirrored on a shelf of the registry, so that every
// replica can index them. Only their documents are: the agent has the rest where it is.

// A glance is the last workspace that was found to be mirrored.
type glance struct {
	sync.Mutex
	workspace sandbox.Workspace
	stamp     registry.Stamp
}

// RefreshWorkspace reads an agent's workspace again, if that is a folder on this machine.
func (c *Syncer) RefreshWorkspace(ctx context.Context, agent string) {
	if s := c.site(c.Registry.Last(), agent); IsLocal(s.backend) && c.reaches(s) {
		c.mirror(ctx, agent, sandbox.Folder(s.Address).Workspace)
	}
}

// glanceAtAll is for the other replicas, which cannot read this node's folders when they are asked.
func (c *Syncer) glanceAtAll(ctx context.Context, state *registry.State) {
	for id, agent := range state.Agents {
		if agent.Sandbox != nil && agent.Sandbox.Node != "" {
			c.RefreshWorkspace(ctx, id)
		}
	}
}

// mirror leaves the shelf as it is after any failure, for the next time to try again.
func (c *Syncer) mirror(ctx context.Context, agent string, read func() sandbox.Workspace) {
	held, _ := c.glances.LoadOrStore(agent, &glance{})
	last, _ := held.(*glance)
	last.Lock()
	defer last.Unlock()
	w, name := read(), registry.Workspace(agent)
	if w == nil || last.stamp == c.Registry.Last().Stamp(name) && maps.EqualFunc(w, last.workspace, bytes.Equal) {
		return
	}
	var rows []store.Row
	var trees []*tree.Tree
	for _, id := range slices.Sorted(maps.Keys(w)) {
		t, _ := tree.New([]tree.File{tree.Plain(layout.Entry, w[id], false)}) // its one path is valid
		if facts, err := registry.Facts(id, shelf.State{Tree: t}, c.Registry.Shelves.Limits); err == nil {
			rows, trees = append(rows, store.Row{Path: id, Version: registry.VersionOf(shelf.State{Tree: t}), Facts: facts, Updated: time.Now()}), append(trees, t)
		}
	}
	same := func(state *registry.State) bool {
		return slices.EqualFunc(state.Rows(name), rows, func(a *registry.Row, b store.Row) bool { return a.Path == b.Path && a.Tree == b.Tree })
	}
	state, err := c.Registry.State(ctx)
	if err == nil && !same(state) && c.replace(ctx, agent, rows, trees) == nil {
		state, err = c.Registry.State(ctx)
	}
	if err == nil && same(state) {
		last.workspace, last.stamp = w, state.Stamp(name)
	}
}

func (c *Syncer) replace(ctx context.Context, agent string, rows []store.Row, trees []*tree.Tree) error {
	g, err := c.Gate(ctx)
	if err != nil {
		return err
	}
	return g.MirrorWorkspace(ctx, agent, rows, trees)
}
