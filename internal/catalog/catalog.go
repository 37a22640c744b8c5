// Package catalog is an agent's ordered stack of shelves. It decides which
// skill a name means, who may see it, and what the index says. Every surface
// asks it, and none repeats its rules.
package catalog

import (
	"context"
	"slices"
	"sync"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/skill"
)

// A Layer is a shelf in a catalog, with its tier and what decides the trust of its skills.
type Layer struct {
	Shelf       shelf.Shelf
	Tier        Tier
	Trust       Trust       // of the skills that were not installed
	TrustSource TrustSource // nil if no skill on the shelf can have been installed
	// Screen scans the skills that Exposure says need it. If it is nil, none is withheld.
	Screen   *Screen
	Exposure Exposure
	// Select says which of the shelf's skills the agent has. It is nil for all.
	Select func() Selection
	// Memo lets catalogs that have this layer at one rank share its skills. It may be nil, and
	// must be if the layer has a Screen.
	Memo *Memo
}

// A Memo caches one layer's skills, sorted by name, for as long as its listing and its trust stay the same.
type Memo struct {
	mu       sync.Mutex
	listing  *shelf.Listing
	snapshot *TrustSnapshot
	skills   []*Skill
}

// Settings shape what a catalog shows.
type Settings struct {
	// Agent is the agent whose owner's reviews count, besides those for all agents. It may be "".
	Agent string

	Disabled     bool // the agent has no skills at all
	IndexBudget  int  // in characters
	TopK         *int // the most skills in the index; nil for no cap
	SlashOptedIn bool // only skills that ask for a command have one
	Limits       skill.Limits
	Usage        Usage // nil if loads are not recorded
	// Remote says that the agent is on another machine, so this one's paths and programs are nothing to it.
	Remote bool
	// Inside gives a skill's folder in the agent's sandbox, or "" if it has none there. It may be nil.
	Inside func(*Skill) string
	// Searched is called with each view that builds what it needs to search. It may be nil.
	Searched    func(*View)
	PinnedNames func() map[string]bool // the names that a person has pinned; may be nil
	Switches    func() Switches        // the names that a person has turned off; may be nil
	Recalls     func() *recall.Set     // what no agent may have; may be nil
}

// Usage is the record of what one agent loads.
type Usage interface {
	// Record counts one load. It returns at once, and writes later.
	Record(*Loaded)
	// Recent gives the skills used lately, but before today, with the day of
	// each one's last use. The map is not to be changed.
	Recent() map[string]int64
}

// A Catalog is one agent's stack of layers. It is safe for concurrent use.
type Catalog struct {
	layers   []Layer
	settings Settings
	pinned   bool
	pins     []*Skill // all that a pinned catalog can have

	mu   sync.Mutex
	view *View
}

// New returns the catalog of some layers, highest first.
func New(layers []Layer, settings Settings) *Catalog {
	return &Catalog{layers: layers, settings: settings}
}

// Layers returns the catalog's layers, highest first.
func (c *Catalog) Layers() []Layer { return c.layers }

// Settings returns the settings that the catalog was made with.
func (c *Catalog) Settings() Settings { return c.settings }

// Pinned reports whether the catalog has only the skills that references pin.
func (c *Catalog) Pinned() bool { return c.pinned }

// View returns the catalog as it is now. It returns the same View for as long as nothing changes.
func (c *Catalog) View(ctx context.Context) (*View, error) {
	if c.pinned {
		return c.pinnedView(ctx)
	}

	parts := make([]layerState, 0, 8) // stays off the heap unless a new view is built
	if !c.settings.Disabled {
		for i := range c.layers {
			state, err := c.layers[i].state(ctx)
			if err != nil {
				return nil, err
			}
			parts = append(parts, state)
		}
	}

	// Switches and recalls are read after the listings, one of which brings them up to date.
	var switches Switches
	if c.settings.Switches != nil {
		switches = c.settings.Switches()
	}
	recalls := c.recalls()

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view != nil && switches == c.view.switches && recalls == c.view.recalls && slices.Equal(parts, c.view.parts) {
		current, err := c.view.isScreeningCurrent(ctx)
		if err != nil {
			return nil, err
		}
		if current {
			return c.view, nil
		}
	}

	view, err := c.stack(ctx, slices.Clone(parts), switches, recalls)
	if err != nil {
		return nil, err
	}
	c.view = view
	return view, nil
}

// A layerState is one layer at one moment. Two are equal if nothing changed between them.
type layerState struct {
	listing   *shelf.Listing
	snapshot  *TrustSnapshot // nil if the layer has no TrustSource or no skills
	selection Selection
}

func (l *Layer) state(ctx context.Context) (layerState, error) {
	listing, err := l.Shelf.List(ctx)
	if err != nil {
		return layerState{}, err
	}

	state := layerState{listing: listing, selection: Selection{Otherwise: true}}
	// Trust is read after the listing, since a receipt is written before its skill appears.
	if l.TrustSource != nil && len(listing.Entries) > 0 {
		state.snapshot = l.TrustSource.Snapshot(ctx)
	}
	if l.Select != nil {
		state.selection = l.Select()
	}
	return state, nil
}
