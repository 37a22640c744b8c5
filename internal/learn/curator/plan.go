package curator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// leastCap is how many skills a run may archive however small the library is.
const leastCap = 20

func (s *Skill) idleFor() string {
	use := "no use on record"
	if !s.LastUsed.IsZero() {
		use = "last used on " + s.LastUsed.Local().Format(time.DateOnly)
	}
	return use + ", and idle for " + text.Count(s.IdleDays, "day")
}

// age plans each skill's next state. Those that a merge takes are left to it.
func (c *Curator) age(l *Library, r *Report, merged map[string]bool) {
	r.marks = store.Marks{}
	for _, s := range l.Skills {
		switch {
		case s.State == Archived || merged[s.Name]:
		case s.Eligible && s.IdleDays >= c.ArchiveDays:
			r.add(s, Archive, "%s; archive_after_days is %d", s.idleFor(), c.ArchiveDays)
		case s.Eligible && s.IdleDays >= c.StaleDays && s.State == Stale:
			r.marks[s.Name] = l.marks[s.Name]
		case s.Eligible && s.IdleDays >= c.StaleDays:
			r.marks[s.Name] = r.Time
			r.add(s, MarkStale, "%s; stale_after_days is %d", s.idleFor(), c.StaleDays)
		case !l.marks[s.Name].IsZero():
			r.add(s, Revive, "%s", cmp.Or(s.Exempt, s.idleFor()))
		}
	}
}

// tidy plans curate: it prunes first, so that no skill gives way to one that is going.
func (c *Curator) tidy(l *Library, r *Report, prune bool) {
	r.marks, r.Confidence = maps.Clone(l.marks), map[string]float64{}
	var staying []*Skill
	for _, s := range l.Skills {
		if s.Eligible {
			r.Confidence[s.Name] = s.Confidence
		}
		if s.Eligible && prune && s.confidence() < confidenceFloor {
			r.add(s, Archive, "%s, so its confidence is below %v", s.idleFor(), confidenceFloor)
		} else if s.State != Archived && s.held.Err == nil {
			staying = append(staying, s)
		}
	}
	if l.lost { // nor is it known which is the most used
		return
	}
	for _, group := range duplicates(staying) {
		kept := group[0]
		for _, s := range group[1:] {
			if s.Eligible {
				why := fmt.Sprintf("%s against %d", text.Count(int(kept.Loads), "load"), s.Loads)
				if kept.Loads == s.Loads {
					why = "as many loads, and " + cmp.Or(kept.Exempt, "it was used later or is first by name")
				}
				r.add(s, Archive, "it nearly duplicates %s, which is kept: %s", kept.Name, why)
			} else if kept.Eligible || c.Commons {
				r.add(s, Keep, "it nearly duplicates %s, but %s", kept.Name, s.Exempt)
			}
		}
	}
}

// duplicates returns groups with the skill to keep first. A skill never gives way to one
// that the model cannot see, that is trusted less, or that has other requirements.
func duplicates(skills []*Skill) (groups [][]*Skill) {
	slices.SortStableFunc(skills, func(a, b *Skill) int {
		return cmp.Or(cmp.Compare(b.Loads, a.Loads), min(len(b.Exempt), 1)-min(len(a.Exempt), 1), b.LastUsed.Compare(a.LastUsed))
	})
	kinds := map[string][]*Skill{}
	for _, s := range skills {
		kind := fmt.Sprint(s.held.Entry.UserOnly, s.held.Receipt != nil || s.held.Entry.Marked, s.held.Entry.Requires)
		kinds[kind] = append(kinds[kind], s)
	}
	for _, members := range kinds {
		summaries := make([]string, len(members))
		for i, s := range members {
			summaries[i] = s.Name + " " + s.held.Entry.Description
		}
		for _, found := range search.Duplicates(summaries) {
			group := make([]*Skill, len(found))
			for i, at := range found {
				group[i] = members[at]
			}
			groups = append(groups, group)
		}
	}
	return groups
}

// capOf is half of the eligible skills, and never over half of all, or else leastCap.
func capOf(l *Library) int {
	return max(leastCap, min((len(l.Eligible())+1)/2, (len(l.Skills)-l.Count(Archived))/2))
}

// limit lets through the first archivings by name, and holds the rest back.
func (r *Report) limit(l *Library, room int) {
	slices.SortStableFunc(r.Actions, func(a, b *Action) int { return strings.Compare(a.Name, b.Name) })
	over := 0
	for _, a := range r.Actions {
		if a.Action != Archive {
			continue
		}
		if delete(r.marks, a.Name); room > 0 {
			room--
			continue
		}
		if a.Status, over = Held, over+1; a.skill.State == Stale {
			r.marks[a.Name] = l.marks[a.Name]
		} else if r.Kind == "run" {
			r.marks[a.Name] = r.Time
		}
	}
	if over > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("One run archives at most %d here, so it holds back %s; --force lifts that cap.", r.Cap, text.Count(over, "skill")))
	}
}
