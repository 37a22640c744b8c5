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

// The skills that an agent keeps in its sandbox are mirrored on a shelf of the registry, so that every
// replica can index them. Only their documents are mirrored: the agent reads the other files in place.

// A mirroredWorkspace is the last workspace that was found to match its shelf, and that shelf's stamp.
type mirroredWorkspace struct {
	mu        sync.Mutex
	workspace sandbox.Workspace
	stamp     registry.Stamp
}

// RefreshWorkspace mirrors an agent's workspace again, if the workspace is a folder on this machine.
func (s *Syncer) RefreshWorkspace(ctx context.Context, agent string) {
	t := s.targetOf(s.Registry.Last(), agent)
	if IsLocal(t.backend) && s.writesTo(t) {
		s.mirror(ctx, agent, sandbox.Folder(t.Address).Workspace)
	}
}

// refreshNodeWorkspaces mirrors the workspaces that belong to this node. Other replicas depend on that,
// since they cannot read this node's folders when a request comes.
func (s *Syncer) refreshNodeWorkspaces(ctx context.Context, state *registry.State) {
	for id, agent := range state.Agents {
		if agent.Sandbox != nil && agent.Sandbox.Node != "" {
			s.RefreshWorkspace(ctx, id)
		}
	}
}

// mirror makes an agent's workspace shelf match what read returns. It calls read under a lock, so that an
// older reading never replaces a newer one. After a failure the shelf stays as it is, and the next call tries again.
func (s *Syncer) mirror(ctx context.Context, agent string, read func() sandbox.Workspace) {
	value, _ := s.workspaces.LoadOrStore(agent, &mirroredWorkspace{})
	last, _ := value.(*mirroredWorkspace)
	last.mu.Lock()
	defer last.mu.Unlock()

	workspace := read()
	if workspace == nil {
		return
	}
	name := registry.Workspace(agent)
	if last.stamp == s.Registry.Last().Stamp(name) && maps.EqualFunc(workspace, last.workspace, bytes.Equal) {
		return
	}

	rows, trees := s.rowsOf(workspace)
	state, err := s.storeRows(ctx, agent, rows, trees)
	if err == nil && hasRows(state, name, rows) {
		last.workspace = workspace
		last.stamp = state.Stamp(name)
	}
}

// rowsOf returns a row and a tree for each document of a workspace that can be read as a skill.
func (s *Syncer) rowsOf(workspace sandbox.Workspace) ([]store.Row, []*tree.Tree) {
	var rows []store.Row
	var trees []*tree.Tree
	for _, id := range slices.Sorted(maps.Keys(workspace)) {
		document := tree.Plain(layout.Entry, workspace[id], false)
		files, _ := tree.New([]tree.File{document}) // the only path is valid
		content := shelf.State{Tree: files}

		facts, err := registry.Facts(id, content, s.Registry.Shelves.Limits)
		if err != nil {
			continue
		}
		rows = append(rows, store.Row{
			Path:    id,
			Version: registry.VersionOf(content),
			Facts:   facts,
			Updated: time.Now(),
		})
		trees = append(trees, files)
	}
	return rows, trees
}

// storeRows replaces an agent's workspace shelf unless it has the rows already. It returns the state after that.
func (s *Syncer) storeRows(
	ctx context.Context, agent string, rows []store.Row, trees []*tree.Tree,
) (*registry.State, error) {
	state, err := s.Registry.State(ctx)
	if err != nil {
		return nil, err
	}
	if hasRows(state, registry.Workspace(agent), rows) {
		return state, nil
	}

	g, err := s.Gate(ctx)
	if err != nil {
		return nil, err
	}
	err = g.MirrorWorkspace(ctx, agent, rows, trees)
	if err != nil {
		return nil, err
	}
	return s.Registry.State(ctx)
}

// hasRows reports whether a shelf has exactly the paths and contents of some rows.
func hasRows(state *registry.State, name string, rows []store.Row) bool {
	return slices.EqualFunc(state.Rows(name), rows, func(stored *registry.Row, row store.Row) bool {
		return stored.Path == row.Path && stored.Tree == row.Tree
	})
}
