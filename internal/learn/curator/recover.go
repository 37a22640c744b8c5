package curator

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// ErrBusy is a shelf that another process is curating.
var ErrBusy = fault.Conflictf("another run of the curator is at work there; try again when it has ended")

// lock keeps other curators off the shelf, and first concludes any run that was cut off there.
// A dry run changes nothing, and so takes no lock.
func (c *Curator) lock(ctx context.Context, opts Options) (release func(), err error) {
	if opts.DryRun {
		return func() {}, nil
	}

	release, err = c.Gate.TryLock(ctx, c.Shelf, "curator")
	if err != nil {
		return nil, err
	}
	if release == nil {
		return nil, ErrBusy
	}

	err = c.concludeUnfinished(ctx)
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Recover finishes a run that was cut off, or cancels it if it had changed nothing yet.
// A run that is still at work is left alone.
func (c *Curator) Recover(ctx context.Context) error {
	release, err := c.lock(ctx, Options{})
	if errors.Is(err, ErrBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	release()
	return nil
}

func (c *Curator) concludeUnfinished(ctx context.Context) error {
	err := c.Gate.Settle(ctx, c.Shelf)
	if err != nil {
		return err
	}
	if c.Shelf.IsFolder() && !Unfinished(c.Shelf.Location()) {
		return nil
	}

	last, err := c.Report(ctx, 0)
	if err != nil || last == nil || last.Status != Running {
		return errors.Join(err, c.markFinished())
	}
	last.Notes = append(last.Notes, "It was cut off, and a later command concluded it.")
	return c.conclude(ctx, last, false)
}

// markerFile exists from just before a run's first change until its report is complete. It lets every
// command check for an unfinished run without opening the database. A shelf in the database needs no
// marker, since a run there is one transaction.
func markerFile(dir string) string { return filepath.Join(dir, origin.StateDir, "curating") }

// Unfinished reports whether a run is changing a folder, or was cut off while it did.
func Unfinished(dir string) bool { return !shelf.InRegistry(dir) && disk.Exists(markerFile(dir)) }

func (c *Curator) markUnfinished() error {
	if !c.Shelf.IsFolder() {
		return nil
	}
	marker := markerFile(c.Shelf.Location())
	return disk.WriteDurably(marker, filepath.Dir(marker), nil, 0o644)
}

func (c *Curator) markFinished() error {
	if !c.Shelf.IsFolder() {
		return nil
	}
	return os.Remove(markerFile(c.Shelf.Location()))
}
