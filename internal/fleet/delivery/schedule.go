package delivery

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

const (
	tick = 100 * time.Millisecond
	// folderInterval is the time between looks at shelves that are folders, whose changes the database misses.
	folderInterval = 2 * time.Second
	// sweepInterval is the time between looks for work that a replica left when it died.
	sweepInterval = 30 * time.Second
)

// A scheduler holds the state that decides when each sandbox is synced.
type scheduler struct {
	lifetime context.Context // ends when the Syncer is closed
	stop     context.CancelFunc
	workers  sync.WaitGroup
	quick    chan struct{} // the semaphores of takeSlot
	slow     chan struct{}
	scanning sync.Mutex // taken before mu

	mu        sync.Mutex
	sandboxes map[string]*syncState         // by agent; only those that this process writes to
	notify    func(agent string, err error) // nil unless this process is a server
}

// A goal is all that a sync depends on. A sandbox is synced whenever its goal changes.
type goal struct {
	sum     string
	place   string
	request store.Request
}

// A syncState is what this process knows of one sandbox. The scheduler's lock guards it.
type syncState struct {
	goal     goal
	due      bool          // another sync is to start
	depth    depth         // of that sync
	reserved bool          // Ensure is about to start a sync, so a scan need not
	done     chan struct{} // closed when the worker ends; nil if there is no worker
	started  time.Time     // when the worker began; the zero time for a retry

	failure        error
	failures       int       // in a row
	retryAt        time.Time // the zero time if no retry is planned
	throttledUntil time.Time // the provider has asked for no request before this
}

func (s *Syncer) isClosed() bool { return s.lifetime.Err() != nil }

// Run follows the database and syncs sandboxes until ctx ends.
// It calls notify when a sandbox starts to fail, and with a nil error when the sandbox works again.
func (s *Syncer) Run(ctx context.Context, notify func(agent string, err error)) {
	s.mu.Lock()
	s.notify = notify
	s.mu.Unlock()

	ticker := time.NewTicker(tick)
	defer ticker.Stop()

	var scanned *registry.State
	var lastFolderCheck, lastSweep time.Time
	for ctx.Err() == nil {
		state := s.Registry.Last()
		now := time.Now()

		if now.Sub(lastFolderCheck) > folderInterval {
			s.refreshNodeWorkspaces(ctx, state)
			scanned = nil
			lastFolderCheck = now
		}
		if state != scanned {
			if err := s.scan(ctx); err == nil {
				scanned = state
			}
		}
		if now.Sub(lastSweep) > sweepInterval {
			s.sweep(ctx)
			lastSweep = now
		}
		s.startRetries()

		<-ticker.C
	}
}

// Push starts the syncs that a change calls for, and waits for each until patience has passed since its start.
// It returns the agents whose syncs have failed or are still under way, by ID.
func (s *Syncer) Push(ctx context.Context, patience time.Duration) (behind []string) {
	err := s.scan(ctx)
	if err != nil {
		return nil // the database has only just gone, and the next scan finds the change
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	// The map is copied, since await lets go of the lock.
	for agent, box := range maps.Clone(s.sandboxes) {
		s.await(ctx, box, box.started.Add(patience))
		if box.done != nil || box.failure != nil {
			behind = append(behind, agent)
		}
	}
	slices.Sort(behind)
	return behind
}

// Close cuts off the syncs that are under way. Their sandboxes stay pending.
func (s *Syncer) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()

	s.workers.Wait()
}

// scan starts a sync for each sandbox whose goal has changed.
func (s *Syncer) scan(ctx context.Context) error {
	s.scanning.Lock()
	defer s.scanning.Unlock()

	state, err := s.Registry.State(ctx)
	if err != nil {
		return err
	}
	goals := s.goals(ctx, state)

	s.mu.Lock()
	defer s.mu.Unlock()

	maps.DeleteFunc(s.sandboxes, func(agent string, box *syncState) bool {
		_, isOurs := goals[agent]
		return !isOurs && box.done == nil
	})
	for agent, g := range goals {
		box := s.track(state, agent)
		if box.goal != g && !box.reserved {
			box.goal = g
			box.failures = 0
			s.start(agent, box, time.Now())
		}
	}
	return nil
}

// goals returns the goal of each sandbox that this process writes to, by agent.
func (s *Syncer) goals(ctx context.Context, state *registry.State) map[string]goal {
	goals := map[string]goal{}
	for agent := range state.Agents {
		t := s.targetOf(state, agent)
		if !s.writesTo(t) {
			continue
		}
		summary, _ := s.summarize(ctx, state, agent, t) // the sync meets any error again, and records it
		goals[agent] = goal{sum: summary.sum, place: t.place(), request: state.Requests[agent]}
	}
	return goals
}

// track returns the state of an agent's sandbox, and creates it the first time. The caller holds the lock.
func (s *Syncer) track(state *registry.State, agent string) *syncState {
	if box, ok := s.sandboxes[agent]; ok {
		return box
	}

	// A server checks each folder once, which may have lost its last writes in a power cut.
	box := &syncState{}
	if s.notify != nil && IsLocal(s.targetOf(state, agent).backend) {
		box.depth = readContent
	}
	s.sandboxes[agent] = box
	return box
}

// sweep plans a retry for each pending sandbox that has none, such as one that another replica left unfinished.
func (s *Syncer) sweep(ctx context.Context) {
	statuses, err := s.Statuses(ctx)
	if err != nil {
		return // the next sweep tries again
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	now := time.Now()
	for _, status := range statuses {
		box := s.sandboxes[status.Agent]
		if box != nil && status.Pending && box.retryAt.IsZero() && !box.goal.request.Paused {
			box.retryAt = now
		}
	}
}

// startRetries starts the retries whose time has come.
func (s *Syncer) startRetries() {
	s.mu.Lock()
	defer s.mu.Unlock()

	now := time.Now()
	for agent, box := range s.sandboxes {
		isDue := !box.retryAt.IsZero() && !now.Before(box.retryAt)
		if isDue && box.done == nil {
			s.start(agent, box, time.Time{})
		}
	}
}

// reserve keeps scans from starting a sync that syncNow is about to repeat, or lets them again.
func (s *Syncer) reserve(agent string, reserved bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if box, ok := s.sandboxes[agent]; ok {
		box.reserved = reserved
	}
}

// syncNow starts a sync that reads at least the manifest, and waits for it until a deadline.
// It does nothing for a sandbox that this process does not write to.
func (s *Syncer) syncNow(ctx context.Context, agent string, deadline time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()

	box, ok := s.sandboxes[agent]
	if !ok {
		return
	}
	box.depth = max(box.depth, readManifest)
	box.failures = 0
	box.reserved = false
	s.start(agent, box, time.Now())
	s.await(ctx, box, deadline)
}

// await waits until a sandbox's worker ends or a deadline passes.
// The caller holds the lock, which is released during the wait.
func (s *Syncer) await(ctx context.Context, box *syncState, deadline time.Time) {
	done := box.done
	if done == nil {
		return
	}

	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(time.Until(deadline)):
	}
}
