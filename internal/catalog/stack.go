package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/skill"
)

// stack builds the view of the layers at one moment. It fails only if ctx ends.
func (c *Catalog) stack(ctx context.Context, parts []part) (*View, error) {
	v := &View{catalog: c, parts: parts}
	total := 0
	for _, p := range parts {
		total += len(p.listing.Entries)
	}

	all := make([]*Skill, 0, total)
	tracer := newTracer(c.layers, parts)
	for rank, p := range parts {
		layer := &c.layers[rank]
		first := len(all)
		for _, s := range layer.skills(rank, p, tracer) {
			if p.selection.Has(s.Path) {
				all = append(all, s)
			}
		}
		selected := all[first:]

		screened, err := layer.screen(ctx, selected, p)
		if err != nil {
			return nil, err
		}
		if screened != nil {
			v.screenings = append(v.screenings, screened)
		}
		layer.recordThirdParty(selected, p.standing)
		v.addProblems(layer, p)
	}

	for i, s := range all {
		s = s.forAgent(c.settings.Agent)
		if s.Exposure == Sandboxed {
			s.yields = s.Trust() == Community
		}
		if s.Danger != nil {
			v.Withheld = append(v.Withheld, s)
		}
		all[i] = s
	}
	if v.Withheld != nil {
		all = slices.DeleteFunc(all, func(s *Skill) bool { return s.Danger != nil })
		v.Withheld = withoutTwins(v.Withheld)
		slices.SortFunc(v.Withheld, byPrecedence)
	}

	v.Skills = settle(withoutTwins(all))
	if len(v.Skills) < total/2 {
		v.Skills = slices.Clone(v.Skills) // frees the room of the skills that the agent does not have
	}
	return v, nil
}

func (v *View) addProblems(layer *Layer, p part) {
	for _, problem := range p.listing.Problems {
		v.Problems = append(v.Problems, Problem{
			Name:   skill.Slug(layout.Stem(problem.Path, problem.Loose)),
			Path:   layer.Shelf.Path(problem.Path),
			Reason: problem.Reason,
			Whole:  problem.Path == ".",
		})
	}
}

// skills returns the layer's skills as they are for all agents. Those of a Memo must not be changed.
func (l *Layer) skills(rank int, p part, t *tracer) []*Skill {
	memo := l.Memo
	if memo != nil {
		memo.mu.Lock()
		defer memo.mu.Unlock()
		if memo.listing == p.listing && memo.standing == p.standing {
			return memo.skills
		}
	}

	var grants Grants
	if p.standing != nil {
		grants = p.standing.Grants
	}
	block := make([]Skill, len(p.listing.Entries))
	skills := make([]*Skill, len(p.listing.Entries))
	for slot, e := range p.listing.Entries {
		block[slot] = Skill{Entry: e, Layer: l, rank: rank, slot: slot, grants: grants}
		skills[slot] = &block[slot]
	}
	t.trace(skills, p.standing)

	if memo != nil {
		slices.SortFunc(skills, byPrecedence)
		memo.listing = p.listing
		memo.standing = p.standing
		memo.skills = skills
	}
	return skills
}

// forAgent returns the skill with the reviews of an agent's owner. That is a copy, since other agents'
// views may share the skill.
func (s *Skill) forAgent(agent string) *Skill {
	if s.thirdParty == nil || agent == "" || len(s.grants) == 0 {
		return s
	}
	byName := s.grants[GrantKey{Agent: agent, Name: s.Name}]
	byFolder := s.grants[GrantKey{Agent: agent, Name: s.folderName()}]
	if byName == nil && byFolder == nil {
		return s
	}

	own := *s
	own.markThirdParty(s.grants, agent)
	return &own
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
	byName := strings.Compare(a.Name, b.Name)
	switch {
	case byName != 0:
		return byName
	case a.yields && !b.yields:
		return 1
	case b.yields && !a.yields:
		return -1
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
