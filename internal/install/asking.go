package install

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
)

// sourcesAtOnce bounds how many sources are waited for at a time. That takes no processor.
const sourcesAtOnce = 16

// A dependent is an installed skill, among those of one source.
type dependent struct {
	shelf  *openShelf
	name   string
	record *origin.Record
}

// askSources fetches the sources of the named skills, or of all, side by side, so that planning finds the
// answers ready. It returns the paths of the skills whose source took longer than the options' Patience.
func (m *Manager) askSources(ctx context.Context, names []string, opts Options) map[string]bool {
	var mu sync.Mutex
	late := map[string]bool{}

	var group errgroup.Group
	group.SetLimit(sourcesAtOnce)
	for _, skills := range m.bySource(names) {
		group.Go(func() error {
			if m.answersWithin(ctx, skills, opts) {
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			for _, s := range skills {
				late[s.shelf.reader.Path(s.name)] = true
			}
			return nil
		})
	}
	_ = group.Wait() // no job returns an error
	return late
}

// bySource groups the skills whose source is not a folder. A name means the skill on the highest shelf.
func (m *Manager) bySource(names []string) map[string][]dependent {
	groups := map[string][]dependent{}
	seen := map[string]bool{}
	for _, s := range m.Shelves {
		d := m.forReading(s)
		d.lock, _ = d.reader.ReadLock() // opening the shelf tells of a damaged lock

		for _, name := range d.installed() {
			if len(names) > 0 && (seen[name] || !slices.Contains(names, name)) {
				continue
			}
			seen[name] = true

			record := d.inForce(shelf.Origin{Receipt: d.reader.Receipt(name), Locked: d.lock[name]})
			if record != nil && record.Kind != string(source.Path) {
				groups[record.Source] = append(groups[record.Source], dependent{shelf: d, name: name, record: record})
			}
		}
	}
	return groups
}

// answersWithin asks one source. If it gives up, the fetch goes on until the context ends.
func (m *Manager) answersWithin(ctx context.Context, skills []dependent, opts Options) bool {
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		for _, s := range skills {
			pick, err := m.latest(ctx, s.shelf, s.name, s.record) // the manager keeps the answer, or the error
			if err == nil && opts.DryRun {
				_, _ = pick.Source.Newer(ctx, pick.Skill.Name) // the source keeps its tags
			}
		}
	}()

	var giveUp <-chan time.Time
	if opts.Patience > 0 {
		giveUp = time.After(opts.Patience)
	}
	select {
	case <-answered:
		return true
	case <-giveUp:
		return false
	}
}
