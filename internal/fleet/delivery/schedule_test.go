package delivery

import (
	"context"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
)

func TestBackingOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		syncer := New(Options{})
		box := &syncState{}
		wantWait := func(err error, most time.Duration) {
			t.Helper()
			syncer.noteResult("ops", box, err)
			wait := time.Until(box.retryAt)
			if wait > most || wait < most*3/4 {
				t.Fatalf("after %v it waits %v, and not about %v", err, wait, most)
			}
		}

		for n := range 20 {
			wantWait(io.EOF, min(lastRetry, firstRetry<<n))
		}
		syncer.noteResult("ops", box, nil)
		wantWait(sandbox.Starting, firstRetry)
		wantWait(sandbox.Paused, lastRetry)

		// No change gets past a provider's request to wait. With no database, a sync would panic.
		syncer.noteResult("ops", box, &sandbox.ThrottledError{Wait: time.Minute})
		syncer.mu.Lock()
		syncer.start("ops", box, time.Now())
		syncer.mu.Unlock()
		syncer.workers.Wait()
		if wait := time.Until(box.retryAt); wait != time.Minute {
			t.Errorf("it waits %v", wait)
		}
	})
}

// stuckDatabase never answers, and counts those who wait.
type stuckDatabase struct{ waiting atomic.Int64 }

func (*stuckDatabase) HasStore() bool { return true }

func (db *stuckDatabase) Store(ctx context.Context) (*store.Store, error) {
	db.waiting.Add(1)
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestSyncsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := &stuckDatabase{}
		syncer := New(Options{Registry: registry.New(registry.Options{Database: db})})
		defer syncer.Close()

		syncer.mu.Lock()
		for range 2000 {
			syncer.start("ops", &syncState{}, time.Now())
		}
		syncer.mu.Unlock()

		for _, want := range []int64{64, 64 + 1024} {
			synctest.Wait()
			if got := db.waiting.Load(); got != want {
				t.Errorf("%d run, and not %d", got, want)
			}
			time.Sleep(time.Minute)
		}
	})
}
