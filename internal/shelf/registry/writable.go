package registry

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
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

	part := Live
	if archived {
		part = Archived
	}
	listing := w.Shelf(w.name, part).viewAt(state).listing
	if w.name != System || len(state.Rollouts()) == 0 {
		return listing, nil
	}

	// A writer knows one skill at each path.
	isCandidate := func(e *shelf.Entry) bool { return e.Candidate != nil }
	entries := slices.DeleteFunc(slices.Clone(listing.Entries), isCandidate)
	return &shelf.Listing{Entries: entries, Problems: listing.Problems}, nil
}

func (w *writable) Has(path string) bool { return w.Last().Row(w.name, path) != nil }

func (w *writable) Read(path, _ string, _ origin.Lock) (shelf.State, error) {
	state, err := w.Now(w.ctx)
	if err != nil {
		return shelf.State{}, err
	}
	row := state.Row(w.name, path)
	if row == nil {
		return shelf.State{}, nil
	}

	// If the archive is lost, the records are returned with the error.
	files, err := w.Tree(row.Tree)
	return shelf.State{Tree: files, Origin: row.Records}, err
}

func (w *writable) Stat(path, _ string) (shelf.Stat, error) {
	row := w.Last().Row(w.name, path)
	if row == nil {
		return shelf.Stat{}, nil
	}

	authored := row.Records.Authored
	byAgent := authored != nil && authored.Revision == row.Revision
	return shelf.Stat{Tree: row.Tree, Origin: row.Records, ByAgent: byAgent}, nil
}

func (w *writable) ReadLock() (origin.Lock, error) { return origin.Lock{}, nil }

// namesWith returns the paths of the live rows whose records pass a test.
func (w *writable) namesWith(has func(shelf.Origin) bool) []string {
	state, err := w.State(w.ctx)
	if err != nil { // whatever is read next reports the failure
		state = w.Last()
	}

	var names []string
	for _, r := range state.Rows(w.name) {
		if r.part() == Live && has(r.Records) {
			names = append(names, r.Path)
		}
	}
	return names
}

func (w *writable) Receipts() []string {
	return w.namesWith(func(o shelf.Origin) bool { return o.Receipt != nil })
}

func (w *writable) Authored() []string {
	return w.namesWith(func(o shelf.Origin) bool { return o.Authored != nil })
}

func (w *writable) Receipt(name string) *origin.Record {
	s, _ := w.Stat(name, name) // it cannot fail
	return s.Receipt
}

func (w *writable) Commit(intent shelf.Intent, changes []shelf.Change) (int64, error) {
	op := store.Operation{
		Token:  rand.Text(),
		Time:   time.Now(),
		Action: intent.Action,
		Actor:  intent.Actor,
		Shelf:  w.name,
		Undoes: intent.Undoes,
	}

	// A tree that one change removes and another adds is being moved, and has its archive already.
	removed := map[string]bool{}
	for _, c := range changes {
		removed[c.Old.Tree.ID()] = c.Old.Tree != nil && c.New.Tree == nil
	}

	var allFacts []string
	var newTrees []*tree.Tree
	for _, c := range changes {
		if c.Old.Equal(c.New) || (c.Old.Tree == nil && c.New.Tree == nil) {
			continue
		}
		facts, err := Facts(c.Path, c.New, w.Shelves.Limits)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", c.Path, err)
		}

		change := store.Change{Path: c.Path, Name: c.Name, Old: VersionOf(c.Old), New: VersionOf(c.New)}
		op.Changes = append(op.Changes, change)
		allFacts = append(allFacts, facts)
		if c.New.Tree != nil && !removed[c.New.Tree.ID()] {
			newTrees = append(newTrees, c.New.Tree)
		}
	}
	if len(op.Changes) == 0 {
		return 0, nil
	}

	err := w.Archives.PutAll(len(newTrees), func(i int) (*tree.Tree, error) { return newTrees[i], nil })
	if err != nil {
		return 0, err
	}

	id, err := w.commit(op, allFacts)
	if changed, ok := errors.AsType[*store.ChangedError](err); ok {
		return id, &shelf.ChangedError{Path: w.Path(changed.Path)}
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
	if err != nil {
		return nil, err
	}
	names := state.Pins(w.name)
	if len(names) == 0 {
		return nil, nil
	}

	pins := make(map[string]bool, len(names))
	for _, name := range names {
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
	lock := db.Server().Lock
	if lock == nil {
		return nil, errors.New("only PostgreSQL keeps agents' skills in the registry")
	}

	const shared, wait = false, false
	return lock(w.ctx, w.name+" "+name, shared, wait)
}
