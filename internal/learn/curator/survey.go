package curator

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
)

// Usage is the record of loads.
type Usage struct {
	Since  time.Time // from when the record is complete; zero if it is lost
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

// StateOf returns the state of a skill that is not archived, given when it was marked as stale.
// A later use or edit outdates the mark at once.
func StateOf(entry *shelf.Entry, marked, lastUsed time.Time) State {
	edited := time.Unix(0, entry.Doc.Mtime).Truncate(time.Millisecond) // as marks are stored
	if marked.IsZero() || lastUsed.After(marked) || edited.After(marked) {
		return Active
	}
	return Stale
}

// A Skill is what the curator knows of one skill.
type Skill struct {
	Name       string    `json:"name"`
	State      State     `json:"state"`
	Eligible   bool      `json:"eligible"`         // the curator may touch it
	Exempt     string    `json:"exempt,omitempty"` // why it is not eligible
	Pinned     bool      `json:"pinned,omitempty"`
	Authored   bool      `json:"authored,omitempty" doc:"An agent wrote it, though a person may have edited it since."`
	Loads      int64     `json:"loads"`
	LastUsed   time.Time `json:"lastUsed,omitzero"`
	IdleDays   int       `json:"idleDays"`
	Confidence float64   `json:"confidence"`
	Absorbed   []string  `json:"absorbed,omitempty"` // the skills that were merged into it

	surveyed *gate.Surveyed
	idle     time.Duration
}

const (
	day = 24 * time.Hour
	// halfLife is the idle time in which confidence halves.
	halfLife = 90 * day
	// confidenceFloor is the confidence below which curate archives a skill.
	confidenceFloor = 0.2
)

// confidence depends on the idle time alone, so no run compounds the decay of another.
func (s *Skill) confidence() float64 { return math.Pow(0.5, float64(s.idle)/float64(halfLife)) }

// A Library is a shelf at one moment.
type Library struct {
	Skills []*Skill // by path, with the archived ones
	Notes  []string

	surveyed  []*gate.Surveyed
	marks     store.Marks // when each stale skill was marked
	usageLost bool
}

// Count returns how many skills are in a state.
func (l *Library) Count(state State) int {
	count := 0
	for _, s := range l.Skills {
		if s.State == state {
			count++
		}
	}
	return count
}

// live returns how many skills are not archived.
func (l *Library) live() int { return len(l.Skills) - l.Count(Archived) }

// Eligible returns the skills that the curator may touch, by name.
func (l *Library) Eligible() []*Skill {
	var eligible []*Skill
	for _, s := range l.Skills {
		if s.Eligible {
			eligible = append(eligible, s)
		}
	}
	return eligible
}

// evidence is all that is on record about a shelf's skills, apart from their files.
type evidence struct {
	asOf    time.Time
	pins    map[string]bool
	marks   store.Marks
	touched map[string]time.Time // by path, when a skill was last restored or rolled back
	usage   Usage                // zero if the record is lost
}

// Survey judges every skill as of a time. It writes nothing.
func (c *Curator) Survey(ctx context.Context, asOf time.Time) (*Library, error) {
	surveyed, err := c.Gate.Survey(ctx, c.Shelf)
	if err != nil {
		return nil, err
	}
	known, err := c.readEvidence(ctx, asOf)
	if err != nil {
		return nil, err
	}
	usage, usageErr := c.Usage(ctx)
	if usageErr == nil {
		known.usage = usage
	}

	library := &Library{
		Skills:    make([]*Skill, len(surveyed)),
		Notes:     []string{},
		surveyed:  surveyed,
		marks:     known.marks,
		usageLost: known.usage.Since.IsZero(),
	}
	for i, found := range surveyed {
		library.Skills[i] = c.judge(found, known)
		if found.Err != nil {
			note := "No snapshot has " + found.At + ", and no run touches it: " + found.Err.Error()
			library.Notes = append(library.Notes, note)
		}
	}

	if library.usageLost && len(library.Eligible()) > 0 {
		reason := "the record of use is missing, and starts anew"
		if usageErr != nil {
			reason = usageErr.Error()
		}
		library.Notes = append(library.Notes, "No skill counts as idle: "+reason)
	}
	return library, nil
}

func (c *Curator) readEvidence(ctx context.Context, asOf time.Time) (*evidence, error) {
	pins, err := c.Gate.Pins(c.PinShelves...)
	if err != nil {
		return nil, err
	}
	marks, err := c.Store.Stale(ctx, c.Shelf.Location())
	if err != nil {
		return nil, err
	}
	touched, err := c.Store.Touched(ctx, c.Shelf.Location())
	if err != nil {
		return nil, err
	}
	return &evidence{asOf: asOf, pins: pins, marks: marks, touched: touched}, nil
}

func (c *Curator) judge(found *gate.Surveyed, known *evidence) *Skill {
	use := known.usage.ByName[found.Name]
	s := &Skill{
		Name:       found.Name,
		State:      Active,
		Exempt:     exemption(found, known.pins),
		Pinned:     known.pins[found.Name],
		Authored:   found.Authored != nil,
		Loads:      use.Loads,
		LastUsed:   use.Last,
		Confidence: 1,
		surveyed:   found,
	}
	if found.Archived() {
		s.State = Archived
		return s
	}
	if s.Exempt != "" {
		return s
	}

	s.Eligible = true
	s.State = StateOf(found.Entry, known.marks[found.Name], use.Last)
	s.Absorbed = found.Authored.Absorbed
	if known.usage.Since.IsZero() {
		return s
	}

	idleSince := latest(use.Last, found.Authored.Written, known.touched[found.At], known.usage.Since)
	s.idle = max(0, known.asOf.Sub(idleSince))
	s.IdleDays = int(s.idle / day)
	if !c.Commons {
		s.Confidence = math.Round(s.confidence()*100) / 100
	}
	return s
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

const exemptPinned = "it is pinned"

// exemption says why the curator may not touch a skill, or is "" if it may.
func exemption(found *gate.Surveyed, pins map[string]bool) string {
	switch {
	case found.Err != nil:
		return "it cannot be read"
	case pins[found.Name]:
		return exemptPinned
	case found.Entry.Marked || found.Receipt != nil && found.Receipt.Kind != origin.ByAgent:
		return "it was installed"
	case found.Authored == nil || !found.Archived() && found.At != found.Name:
		return "a person wrote it"
	case !found.ByAgent:
		return "it was edited by hand"
	case found.ReadOnly:
		return "its folder is read-only"
	}
	return ""
}
