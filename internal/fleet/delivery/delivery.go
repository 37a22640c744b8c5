// Package delivery keeps each agent's sandbox in step with the database.
//
// Nothing here queues a change. A sandbox is pending when the hash of what its agent should have
// differs from the hash of what last arrived, so a change that comes during a sync or a pause
// cannot be lost. A sync is recorded as unfinished before it changes anything, so a crash loses
// no change either.
package delivery

import (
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

// maxCachedRevisions bounds how many of agents' own skills have their revision remembered.
const maxCachedRevisions = 100_000

// Options configure a [Syncer].
type Options struct {
	Registry *registry.Mirror
	// Gate returns the gate, through which a sandbox's reports are stored.
	Gate func(context.Context) (*gate.Gate, error)
	// Own returns the catalog of an agent's private and commons shelves.
	Own func(agent string) *catalog.Catalog
	// Disabled says that agents have no skills at all.
	Disabled bool
	// Dir is the default folder for skills, below a sandbox's home.
	Dir string
	// Node is this machine's name among those that share the database.
	Node string
	// Providers open hosted sandboxes, by the backend's name.
	Providers map[string]sandbox.Provider
}

// A Syncer delivers skills to sandboxes, and records how far each has come.
// It is safe for concurrent use, and starts no work until it is asked to.
type Syncer struct {
	Options
	scheduler

	pushed, pulled counters

	writer     batchWriter
	revisions  *lru.Cache[*shelf.Entry, string] // of agents' own skills
	summaries  sync.Map                         // *summary by agent
	alike      sharedSummaries
	looks      sync.Map // intactLook by agent
	workspaces sync.Map // *mirroredWorkspace by agent
}

// New returns an idle Syncer. Call [Syncer.Close] when done with it.
func New(opts Options) *Syncer {
	lifetime, stop := context.WithCancel(context.Background())
	return &Syncer{
		Options: opts,
		scheduler: scheduler{
			lifetime:  lifetime,
			stop:      stop,
			quick:     make(chan struct{}, quickSlots),
			slow:      make(chan struct{}, slowSlots),
			sandboxes: map[string]*syncState{},
		},
		revisions: lru.New[*shelf.Entry, string](maxCachedRevisions),
	}
}

func (s *Syncer) store(ctx context.Context) (*store.Store, error) {
	return s.Registry.Database.Store(ctx)
}
