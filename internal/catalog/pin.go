package catalog

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/knack/knack/skill"
)

// Pin returns a catalog of exactly the referenced skills, shadowed ones too.
// It fails unless each is on a shelf of its scope with the content pinned, and
// the new catalog refuses to load one that changes later.
func (c *Catalog) Pin(ctx context.Context, refs []skill.Ref) (*Catalog, error) {
	if err := skill.CheckRefs(refs); err != nil {
		return nil, err
	}
	view, err := c.View(ctx)
	if err != nil {
		return nil, err
	}

	var skills []*Skill
	for _, ref := range refs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s, err := view.pin(ctx, ref)
		if err != nil {
			return nil, err
		}
		skills = append(skills, s)
	}

	pinned := &Catalog{layers: c.layers, settings: c.settings, pinned: true, pins: slices.Clone(skills)}
	pinned.view = &View{Skills: resolveNames(skills), catalog: pinned, switches: view.switches}
	pinned.view.markDisabled()
	return pinned, nil
}

// pin returns the highest skill that has a reference's ID, scope and content.
func (v *View) pin(ctx context.Context, ref skill.Ref) (*Skill, error) {
	failure := fmt.Errorf("no folder of the scope %s has the pinned skill %s: %w",
		ref.Scope(), ref.ID(), fs.ErrNotExist)
	if recalled := v.RecalledNamed(ref.ID()); len(recalled) > 0 {
		failure = &RecalledError{Recalled: recalled[0]}
	}
	for _, listed := range v.withID(ref.ID()) {
		if listed.Tier.Scope() != ref.Scope() {
			continue
		}
		pinned, err := listed.pinTo(ctx, ref.Digest())
		if err == nil {
			return pinned, nil
		}
		failure = fmt.Errorf("%s: %w", ref, err)
	}
	return nil, failure
}

// withID returns all skills that have a reference's ID: the highest first, and the withheld ones last.
func (v *View) withID(id string) []*Skill {
	name, _ := url.PathUnescape(id) // an id that knack did not make names nothing
	hasID := func(s *Skill) bool { return skill.ID(s.Name) == id }

	winner := v.named(name)
	if strings.HasPrefix(id, "~") { // a long name's hash
		i := slices.IndexFunc(v.Skills, hasID)
		if i >= 0 {
			winner = v.Skills[i]
		}
	}

	var found []*Skill
	if winner != nil {
		found = append([]*Skill{winner}, winner.Shadows...)
	}
	for _, s := range v.Withheld {
		if hasID(s) {
			found = append(found, s)
		}
	}
	return found
}

// pinTo returns a copy of the skill that can be loaded only while it has a digest.
func (s *Skill) pinTo(ctx context.Context, digest skill.Digest) (*Skill, error) {
	opened, err := s.Shelf.Open(s.Entry)
	if err != nil {
		return nil, err
	}
	err = opened.Pin(digest)
	if err != nil {
		return nil, err
	}
	err = s.checkNow(ctx)
	if err != nil {
		return nil, err
	}

	pinned := *s
	pinned.Entry = s.Redescribe(opened)
	pinned.pin = &digest
	pinned.Shadows = nil
	pinned.ShadowedBy = nil
	pinned.Danger = nil
	return &pinned, nil
}
