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
		c, e := New(Options{}), &errand{}
		waits := func(err error, most time.Duration) {
			t.Helper()
			if c.backOff("ops", e, err); time.Until(e.retry) > most || time.Until(e.retry) < most*3/4 {
				t.Fatalf("after %v it waits %v, and not about %v", err, time.Until(e.retry), most)
			}
		}
		for n := range 20 {
			waits(io.EOF, min(lastRetry, firstRetry<<n))
		}
		c.backOff("ops", e, nil)
		waits(sandbox.Starting, firstRetry)
		waits(sandbox.Paused, lastRetry)

		// No change gets past a provider's request to wait. With no database, a sync would panic.
		c.backOff("ops", e, &sandbox.ThrottledError{Wait: time.Minute})
		c.mu.Lock()
		c.start("ops", e, time.Now())
		c.mu.Unlock()
		if c.working.Wait(); time.Until(e.retry) != time.Minute {
			t.Errorf("it waits %v", time.Until(e.retry))
		}
	})
}

// stuck is a database that never answers, and counts those who wait.
type stuck struct{ waiting atomic.Int64 }

func (*stuck) HasStore() bool { return true }

func (s *stuck) Store(ctx context.Context) (*store.Store, error) {
	s.waiting.Add(1)
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestSyncsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := &stuck{}
		c := New(Options{Registry: registry.New(registry.Options{Database: db})})
		defer c.Close()
		c.mu.Lock()
		for range 2000 {
			c.start("ops", &errand{}, time.Now())
		}
		c.mu.Unlock()
		for _, want := range []int64{64, 64 + 1024} {
			if synctest.Wait(); db.waiting.Load() != want {
				t.Errorf("%d run, and not %d", db.waiting.Load(), want)
			}
			time.Sleep(time.Minute)
		}
	})
}
