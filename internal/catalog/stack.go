package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/skill"
)

// stack merges the layers into one view, in which each name means one skill. parts has the state of each
// layer, in the order of c.layers. It fails only if ctx ends, or in an outage.
func (c *Catalog) stack(
	ctx context.Context, parts []layerState, switches Switches, recalls *recall.Set,
) (*View, error) {
	v := &View{catalog: c, parts: parts, switches: switches, recalls: recalls}
	total := 0
	for _, p := range parts {
		total += len(p.listing.Entries)
	}

	// Gather each layer's skills, mark those of third parties, and scan those that need it.
	all := make([]*Skill, 0, total)
	tracer := newTracer(c.layers, parts)
	for rank, p := range parts {
		layer := &c.layers[rank]
		first := len(all)
		versions := p.selection.Member.chooseVersions(p.listing, recalls)
		for _, s := range layer.skills(rank, p, tracer) {
			if p.selection.Has(s.Path) && versions.has(s.Entry) {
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
		layer.recordThirdParty(selected, p.snapshot)
		v.addProblems(layer, p)
	}

	all, err := v.setAsideRecalled(all)
	if err != nil {
		return nil, err
	}

	// Apply this agent's reviews, and withhold the dangerous skills from it.
	for i, s := range all {
		s = s.forAgent(c.settings.Agent)
		if s.Exposure == Sandboxed {
			// A skill written in a sandbox must not shadow another until it is reviewed.
			s.yields = s.Trust() == Community
		}
		if s.Danger != nil {
			v.Withheld = append(v.Withheld, s)
		}
		all[i] = s
	}
	if v.Withheld != nil {
		all = slices.DeleteFunc(all, func(s *Skill) bool { return s.Danger != nil })
		v.Withheld = withoutDuplicates(v.Withheld)
		slices.SortFunc(v.Withheld, byPrecedence)
	}

	v.Skills = resolveNames(withoutDuplicates(all))
	if len(v.Skills) < total/2 {
		v.Skills = slices.Clone(v.Skills) // frees the room of the skills that the agent does not have
	}
	v.linkWithheld()
	v.markDisabled()
	return v, nil
}

// linkWithheld gives the list of withheld skills to each skill that has the same name as one of them.
// Such a skill is copied first, since other views may share it.
func (v *View) linkWithheld() {
	for _, withheld := range v.Withheld {
		i, found := v.position(withheld.Name)
		if !found {
			continue
		}
		if v.Skills[i].Shadows == nil { // otherwise resolveNames has copied it
			v.Skills[i] = new(*v.Skills[i])
		}
		v.Skills[i].withheld = &v.Withheld
	}
}

func (v *View) addProblems(layer *Layer, p layerState) {
	for _, problem := range p.listing.Problems {
		v.Problems = append(v.Problems, Problem{
			Name:   skill.Slug(layout.Stem(problem.Path, problem.Loose)),
			Path:   layer.Shelf.Path(problem.Path),
			Reason: problem.Reason,
			Whole:  problem.Path == ".",
		})
	}
}

// skills returns the layer's skills, before any one agent's reviews are applied. If the layer has a Memo
// they are cached there and shared, and the caller must not change them.
func (l *Layer) skills(rank int, p layerState, t *tracer) []*Skill {
	memo := l.Memo
	if memo != nil {
		memo.mu.Lock()
		defer memo.mu.Unlock()
		if memo.listing == p.listing && memo.snapshot == p.snapshot {
			return memo.skills
		}
	}

	var grants Grants
	if p.snapshot != nil {
		grants = p.snapshot.Grants
	}
	block := make([]Skill, len(p.listing.Entries)) // one allocation for all of them
	skills := make([]*Skill, len(p.listing.Entries))
	for slot, e := range p.listing.Entries {
		block[slot] = Skill{Entry: e, Layer: l, rank: rank, slot: slot, grants: grants}
		skills[slot] = &block[slot]
	}
	t.trace(skills, p.snapshot)

	if memo != nil {
		slices.SortFunc(skills, byPrecedence)
		memo.listing = p.listing
		memo.snapshot = p.snapshot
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

// withoutDuplicates keeps only the first of skills that are one folder reached twice, as through a link.
func withoutDuplicates(all []*Skill) []*Skill {
	var first map[layout.FileID]*Skill // made on first need, since the registry's skills have no files
	return slices.DeleteFunc(all, func(s *Skill) bool {
		if s.Doc.ID == (layout.FileID{}) {
			return false
		}
		if first == nil {
			first = make(map[layout.FileID]*Skill, len(all))
		}

		earlier := first[s.Doc.ID]
		if earlier == nil {
			first[s.Doc.ID] = s
			return false
		}
		return layout.SameSkill(earlier.Location(), s.Location(), &earlier.Place, &s.Place)
	})
}

// byPrecedence orders skills by name, and those of one name so that the one which shadows the rest is first.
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

// resolveNames gives each name to its first skill, and returns the winners by name. Namesakes are
// copied before they are linked, since other views may have them too.
func resolveNames(all []*Skill) []*Skill {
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
		winner := winners[last]
		shadowed := *s
		shadowed.ShadowedBy = winner
		winner.Shadows = append(winner.Shadows, &shadowed)
	}
	return winners
}
