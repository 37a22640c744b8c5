package registry

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
)

// A writable is a [shelf.Writable] in the database. It writes the archives, and then the rows and
// their history in one transaction, so there is never anything to settle.
type writable struct {
	*Mirror
	ctx    context.Context
	name   string
	commit Committer
}

// A Committer stores an operation's rows, with the facts of each new version, and returns its ID in history.
type Committer func(op store.Operation, facts []string) (int64, error)

// Writable returns the way to change a shelf. Only package gate calls it, which the linter checks.
func (m *Mirror) Writable(ctx context.Context, name string, commit Committer) shelf.Writable {
	return &writable{Mirror: m, ctx: ctx, name: name, commit: commit}
}

func (w *writable) Path(rel string) string { return path.Join(w.name, rel) }

func (w *writable) List(ctx context.Context, archived bool) (*shelf.Listing, error) {
	state, err := w.Now(ctx)
	if err != nil {
		return nil, err
	}
	if archived {
		return w.Shelf(w.name, Archived).at(state).listing, nil
	}
	return w.Shelf(w.name, Live).at(state).listing, nil
}

func (w *writable) Has(path string) bool { return w.Last().Row(w.name, path) != nil }

func (w *writable) Read(path, _ string, _ origin.Lock) (s shelf.State, err error) {
	state, err := w.Now(w.ctx)
	if err != nil {
		return s, err
	}
	if r := state.Row(w.name, path); r != nil {
		s.Origin = r.Records
		s.Tree, err = w.Tree(r.Tree)
	}
	return s, err
}

func (w *writable) Stat(path, _ string) (shelf.Stat, error) {
	r := w.Last().Row(w.name, path)
	if r == nil {
		return shelf.Stat{}, nil
	}
	return shelf.Stat{Tree: r.Tree, Origin: r.Records, ByAgent: r.Records.Authored != nil && r.Records.Authored.Revision == r.Revision}, nil
}

func (w *writable) ReadLock() (origin.Lock, error) { return origin.Lock{}, nil }

func (w *writable) named(has func(shelf.Origin) bool) (names []string) {
	state, err := w.State(w.ctx)
	if err != nil { // whatever is read next tells of it
		state = w.Last()
	}
	for _, r := range state.Rows(w.name) {
		if r.part() == Live && has(r.Records) {
			names = append(names, r.Path)
		}
	}
	return names
}

func (w *writable) Receipts() []string {
	return w.named(func(o shelf.Origin) bool { return o.Receipt != nil })
}

func (w *writable) Authored() []string {
	return w.named(func(o shelf.Origin) bool { return o.Authored != nil })
}

func (w *writable) Receipt(name string) *origin.Record {
	s, _ := w.Stat(name, name) // it cannot fail
	return s.Receipt
}

func (w *writable) Commit(intent shelf.Intent, changes []shelf.Change) (int64, error) {
	op := store.Operation{Token: rand.Text(), Time: time.Now(), Action: intent.Action, Actor: intent.Actor, Shelf: w.name, Undoes: intent.Undoes}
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
		facts, err := Facts(c.Path, c.New, w.Shelves.Limits)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", c.Path, err)
		}
		if c.New.Tree != nil && !staying[c.New.Tree.ID()] {
			fresh = append(fresh, c.New.Tree)
		}
		all, op.Changes = append(all, facts), append(op.Changes, store.Change{Path: c.Path, Name: c.Name, Old: VersionOf(c.Old), New: VersionOf(c.New)})
	}
	err := w.Archives.PutAll(len(fresh), func(i int) (*tree.Tree, error) { return fresh[i], nil })
	if err != nil || all == nil {
		return 0, err
	}
	id, err := w.commit(op, all)
	if changed, ok := errors.AsType[*store.ChangedError](err); ok {
		err = &shelf.ChangedError{Path: w.Path(changed.Path)}
	}
	return id, err
}

// VersionOf returns a state as the store keeps it.
func VersionOf(s shelf.State) store.Version {
	return store.Version{Tree: s.Tree.ID(), Origin: s.Encode()}
}

func (w *writable) Unsettled() bool { return false }

func (w *writable) Settle() error { return nil }

func (w *writable) Acknowledge(string, *origin.Record) error {
	return errors.New("the registry has no lock file to catch up with")
}

func (w *writable) Pins() (map[string]bool, error) {
	state, err := w.State(w.ctx)
	if err != nil || len(state.Pins(w.name)) == 0 {
		return nil, err
	}
	pins := map[string]bool{}
	for _, name := range state.Pins(w.name) {
		pins[name] = true
	}
	return pins, nil
}

func (w *writable) Recovered() []shelf.Recovered { return nil }

func (w *writable) Intent() (*shelf.Intent, error) { return nil, nil }

func (w *writable) TryLock(name string) (release func(), err error) {
	db, err := w.Database.Store(w.ctx)
	if err != nil {
		return nil, err
	}
	if db.Server().Lock == nil {
		return nil, errors.New("only PostgreSQL keeps agents' shelves in the registry")
	}
	return db.Server().Lock(w.ctx, w.name+" "+name, false, false)
}
