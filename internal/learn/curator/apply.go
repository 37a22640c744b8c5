package curator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// apply takes a snapshot, and then makes a report's changes. The snapshot with the ID keep
// survives the trimming of old ones.
func (c *Curator) apply(
	ctx context.Context, library *Library, report *Report, changes []*gate.Checked, keep int64,
) error {
	if len(changes) == 0 && maps.EqualFunc(library.marks, report.marks, time.Time.Equal) {
		report.settle(Done)
		return c.save(ctx, report)
	}

	err := c.prepare(ctx, library, report)
	if err != nil {
		return c.cancel(ctx, report, err)
	}

	history, commitErr := c.operation(report.Kind).Commit(ctx, changes...)
	report.History = history
	if commitErr != nil {
		report.Notes = append(report.Notes, commitErr.Error())
	}

	// Changes may have been made, so the report is completed even after an interrupt.
	ctx = context.WithoutCancel(ctx)
	concludeErr := c.conclude(ctx, report, commitErr == nil)
	trimErr := c.Store.TrimSnapshots(ctx, c.Shelf.Location(), keptSnapshots, keep)
	return errors.Join(commitErr, concludeErr, trimErr)
}

// prepare stores all that is needed to take a run back, or to finish it after a crash.
func (c *Curator) prepare(ctx context.Context, library *Library, report *Report) error {
	snapshot, err := c.Gate.Snapshot(ctx, c.newSnapshot(library, report.Kind), library.surveyed)
	if err != nil {
		return fmt.Errorf("the snapshot failed: %w", err)
	}
	report.Snapshot = snapshot

	err = c.checkPins(report)
	if err != nil {
		return err
	}
	err = c.markUnfinished()
	if err != nil {
		return err
	}
	report.Status = Running
	return c.save(ctx, report)
}

func (c *Curator) newSnapshot(library *Library, reason string) store.Snapshot {
	return store.Snapshot{Time: time.Now(), Shelf: c.Shelf.Location(), Reason: reason, Stale: library.marks}
}

// checkPins refuses a run that would change a skill which was pinned after the survey.
func (c *Curator) checkPins(report *Report) error {
	pins, err := c.Gate.Pins(c.PinShelves...)
	if err != nil || report.Kind == KindRollback {
		return err
	}

	for _, action := range report.Actions {
		if action.Path != "" && pins[action.Name] {
			return fault.Conflictf("%s has just been pinned; try again", action.Name)
		}
	}
	return nil
}

// cancel stores the report of a run that stopped before its first change.
func (c *Curator) cancel(ctx context.Context, report *Report, cause error) error {
	report.settle(Cancelled)
	report.Notes = append(report.Notes, cause.Error())
	_ = c.save(context.WithoutCancel(ctx), report) // the cause may be the database
	return fmt.Errorf("nothing was changed: %w", cause)
}

// conclude completes a report. Unless all of its changes are known to be made, the shelf says which were.
func (c *Curator) conclude(ctx context.Context, report *Report, allMade bool) error {
	var made, missed int
	if !allMade {
		made, missed = c.markMissedActions(report)
	}

	if missed > 0 && made == 0 {
		report.settle(Cancelled)
	} else {
		err := c.Store.SetStale(ctx, c.Shelf.Location(), report.marks)
		if err != nil {
			return err
		}
		report.settle(Done)
		if missed > 0 {
			report.Status = Failed
		}
	}

	err := c.save(ctx, report)
	if err != nil {
		return err
	}
	return c.markFinished()
}

// markMissedActions fails each action whose path does not hold what the action was to write.
func (c *Curator) markMissedActions(report *Report) (made, missed int) {
	reader := c.Gate.Reader(c.Shelf)
	for _, action := range report.Actions {
		if action.Path == "" {
			continue
		}
		present, err := reader.Read(action.Path, "", nil)
		if err == nil && present.Tree.ID() == action.Tree {
			made++
			continue
		}
		action.Status = Failed
		missed++
	}
	return made, missed
}

// Backup is the reason of a snapshot that a person took.
const Backup = "backup"

// Backup takes a snapshot, and checks every archive that the snapshot rests on.
func (c *Curator) Backup(ctx context.Context) (snapshot int64, library *Library, err error) {
	release, err := c.lock(ctx, Options{})
	if err != nil {
		return 0, nil, err
	}
	defer release()

	library, err = c.Survey(ctx, time.Now())
	if err != nil {
		return 0, nil, err
	}
	snapshot, err = c.Gate.Backup(ctx, c.Actor, c.newSnapshot(library, Backup), library.surveyed)
	if err != nil {
		return 0, nil, fmt.Errorf("the snapshot failed: %w", err)
	}
	return snapshot, library, c.Store.TrimSnapshots(ctx, c.Shelf.Location(), keptSnapshots, 0)
}
