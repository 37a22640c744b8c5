package catalog

import (
	"cmp"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/knack/knack/internal/fault"
	"github.com/knack/knack/internal/layout"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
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

	rank     int // of the layer; 0 is the highest
	slot     int // in the layer's listing
	pin      *skill.Digest
	stranger *stranger // nil unless it was installed
}

// Location returns the skill's folder or loose file, for people.
func (s *Skill) Location() string { return s.Shelf.Path(s.Path) }

func (s *Skill) visibleTo(who Audience) bool { return who == Person || !s.UserOnly }

// Notes returns what a person should know of the skill: repairs and shadowing.
func (s *Skill) Notes() []string {
	notes := make([]string, 0, len(s.Warnings)+len(s.Shadows))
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

	catalog  *Catalog
	parts    []part                        // of each layer; nil if the catalog is pinned
	searched [2]atomic.Pointer[searchable] // for each audience, once it has searched
}

func (c *Catalog) stack(parts []part) *View {
	v := &View{catalog: c, parts: parts}
	total, strangers := 0, judge{}
	for _, p := range parts {
		total += len(p.listing.Entries)
	}
	all := make([]*Skill, 0, total)
	for rank, p := range parts {
		layer := &c.layers[rank]
		for _, s := range layer.skills(rank, p, strangers) {
			if p.selection.Has(s.Path) {
				all = append(all, s)
			}
		}
		for _, p := range p.listing.Problems {
			v.Problems = append(v.Problems, Problem{skill.Slug(layout.Stem(p.Path, p.Loose)), layer.Shelf.Path(p.Path), p.Reason, p.Path == "."})
		}
	}
	if v.Skills = settle(withoutTwins(all)); len(v.Skills) < total/2 {
		v.Skills = slices.Clone(v.Skills)
	}
	return v
}

func (l *Layer) skills(rank int, p part, strangers judge) []*Skill {
	if m := l.Memo; m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.listing == p.listing {
			return m.skills
		}
	}
	block, skills := make([]Skill, len(p.listing.Entries)), make([]*Skill, len(p.listing.Entries))
	for slot, e := range p.listing.Entries {
		block[slot], skills[slot] = Skill{Entry: e, Layer: l, rank: rank, slot: slot}, &block[slot]
		skills[slot].stranger = strangers.of(skills[slot], p.standing)
	}
	if m := l.Memo; m != nil {
		slices.SortFunc(skills, byPrecedence)
		m.listing, m.skills = p.listing, skills
	}
	return skills
}

// withoutTwins keeps the first of skills that are one folder reached twice.
func withoutTwins(all []*Skill) []*Skill {
	var first map[layout.FileID]*Skill
	return slices.DeleteFunc(all, func(s *Skill) bool {
		if s.Doc.ID == (layout.FileID{}) {
			return false
		} else if first == nil {
			first = make(map[layout.FileID]*Skill, len(all))
		}
		twin := first[s.Doc.ID]
		if twin == nil {
			first[s.Doc.ID] = s
		}
		return twin != nil && layout.SameSkill(twin.Location(), s.Location(), &twin.Place, &s.Place)
	})
}

func byPrecedence(a, b *Skill) int {
	if byName := strings.Compare(a.Name, b.Name); byName != 0 {
		return byName
	}
	return cmp.Or(a.rank-b.rank, a.Depth()-b.Depth(), strings.Compare(a.Path, b.Path))
}

// settle gives each name to its first skill, and returns the winners by name. Namesakes are
// copied, since other views may have them too.
func settle(all []*Skill) []*Skill {
	slices.SortFunc(all, byPrecedence)
	winners := all[:0]
	for _, s := range all {
		last := len(winners) - 1
		if last < 0 || winners[last].Name != s.Name {
			winners = append(winners, s)
			continue
		}
		if winners[last].Shadows == nil {
			winners[last] = new(*winners[last])
		}
		s = new(*s)
		s.ShadowedBy, winners[last].Shadows = winners[last], append(winners[last].Shadows, s)
	}
	return winners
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
	return slices.ContainsFunc(v.catalog.layers[:s.rank], func(l Layer) bool { return l.Shelf.Path(".") == dir })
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
	names := func(yield func(string) bool) {
		for s := range v.Visible(who) {
			if !yield(s.Name) {
				return
			}
		}
	}
	missed := &NotFoundError{Name: name, Near: text.Nearest(skill.Slug(name), names, 5)}
	if skipped := v.ProblemsNamed(name); len(skipped) > 0 {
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
