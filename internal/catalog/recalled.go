package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Recalled is a skill that the agent would have, but for a recall.
type Recalled struct {
	*Skill
	Recall *recall.Recall
}

// Why says for a person how the recall concerns the skill.
func (r Recalled) Why() string {
	if r.registeredID() == r.Recall.Skill {
		return r.Recall.String()
	}
	return "it is a copy of recalled content: " + r.Recall.String()
}

// registeredID returns the ID by which the skill is assigned, or "" if it is on another kind of shelf.
func (s *Skill) registeredID() string {
	if s.Select == nil || s.Tier != Assigned && s.Tier != Bundled {
		return ""
	}
	return s.Path
}

func (c *Catalog) recalls() *recall.Set {
	if c.settings.Recalls == nil {
		return nil
	}
	return c.settings.Recalls()
}

func (c *Catalog) candidate(s *Skill) recall.Candidate {
	return recall.Candidate{
		Shelf:        s.Shelf,
		Entry:        s.Entry,
		Limits:       c.settings.Limits,
		ID:           s.registeredID(),
		OnlyDocument: s.Exposure == Sandboxed,
	}
}

// setAsideRecalled moves the recalled ones of some skills to v.Recalled, and returns the rest in their place.
func (v *View) setAsideRecalled(skills []*Skill) ([]*Skill, error) {
	if v.recalls == nil {
		return skills, nil
	}

	kept := skills[:0]
	for _, s := range skills {
		found, err := v.recalls.Find(v.catalog.candidate(s))
		if err != nil {
			return nil, err
		}
		if found == nil {
			kept = append(kept, s)
			continue
		}
		v.Recalled = append(v.Recalled, Recalled{Skill: s, Recall: found})
	}
	return kept, nil
}

// checkRecalls fails if a recall covers the skill's files as they are now, which a listing may not show.
func (v *View) checkRecalls(s *Skill, who Audience) error {
	candidate := v.catalog.candidate(s)
	candidate.Reread = true
	found, err := v.catalog.recalls().Find(candidate)
	if err != nil || found == nil {
		return err
	}
	if who == Model {
		return &NotFoundError{Name: s.Name}
	}
	return &RecalledError{Recalled: Recalled{Skill: s, Recall: found}}
}

// pinnedView returns the view of a pinned catalog, less what has been recalled since it was pinned.
func (c *Catalog) pinnedView(ctx context.Context) (*View, error) {
	// Listing the registry brings the recalls up to date.
	i := slices.IndexFunc(c.layers, func(l Layer) bool { return l.Tier == Assigned && l.Select != nil })
	if i >= 0 {
		_, err := c.layers[i].Shelf.List(ctx)
		if err != nil {
			return nil, err
		}
	}
	recalls := c.recalls()

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view.recalls == recalls {
		return c.view, nil
	}

	view := &View{catalog: c, switches: c.view.switches, recalls: recalls}
	skills, err := view.setAsideRecalled(slices.Clone(c.pins))
	if err != nil {
		return nil, err
	}
	view.Skills = resolveNames(skills)
	view.markDisabled()
	c.view = view
	return view, nil
}

// RecalledNamed returns the recalled skills that have a name, or whose folders have it.
func (v *View) RecalledNamed(name string) []Recalled {
	slug := skill.Slug(name)
	isOther := func(r Recalled) bool { return slug == "" || r.Name != slug && r.folderName() != slug }
	return slices.DeleteFunc(slices.Clone(v.Recalled), isOther)
}

// A RecalledError is a name whose only skill is recalled. Only a person gets it.
type RecalledError struct{ Recalled Recalled }

func (e *RecalledError) Error() string {
	return fmt.Sprintf("the skill %s cannot be used: %s", e.Recalled.Name, e.Recalled.Why())
}

// FaultKind implements [fault.Error].
func (e *RecalledError) FaultKind() fault.Kind { return fault.NotFound }

// Unwrap lets a caller treat the name as one that means no skill.
func (e *RecalledError) Unwrap() error { return &NotFoundError{Name: e.Recalled.Name} }
