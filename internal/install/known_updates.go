package install

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
)

// installedRevision returns what tells a known update from one that has been dealt with since.
func installedRevision(receipt *origin.Record) string {
	if receipt == nil {
		return ""
	}
	return receipt.Kind + " " + receipt.Revision
}

// noteCheck records that a skill's source has answered, and with an update unless the skill is current.
func (o *Outcome) noteCheck(d *openShelf, old shelf.State) {
	o.found = &store.KnownUpdate{Shelf: d.Location(), Name: o.Name, Revision: installedRevision(old.Receipt)}
	if o.Status != Current {
		o.found.Digest = o.Digest
	}
}

// rememberChecks stores what is new in the sources' answers.
func (m *Manager) rememberChecks(ctx context.Context, report *Report) error {
	stored, err := m.Store.KnownUpdates(ctx, m.Agent)
	if err != nil {
		return err
	}
	known := map[[2]string]store.KnownUpdate{}
	for _, u := range stored {
		known[[2]string{u.Shelf, u.Name}] = u
	}

	var news []store.KnownUpdate
	for _, o := range report.Skills {
		if o.found == nil || o.Package != "" { // no name reaches a package's update from here
			continue
		}
		before, wasKnown := known[[2]string{o.found.Shelf, o.found.Name}]
		if before != *o.found && (wasKnown || o.found.Digest != "") {
			news = append(news, *o.found)
		}
	}
	if len(news) == 0 {
		return nil
	}
	return m.Store.NoteUpdates(ctx, m.Agent, news)
}

// CountKnownUpdates counts the updates that earlier checks found for an agent, and that have been neither
// taken nor rejected since. It asks no source.
func CountKnownUpdates(ctx context.Context, g *gate.Gate, db *store.Store, agent string) (int, error) {
	known, err := db.KnownUpdates(ctx, agent)
	if err != nil || len(known) == 0 {
		return 0, err
	}
	rejected, err := db.Declined(ctx, agent)
	if err != nil {
		return 0, err
	}

	count := 0
	for _, u := range known {
		if isAsChecked(g, u) && !slices.Contains(rejected[u.Name], u.Digest) {
			count++
		}
	}
	return count, nil
}

// isAsChecked reports whether the install for which an update was found is still in place.
func isAsChecked(g *gate.Gate, u store.KnownUpdate) bool {
	reader := g.Reader(g.Shelf(u.Shelf))
	return reader.Has(u.Name) && installedRevision(reader.Receipt(u.Name)) == u.Revision
}
