// Package usage records which skills agents load. Hashing and writing happen in
// the background, so a load waits for neither and fails with neither.
package usage

import (
	"context"
	"sync"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/skill"
)

const (
	// mostWaiting bounds the batches that are kept for a database that is away.
	mostWaiting = 200_000
	// recentDays is how long a load counts for the index.
	recentDays = 30
)

// A Database is opened on first need.
type Database interface {
	HasStore() bool
	Store(context.Context) (*store.Store, error)
	Missed() // hears that a write has failed
}

// A Recorder is safe for concurrent use.
type Recorder struct {
	db  Database
	now func() time.Time
	// Pause is the least time between writes, and so about what a kill loses.
	Pause time.Duration

	writing sync.Mutex // taken before mu

	mu      sync.Mutex
	pending map[key]*batch
	timer   *time.Timer // nil unless a write is due
	wrote   time.Time
	err     error
}

// A key has the entry, which a shelf replaces when the skill's document changes.
type key struct {
	agent string
	entry *shelf.Entry
	day   int64
}

type batch struct {
	store.Loads
	skill *skill.Skill
}

// New returns a recorder that has opened nothing yet.
func New(db Database, now func() time.Time) *Recorder {
	return &Recorder{db: db, now: now, Pause: time.Second}
}

func (r *Recorder) add(agent string, l *catalog.Loaded) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	k := key{agent, l.Listed.Entry, store.Day(now)}
	if r.pending == nil {
		r.pending = map[key]*batch{}
	}
	if r.pending[k] == nil {
		r.pending[k] = &batch{store.Loads{Agent: agent, Name: l.Listed.Name, Digest: l.Listed.Digest}, nil}
		if l.Listed.Digest == "" {
			r.pending[k].skill = l.Skill
		}
	}
	r.pending[k].Times++
	r.pending[k].Last = now
	if r.timer == nil {
		r.timer = time.AfterFunc(max(0, r.Pause-time.Since(r.wrote)), r.Flush)
	}
}

// Flush returns once every load so far is written, or has failed to be.
func (r *Recorder) Flush() {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.mu.Lock()
	pending := r.pending
	if r.timer != nil {
		r.timer.Stop()
	}
	r.pending, r.timer, r.wrote = nil, nil, time.Now()
	r.mu.Unlock()
	if len(pending) == 0 {
		return
	}
	loads := make([]store.Loads, 0, len(pending))
	for _, b := range pending {
		if b.skill != nil {
			if tree, err := b.skill.Tree(); err == nil {
				b.Digest = tree.Digest.String()
			}
		}
		loads = append(loads, b.Loads)
	}
	ctx := context.Background() // the requests that made these loads have ended
	db, err := r.db.Store(ctx)
	if err == nil {
		err = db.AddLoads(ctx, loads)
	}
	if outage.Is(err) && len(pending) < mostWaiting {
		r.putBack(pending)
	} else if err != nil {
		r.db.Missed()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err = err
	}
}

func (r *Recorder) putBack(pending map[key]*batch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for k, later := range r.pending {
		if earlier := pending[k]; earlier != nil {
			later.Times += earlier.Times
		}
		pending[k] = later
	}
	if r.pending = pending; r.timer == nil {
		r.timer = time.AfterFunc(r.Pause, r.Flush)
	}
}

// Err returns why loads were last lost, if any were.
func (r *Recorder) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// For returns one agent's side of the recorder.
func (r *Recorder) For(agent string) catalog.Usage { return &agentUsage{recorder: r, agent: agent} }

type agentUsage struct {
	recorder *Recorder
	agent    string

	mu     sync.Mutex
	asOf   int64
	recent map[string]int64
}

func (u *agentUsage) Record(l *catalog.Loaded) { u.recorder.add(u.agent, l) }

// Recent asks the database once a day. One that cannot be read counts as empty
// for that day, so that the index keeps its text.
func (u *agentUsage) Recent() map[string]int64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	today := store.Day(u.recorder.now())
	if u.asOf == today {
		return u.recent
	}
	u.asOf, u.recent = today, map[string]int64{}
	if !u.recorder.db.HasStore() {
		return u.recent
	}
	ctx := context.Background() // the answer is kept, so no one caller may cut it short
	if db, err := u.recorder.db.Store(ctx); err == nil {
		loads, _ := db.Loads(ctx, u.agent, today-recentDays, today-1)
		for _, l := range loads {
			u.recent[l.Name] = max(u.recent[l.Name], store.Day(l.Last))
		}
	}
	return u.recent
}
