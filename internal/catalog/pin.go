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
		s, err := view.pin(ref)
		if err != nil {
			return nil, err
		}
		skills = append(skills, s)
	}
	pinned := &Catalog{layers: c.layers, settings: c.settings, pinned: true}
	pinned.view = &View{Skills: settle(skills), catalog: pinned}
	return pinned, nil
}

func (v *View) pin(ref skill.Ref) (*Skill, error) {
	failure := fmt.Errorf("no folder of the scope %s has the pinned skill %s: %w", ref.Scope(), ref.ID(), fs.ErrNotExist)
	name, _ := url.PathUnescape(ref.ID()) // an id that knack did not make names nothing
	winner := v.named(name)
	if strings.HasPrefix(ref.ID(), "~") { // a long name's hash
		if i := slices.IndexFunc(v.Skills, func(s *Skill) bool { return skill.ID(s.Name) == ref.ID() }); i >= 0 {
			winner = v.Skills[i]
		}
	}
	if winner == nil {
		return nil, failure
	}
	for _, listed := range append([]*Skill{winner}, winner.Shadows...) {
		if listed.Tier.Scope() != ref.Scope() {
			continue
		}
		s, err := listed.Shelf.Open(listed.Entry)
		if err == nil {
			err = s.Pin(ref.Digest())
		}
		if err == nil {
			return &Skill{Entry: listed.Redescribe(s), Layer: listed.Layer, rank: listed.rank, pin: new(ref.Digest()), stranger: listed.stranger}, nil
		}
		failure = fmt.Errorf("%s: %w", ref, err)
	}
	return nil, failure
}
