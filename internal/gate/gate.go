// Package gate is the one way in which knack changes a shelf: validate, scan,
// commit atomically, record. So every change can be undone, and none skips the scan.
package gate

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/knack/knack/internal/blob"
	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/registry"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/tree"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Gate is one home's. It is safe for concurrent use.
type Gate struct {
	Store    *store.Store
	Archives blob.Store
	Registry *registry.Mirror
	Limits   skill.Limits
	Cache    string // for listings; "" for none
	// Waiting hears, again and again, which lock a change waits for. It may be nil.
	Waiting func(message string)
	// Notify hears where an edit that raced with a change was put. It may be nil.
	Notify func(message string)
}

// A Place is a shelf that may be written.
type Place struct {
	Dir      string // a folder, or the name of a shelf in the registry
	LockFile string // the project's knack.lock; "" outside one
}

// Reader returns a place's writer, for reading it.
func (g *Gate) Reader(p Place) shelf.Desk { return g.writer(context.Background(), p) }

func (g *Gate) writer(ctx context.Context, p Place) shelf.Desk {
	await := func(what string, lock func() (func(), error)) (func(), error) {
		return disk.Await(ctx, what, g.Waiting, lock)
	}
	// Once a commit has begun, an interrupt must not keep it from being recorded.
	begun := context.WithoutCancel(ctx)
	if shelf.InRegistry(p.Dir) {
		return g.Registry.Desk(begun, p.Dir)
	}
	k := &keeper{Gate: g, ctx: begun, shelf: p.Dir}
	return &shelf.Writer{Dir: p.Dir, LockFile: p.LockFile, Limits: g.Limits, Cache: g.Cache, Keeper: k, Await: await, Notify: g.Notify}
}

type keeper struct {
	*Gate
	ctx      context.Context
	shelf    string
	archived sync.Map // of IDs
}

func (k *keeper) Archive(t *tree.Tree, stays bool) error {
	if _, done := k.archived.Load(t.ID()); done || stays && k.Archives.Has(t.ID()) {
		return nil
	}
	err := k.Archives.Put(t)
	if err == nil {
		k.archived.Store(t.ID(), true)
	}
	return err
}

func (k *keeper) Record(intent shelf.Intent) (int64, error) {
	op := store.Operation{
		Token: intent.Token, Time: intent.Time, Action: intent.Action, Actor: intent.Actor,
		Shelf: k.shelf, LockFile: intent.LockFile, Undoes: intent.Undoes,
	}
	for _, s := range intent.Steps {
		op.Changes = append(op.Changes, store.Change{Path: s.Path, Name: s.Name, Old: version(s.OldTree, s.Old), New: version(s.NewTree, s.New)})
	}
	return k.Store.Record(k.ctx, op)
}

func version(id string, o shelf.Origin) store.Version {
	return store.Version{Tree: id, Origin: o.Encode()}
}

// OriginOf reads the origin that history keeps with a version.
func OriginOf(v store.Version) shelf.Origin { return shelf.DecodeOrigin(v.Origin) }

// Settle completes or takes back what a crash left unfinished.
func (g *Gate) Settle(ctx context.Context, places ...Place) error {
	for _, p := range places {
		if w := g.writer(ctx, p); w.Unsettled() {
			if err := g.holding(ctx, w.Settle); err != nil {
				return err
			}
		}
	}
	return nil
}

// Acknowledge rewrites a receipt, for a skill that something else has brought up to date.
func (g *Gate) Acknowledge(ctx context.Context, p Place, name string, r *origin.Record) error {
	return g.writer(ctx, p).Acknowledge(name, r)
}

func (g *Gate) hold(ctx context.Context, exclusive bool) (release func(), err error) {
	return disk.Await(ctx, "another process's lock on the archives", g.Waiting, func() (func(), error) { return g.Archives.Hold(exclusive) })
}

func (g *Gate) holding(ctx context.Context, work func() error) error {
	release, err := g.hold(ctx, false)
	if err != nil {
		return err
	}
	defer release()
	return work()
}

// Keep archives trees, which may be nil, and holds gc off until record has named them.
func (g *Gate) Keep(record func() error, trees ...*tree.Tree) error {
	return g.holding(context.Background(), func() error {
		for _, t := range trees {
			if t == nil {
				continue
			}
			if err := g.Archives.Put(t); err != nil {
				return err
			}
		}
		return record()
	})
}

// Pins returns the names that are pinned on any of some shelves.
func (g *Gate) Pins(dirs ...string) (all map[string]bool, err error) {
	for _, dir := range dirs {
		pins, err := g.Reader(Place{Dir: dir}).Pins()
		if err != nil {
			return all, err
		}
		if all == nil {
			all = pins
		} else {
			maps.Copy(all, pins)
		}
	}
	return all, nil
}

// A Checked is a change that has been validated and scanned.
type Checked struct {
	change shelf.Change
	// These are nil if the change only removes.
	Validation *skill.Report
	Scan       *scan.Report
	// Waived says that a person has accepted the scan's verdict.
	Waived bool
}

// Change returns the change.
func (c *Checked) Change() shelf.Change { return c.change }

// Blocked reports whether the verdict keeps the change from being committed.
func (c *Checked) Blocked() bool {
	return c.Scan != nil && !c.Waived && c.Scan.Verdict.AtLeast(scan.Incomplete)
}

// Check validates and scans what a change would put on the shelf. It fails if that
// would not load, but no finding of validation blocks it.
func (g *Gate) Check(ctx context.Context, change shelf.Change) (*Checked, error) {
	t := change.New.Tree
	if change.Old.Tree.IsLink() && t != nil && t.ID() != change.Old.Tree.ID() {
		return nil, fmt.Errorf("%s is a link to a folder of yours, which knack does not replace with a copy; remove it first", change.Path)
	}
	c, err := g.inspect(ctx, change)
	if err != nil || t == nil || t.IsLink() {
		return c, err
	}
	s, err := t.Open(change.Name, g.Limits)
	if err != nil {
		return nil, err
	}
	c.Validation = new(s.Validate())
	return c, nil
}

func (g *Gate) inspect(ctx context.Context, change shelf.Change) (c *Checked, err error) {
	c = &Checked{change: change}
	if t := change.New.Tree; t != nil && !t.IsLink() && !shelf.IsArchived(change.Path) {
		c.Scan, err = scan.FS(ctx, t.AsFolder().FS(), ".", scan.WithLimits(g.Limits))
	}
	return c, err
}

// Return is Check for what has been on the shelf before. The scan reports on it, and
// does not block it.
func (g *Gate) Return(ctx context.Context, change shelf.Change) (*Checked, error) {
	c, err := g.inspect(ctx, change)
	c.Waived = true
	return c, err
}

// A Reason says who makes a change, and what history calls it.
type Reason struct {
	Action, Actor string
	Whole         bool // after a crash, the next command makes the rest of it
}

// Commit makes checked changes as one entry of history, and returns its ID. That
// is 0 if there was nothing to do.
func (g *Gate) Commit(ctx context.Context, p Place, why Reason, checked ...*Checked) (int64, error) {
	return g.commit(ctx, p, shelf.Intent{Action: why.Action, Actor: why.Actor, Whole: why.Whole}, checked)
}

func (g *Gate) commit(ctx context.Context, p Place, intent shelf.Intent, checked []*Checked) (id int64, err error) {
	changes := make([]shelf.Change, len(checked))
	for i, c := range checked {
		if changes[i] = c.change; c.Blocked() {
			return 0, Blockedf("the scan's verdict on %s is %s", c.change.Path, c.Scan.Verdict)
		}
	}
	if err := ctx.Err(); err != nil || len(changes) == 0 {
		return 0, err
	}
	err = g.holding(ctx, func() error {
		id, err = g.writer(ctx, p).Commit(intent, changes)
		return err
	})
	return id, err
}

// Adds returns what one version can do that an earlier one, which may be nil, could not. It is nil if that cannot be told.
func (g *Gate) Adds(ctx context.Context, from, to *tree.Tree) *scan.Capabilities {
	var can [2]scan.Capabilities
	for i, t := range []*tree.Tree{from, to} {
		if t == nil {
			continue
		}
		report, err := scan.FS(ctx, t.AsFolder().FS(), ".", scan.WithLimits(g.Limits))
		if err != nil {
			return nil
		}
		can[i] = report.Capabilities
	}
	return new(can[1].Since(can[0]))
}
