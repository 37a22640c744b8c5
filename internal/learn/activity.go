package learn

import (
	"context"
	"sync"
	"time"

	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
)

// Activity records when each agent last made a request, a hook call or a turn. Scheduled jobs wait
// until their agent has been quiet for a while. It is safe for concurrent use.
type Activity struct {
	Home     string // where the times lie, unless the database is shared
	Database *database.Database
	// Precision is how far the record may lag, which saves a write for every request.
	Precision time.Duration

	writes sync.WaitGroup
	mu     sync.Mutex
	noted  map[string]time.Time // by agent
}

// Note records that an agent is active now. It never waits for a database.
func (a *Activity) Note(agent string) {
	if !a.isDue(agent) {
		return
	}

	if a.Database.Shared() {
		a.writes.Go(func() { a.trace(agent) })
	} else if a.Home != "" {
		_ = disk.Touch(a.file(agent)) // a home that cannot be written is not curated either
	}
}

func (a *Activity) isDue(agent string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()

	if time.Since(a.noted[agent]).Abs() < a.Precision {
		return false
	}
	if a.noted == nil {
		a.noted = map[string]time.Time{}
	}
	a.noted[agent] = time.Now()
	return true
}

// trace drops any error, since a later request tries again.
func (a *Activity) trace(agent string) {
	ctx := context.Background()
	db, err := a.Database.Store(ctx)
	if err != nil {
		return
	}
	_ = db.Trace(ctx, agent, store.Activity, time.Now(), false, "")
}

// Last returns when an agent was last active, or the zero time.
func (a *Activity) Last(ctx context.Context, agent string) (time.Time, error) {
	if !a.Database.Shared() {
		return disk.Touched(a.file(agent)), nil
	}

	db, err := a.Database.Store(ctx)
	if err != nil {
		return time.Time{}, err
	}
	traces, err := db.Traces(ctx, agent, store.Activity)
	return traces[""], err
}

// Wait returns once every note so far has been written.
func (a *Activity) Wait() { a.writes.Wait() }

func (a *Activity) file(agent string) string { return disk.Under(a.Home, "activity", agent) }
