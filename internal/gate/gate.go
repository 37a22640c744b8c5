// Package gate is the one way in which knack changes anything that decides what an agent reads:
// shelves, reviews, assignments, agents' switches, taps and tokens.
//
// Each change names a typed [Actor], and a change to skills also a [shelf.Ref]. The gate alone
// decides whether that actor may write there, may accept what the scan found, and with which trust
// the result is stored; policy.go has the rules. It then commits the change together with its
// entry of history and its line in the audit log, so every change can be undone and none is unlogged.
//
//	op := g.Begin(gate.Person(), ref, gate.Install)
//	checked, err := op.Check(ctx, change) // validates and scans
//	checked.Accept(consent)               // what the person said yes to
//	id, err := op.Commit(ctx, checked)
package gate

import (
	"context"
	"maps"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/skill"
)

// Options are what a gate works on.
type Options struct {
	// Store may be nil for a gate that only reads shelves.
	Store    *store.Store
	Archives blob.Store
	Registry *registry.Mirror
	Shelves  shelf.Locations
	// ThirdParty remembers installed text, so that a copy of it is recognised. It may be nil.
	ThirdParty *origin.ContentLog
	Policies   policy.Places
	Limits     skill.Limits
	Cache      string // the folder for listings; "" for none
	// ToolsForAll are the tools that the program's operator has turned on for every agent.
	ToolsForAll []string
}

// A Gate belongs to one installation. It is safe for concurrent use.
type Gate struct {
	// Waiting hears, again and again, which lock a change waits for. It may be nil.
	Waiting func(message string)
	// Notify hears where an edit that raced with a change was put. It may be nil.
	Notify func(message string)

	store       *store.Store
	archives    blob.Store
	registry    *registry.Mirror
	shelves     shelf.Locations
	thirdParty  *origin.ContentLog
	policies    policy.Places
	limits      skill.Limits
	cache       string
	toolsForAll []string
}

// New returns a gate. It opens nothing.
func New(opts Options) *Gate {
	return &Gate{
		store:       opts.Store,
		archives:    opts.Archives,
		registry:    opts.Registry,
		shelves:     opts.Shelves,
		thirdParty:  opts.ThirdParty,
		policies:    opts.Policies,
		limits:      opts.Limits,
		cache:       opts.Cache,
		toolsForAll: opts.ToolsForAll,
	}
}

// Limits returns the limits for reading a skill.
func (g *Gate) Limits() skill.Limits { return g.limits }

// Shelf returns the shelf at a folder, or with a name in the database.
func (g *Gate) Shelf(location string) shelf.Ref { return g.shelves.At(location) }

// readOnly hides the methods that write, even from a type assertion.
type readOnly struct{ shelf.Reader }

// Reader returns a shelf for reading what a change would replace.
func (g *Gate) Reader(ref shelf.Ref) shelf.Reader {
	ctx := context.Background()
	return readOnly{g.writable(ctx, &keeper{gate: g, ctx: ctx, shelf: ref})}
}

// TryLock takes a named lock on a shelf, among all processes. It returns nil if another has the lock.
func (g *Gate) TryLock(ctx context.Context, ref shelf.Ref, name string) (release func(), err error) {
	return g.writable(ctx, &keeper{gate: g, ctx: context.WithoutCancel(ctx), shelf: ref}).TryLock(name)
}

// Pins returns the names that are pinned on any of some shelves.
func (g *Gate) Pins(refs ...shelf.Ref) (map[string]bool, error) {
	var all map[string]bool
	for _, ref := range refs {
		pins, err := g.Reader(ref).Pins()
		if err != nil {
			return all, err
		}
		if all == nil {
			all = pins
			continue
		}
		maps.Copy(all, pins)
	}
	return all, nil
}

// Archived returns the files of a version that history, a snapshot or a proposal names.
func (g *Gate) Archived(id string) (*tree.Tree, error) { return g.archives.Get(id) }

// MendArchive stores the archive of a tree again, in case it has been lost or damaged.
func (g *Gate) MendArchive(files *tree.Tree) error { return g.archives.Put(files) }

func (g *Gate) await(ctx context.Context, what string, lock func() (func(), error)) (func(), error) {
	return disk.Await(ctx, what, g.Waiting, lock)
}

// holdArchives keeps gc away from archives that are stored and not yet named by any record.
// Exclusive is for gc itself.
func (g *Gate) holdArchives(ctx context.Context, exclusive bool) (release func(), err error) {
	hold := func() (func(), error) { return g.archives.Hold(exclusive) }
	return g.await(ctx, "another process's lock on the archives", hold)
}

func (g *Gate) whileHoldingArchives(ctx context.Context, work func() error) error {
	release, err := g.holdArchives(ctx, false)
	if err != nil {
		return err
	}
	defer release()
	return work()
}

// archiveAndRecord archives trees, which may be nil, and then lets record name them.
func (g *Gate) archiveAndRecord(ctx context.Context, record func() error, trees ...*tree.Tree) error {
	return g.whileHoldingArchives(ctx, func() error {
		for _, files := range trees {
			if files == nil {
				continue
			}
			err := g.archives.Put(files)
			if err != nil {
				return err
			}
		}
		return record()
	})
}
