package delivery

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/knack/knack/internal/fleet/sandbox"
)

// A sync that outlasts slowAfter moves to a slow slot, so hung sandboxes hold up no others.
const (
	quickSlots = 64
	slowSlots  = 1024
	slowAfter  = time.Second
)

// The wait before a retry doubles from firstRetry, up to lastRetry.
const (
	firstRetry   = 500 * time.Millisecond
	lastRetry    = 5 * time.Minute
	maxDoublings = 10
)

// start marks a sandbox as due, and gives it a worker unless it has one. The caller holds the lock.
func (s *Syncer) start(agent string, box *syncState, started time.Time) {
	box.due = true
	box.retryAt = time.Time{}
	if box.done != nil || s.isClosed() {
		return
	}

	box.done = make(chan struct{})
	box.started = started
	s.workers.Go(func() { s.work(agent, box) })
}

// work syncs one sandbox for as long as it is due.
func (s *Syncer) work(agent string, box *syncState) {
	s.mu.Lock()
	defer s.mu.Unlock()

	for box.due && !s.isClosed() {
		box.due = false
		if time.Now().Before(box.throttledUntil) {
			box.retryAt = box.throttledUntil
			break
		}
		how := box.depth
		box.depth = skipIfCurrent

		s.mu.Unlock()
		reached, err := s.attempt(agent, how)
		s.mu.Lock()

		// The sync may have read a later goal than the last scan did.
		if !box.due && reached != (goal{}) {
			box.goal = reached
		}
		s.noteResult(agent, box, err)
	}

	close(box.done)
	box.done = nil
}

// noteResult reports a change in how a sandbox fails, and plans any retry. The caller holds the lock.
func (s *Syncer) noteResult(agent string, box *syncState, err error) {
	_, isDormant := errors.AsType[sandbox.Dormant](err)
	if !isDormant {
		isNew := fmt.Sprint(err) != fmt.Sprint(box.failure)
		if isNew && s.notify != nil && !s.isClosed() {
			s.notify(agent, err)
		}
		box.failure = err
	}
	if err == nil {
		box.failures = 0
		return
	}

	wait := min(lastRetry, firstRetry<<min(box.failures, maxDoublings))
	if isDormant && !errors.Is(err, sandbox.Starting) {
		wait = lastRetry // only in case the host wakes the sandbox and does not say so
	}
	jitter := rand.N(wait / 4)
	box.retryAt = time.Now().Add(wait - jitter)
	box.failures++

	if throttled, ok := errors.AsType[*sandbox.ThrottledError](err); ok {
		box.throttledUntil = time.Now().Add(min(lastRetry, throttled.Wait))
	}
}

// attempt runs one sync, after waiting for a slot and for any other process that is syncing the sandbox.
func (s *Syncer) attempt(agent string, how depth) (goal, error) {
	release, err := s.takeSlot()
	if err != nil {
		return goal{}, err
	}
	defer release()

	ctx, cancel := context.WithTimeout(s.lifetime, sandbox.SyncTimeout)
	defer cancel()

	pause := 10 * time.Millisecond
	for {
		reached, err := s.sync(ctx, agent, how)
		if !errors.Is(err, errBusy) || ctx.Err() != nil {
			return reached, err
		}
		time.Sleep(pause)
		pause = min(2*pause, tick)
	}
}

// takeSlot waits for a quick slot. After slowAfter, that is exchanged for a slow slot as soon as one is free.
// The returned function frees whichever slot is held by then.
func (s *Syncer) takeSlot() (release func(), err error) {
	select {
	case s.quick <- struct{}{}:
	case <-s.lifetime.Done():
		return nil, s.lifetime.Err()
	}

	held := make(chan chan struct{}) // the timer tells release which semaphore to free
	timer := time.AfterFunc(slowAfter, func() {
		select {
		case s.slow <- struct{}{}:
			<-s.quick
			held <- s.slow
		case held <- s.quick:
		}
	})

	return func() {
		semaphore := s.quick
		if !timer.Stop() {
			semaphore = <-held
		}
		<-semaphore
	}, nil
}
