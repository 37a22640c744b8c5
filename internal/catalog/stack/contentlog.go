package stack

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/skill"
)

// retryReplay is how long a process waits to replay history again, after that has failed.
const retryReplay = time.Minute

// replayState lets one goroutine at a time replay history into the content log.
type replayState struct {
	mu     sync.Mutex
	failed time.Time
}

// recordThirdParty adds texts that a listing has come across to the content log. Reading skills neither
// creates knack's home, nor fails where that cannot be written.
func (c *Catalogs) recordThirdParty(read func() []origin.Sighting) {
	if c.opts.ThirdParty.IsWritable() {
		_ = c.opts.ThirdParty.AddSightings(read()) // the next listing tries again
	}
}

// CatchUp gives the content log what history knows, if it lacks that. In a new home that is nothing, so
// doing it before the first install saves unpacking every installed skill afterwards.
func (c *Catalogs) CatchUp(ctx context.Context) { c.thirdPartyContents(ctx) }

// thirdPartyContents returns the content log. If that is new or has been lost, it first gets back all
// that history knows. A shared database's history is of other machines too, and is left out.
func (c *Catalogs) thirdPartyContents(ctx context.Context) *origin.Contents {
	contents, _ := c.opts.ThirdParty.Contents() // doctor tells of a log that cannot be read
	if contents.Replayed() || c.opts.Database.Shared() || !c.opts.Database.HasStore() {
		return contents
	}

	c.replay.mu.Lock()
	defer c.replay.mu.Unlock()
	contents, _ = c.opts.ThirdParty.Contents()
	if contents.Replayed() || time.Since(c.replay.failed) < retryReplay || !c.opts.ThirdParty.IsWritable() {
		return contents
	}

	err := c.replayHistory(context.WithoutCancel(ctx))
	if err != nil {
		c.replay.failed = time.Now()
	}
	contents, _ = c.opts.ThirdParty.Contents()
	return contents
}

// An arrival is the first time that history saw a third party's tree.
type arrival struct {
	tree  string
	name  string
	since time.Time
}

func (c *Catalogs) replayHistory(ctx context.Context) error {
	db, err := c.opts.Database.Store(ctx)
	if err != nil {
		return err
	}
	history, err := db.History(ctx, store.Filter{})
	if err != nil {
		return err
	}

	arrivals := thirdPartyArrivals(history)
	sightings := make([]origin.Sighting, len(arrivals))
	parallel.Each(len(arrivals), func(i int) {
		sightings[i] = origin.Sighting{Skill: c.openArchived(arrivals[i]), Since: arrivals[i].since}
	})
	sightings = slices.DeleteFunc(sightings, func(s origin.Sighting) bool { return s.Skill == nil })

	err = c.opts.ThirdParty.AddSightings(sightings)
	if err != nil {
		return err
	}
	return c.opts.ThirdParty.MarkReplayed()
}

// thirdPartyArrivals takes history with the latest operation first.
func thirdPartyArrivals(history []store.Operation) []arrival {
	var arrivals []arrival
	seen := map[string]bool{}
	for _, op := range slices.Backward(history) {
		for _, change := range op.Changes {
			record := shelf.DecodeOrigin(change.New.Origin).Known()
			if record == nil || change.New.Tree == "" || seen[change.New.Tree] {
				continue
			}
			seen[change.New.Tree] = true

			found := arrival{tree: change.New.Tree, name: change.Name, since: op.Time}
			if record.Adopted || change.Old.Tree == change.New.Tree {
				found.since = time.Time{} // the files were there before the operation
			}
			arrivals = append(arrivals, found)
		}
	}
	return arrivals
}

// openArchived returns nil for a tree whose archive is gone, or that is no skill.
func (c *Catalogs) openArchived(found arrival) *skill.Skill {
	files, err := c.opts.Archives.Get(found.tree)
	if err != nil || files.IsLink() {
		return nil
	}

	opened, err := files.Open(found.name, c.opts.Shelves.Limits)
	if err != nil {
		return nil
	}
	return opened
}
