package catalog

import (
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// An Audience is who is asking.
type Audience int

// The audiences. Only a person sees user-only skills.
const (
	Model Audience = iota
	Person
)

// A Skill is a shelf's entry in its place in the stack.
type Skill struct {
	*shelf.Entry
	*Layer
	ShadowedBy *Skill   // the skill that this one's name means instead
	Shadows    []*Skill // the namesakes below this one

	// Danger is the worst finding in a skill that is withheld, and nil for any other.
	Danger *scan.Finding

	rank       int // of the layer; 0 is the highest
	slot       int // in the layer's listing
	pin        *skill.Digest
	grants     Grants      // all that the layer's ledger had
	thirdParty *thirdParty // nil if somebody here wrote it
	evidence   evidence
	yields     bool // it ranks below its namesakes, whatever their tiers
}

// Location returns the skill's folder or loose file, for people.
func (s *Skill) Location() string { return s.Shelf.Path(s.Path) }

func (s *Skill) visibleTo(who Audience) bool { return who == Person || !s.UserOnly }

// Notes returns what a person should know of the skill: repairs and shadowing.
func (s *Skill) Notes() []string {
	notes := make([]string, 0, len(s.Warnings)+len(s.Shadows))
	if s.Danger != nil {
		notes = append(notes, "withheld: "+s.WhyWithheld())
	}
	for _, w := range s.Warnings {
		notes = append(notes, w.String())
	}
	for _, lower := range s.Shadows {
		notes = append(notes, fmt.Sprintf("shadows the %s skill of the same name at %s", lower.Tier, lower.Location()))
	}
	if s.ShadowedBy != nil {
		notes = append(notes, fmt.Sprintf("shadowed by the %s skill at %s", s.ShadowedBy.Tier, s.ShadowedBy.Location()))
	}
	return notes
}

// A Problem is a path that would be a skill, or hold some, but cannot be read.
type Problem struct {
	Name   string `json:"name"` // what its folder or file would call it
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Whole  bool   `json:"-"` // it is the shelf itself
}

func (p Problem) String() string { return fmt.Sprintf("skipped %s: %s", p.Path, p.Reason) }

// A View is a catalog at one moment. What it says never changes.
type View struct {
	Skills   []*Skill // one for each name, by name
	Problems []Problem
	// Withheld are the skills that the scan calls dangerous and nobody has accepted, by name. They are not
	// among Skills, and shadow nothing.
	Withheld []*Skill

	screenings []*screening
	catalog    *Catalog
	parts      []part                        // of each layer; nil if the catalog is pinned
	searched   [2]atomic.Pointer[searchable] // for each audience, once it has searched
}

// Visible yields the skills that an audience may see, by name.
func (v *View) Visible(who Audience) iter.Seq[*Skill] {
	return func(yield func(*Skill) bool) {
		for _, s := range v.Skills {
			if s.visibleTo(who) && !yield(s) {
				return
			}
		}
	}
}

// named returns the skill with exactly this name, hidden or not.
func (v *View) named(name string) *Skill {
	i, found := slices.BinarySearchFunc(v.Skills, name, func(s *Skill, name string) int { return strings.Compare(s.Name, name) })
	if !found {
		return nil
	}
	return v.Skills[i]
}

// Has reports whether any skill has exactly this name, hidden or not.
func (v *View) Has(name string) bool { return v.named(name) != nil }

// Outranks reports whether a skill in a folder would shadow s.
func (v *View) Outranks(dir string, s *Skill) bool {
	above := v.catalog.layers[:s.rank]
	if s.yields {
		above = v.catalog.layers
	}
	return slices.ContainsFunc(above, func(l Layer) bool { return l.Shelf.Path(".") == dir })
}

// Find returns the skill that a name means: by any spelling of its name, else
// of its folder's. To the model a hidden skill is one that does not exist.
func (v *View) Find(name string, who Audience) (*Skill, error) {
	slug := skill.Slug(name)
	if s := v.named(slug); s != nil {
		if s.visibleTo(who) {
			return s, nil
		}
		return nil, v.miss(name, who)
	}
	for s := range v.Visible(who) {
		if folder := layout.Stem(s.Path, s.Loose()); folder != s.Name && slug != "" && skill.Slug(folder) == slug {
			return s, nil
		}
	}
	return nil, v.miss(name, who)
}

// ProblemsNamed returns the unreadable skills that a name may have meant.
func (v *View) ProblemsNamed(name string) []Problem {
	slug := skill.Slug(name)
	return slices.DeleteFunc(slices.Clone(v.Problems), func(p Problem) bool { return p.Name != slug || slug == "" })
}

// A NotFoundError is a name that means no skill, with the nearest that do.
type NotFoundError struct {
	Name string
	Near []string
	// Unreadable is why a skill of that name was skipped, if one was.
	Unreadable string
}

func (e *NotFoundError) Error() string {
	if e.Unreadable != "" {
		return fmt.Sprintf("the skill %q cannot be read: %s", text.Shorten(e.Name, 80), e.Unreadable)
	}
	return fmt.Sprintf("no skill named %q%s", text.Shorten(e.Name, 80), text.Suggest(e.Near))
}

// FaultKind implements [fault.Error].
func (e *NotFoundError) FaultKind() fault.Kind { return fault.NotFound }

// Unwrap lets callers test for fs.ErrNotExist.
func (e *NotFoundError) Unwrap() error { return fs.ErrNotExist }

func (v *View) miss(name string, who Audience) error {
	withheld := v.FindWithheld(name)
	if withheld != nil && who == Person {
		return &WithheldError{Name: withheld.Name, Finding: *withheld.Danger}
	}

	names := func(yield func(string) bool) {
		for s := range v.Visible(who) {
			if !yield(s.Name) {
				return
			}
		}
	}
	missed := &NotFoundError{Name: name, Near: text.Nearest(skill.Slug(name), names, 5)}
	skipped := v.ProblemsNamed(name)
	if len(skipped) > 0 {
		missed.Unreadable = text.Line(skipped[0].Reason)
	}
	return missed
}

// Command returns the word of a skill's slash command, or "" if it has none.
func (v *View) Command(s *Skill) string {
	if s.UserFacing == nil && v.catalog.settings.SlashOptedIn || s.UserFacing != nil && !*s.UserFacing {
		return ""
	}
	return s.Slash
}

// Limits returns the limits for reading a skill.
func (v *View) Limits() skill.Limits { return v.catalog.settings.Limits }
