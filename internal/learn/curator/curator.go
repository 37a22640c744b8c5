// Package curator tidies the skills that agents wrote, and keeps the commons.
//
// A run surveys a shelf, plans, takes a snapshot, and makes all its changes as one entry
// of history. It deletes nothing: what it puts away is moved to the shelf's .archive.
package curator

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
)

// A Curator looks after one shelf.
type Curator struct {
	Gate *gate.Gate
	// Store has the curator's own records. Every change to a skill goes through Gate.
	Store *store.Store
	// Actor is who has started the curator, for Agent.
	Actor   gate.Actor
	Agent   string
	Shelf   shelf.Ref
	Commons bool // the shelf is shared, so nothing on it ages
	// PinShelves are the shelves whose pins count here.
	PinShelves             []shelf.Ref
	StaleDays, ArchiveDays int
	// Usage returns an error if the record cannot be read, which counts as losing it.
	Usage func(context.Context) (Usage, error)
}

// operation returns the gate's operation for a kind of report. Runs act with the curator's own
// narrow powers, and a rollback with those of the person who asked for it.
func (c *Curator) operation(kind string) gate.Operation {
	switch kind {
	case kindRollback:
		return c.Gate.Begin(c.Actor, c.Shelf, gate.CuratorRollback)
	case kindCurate:
		return c.Gate.Begin(c.Actor.Curator(c.Agent), c.Shelf, gate.Curate)
	}
	return c.Gate.Begin(c.Actor.Curator(c.Agent), c.Shelf, gate.CuratorRun)
}

// The kinds of report.
const (
	kindRun      = "run"
	kindCurate   = "curate"
	kindRollback = "rollback"
)

// Usage is the record of loads.
type Usage struct {
	Since  time.Time // from which it is complete; zero if it is lost
	ByName map[string]Use
}

// A Use sums one skill's loads.
type Use struct {
	Loads int64
	Last  time.Time
}

// A State is how far a skill has aged.
type State string

// The states.
const (
	Active   State = "active"
	Stale    State = "stale"
	Archived State = "archived"
)

// StateOf is for a skill on the shelf. A use or an edit outdates its mark at once.
func StateOf(e *shelf.Entry, marked, lastUsed time.Time) State {
	if marked.IsZero() || lastUsed.After(marked) || time.Unix(0, e.Doc.Mtime).Truncate(time.Millisecond).After(marked) {
		return Active
	}
	return Stale
}

// A Skill is what the curator knows of one.
type Skill struct {
	Name       string    `json:"name"`
	State      State     `json:"state"`
	Eligible   bool      `json:"eligible"`
	Exempt     string    `json:"exempt,omitempty"` // why it is not
	Loads      int64     `json:"loads"`
	LastUsed   time.Time `json:"lastUsed,omitzero"`
	IdleDays   int       `json:"idleDays"`
	Confidence float64   `json:"confidence"`
	Absorbed   []string  `json:"absorbed,omitempty"`

	held *gate.Surveyed
	idle time.Duration
}

// Confidence halves in this many idle days, and below the floor a skill is pruned.
const (
	halfLifeDays    = 90
	confidenceFloor = 0.2
	day             = 24 * time.Hour
)

// A Library is a shelf at one moment.
type Library struct {
	Skills []*Skill // by path, with the archived ones
	Notes  []string

	held  []*gate.Surveyed
	marks store.Marks
	lost  bool // nothing is known of use
}

// Survey judges every skill as of a time. It writes nothing.
func (c *Curator) Survey(ctx context.Context, asOf time.Time) (*Library, error) {
	held, err := c.Gate.Survey(ctx, c.Shelf)
	pins, pinErr := c.Gate.Pins(c.PinShelves...)
	marks, markErr := c.Store.Stale(ctx, c.Shelf.Location())
	touched, touchErr := c.Store.Touched(ctx, c.Shelf.Location())
	if err := cmp.Or(err, pinErr, markErr, touchErr); err != nil {
		return nil, err
	}
	l := &Library{Skills: make([]*Skill, len(held)), Notes: []string{}, held: held, marks: marks}
	usage, err := c.Usage(ctx)
	l.lost = err != nil || usage.Since.IsZero()
	anyEligible := false
	for i, h := range held {
		use := usage.ByName[h.Name]
		s := &Skill{Name: h.Name, State: Archived, Exempt: exemption(h, pins), Loads: use.Loads, LastUsed: use.Last, Confidence: 1, held: h}
		if h.Err != nil {
			l.Notes = append(l.Notes, "No snapshot has "+h.At+", and no run touches it: "+h.Err.Error())
		}
		if l.Skills[i] = s; h.Archived() {
			continue
		}
		if s.State, s.Eligible = Active, s.Exempt == ""; !s.Eligible {
			continue
		}
		s.State, s.Absorbed, anyEligible = StateOf(h.Entry, marks[h.Name], use.Last), h.Authored.Absorbed, true
		if !l.lost {
			s.idle = max(0, asOf.Sub(latest(use.Last, h.Authored.Written, touched[h.At], usage.Since)))
		}
		if s.IdleDays = int(s.idle / day); !c.Commons {
			s.Confidence = math.Round(s.confidence()*100) / 100
		}
	}
	if l.lost && anyEligible {
		l.Notes = append(l.Notes, "No skill counts as idle: "+cmp.Or(err, errors.New("the record of use is missing, and starts anew")).Error())
	}
	return l, nil
}

// confidence depends on the idle time alone, so no run compounds another's decay.
func (s *Skill) confidence() float64 { return math.Pow(0.5, float64(s.idle)/float64(halfLifeDays*day)) }

func latest(times ...time.Time) (last time.Time) {
	for _, t := range times {
		if t.After(last) {
			last = t
		}
	}
	return last
}

const pinned = "it is pinned"

// exemption says why the curator may not touch a skill, or is "" if it may.
func exemption(h *gate.Surveyed, pins map[string]bool) string {
	switch {
	case h.Err != nil:
		return "it cannot be read"
	case pins[h.Name]:
		return pinned
	case h.Receipt != nil && h.Receipt.Kind != origin.ByAgent || h.Entry.Marked:
		return "it was installed"
	case h.Authored == nil || !h.Archived() && h.At != h.Name:
		return "a person wrote it"
	case !h.ByAgent:
		return "it was edited by hand"
	case h.ReadOnly:
		return "its folder is read-only"
	}
	return ""
}

// Count returns how many skills are in a state.
func (l *Library) Count(state State) (n int) {
	for _, s := range l.Skills {
		if s.State == state {
			n++
		}
	}
	return n
}

// Eligible returns the skills that the curator may touch, by name.
func (l *Library) Eligible() (skills []*Skill) {
	for _, s := range l.Skills {
		if s.Eligible {
			skills = append(skills, s)
		}
	}
	return skills
}
