package app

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
func (a *App) recordThirdParty(read func() []origin.Sighting) {
	if a.ThirdParty.IsWritable() {
		_ = a.ThirdParty.AddSightings(read()) // the next listing tries again
	}
}

// thirdPartyContents returns the content log. If that is new or has been lost, it first gets back all
// that history knows. A shared database's history is of other machines too, and is left out.
func (a *App) thirdPartyContents(ctx context.Context) *origin.Contents {
	contents, _ := a.ThirdParty.Contents() // doctor tells of a log that cannot be read
	if contents.Replayed() || a.Shared() || !a.HasStore() {
		return contents
	}

	a.replay.mu.Lock()
	defer a.replay.mu.Unlock()
	contents, _ = a.ThirdParty.Contents()
	if contents.Replayed() || time.Since(a.replay.failed) < retryReplay || !a.ThirdParty.IsWritable() {
		return contents
	}

	err := a.replayHistory(context.WithoutCancel(ctx))
	if err != nil {
		a.replay.failed = time.Now()
	}
	contents, _ = a.ThirdParty.Contents()
	return contents
}

// An arrival is the first time that history saw a third party's tree.
type arrival struct {
	tree  string
	name  string
	since time.Time
}

func (a *App) replayHistory(ctx context.Context) error {
	db, err := a.Store(ctx)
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
		sightings[i] = origin.Sighting{Skill: a.openArchived(arrivals[i]), Since: arrivals[i].since}
	})
	sightings = slices.DeleteFunc(sightings, func(s origin.Sighting) bool { return s.Skill == nil })

	err = a.ThirdParty.AddSightings(sightings)
	if err != nil {
		return err
	}
	return a.ThirdParty.MarkReplayed()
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
func (a *App) openArchived(found arrival) *skill.Skill {
	files, err := a.Archives.Get(found.tree)
	if err != nil || files.IsLink() {
		return nil
	}

	opened, err := files.Open(found.name, a.Limits())
	if err != nil {
		return nil
	}
	return opened
}

// damagedContentLog is doctor's check of the log.
func (a *App) damagedContentLog() []Item {
	_, err := a.ThirdParty.Contents()
	if err == nil {
		return nil
	}

	item := damaged(a.ThirdParty.Path(), err.Error())
	item.Message += ", and so a third party's skill that is moved by hand counts as local"
	return []Item{item}
}
