// Package transfer copies an installation from one machine's SQLite file and folders into a
// database server and a bucket, for 'knack fleet copy'. It changes nothing on that machine.
package transfer

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// A Source is the installation on this machine.
type Source struct {
	Folders  *stack.Folders
	Catalogs *stack.Catalogs
	Gates    *gate.Factory
	Database *database.Database
	Loads    *database.Database
	Archives blob.Store
}

// A Target is an empty shared installation.
type Target struct {
	Database *database.Database
	Archives blob.Store
	Agents   *fleet.Agents
}

// Copied counts what went into the target.
type Copied struct {
	Rows     int64    `json:"rows"`
	Archives int      `json:"archives"`
	Skills   int      `json:"skills"` // from agents' folders and the commons
	Notes    []string `json:"notes"`
}

// A transfer is one copy under way.
type transfer struct {
	from  Source
	to    Target
	gate  *gate.Gate   // of the source
	store *store.Store // of the source

	plan       store.Copy
	mergeBases []string // the trees that installed skills were taken from, whose archives may be gone
	copied     Copied
}

// Copy sends the archives first, and reads each back. The rows go last, all or none, so a copy
// that fails can be run again.
func Copy(ctx context.Context, from Source, to Target) (*Copied, error) {
	t, err := begin(ctx, from, to)
	if err != nil {
		return nil, err
	}

	// Any archives in the target are this installation's own, from an earlier try.
	to.Database.SkipNewCheck()
	target, err := to.Database.Store(ctx)
	if err != nil {
		return nil, err
	}
	err = target.CheckEmpty(ctx)
	if err != nil {
		return nil, err
	}

	// While the archives are held exclusively, no change lands in the source.
	release, err := from.Archives.Hold(true)
	if err != nil {
		return nil, err
	}
	defer release()

	err = t.copyFolders(ctx)
	if err != nil {
		return nil, err
	}
	err = t.copyArchives(ctx)
	if err != nil {
		return nil, err
	}
	t.copied.Rows, err = target.Import(ctx, t.plan)
	if err != nil {
		return nil, err
	}
	return &t.copied, t.placeSandboxes(ctx)
}

func begin(ctx context.Context, from Source, to Target) (*transfer, error) {
	if !from.Database.HasStore() {
		return nil, fmt.Errorf("there is no database at %s to copy", from.Database.Path())
	}
	g, db, err := from.Gates.Open(ctx)
	if err != nil {
		return nil, err
	}
	loads, err := from.Loads.Peek(ctx)
	if err != nil {
		return nil, err
	}

	plan := store.Copy{
		From:    []*store.Store{db, loads},
		Shelves: map[string]string{},
		Rows:    map[string][]store.Row{},
		Pins:    map[string][]string{},
	}
	return &transfer{from: from, to: to, gate: g, store: db, plan: plan, copied: Copied{Notes: []string{}}}, nil
}

func (t *transfer) note(message string) { t.copied.Notes = append(t.copied.Notes, message) }

// copyArchives sends every archive that the database names. One that is missing stops the copy
// only if a present skill needs it.
func (t *transfer) copyArchives(ctx context.Context) error {
	named, err := t.store.NamedTrees(ctx)
	if err != nil {
		return err
	}
	needed, err := t.store.HeldTrees(ctx)
	if err != nil {
		return err
	}
	ids := slices.Concat(named, t.mergeBases)
	slices.Sort(ids)
	ids = slices.Compact(ids)

	var missing atomic.Int64
	err = parallel.Try(len(ids), func(i int) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		files, err := t.from.Archives.Get(ids[i])
		if err == nil {
			return t.send(files)
		}
		if slices.Contains(needed, ids[i]) {
			return err
		}
		missing.Add(1)
		return nil
	})
	if err != nil {
		return err
	}

	lost := int(missing.Load())
	t.copied.Archives = len(ids) - lost
	if lost > 0 {
		t.note(text.Count(lost, "archive") + " of past versions were missing or damaged here already")
	}
	return nil
}

// send stores an archive in the target and reads it back, which checks its digest.
func (t *transfer) send(files *tree.Tree) error {
	err := t.to.Archives.Put(files)
	if err != nil {
		return err
	}
	_, err = t.to.Archives.Get(files.ID())
	return err
}

// placeSandboxes gives the sandboxes that are folders on this machine to this node, or every
// replica would write them.
func (t *transfer) placeSandboxes(ctx context.Context) error {
	agents, err := t.to.Agents.List(ctx)
	if err != nil {
		return err
	}

	for _, agent := range agents {
		sandbox := agent.Sandbox
		if sandbox == nil || sandbox.Node != "" || !delivery.IsLocal(sandbox.Backend) {
			continue
		}
		// Saving a sandbox's settings, even unchanged, places it.
		_, err = t.to.Agents.Set(ctx, gate.Person(), agent.ID, gate.AgentSettings{Sandbox: &store.Sandbox{}})
		if err != nil {
			return err
		}
	}
	return nil
}
