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

// A Database is opened on first need.
type Database interface {
	HasStore() bool
	Store(context.Context) (*store.Store, error)
}

// Options are a mirror's.
type Options struct {
	Database Database
	Archives blob.Store
	Shelves  shelf.Options
	// Fresh is how long a check of the revision holds. With 0, every request makes one.
	Fresh time.Duration
	// Lenient turns a database that cannot be read into a problem of each listing.
	Lenient bool
}

// A Mirror is safe for concurrent use.
type Mirror struct {
	Options
	last  atomic.Pointer[check]
	trees *lru.Cache[string, *tree.Tree]

	mu       sync.Mutex
	checking *check // under way
	shelves  map[facet]*Shelf
}

// A check is one look at the revision.
type check struct {
	state   *State
	db      *store.Store
	began   time.Time
	revised int64 // this process's own revisions before it
	err     error
	done    chan struct{}
}

const treeBudget = 32 << 20

// New returns a mirror that has read nothing yet.
func New(opts Options) *Mirror {
	m := &Mirror{Options: opts, trees: lru.New[string, *tree.Tree](treeBudget), shelves: map[facet]*Shelf{}}
	m.last.Store(&check{state: &State{}})
	return m
}

// Last returns the state as it was last read.
func (m *Mirror) Last() *State { return m.last.Load().state }

// State returns one that is fresh, and has all that this process has written.
func (m *Mirror) State(ctx context.Context) (*State, error) { return m.within(ctx, m.Fresh) }

// Now returns one that was checked after the call began.
func (m *Mirror) Now(ctx context.Context) (*State, error) { return m.within(ctx, 0) }

func (c *check) holds(since time.Time) bool {
	return c.db != nil && c.began.After(since) && c.revised == c.db.Revised()
}

// within shares one check among all who wait, so that an outage costs each a single wait.
func (m *Mirror) within(ctx context.Context, age time.Duration) (*State, error) {
	asked := time.Now()
	if last := m.last.Load(); last.holds(asked.Add(-age)) {
		return last.state, nil
	}
	for {
		m.mu.Lock()
		c, mine := m.checking, m.checking == nil
		if mine {
			c = &check{began: time.Now(), done: make(chan struct{})}
			m.checking = c
		}
		m.mu.Unlock()
		if mine {
			m.run(context.WithoutCancel(ctx), c)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.done:
		}
		if c.err != nil || !c.began.Before(asked) || c.holds(asked.Add(-age)) {
			return c.state, c.err
		}
	}
}

func (m *Mirror) run(ctx context.Context, c *check) {
	last := m.last.Load()
	if c.state = last.state; m.Database.HasStore() {
		if c.db, c.err = m.Database.Store(ctx); c.db != last.db {
			c.state = &State{}
		}
		if c.err == nil {
			c.revised = c.db.Revised()
			c.state, c.err = c.state.catchUp(ctx, c.db)
		}
	} else if last.db != nil {
		c.state = &State{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if c.err == nil {
		m.last.Store(c)
	}
	m.checking = nil
	close(c.done)
}

// Follow keeps the mirror fresh until ctx ends, so that no request has to wait for a check.
// Tell hears when that starts to fail, and with nil when it works again.
func (m *Mirror) Follow(ctx context.Context, tell func(error)) {
	woken := make(chan struct{}, 1)
	var listening sync.WaitGroup
	defer listening.Wait()
	if db, err := m.Database.Store(ctx); err == nil && db.Server().Listen != nil {
		listening.Go(func() {
			db.Server().Listen(ctx, func() {
				select {
				case woken <- struct{}{}:
				default:
				}
			})
		})
	}
	ticker := time.NewTicker(m.Fresh / 4)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-woken:
		case <-ticker.C:
		}
		if _, err := m.Now(ctx); (err != nil) != failing && ctx.Err() == nil {
			failing = err != nil
			tell(err)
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
	size := 0
	for _, f := range t.Files {
		size += cap(f.Content) + 256
	}
	if size < treeBudget/4 {
		m.trees.Put(id, t, size)
	}
	return t, nil
}
