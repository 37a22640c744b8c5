package curator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// ErrBusy is a shelf that another process is curating.
var ErrBusy = fault.Conflictf("another run of the curator is at work there; try again when it has ended")

// exclusively holds the shelf's curator lock.
func (c *Curator) exclusively(ctx context.Context, dryRun bool, work func() (*Report, error)) (*Report, error) {
	if dryRun {
		return work()
	}
	release, err := c.Gate.TryLock(ctx, c.Shelf, "curator")
	if release == nil {
		return nil, cmp.Or(err, ErrBusy)
	}
	defer release()
	if err := c.recover(ctx); err != nil {
		return nil, err
	}
	return work()
}

// sign is there from just before a run's first change until its report is whole.
func sign(dir string) string { return filepath.Join(dir, origin.StateDir, "curating") }

// setSign does nothing in the registry, where a run is one transaction.
func (c *Curator) setSign(on bool) error {
	switch path := sign(c.Shelf.Location()); {
	case !c.Shelf.IsFolder():
		return nil
	case on:
		return disk.WriteDurably(path, filepath.Dir(path), nil, 0o644)
	default:
		return os.Remove(path)
	}
}

// Unfinished reports whether a run is changing a shelf, or was cut off while it did.
func Unfinished(dir string) bool { return !shelf.InRegistry(dir) && disk.Exists(sign(dir)) }

// Recover finishes a run that was cut off, unless it had changed nothing yet.
func (c *Curator) Recover(ctx context.Context) error {
	_, err := c.exclusively(ctx, false, func() (*Report, error) { return nil, nil })
	if errors.Is(err, ErrBusy) {
		return nil
	}
	return err
}

func (c *Curator) recover(ctx context.Context) error {
	if err := c.Gate.Settle(ctx, c.Shelf); err != nil || !Unfinished(c.Shelf.Location()) && c.Shelf.IsFolder() {
		return err
	}
	r, err := c.Report(ctx, 0)
	if err != nil || r == nil || r.Status != Running {
		return errors.Join(err, c.setSign(false))
	}
	r.Notes = append(r.Notes, "It was cut off, and a later command concluded it.")
	return c.conclude(ctx, r, false)
}

func (c *Curator) cancel(ctx context.Context, r *Report, cause error) error {
	r.settle(Cancelled)
	r.Notes = append(r.Notes, cause.Error())
	_ = c.save(context.WithoutCancel(ctx), r) // the cause may be the database
	return fmt.Errorf("nothing was changed: %w", cause)
}

func (c *Curator) newSnapshot(l *Library, reason string) store.Snapshot {
	return store.Snapshot{Time: time.Now(), Shelf: c.Shelf.Location(), Reason: reason, Stale: l.marks}
}

func (c *Curator) snapshot(ctx context.Context, l *Library, reason string) (int64, error) {
	id, err := c.Gate.Snapshot(ctx, c.newSnapshot(l, reason), l.held)
	if err != nil {
		return 0, fmt.Errorf("the snapshot failed: %w", err)
	}
	return id, nil
}

// apply takes a snapshot, and then makes a report's changes. Spare is a snapshot to keep.
func (c *Curator) apply(ctx context.Context, l *Library, r *Report, changes []*gate.Checked, spare int64) (err error) {
	if len(changes) == 0 && maps.EqualFunc(l.marks, r.marks, time.Time.Equal) {
		r.settle(Done)
		return c.save(ctx, r)
	}
	if r.Snapshot, err = c.snapshot(ctx, l, r.Kind); err == nil {
		err = c.checkPins(r)
	}
	if r.Status = Running; err == nil {
		err = c.setSign(true)
	}
	if err == nil {
		err = c.save(ctx, r)
	}
	if err != nil {
		return c.cancel(ctx, r, err)
	}
	r.History, err = c.operation(r.Kind).Commit(ctx, changes...)
	if ctx = context.WithoutCancel(ctx); err != nil {
		r.Notes = append(r.Notes, err.Error())
	}
	return errors.Join(err, c.conclude(ctx, r, err == nil), c.Store.TrimSnapshots(ctx, c.Shelf.Location(), keptSnapshots, spare))
}

// checkPins looks once more, at the last moment.
func (c *Curator) checkPins(r *Report) error {
	pins, err := c.Gate.Pins(c.PinShelves...)
	if i := slices.IndexFunc(r.Actions, func(a *Action) bool { return a.Path != "" && pins[a.Name] }); i >= 0 && r.Kind != kindRollback {
		return fault.Conflictf("%s has just been pinned; try again", r.Actions[i].Name)
	}
	return err
}

// conclude completes a report. Unless all is known to be made, the disk says what was.
func (c *Curator) conclude(ctx context.Context, r *Report, allMade bool) error {
	made, missed, w := 0, 0, c.Gate.Reader(c.Shelf)
	for _, a := range r.Actions {
		if a.Path == "" || allMade {
			continue
		}
		if now, err := w.Read(a.Path, "", nil); err == nil && now.Tree.ID() == a.Tree {
			made++
		} else {
			a.Status, missed = Failed, missed+1
		}
	}
	if missed > 0 && made == 0 {
		r.settle(Cancelled)
	} else if err := c.Store.SetStale(ctx, c.Shelf.Location(), r.marks); err != nil {
		return err
	} else if r.settle(Done); missed > 0 {
		r.Status = Failed
	}
	if err := c.save(ctx, r); err != nil {
		return err
	}
	return c.setSign(false)
}

// Backup is the reason of a snapshot that a person took.
const Backup = "backup"

// Backup takes a snapshot, and proves every archive that it rests on.
func (c *Curator) Backup(ctx context.Context) (snapshot int64, l *Library, err error) {
	_, err = c.exclusively(ctx, false, func() (*Report, error) {
		if l, err = c.Survey(ctx, time.Now()); err != nil {
			return nil, err
		}
		snapshot, err = c.Gate.Backup(ctx, c.Actor, c.newSnapshot(l, Backup), l.held)
		if err != nil {
			return nil, fmt.Errorf("the snapshot failed: %w", err)
		}
		return nil, c.Store.TrimSnapshots(ctx, c.Shelf.Location(), keptSnapshots, 0)
	})
	return snapshot, l, err
}
