// Package catalog is an agent's ordered stack of shelves. It decides which
// skill a name means, who may see it, and what the index says. Every surface
// asks it, and none repeats its rules.
package catalog

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/skill"
)

// A Tier is a rank of shelves.
type Tier string

// The tiers, highest first.
const (
	Assigned Tier = "assigned"
	Project  Tier = "project"
	Private  Tier = "private"
	Commons  Tier = "commons"
	Bundled  Tier = "bundled"
)

var tierScopes = []struct {
	tier  Tier
	scope skill.Scope
}{
	{Assigned, skill.ScopeAdmin},
	{Project, skill.ScopeRepo},
	{Private, skill.ScopeUser},
	{Commons, skill.ScopeUser},
	{Bundled, skill.ScopeSystem},
}

// Scope returns the tier's name in a portable reference.
func (t Tier) Scope() skill.Scope {
	for _, pair := range tierScopes {
		if pair.tier == t {
			return pair.scope
		}
	}
	return ""
}

// TierOf returns the highest tier of a scope, or "" if it is not a scope.
func TierOf(scope skill.Scope) Tier {
	for _, pair := range tierScopes {
		if pair.scope == scope {
			return pair.tier
		}
	}
	return ""
}

// A Layer is a shelf and its standing.
type Layer struct {
	Shelf       shelf.Shelf
	Tier        Tier
	Trust       Trust       // of the skills that were not installed
	TrustSource TrustSource // nil if none can have been
	// Screen scans the skills that Exposure says need it. If it is nil, none is withheld.
	Screen   *Screen
	Exposure Exposure
	// Select says which of the shelf's skills the agent has. It is nil for all.
	Select func() Selection
	// Memo lets catalogs that have this layer at one rank share its skills. It may be nil, and
	// must be if the layer has a Screen.
	Memo *Memo
}

// Choices turn the paths of a shelf on or off. They are never modified.
type Choices struct{ Enabled map[string]bool }

// A Selection is an agent's part of a shelf. Its own choice beats everyone's, both ways.
type Selection struct {
	Own, Everyone *Choices // either may be nil
	Otherwise     bool
}

// Has reports whether the agent has the skill at a path.
func (s Selection) Has(path string) bool {
	for _, c := range [...]*Choices{s.Own, s.Everyone} {
		if c != nil {
			if enabled, chosen := c.Enabled[path]; chosen {
				return enabled
			}
		}
	}
	return s.Otherwise
}

// Chosen yields the paths that a choice turns on, in no order.
func (s Selection) Chosen() iter.Seq[string] {
	own, everyone := cmp.Or(s.Own, &Choices{}).Enabled, cmp.Or(s.Everyone, &Choices{}).Enabled
	return func(yield func(string) bool) {
		for path, enabled := range own {
			if enabled && !yield(path) {
				return
			}
		}
		for path, enabled := range everyone {
			if _, overruled := own[path]; enabled && !overruled && !yield(path) {
				return
			}
		}
	}
}

// A Memo is one layer's skills, by name.
type Memo struct {
	mu       sync.Mutex
	listing  *shelf.Listing
	standing *TrustSnapshot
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
	// Searched hears of each view that builds what it needs to search. It may be nil.
	Searched func(*View)
	Favoured func() map[string]bool // the names that a person has pinned; may be nil
}

// Usage is the record of what one agent loads.
type Usage interface {
	// Record returns at once.
	Record(*Loaded)
	// Recent gives the skills used lately, but before today, with the day of
	// each one's last use. The map is not to be changed.
	Recent() map[string]int64
}

// A Catalog is safe for concurrent use.
type Catalog struct {
	layers   []Layer
	settings Settings
	pinned   bool

	mu   sync.Mutex
	view *View
}

// New stacks layers, highest first.
func New(layers []Layer, settings Settings) *Catalog {
	return &Catalog{layers: layers, settings: settings}
}

// Layers returns the stack.
func (c *Catalog) Layers() []Layer { return c.layers }

// Settings returns the settings.
func (c *Catalog) Settings() Settings { return c.settings }

// Pinned reports whether the catalog has only the skills that references pin.
func (c *Catalog) Pinned() bool { return c.pinned }

// View returns the catalog as it is now: the same View while nothing changes.
func (c *Catalog) View(ctx context.Context) (*View, error) {
	if c.pinned {
		return c.view, nil
	}
	parts := make([]part, 0, 8)
	for i := 0; i < len(c.layers) && !c.settings.Disabled; i++ {
		layer := &c.layers[i]
		listing, err := layer.Shelf.List(ctx)
		if err != nil {
			return nil, err
		}
		p := part{listing: listing, selection: Selection{Otherwise: true}}
		// After the listing, since a receipt is written before its skill appears.
		if layer.TrustSource != nil && len(listing.Entries) > 0 {
			p.standing = layer.TrustSource.Snapshot(ctx)
		}
		if layer.Select != nil {
			p.selection = layer.Select()
		}
		parts = append(parts, p)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view != nil && slices.Equal(parts, c.view.parts) {
		current, err := c.view.isScreeningCurrent(ctx)
		if err != nil {
			return nil, err
		}
		if current {
			return c.view, nil
		}
	}

	view, err := c.stack(ctx, slices.Clone(parts))
	if err != nil {
		return nil, err
	}
	c.view = view
	return view, nil
}

// A part is one layer at one moment.
type part struct {
	listing   *shelf.Listing
	standing  *TrustSnapshot
	selection Selection
}
