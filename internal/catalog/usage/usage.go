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

// A Database is where loads are recorded. It is opened on first need.
type Database interface {
	HasStore() bool
	Store(context.Context) (*store.Store, error)
	// Missed is called when a write has failed, and its loads are lost.
	Missed()
}

// A Recorder collects loads, and writes them in batches. It is safe for concurrent use.
type Recorder struct {
	db  Database
	now func() time.Time
	// Pause is the least time between writes, and so about what a kill loses.
	Pause time.Duration
	// Written is told of the loads after each write. It may be nil.
	Written func(context.Context, []Batch) error

	writing sync.Mutex // taken before mu

	mu      sync.Mutex
	pending map[key]*batch
	timer   *time.Timer // nil unless a write is due
	wrote   time.Time
	err     error
	totals  map[catalog.Tier]uint64
}

// A key identifies the loads that are counted together. A shelf replaces an entry when the skill's
// document changes, so each version has a key of its own.
type key struct {
	agent string
	entry *shelf.Entry
	day   int64
}

// A batch is the loads of one key that wait to be written.
type batch struct {
	store.Loads
	skill *skill.Skill // to be hashed at the write; nil if the listing had the digest
}

// A Batch is one agent's loads of one listed skill.
type Batch struct {
	store.Loads
	Entry *shelf.Entry
}

// New returns a recorder that has opened nothing yet.
func New(db Database, now func() time.Time) *Recorder {
	return &Recorder{db: db, now: now, Pause: time.Second, totals: map[catalog.Tier]uint64{}}
}

func (r *Recorder) add(agent string, loaded *catalog.Loaded) {
	r.mu.Lock()
	defer r.mu.Unlock()

	if r.pending == nil {
		r.pending = map[key]*batch{}
	}
	now := r.now()
	k := key{agent: agent, entry: loaded.Listed.Entry, day: store.Day(now)}
	b := r.pending[k]
	if b == nil {
		b = newBatch(agent, loaded)
		r.pending[k] = b
	}
	b.Times++
	b.Last = now
	r.totals[loaded.Listed.Tier]++

	if r.timer == nil {
		r.timer = time.AfterFunc(max(0, r.Pause-time.Since(r.wrote)), r.Flush)
	}
}

func newBatch(agent string, loaded *catalog.Loaded) *batch {
	b := &batch{Loads: store.Loads{Agent: agent, Name: loaded.Listed.Name, Digest: loaded.Listed.Digest}}
	if b.Digest == "" {
		b.skill = loaded.Skill
	}
	return b
}

// Flush returns once every load so far is written, or has failed to be.
// During an outage the loads are kept for a later try.
func (r *Recorder) Flush() {
	r.writing.Lock()
	defer r.writing.Unlock()

	pending := r.takePending()
	if len(pending) == 0 {
		return
	}

	err := r.write(pending)
	if err == nil {
		r.announce(pending)
		return
	}
	if outage.Is(err) && len(pending) < mostWaiting {
		r.putBack(pending)
		return
	}

	r.db.Missed()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = err
}

// announce calls Written. Its failure is noted and not tried again, or the loads would be written twice.
func (r *Recorder) announce(written map[key]*batch) {
	if r.Written == nil {
		return
	}
	batches := make([]Batch, 0, len(written))
	for k, b := range written {
		batches = append(batches, Batch{Loads: b.Loads, Entry: k.entry})
	}

	if err := r.Written(context.Background(), batches); err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err = err
	}
}

// Total returns how many loads of one tier's skills this recorder has seen.
func (r *Recorder) Total(tier catalog.Tier) uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.totals[tier]
}

// takePending returns the waiting batches, and cancels the write that was planned for them.
func (r *Recorder) takePending() map[key]*batch {
	r.mu.Lock()
	defer r.mu.Unlock()

	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
	r.wrote = time.Now()

	pending := r.pending
	r.pending = nil
	return pending
}

func (r *Recorder) write(pending map[key]*batch) error {
	loads := make([]store.Loads, 0, len(pending))
	for _, b := range pending {
		if b.skill != nil {
			// A load still counts if its files cannot be hashed.
			if tree, err := b.skill.Tree(); err == nil {
				b.Digest = tree.Digest.String()
			}
		}
		loads = append(loads, b.Loads)
	}

	ctx := context.Background() // the requests that made these loads have ended
	db, err := r.db.Store(ctx)
	if err != nil {
		return err
	}
	return db.AddLoads(ctx, loads)
}

// putBack joins batches that could not be written with those that came meanwhile, and plans another write.
func (r *Recorder) putBack(pending map[key]*batch) {
	r.mu.Lock()
	defer r.mu.Unlock()

	for k, later := range r.pending {
		if earlier := pending[k]; earlier != nil {
			later.Times += earlier.Times
		}
		pending[k] = later
	}
	r.pending = pending

	if r.timer == nil {
		r.timer = time.AfterFunc(r.Pause, r.Flush)
	}
}

// Err returns why loads were last lost, if any were.
func (r *Recorder) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// For returns the recorder as one agent's catalog uses it.
func (r *Recorder) For(agent string) catalog.Usage { return &agentUsage{recorder: r, agent: agent} }

type agentUsage struct {
	recorder *Recorder
	agent    string

	mu     sync.Mutex
	asOf   int64 // the day on which recent was read
	recent map[string]int64
}

func (u *agentUsage) Record(l *catalog.Loaded) { u.recorder.add(u.agent, l) }

// Recent asks the database once a day, so that the index keeps its text for that day.
func (u *agentUsage) Recent() map[string]int64 {
	u.mu.Lock()
	defer u.mu.Unlock()

	today := store.Day(u.recorder.now())
	if u.asOf != today {
		u.asOf = today
		u.recent = u.readRecent(today)
	}
	return u.recent
}

// readRecent returns the day of each skill's last load before today. A database that cannot be read counts as empty.
func (u *agentUsage) readRecent(today int64) map[string]int64 {
	recent := map[string]int64{}
	if !u.recorder.db.HasStore() {
		return recent
	}

	ctx := context.Background() // the answer is kept, so no one caller may cut it short
	db, err := u.recorder.db.Store(ctx)
	if err != nil {
		return recent
	}
	loads, _ := db.Loads(ctx, u.agent, today-recentDays, today-1)
	for _, l := range loads {
		recent[l.Name] = max(recent[l.Name], store.Day(l.Last))
	}
	return recent
}
