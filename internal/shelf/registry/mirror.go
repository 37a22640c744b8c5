// Package registry is the shelves that lie in the database, with their content in archives.
//
// A process reads them, and the assignments, agents and tokens beside them, from a mirror in
// memory. Each write takes the next revision and names what it changed, so a mirror that is
// behind reads only that.
package registry

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/lru"
	"github.com/knack/knack/internal/storage/store"
)

// A Database gives the store, which it opens on first need.
type Database interface {
	// HasStore reports whether there is a store to open, so that reading does not create one.
	HasStore() bool
	Store(context.Context) (*store.Store, error)
}

// Options say where a mirror reads from, and how often.
type Options struct {
	Database Database
	Archives blob.Store
	Shelves  shelf.Options
	// Fresh is how long a check of the revision holds. With 0, every request makes one.
	Fresh time.Duration
	// Lenient turns a database that cannot be read into a problem of each listing.
	Lenient bool
}

// A Mirror keeps the registry in memory, and up to date. It is safe for concurrent use.
type Mirror struct {
	Options
	last  atomic.Pointer[check] // the latest that succeeded
	trees *lru.Cache[string, *tree.Tree]

	mu       sync.Mutex
	checking *check // the check under way, or nil
	shelves  map[shelfKey]*Shelf
}

// A check is one look at the database's revision, and the state that it led to.
type check struct {
	state   *State
	db      *store.Store // nil if there is no store
	began   time.Time
	revised int64 // how many revisions this process had made before the check
	err     error
	done    chan struct{} // closed when the fields above are final
}

// treeBudget is how many bytes of unpacked archives a mirror keeps.
const treeBudget = 32 << 20

// New returns a mirror that has read nothing yet.
func New(opts Options) *Mirror {
	m := &Mirror{
		Options: opts,
		trees:   lru.New[string, *tree.Tree](treeBudget),
		shelves: map[shelfKey]*Shelf{},
	}
	m.last.Store(&check{state: &State{}})
	return m
}

// Last returns the state as it was last read.
func (m *Mirror) Last() *State { return m.last.Load().state }

// State returns a state that is no older than Fresh, and has all that this process has written.
func (m *Mirror) State(ctx context.Context) (*State, error) { return m.within(ctx, m.Fresh) }

// Now returns a state that was checked after the call began.
func (m *Mirror) Now(ctx context.Context) (*State, error) { return m.within(ctx, 0) }

// isCurrent reports whether the check began after a time, and this process has written nothing since.
func (c *check) isCurrent(since time.Time) bool {
	return c.db != nil && c.began.After(since) && c.revised == c.db.Revised()
}

// within returns a state that is no older than maxAge. All who wait share one check, so that an outage
// costs each a single wait.
func (m *Mirror) within(ctx context.Context, maxAge time.Duration) (*State, error) {
	asked := time.Now()
	oldest := asked.Add(-maxAge)
	if last := m.last.Load(); last.isCurrent(oldest) {
		return last.state, nil
	}

	for {
		c, isNew := m.joinCheck()
		if isNew {
			// Others wait for this check too, so it must outlive this caller.
			m.run(context.WithoutCancel(ctx), c)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.done:
		}

		// A check that was under way already may have missed a write, and then another is needed.
		if c.err != nil || !c.began.Before(asked) || c.isCurrent(oldest) {
			return c.state, c.err
		}
	}
}

// joinCheck returns the check under way, or else a new one, which the caller must run.
func (m *Mirror) joinCheck() (c *check, isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.checking != nil {
		return m.checking, false
	}

	m.checking = &check{began: time.Now(), done: make(chan struct{})}
	return m.checking, true
}

// run makes a check, and tells those who wait for it.
func (m *Mirror) run(ctx context.Context, c *check) {
	c.state, c.err = m.read(ctx, c)

	m.mu.Lock()
	defer m.mu.Unlock()
	if c.err == nil {
		m.last.Store(c)
	}
	m.checking = nil
	close(c.done)
}

// read returns the state that the database has now, and notes in c which store it came from.
func (m *Mirror) read(ctx context.Context, c *check) (*State, error) {
	if m.Database.HasStore() {
		db, err := m.Database.Store(ctx)
		if err != nil {
			return &State{}, err
		}
		c.db = db
	}

	last := m.last.Load()
	state := last.state
	if c.db != last.db { // the database has been made, replaced or deleted
		state = &State{}
	}
	if c.db == nil {
		return state, nil
	}

	c.revised = c.db.Revised()
	return state.catchUp(ctx, c.db)
}

// Follow keeps the mirror fresh until ctx ends, so that no request has to wait for a check.
// It calls report with the error when checks start to fail, and with nil when they work again.
func (m *Mirror) Follow(ctx context.Context, report func(error)) {
	notified := make(chan struct{}, 1)
	notify := func() {
		select {
		case notified <- struct{}{}:
		default: // a check is due already
		}
	}

	var listening sync.WaitGroup
	defer listening.Wait()
	db, err := m.Database.Store(ctx)
	if err == nil && db.Server().Listen != nil {
		listening.Go(func() { db.Server().Listen(ctx, notify) })
	}

	ticker := time.NewTicker(m.Fresh / 4)
	defer ticker.Stop()
	wasFailing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-notified:
		case <-ticker.C:
		}

		_, err := m.Now(ctx)
		failing := err != nil
		if failing != wasFailing && ctx.Err() == nil {
			wasFailing = failing
			report(err)
		}
	}
}

// Tree returns an archive's files, from memory if they were read lately.
func (m *Mirror) Tree(id string) (*tree.Tree, error) {
	if t, ok := m.trees.Get(id); ok {
		return t, nil
	}
	t, err := m.Archives.Get(id)
	if err != nil {
		return nil, err
	}

	const fileOverhead = 256
	size := 0
	for _, f := range t.Files {
		size += cap(f.Content) + fileOverhead
	}
	// One large skill must not push out all the others.
	if size < treeBudget/4 {
		m.trees.Put(id, t, size)
	}
	return t, nil
}
