package registry

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/knack/knack/internal/origin"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/tree"
)

// A desk is a shelf.Desk. Its write order is archives, and then one transaction with the rows
// and their history, so there is never anything to settle.
type desk struct {
	*Mirror
	ctx  context.Context
	name string
}

// Desk returns the way to work on a shelf.
func (m *Mirror) Desk(ctx context.Context, name string) shelf.Desk { return &desk{m, ctx, name} }

func (d *desk) Path(rel string) string { return path.Join(d.name, rel) }

func (d *desk) List(ctx context.Context, archived bool) (*shelf.Listing, error) {
	state, err := d.Now(ctx)
	if err != nil {
		return nil, err
	}
	if archived {
		return d.Shelf(d.name, Archived).at(state).listing, nil
	}
	return d.Shelf(d.name, Live).at(state).listing, nil
}

func (d *desk) Has(path string) bool { return d.Last().Row(d.name, path) != nil }

func (d *desk) Read(path, _ string, _ origin.Lock) (s shelf.State, err error) {
	state, err := d.Now(d.ctx)
	if err != nil {
		return s, err
	}
	if r := state.Row(d.name, path); r != nil {
		s.Origin = r.Records
		s.Tree, err = d.Tree(r.Tree)
	}
	return s, err
}

func (d *desk) Stat(path, _ string) (shelf.Stat, error) {
	r := d.Last().Row(d.name, path)
	if r == nil {
		return shelf.Stat{}, nil
	}
	return shelf.Stat{Tree: r.Tree, Origin: r.Records, ByAgent: r.Records.Authored != nil && r.Records.Authored.Revision == r.Revision}, nil
}

func (d *desk) ReadLock() (origin.Lock, error) { return origin.Lock{}, nil }

func (d *desk) named(has func(shelf.Origin) bool) (names []string) {
	state, err := d.State(d.ctx)
	if err != nil { // whatever is read next tells of it
		state = d.Last()
	}
	for _, r := range state.Rows(d.name) {
		if r.part() == Live && has(r.Records) {
			names = append(names, r.Path)
		}
	}
	return names
}

func (d *desk) Receipts() []string {
	return d.named(func(o shelf.Origin) bool { return o.Receipt != nil })
}

func (d *desk) Authored() []string {
	return d.named(func(o shelf.Origin) bool { return o.Authored != nil })
}

func (d *desk) Receipt(name string) *origin.Record {
	s, _ := d.Stat(name, name) // it cannot fail
	return s.Receipt
}

func (d *desk) Commit(intent shelf.Intent, changes []shelf.Change) (int64, error) {
	op := store.Operation{Token: rand.Text(), Time: time.Now(), Action: intent.Action, Actor: intent.Actor, Shelf: d.name, Undoes: intent.Undoes}
	var all []string
	var fresh []*tree.Tree
	staying := map[string]bool{}
	for _, c := range changes {
		staying[c.Old.Tree.ID()] = c.Old.Tree != nil && c.New.Tree == nil
	}
	for _, c := range changes {
		if c.Old.Equal(c.New) || c.Old.Tree == nil && c.New.Tree == nil {
			continue
		}
		facts, err := Facts(c.Path, c.New, d.Shelves.Limits)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", c.Path, err)
		}
		if c.New.Tree != nil && !staying[c.New.Tree.ID()] {
			fresh = append(fresh, c.New.Tree)
		}
		all, op.Changes = append(all, facts), append(op.Changes, store.Change{Path: c.Path, Name: c.Name, Old: VersionOf(c.Old), New: VersionOf(c.New)})
	}
	db, err := d.Database.Store(d.ctx)
	if err == nil {
		err = d.Archives.PutAll(len(fresh), func(i int) (*tree.Tree, error) { return fresh[i], nil })
	}
	if err != nil || all == nil {
		return 0, err
	}
	id, err := db.Commit(d.ctx, op, all)
	if changed, ok := errors.AsType[*store.ChangedError](err); ok {
		err = &shelf.ChangedError{Path: d.Path(changed.Path)}
	}
	return id, err
}

// VersionOf returns a state as the store keeps it.
func VersionOf(s shelf.State) store.Version {
	return store.Version{Tree: s.Tree.ID(), Origin: s.Encode()}
}

func (d *desk) Unsettled() bool { return false }

func (d *desk) Settle() error { return nil }

func (d *desk) Acknowledge(string, *origin.Record) error {
	return errors.New("the registry has no lock file to catch up with")
}

func (d *desk) Pins() (map[string]bool, error) {
	state, err := d.State(d.ctx)
	if err != nil || len(state.Pins(d.name)) == 0 {
		return nil, err
	}
	pins := map[string]bool{}
	for _, name := range state.Pins(d.name) {
		pins[name] = true
	}
	return pins, nil
}

func (d *desk) SetPin(name string, pinned bool) error {
	db, err := d.Database.Store(d.ctx)
	if err != nil {
		return err
	}
	return db.SetPin(d.ctx, d.name, name, pinned)
}

func (d *desk) TryLock(name string) (release func(), err error) {
	db, err := d.Database.Store(d.ctx)
	if err != nil {
		return nil, err
	}
	if db.Server().Lock == nil {
		return nil, errors.New("only PostgreSQL keeps agents' shelves in the registry")
	}
	return db.Server().Lock(d.ctx, d.name+" "+name, false, false)
}
