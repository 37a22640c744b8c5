package catalog

import (
	"fmt"
	"slices"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Skill is a shelf's entry in its place in the stack.
type Skill struct {
	*shelf.Entry
	*Layer
	ShadowedBy *Skill   // the skill that this one's name means instead
	Shadows    []*Skill // the namesakes below this one

	// Danger is the worst finding in a skill that is withheld, and nil for any other.
	Danger *scan.Finding
	// Disabled says where a person has turned the skill's name off. It is not set on a shadowed skill.
	Disabled Extent

	rank       int           // of the layer; 0 is the highest
	slot       int           // in the layer's listing
	pin        *skill.Digest // the only content that may be loaded; nil unless the catalog is pinned
	grants     Grants        // all of the layer's
	thirdParty *thirdParty   // nil if somebody here wrote the skill
	evidence   evidence
	yields     bool      // the skill ranks below its namesakes, whatever their tiers
	withheld   *[]*Skill // the view's withheld skills, if one of them has this skill's name
}

// Location returns the skill's folder or loose file, for people.
func (s *Skill) Location() string { return s.Shelf.Path(s.Path) }

func (s *Skill) visibleTo(who Audience) bool { return who == Person || !s.UserOnly && !s.IsDisabled() }

// HasWithheldNamesake reports whether an entry, from any listing of a folder, is a withheld skill
// that has this skill's name. Such an entry is no substitute for this skill.
func (s *Skill) HasWithheldNamesake(entry *shelf.Entry) bool {
	if s.withheld == nil {
		return false
	}
	return slices.ContainsFunc(*s.withheld, func(w *Skill) bool { return w.Name == s.Name && w.Doc == entry.Doc })
}

// Notes returns what a person should know of the skill: whether it is withheld, its repairs, and shadowing.
func (s *Skill) Notes() []string {
	notes := make([]string, 0, len(s.Warnings)+len(s.Shadows))
	if s.Danger != nil {
		notes = append(notes, "withheld: "+s.WhyWithheld())
	}
	for _, w := range s.Warnings {
		notes = append(notes, w.String())
	}
	if s.IsDisabled() {
		notes = append(notes, "disabled "+s.Disabled.Words()+"; to use it, run: "+s.EnableCommand())
	}
	for _, lower := range s.Shadows {
		notes = append(notes, fmt.Sprintf("shadows the %s skill of the same name at %s", lower.Tier, lower.Location()))
	}
	if s.ShadowedBy != nil {
		notes = append(notes, fmt.Sprintf("shadowed by the %s skill at %s", s.ShadowedBy.Tier, s.ShadowedBy.Location()))
	}
	return notes
}
