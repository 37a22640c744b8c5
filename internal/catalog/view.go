package catalog

import (
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// An Audience is who is asking.
type Audience int

// The audiences. Only a person sees user-only and disabled skills.
const (
	Model Audience = iota
	Person
)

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
	// Recalled are the skills that a recall covers. They too are not among Skills, and shadow nothing.
	Recalled []Recalled

	recalls    *recall.Set
	switches   Switches
	screenings []*screening
	catalog    *Catalog
	parts      []layerState                  // by rank; nil if the catalog is pinned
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

// position returns the index in Skills of the skill with exactly this name.
func (v *View) position(name string) (i int, found bool) {
	return slices.BinarySearchFunc(v.Skills, name, func(s *Skill, name string) int {
		return strings.Compare(s.Name, name)
	})
}

// named returns the skill with exactly this name, hidden or not, or nil.
func (v *View) named(name string) *Skill {
	i, found := v.position(name)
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

// Find returns the skill that a name means. Any spelling of a skill's name counts, and failing that,
// any spelling of its folder's. To the model, a hidden skill does not exist.
func (v *View) Find(name string, who Audience) (*Skill, error) {
	slug := skill.Slug(name)
	if s := v.named(slug); s != nil {
		if !s.visibleTo(who) {
			return nil, v.notFound(name, who)
		}
		return s, nil
	}

	for s := range v.Visible(who) {
		folder := layout.Stem(s.Path, s.Loose())
		if folder != s.Name && slug != "" && skill.Slug(folder) == slug {
			return s, nil
		}
	}
	return nil, v.notFound(name, who)
}

// ProblemsNamed returns the unreadable skills that a name may have meant.
func (v *View) ProblemsNamed(name string) []Problem {
	slug := skill.Slug(name)
	return slices.DeleteFunc(slices.Clone(v.Problems), func(p Problem) bool { return p.Name != slug || slug == "" })
}

// A NotFoundError is a name that means no skill, with the nearest names that do.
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

// notFound returns the error for a name that means no skill to an audience.
func (v *View) notFound(name string, who Audience) error {
	withheld := v.FindWithheld(name)
	if withheld != nil && who == Person {
		return &WithheldError{Name: withheld.Name, Finding: *withheld.Danger}
	}

	if recalled := v.RecalledNamed(name); len(recalled) > 0 && who == Person {
		return &RecalledError{Recalled: recalled[0]}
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

// Command returns the word of a skill's slash command, or "" if the skill has no command.
func (v *View) Command(s *Skill) string {
	hasCommand := !v.catalog.settings.SlashOptedIn
	if s.UserFacing != nil {
		hasCommand = *s.UserFacing
	}
	if !hasCommand || s.IsDisabled() {
		return ""
	}
	return s.Slash
}

// Limits returns the limits for reading a skill.
func (v *View) Limits() skill.Limits { return v.catalog.settings.Limits }
