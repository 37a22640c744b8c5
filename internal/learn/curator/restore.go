package curator

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// archivePath is where the nth skill of a name goes.
func archivePath(name string, n int) string {
	if n > 1 {
		name += "-" + strconv.Itoa(n)
	}
	return path.Join(shelf.Archive, name)
}

// generation is the inverse.
func generation(h *gate.Surveyed) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(strings.TrimPrefix(h.Record, h.Name), "-")) // the first has no number
	return max(n, 1)
}

// FindArchived returns the last skill of a name to be archived, or the one in a folder of that name, or nil.
func (c *Curator) FindArchived(ctx context.Context, name string) (found *gate.Surveyed, err error) {
	all, err := c.Gate.List(ctx, c.Shelf, true)
	slug := skill.Slug(name)
	for _, h := range all {
		if h.Name == slug && (found == nil || generation(h) > generation(found)) {
			found = h
		}
	}
	if i := slices.IndexFunc(all, func(h *gate.Surveyed) bool { return h.Record == slug || h.At == name }); found == nil && i >= 0 {
		found = all[i]
	}
	return found, err
}

// A Change is one skill that a person has moved.
type Change struct {
	Name    string       `json:"name"`
	Status  string       `json:"status"` // restored, promoted, replaced, current or forgotten
	Path    string       `json:"path"`
	History int64        `json:"history,omitempty"`
	Scan    *scan.Report `json:"scan,omitempty"`
	// LeftBehind are the private files that a promotion did not copy.
	LeftBehind []private.Omission `json:"leftBehind,omitempty"`
}

// Restore brings an archived skill back, and so starts its idle time anew.
func (c *Curator) Restore(ctx context.Context, h *gate.Surveyed) (*Change, error) {
	w := c.Gate.Reader(c.Shelf)
	live, err := c.namesakes(ctx, h.Name)
	if err != nil {
		return nil, err
	}
	if len(live) > 0 {
		return nil, fault.Conflictf("a newer %s is at %s, and is not overwritten; 'knack remove %[1]s' makes room, and keeps that one in history", h.Name, text.Line(w.Path(live[0].At)))
	}
	state, err := w.Read(h.At, h.Record, nil)
	if err != nil {
		return nil, err
	}
	to := h.Name
	if h.Entry.Loose() {
		to += ".md"
	}
	operation := c.Gate.Begin(c.Actor, c.Shelf, gate.Unarchive)
	coming, err := c.putting(ctx, operation, to, h.Name, state)
	if err != nil {
		return nil, err
	}
	leaving, err := operation.Check(ctx, shelf.Change{Path: h.At, Name: h.Record, Old: state})
	if err != nil {
		return nil, err
	}
	id, err := operation.Commit(ctx, coming, leaving)
	return &Change{Name: h.Name, Status: "restored", Path: w.Path(to), History: id, Scan: coming.Scan()}, err
}

// namesakes returns the skills on the shelf that have a name.
func (c *Curator) namesakes(ctx context.Context, name string) ([]*gate.Surveyed, error) {
	if err := c.Gate.Settle(ctx, c.Shelf); err != nil {
		return nil, err
	}
	all, err := c.Gate.List(ctx, c.Shelf, false)
	return slices.DeleteFunc(all, func(h *gate.Surveyed) bool { return h.Name != name }), err
}
