package curator

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
)

// A pastRun is what one run, curate or rollback changed.
type pastRun struct {
	paths map[string]bool
	// written is the tree that it left at each of those paths, unless a later run has taken the path over.
	written map[string]string
	// before and after are the stale marks around it.
	before, after store.Marks
}

// runAfter returns what was changed by the run that took a snapshot. Marks are the present ones.
func (c *Curator) runAfter(ctx context.Context, snapshot store.Snapshot, marks store.Marks) (*pastRun, error) {
	run := &pastRun{paths: map[string]bool{}, written: map[string]string{}, before: snapshot.Stale, after: marks}

	// Only a run changes marks, and each takes a snapshot first, so the next snapshot has what this run left.
	next, err := c.snapshotAfter(ctx, snapshot.ID)
	if err != nil {
		return nil, err
	}
	if next.ID != 0 {
		run.after = next.Stale
	}

	history, err := c.historySince(ctx, snapshot.Time)
	if err != nil {
		return nil, err
	}
	at, err := c.findEntry(ctx, history, snapshot, next)
	if err != nil || at < 0 {
		return run, err
	}
	for _, change := range history[at].Changes {
		run.paths[change.Path] = true
		run.written[change.Path] = change.New.Tree
	}

	// A skill that was restored and then archived anew looks as this run left it, but is the later run's work.
	lastWriter := map[string]string{}
	for _, op := range history[at+1:] {
		for _, change := range op.Changes {
			lastWriter[change.Path] = op.Actor
		}
	}
	maps.DeleteFunc(run.written, func(path, _ string) bool { return lastWriter[path] == gate.CuratorName })
	return run, nil
}

// historySince returns the shelf's entries of history from a time on, the earliest first.
func (c *Curator) historySince(ctx context.Context, since time.Time) ([]store.Operation, error) {
	history, err := c.Store.History(ctx, store.Filter{Since: since, Shelves: []string{c.Shelf.Location()}})
	slices.Reverse(history)
	return history, err
}

// snapshotAfter returns the shelf's next snapshot after the one with an ID, or the zero snapshot.
func (c *Curator) snapshotAfter(ctx context.Context, id int64) (store.Snapshot, error) {
	snapshots, err := c.Store.Snapshots(ctx, c.Shelf.Location())
	if err != nil {
		return store.Snapshot{}, err
	}
	for _, snapshot := range slices.Backward(snapshots) {
		if snapshot.ID > id {
			err = c.Store.ReadSnapshot(ctx, &snapshot)
			return snapshot, err
		}
	}
	return store.Snapshot{}, nil
}

// findEntry returns where history has the run that took a snapshot, or -1 if that run changed no file.
func (c *Curator) findEntry(ctx context.Context, history []store.Operation, taken, next store.Snapshot) (int, error) {
	reports, err := c.reportsOf(ctx, taken.Shelf)
	if err != nil {
		return 0, err
	}
	for _, report := range reports {
		if report.Snapshot == taken.ID && report.History != 0 {
			return slices.IndexFunc(history, func(op store.Operation) bool { return op.ID == report.History }), nil
		}
	}

	// A snapshot can outlive its report, and the report of a run that was cut off names no entry.
	action := actionOf(taken.Reason).Name()
	return slices.IndexFunc(history, func(op store.Operation) bool {
		return op.Action == action && (next.ID == 0 || op.Time.Before(next.Time))
	}), nil
}

// marksWithout returns the present marks with the run's own changes to them reversed. The rollback's
// actions say which skills come back, since one that a person has restored meanwhile is not stale again.
func (run *pastRun) marksWithout(present store.Marks, actions []*Action) store.Marks {
	moved := map[string]bool{}
	for _, action := range actions {
		moved[action.Name] = moved[action.Name] || action.Action != Keep
	}

	marks := store.Marks{}
	maps.Copy(marks, present)
	for _, side := range []store.Marks{run.before, run.after} {
		for name := range side {
			hasChangedSince := !present[name].Equal(run.after[name])
			if hasChangedSince || run.paths[name] && !moved[name] {
				continue
			}
			marks[name] = run.before[name]
		}
	}
	maps.DeleteFunc(marks, func(_ string, marked time.Time) bool { return marked.IsZero() })
	return marks
}
