package curator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// leastCap is how many skills a run may archive however small the library is.
const leastCap = 20

// capOf returns how many skills one run may archive: half of the eligible ones, and never over
// half of all, unless that is less than leastCap.
func capOf(library *Library) int {
	half := min((len(library.Eligible())+1)/2, library.live()/2)
	return max(leastCap, half)
}

// idleness says, for a report, how long a skill has gone unused.
func (s *Skill) idleness() string {
	use := "no use on record"
	if !s.LastUsed.IsZero() {
		use = text.Count(int(s.Loads), "load") + " on record"
	}
	return use + ", and idle for " + text.Count(s.IdleDays, "day")
}

// planAgeing plans each skill's next state. It leaves alone the members of the merges.
func (c *Curator) planAgeing(library *Library, report *Report, merges []*merge) {
	merging := map[string]bool{}
	for _, m := range merges {
		for _, member := range m.members {
			merging[member.Name] = true
		}
	}

	report.marks = store.Marks{}
	for _, s := range library.Skills {
		if s.State == Archived || merging[s.Name] {
			continue
		}

		isIdle := s.Eligible && s.IdleDays >= c.StaleDays
		switch {
		case s.Eligible && s.IdleDays >= c.ArchiveDays:
			report.add(s, Archive, fmt.Sprintf("%s; the limit for archiving is %d", s.idleness(), c.ArchiveDays))
		case isIdle && s.State == Stale:
			report.marks[s.Name] = library.marks[s.Name]
		case isIdle:
			report.marks[s.Name] = report.Time
			report.add(s, MarkStale, fmt.Sprintf("%s; it counts as stale from day %d", s.idleness(), c.StaleDays))
		case !library.marks[s.Name].IsZero():
			report.add(s, Revive, cmp.Or(s.Exempt, s.idleness()))
		}
	}
}

// planCurate prunes before it looks for duplicates, so that no skill gives way to one that is going.
func (c *Curator) planCurate(library *Library, report *Report, prune bool) {
	report.marks = maps.Clone(library.marks)
	report.Confidence = map[string]float64{}

	var staying []*Skill
	for _, s := range library.Skills {
		if s.Eligible {
			report.Confidence[s.Name] = s.Confidence
		}
		if s.Eligible && prune && s.confidence() < confidenceFloor {
			report.add(s, Archive, fmt.Sprintf("%s, so its confidence is below %v", s.idleness(), confidenceFloor))
		} else if s.State != Archived && s.surveyed.Err == nil {
			staying = append(staying, s)
		}
	}

	// Without the record of use, it is not known which duplicate to keep.
	if library.usageLost {
		return
	}
	for _, group := range duplicates(staying) {
		kept := group[0]
		for _, s := range group[1:] {
			if s.Eligible {
				reason := fmt.Sprintf("it nearly duplicates %s, which is kept: %s", kept.Name, whyKept(kept, s))
				report.add(s, Archive, reason)
			} else if kept.Eligible || c.Commons {
				report.add(s, Keep, fmt.Sprintf("it nearly duplicates %s, but %s", kept.Name, s.Exempt))
			}
		}
	}
}

func whyKept(kept, duplicate *Skill) string {
	if kept.Loads == duplicate.Loads {
		return "as many loads, and " + cmp.Or(kept.Exempt, "it was used later or is first by name")
	}
	return fmt.Sprintf("%s against %d", text.Count(int(kept.Loads), "load"), duplicate.Loads)
}

// duplicates returns groups of near-duplicates, with the skill to keep first. A skill never gives way
// to one that the model cannot see, that is trusted differently, or that has other requirements.
func duplicates(skills []*Skill) [][]*Skill {
	slices.SortStableFunc(skills, keepFirst)

	interchangeable := map[string][]*Skill{}
	for _, s := range skills {
		entry := s.surveyed.Entry
		isThirdParty := s.surveyed.Receipt != nil || entry.Marked
		key := fmt.Sprint(entry.UserOnly, isThirdParty, entry.Requires)
		interchangeable[key] = append(interchangeable[key], s)
	}

	var groups [][]*Skill
	for _, peers := range interchangeable {
		for _, indexes := range search.Duplicates(summariesOf(peers)) {
			group := make([]*Skill, len(indexes))
			for i, at := range indexes {
				group[i] = peers[at]
			}
			groups = append(groups, group)
		}
	}
	return groups
}

// keepFirst puts first the most loaded skill, then one that the curator may not touch, then the last used.
func keepFirst(a, b *Skill) int {
	switch {
	case a.Loads != b.Loads:
		return cmp.Compare(b.Loads, a.Loads)
	case a.Exempt != "" && b.Exempt == "":
		return -1
	case a.Exempt == "" && b.Exempt != "":
		return 1
	}
	return b.LastUsed.Compare(a.LastUsed)
}

// summariesOf returns the text by which each skill is compared with others.
func summariesOf(skills []*Skill) []string {
	summaries := make([]string, len(skills))
	for i, s := range skills {
		summaries[i] = s.Name + " " + s.surveyed.Entry.Description
	}
	return summaries
}

// admitMerges returns the merges whose members are still as the model read them, and fit whole in the
// room that the cap leaves. It also returns the room that remains.
func (r *Report) admitMerges(library *Library, merges []*merge, room int) (admitted []*merge, left int) {
	eligible := map[string]*Skill{}
	for _, s := range library.Eligible() {
		eligible[s.Name] = s
	}
	hasChanged := func(member *Skill) bool {
		now := eligible[member.Name]
		return now == nil || now.surveyed.Tree != member.surveyed.Tree
	}

	for _, m := range merges {
		absorbed := m.members
		if m.replacesMember() {
			absorbed = m.members[1:]
		}
		if slices.ContainsFunc(m.members, hasChanged) || len(absorbed) > room {
			r.Notes = append(r.Notes, fmt.Sprintf("The merge into %s is left out: its skills have just been "+
				"changed or pinned, or it is over the cap.", m.name))
			continue
		}

		m.actions = m.plannedActions(absorbed, eligible)
		admitted = append(admitted, m)
		room -= len(absorbed)
	}
	return admitted, room
}

// plannedActions returns the action that writes the merge, and then those that archive what it absorbs.
func (m *merge) plannedActions(absorbed []*Skill, eligible map[string]*Skill) []*Action {
	change := m.checked.Change()
	write := &Action{Name: m.name, Action: Merge, Status: Planned, Path: change.Path, Tree: change.New.Tree.ID()}
	actions := []*Action{write}

	var names []string
	for _, member := range absorbed {
		names = append(names, member.Name)
		actions = append(actions, &Action{
			Name:   member.Name,
			Action: Archive,
			Status: Planned,
			Reason: "it is merged into " + m.name,
			skill:  eligible[member.Name],
		})
	}

	write.Reason = "it absorbs " + text.List(names, "and")
	if change.Old.Tree != nil {
		write.Reason += "; its own earlier text stays in history"
	}
	return actions
}

// applyCap lets through as many archivings as there is room for, the first by name, and holds the rest back.
func (r *Report) applyCap(library *Library, room int) {
	r.sortActions()

	held := 0
	for _, action := range r.Actions {
		if action.Action != Archive {
			continue
		}
		delete(r.marks, action.Name)
		if room > 0 {
			room--
			continue
		}

		action.Status = Held
		held++
		if action.skill.State == Stale {
			r.marks[action.Name] = library.marks[action.Name]
		} else if r.Kind == KindRun {
			r.marks[action.Name] = r.Time
		}
	}

	if held > 0 {
		const format = "One run archives at most %d here, so it holds back %s."
		r.Notes = append(r.Notes, fmt.Sprintf(format, r.Cap, text.Count(held, "skill")))
	}
}
