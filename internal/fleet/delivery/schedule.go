package delivery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

// A sync that outlasts slowAfter moves to a slow slot, so hung sandboxes hold up no others.
const (
	quickSlots = 64
	slowSlots  = 1024
	slowAfter  = time.Second

	firstRetry = 500 * time.Millisecond
	lastRetry  = 5 * time.Minute
	tick       = 100 * time.Millisecond
	folderTime = 2 * time.Second  // between looks at shelves that are folders
	sweepTime  = 30 * time.Second // between looks for what a replica that died has left
)

type schedule struct {
	life        context.Context
	end         context.CancelFunc
	working     sync.WaitGroup
	quick, slow chan struct{}
	scanning    sync.Mutex

	mu      sync.Mutex
	errands map[string]*errand
	tell    func(agent string, err error) // nil unless this is a server
}

// A goal is all that a sync depends on.
type goal struct {
	sum, place string
	store.Request
}

// An errand is one sandbox, as this process last saw it.
type errand struct {
	goal     goal
	due      bool
	mood     mood
	expected bool          // a look is about to start it
	done     chan struct{} // nil unless a worker is on it
	since    time.Time     // when that began; the zero time for a retry
	failure  error
	failures int
	retry    time.Time // the zero time for none
	calm     time.Time // until which the provider has asked to be left alone
}

// scan starts a sync for each sandbox whose goal has moved.
func (c *Syncer) scan(ctx context.Context) error {
	c.scanning.Lock()
	defer c.scanning.Unlock()
	state, err := c.Registry.State(ctx)
	if err != nil {
		return err
	}
	goals := map[string]goal{}
	for agent := range state.Agents {
		if s := c.site(state, agent); c.reaches(s) {
			summary, _ := c.summary(ctx, state, agent, s) // the sync meets the error again, and records it
			goals[agent] = goal{summary.sum, s.place(), state.Requests[agent]}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.errands, func(agent string, e *errand) bool { return goals[agent] == goal{} && e.done == nil })
	for agent, g := range goals {
		e := c.errands[agent]
		if e == nil {
			// A folder may have lost its last writes with the machine's power.
			if e = new(errand); c.tell != nil && IsLocal(c.site(state, agent).backend) {
				e.mood = checking
			}
			c.errands[agent] = e
		}
		if e.goal != g && !e.expected {
			e.goal, e.failures = g, 0
			c.start(agent, e, time.Now())
		}
	}
	return nil
}

// start needs the lock.
func (c *Syncer) start(agent string, e *errand, since time.Time) {
	if e.due, e.retry = true, (time.Time{}); e.done == nil && c.life.Err() == nil {
		e.done, e.since = make(chan struct{}), since
		c.working.Go(func() { c.work(agent, e) })
	}
}

func (c *Syncer) work(agent string, e *errand) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for e.due && c.life.Err() == nil {
		if e.due = false; time.Now().Before(e.calm) {
			e.retry = e.calm
			break
		}
		m := e.mood
		e.mood = trusting
		c.mu.Unlock()
		reached, err := c.attempt(agent, m)
		c.mu.Lock()
		if !e.due && reached != (goal{}) { // which may be later than the last scan's
			e.goal = reached
		}
		c.backOff(agent, e, err)
	}
	close(e.done)
	e.done = nil
}

func (c *Syncer) backOff(agent string, e *errand, err error) {
	_, dormant := errors.AsType[sandbox.Dormant](err)
	if c.tell != nil && !dormant && c.life.Err() == nil && fmt.Sprint(err) != fmt.Sprint(e.failure) {
		c.tell(agent, err)
	}
	wait := lastRetry // in case the host wakes it and does not say so
	if !dormant || errors.Is(err, sandbox.Starting) {
		wait = min(lastRetry, firstRetry<<min(e.failures, 10))
	}
	if !dormant {
		e.failure = err
	}
	if e.failures++; err == nil {
		e.failures = 0
		return
	}
	if throttled, ok := errors.AsType[*sandbox.ThrottledError](err); ok {
		e.calm = time.Now().Add(min(lastRetry, throttled.Wait))
	}
	e.retry = time.Now().Add(wait - rand.N(wait/4))
}

// attempt waits for its turn, and then for any rival process.
func (c *Syncer) attempt(agent string, m mood) (goal, error) {
	select {
	case c.quick <- struct{}{}:
	case <-c.life.Done():
		return goal{}, c.life.Err()
	}
	ctx, cancel := context.WithTimeout(c.life, sandbox.SyncTimeout)
	defer cancel()
	moved := make(chan chan struct{})
	timer := time.AfterFunc(slowAfter, func() {
		select {
		case c.slow <- struct{}{}:
			<-c.quick
			moved <- c.slow
		case moved <- c.quick:
		}
	})
	defer func() {
		if timer.Stop() {
			<-c.quick
		} else {
			<-<-moved
		}
	}()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, tick) {
		if reached, err := c.sync(ctx, agent, m); !errors.Is(err, errBusy) || ctx.Err() != nil {
			return reached, err
		}
		time.Sleep(pause)
	}
}

// Push starts the syncs that a change calls for, and gives each some time from its start.
// It returns how many have failed or are still under way.
func (c *Syncer) Push(ctx context.Context, patience time.Duration) (behind int) {
	if c.scan(ctx) != nil {
		return 0 // the database has only just gone, and the next scan finds the change
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range slices.Collect(maps.Values(c.errands)) {
		if c.await(ctx, e, e.since.Add(patience)); e.done != nil || e.failure != nil {
			behind++
		}
	}
	return behind
}

// await needs the lock, and lets go of it meanwhile.
func (c *Syncer) await(ctx context.Context, e *errand, until time.Time) {
	done := e.done
	if done == nil {
		return
	}
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(time.Until(until)):
	}
}

// Run follows the database until ctx ends. Tell hears when a sandbox starts to fail, and with nil when it works again.
func (c *Syncer) Run(ctx context.Context, tell func(agent string, err error)) {
	c.mu.Lock()
	c.tell = tell
	c.mu.Unlock()
	var seen *registry.State
	var scanned, swept time.Time
	for ticks := time.Tick(tick); ctx.Err() == nil; <-ticks {
		state, now := c.Registry.Last(), time.Now()
		if now.Sub(scanned) > folderTime {
			c.glanceAtAll(ctx, state)
			seen, scanned = nil, now
		}
		if state != seen && c.scan(ctx) == nil {
			seen = state
		}
		var pending []Status
		if now.Sub(swept) > sweepTime {
			pending, _ = c.Statuses(ctx) // or the next sweep does
			swept = now
		}
		c.retry(pending)
	}
}

func (c *Syncer) retry(statuses []Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for _, s := range statuses {
		if e := c.errands[s.Agent]; e != nil && s.Pending && e.retry.IsZero() && !e.goal.Paused {
			e.retry = now
		}
	}
	for agent, e := range c.errands {
		if e.done == nil && !e.retry.IsZero() && !now.Before(e.retry) {
			c.start(agent, e, time.Time{})
		}
	}
}

// Close cuts off the syncs under way. They stay pending.
func (c *Syncer) Close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.working.Wait()
}
