// Package delivery keeps each agent's sandbox in step with the database.
//
// Nothing here queues a change. A sandbox is pending when the hash of what its agent should have
// differs from the hash of what last arrived, so a change that comes during a sync or a pause
// cannot be lost. A sync is recorded as unfinished before it changes anything, so neither can a crash.
package delivery

import (
	"cmp"
	"context"
	"sync"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/lru"
	"github.com/knack/knack/internal/storage/store"
)

// Options are a syncer's.
type Options struct {
	Registry *registry.Mirror
	// Gate returns the way to store what a sandbox reports.
	Gate func(context.Context) (*gate.Gate, error)
	// Own returns the catalog of an agent's private and commons shelves.
	Own func(agent string) *catalog.Catalog
	// Disabled says that agents have no skills at all.
	Disabled  bool
	Dir       string // below a sandbox's home
	Node      string // this machine's name
	Providers map[string]sandbox.Provider
}

// A Syncer is safe for concurrent use. It starts nothing until it is asked to.
type Syncer struct {
	Options
	schedule
	log       journal
	revisions *lru.Cache[*shelf.Entry, string] // of agents' own skills
	summaries sync.Map                         // of *summary, by agent
	glances   sync.Map                         // of *glance, by agent
}

// New returns one.
func New(opts Options) *Syncer {
	c := &Syncer{Options: opts, revisions: lru.New[*shelf.Entry, string](100_000)}
	c.errands, c.quick, c.slow = map[string]*errand{}, make(chan struct{}, quickSlots), make(chan struct{}, slowSlots)
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

func (c *Syncer) store(ctx context.Context) (*store.Store, error) {
	return c.Registry.Database.Store(ctx)
}

// A journal writes the rows of all who wait in one transaction, since each waits for the disk.
type journal struct {
	mu, writing sync.Mutex
	open        *batch
}

type batch struct {
	rows    []store.Delivery
	written bool
	err     error
}

func (c *Syncer) record(ctx context.Context, row store.Delivery) error {
	j := &c.log
	j.mu.Lock()
	j.open = cmp.Or(j.open, &batch{})
	b := j.open
	b.rows = append(b.rows, row)
	j.mu.Unlock()

	j.writing.Lock()
	defer j.writing.Unlock()
	if !b.written {
		j.mu.Lock()
		j.open, b.written = nil, true
		j.mu.Unlock()
		ctx = context.WithoutCancel(ctx)
		var db *store.Store
		if db, b.err = c.store(ctx); b.err == nil {
			b.err = db.PutDeliveries(ctx, b.rows)
		}
	}
	return b.err
}
