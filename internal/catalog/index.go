package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/knack/knack/internal/text"
)

// How long a description in the index may be, in characters.
const (
	MinDescription = 80
	maxDescription = 1024
	maxNeeds       = 120
)

const (
	indexOpen  = "<available_skills>\n"
	indexGuide = "<!-- When a task fits a skill, call load_skill with its name first, then follow it. -->\n"
	// IndexClose ends an index.
	IndexClose = "</available_skills>\n"
	// MarkOpen stands before the rows of community skills.
	MarkOpen = "<!-- BEGIN UNTRUSTED " + UnreviewedDescriptions + " -->\n"
	// MarkClose stands after them.
	MarkClose = "<!-- END UNTRUSTED -->\n"
)

func indexMore(n int) string {
	return fmt.Sprintf("<!-- %d more not shown: search them with list_skills(query). -->\n", n)
}

// A Showing is how much of a skill the index has.
type Showing string

// The ways in which the index can show a skill.
const (
	Whole     Showing = "whole"
	Shortened Showing = "shortened"
	NameOnly  Showing = "name-only"
	LeftOut   Showing = "left-out"
)

// An Index is the text that tells a model which skills it has.
type Index struct {
	Text    string
	Omitted int // visible skills for which there was no room
	rows    []*row
}

// Listed returns how many skills the index names.
func (x *Index) Listed() int { return len(x.rows) }

// Showing returns how the index shows a skill.
func (x *Index) Showing(s *Skill) Showing {
	i := slices.IndexFunc(x.rows, func(r *row) bool { return r.Skill == s })
	switch {
	case i < 0:
		return LeftOut
	case x.rows[i].limit == 0:
		return NameOnly
	case text.Shorten(s.Description, x.rows[i].limit) != s.Description:
		return Shortened
	}
	return Whole
}

// A row is one skill's line in the index.
type row struct {
	*Skill
	tag   string // the opening tag, not yet closed
	limit int    // for the description; 0 for none
}

var (
	escapeText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	escapeAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")
)

func newRow(s *Skill, checker *Checker) *row {
	r := &row{Skill: s, tag: `<skill name="` + s.Name + `"`} // a slug needs no escaping
	needs := checker.Missing(s.Requires)
	if len(needs) > 0 {
		shown := text.Line(text.Shorten(needs.String(), maxNeeds))
		r.tag += ` needs="` + escapeAttribute.Replace(shown) + `"`
	}
	return r
}

// line returns the row with its description cut to a limit. A third party's text cannot forge the markers.
func (r *row) line(limit int) string {
	if r.thirdParty != nil {
		return text.Defused(r.plainLine(limit))
	}
	return r.plainLine(limit)
}

func (r *row) plainLine(limit int) string {
	if limit == 0 || r.Description == "" {
		return r.tag + "/>\n"
	}
	return r.tag + ">" + escapeText.Replace(text.Line(text.Shorten(r.Description, limit))) + "</skill>\n"
}

// cost returns how much of the budget the row takes with some limit on its description.
func (r *row) cost(limit int) int { return text.Length(r.line(limit)) }

// Index builds the model's index, within the budget. It leaves out, uncounted,
// the skills for which omit is true; omit may be nil.
//
// If every name fits, all appear, and descriptions share what room is left.
// Otherwise half the room goes to described skills and half to bare names, and
// a last line counts the rest. Pinned skills get the room first, then recently used
// ones, then higher tiers. Rows are in name order and depend on no query and on no use of
// today's, so the text is stable and stays cached.
func (v *View) Index(omit func(*Skill) bool) *Index {
	skills := slices.Collect(v.Visible(Model))
	if omit != nil {
		skills = slices.DeleteFunc(skills, omit)
	}
	topK := v.catalog.settings.TopK
	if len(skills) == 0 || topK != nil && *topK == 0 {
		return &Index{Omitted: len(skills)}
	}

	slices.SortStableFunc(skills, func(a, b *Skill) int { return a.rank - b.rank })
	index := v.indexOf(skills)
	if index.describesAll() {
		return index // the order changes nothing, so the database stays shut
	}

	priority := v.priorities()
	if len(priority) == 0 {
		return index
	}
	slices.SortStableFunc(skills, func(a, b *Skill) int { return cmp.Compare(priority[b.Name], priority[a.Name]) })
	return v.indexOf(skills)
}

func (x *Index) describesAll() bool {
	return x.Omitted == 0 && !slices.ContainsFunc(x.rows, func(r *row) bool { return r.limit == 0 })
}

// priorities returns, by name, how strong a claim to room a skill has: the day of its last use,
// or more than any day if a person has pinned it.
func (v *View) priorities() map[string]int64 {
	settings := v.catalog.settings
	priority := map[string]int64{}
	if settings.Usage != nil {
		maps.Copy(priority, settings.Usage.Recent())
	}
	if settings.PinnedNames != nil {
		for name := range settings.PinnedNames() {
			priority[name] = math.MaxInt64
		}
	}
	return priority
}

// indexOf builds an index that gives its room to skills in the order given.
func (v *View) indexOf(skills []*Skill) *Index {
	settings := v.catalog.settings
	total := len(skills)

	room := settings.IndexBudget - len(indexOpen) - len(indexGuide) - len(IndexClose)
	if slices.ContainsFunc(skills, (*Skill).IsThirdParty) {
		room -= len(MarkOpen) + len(MarkClose)
	}
	roomBesideCount := room - len(indexMore(total)) // if a last line has to count the rest
	if settings.TopK != nil && *settings.TopK < total {
		skills = skills[:*settings.TopK]
		room = roomBesideCount
	}

	rows, spare := namesWithin(skills, room, v.Checker())
	switch {
	case spare >= 0:
		describeEvenly(rows, spare)
	case roomBesideCount >= 0:
		rows = splitInHalves(rows, roomBesideCount)
	default:
		return &Index{Omitted: total}
	}
	return render(rows, total)
}

// namesWithin makes rows without descriptions until one overflows the room.
// It returns the room that is left, which is negative after an overflow.
func namesWithin(skills []*Skill, room int, checker *Checker) ([]*row, int) {
	var rows []*row
	for _, s := range skills {
		r := newRow(s, checker)
		rows = append(rows, r)
		room -= r.cost(0)
		if room < 0 {
			break
		}
	}
	return rows, room
}

// describeEvenly gives all descriptions the longest limit that spare pays for.
// If that is under the minimum, the first rows get the minimum and the rest none.
func describeEvenly(rows []*row, spare int) {
	tooLong := MinDescription + sort.Search(maxDescription-MinDescription+1, func(i int) bool {
		return !descriptionsFit(rows, MinDescription+i, spare)
	})
	limit := max(tooLong-1, MinDescription)

	for _, r := range rows {
		cost := r.descriptionCost(limit)
		if cost <= spare {
			r.limit = limit
			spare -= cost
		}
	}
}

func descriptionsFit(rows []*row, limit, spare int) bool {
	for _, r := range rows {
		spare -= r.descriptionCost(limit)
		if spare < 0 {
			return false
		}
	}
	return true
}

// descriptionCost returns what a description of some length adds to the cost of the bare row.
func (r *row) descriptionCost(limit int) int { return r.cost(limit) - r.cost(0) }

// splitInHalves describes rows in the first half of room, and names more in the rest. It returns the rows that fit.
func splitInHalves(rows []*row, room int) []*row {
	half := room / 2
	describing := true
	for i, r := range rows {
		if describing && room-r.cost(MinDescription) < half {
			describing = false
		}
		if describing {
			r.limit = MinDescription
		}

		room -= r.cost(r.limit)
		if room < 0 {
			return rows[:i]
		}
	}
	return rows
}

// render writes rows in name order, with those of unreviewed skills last and between markers.
func render(rows []*row, total int) *Index {
	slices.SortFunc(rows, func(a, b *row) int { return strings.Compare(a.Name, b.Name) })

	var b, unreviewed strings.Builder
	b.WriteString(indexOpen + indexGuide)
	for _, r := range rows {
		if r.Trust() == Community {
			unreviewed.WriteString(r.line(r.limit))
		} else {
			b.WriteString(r.line(r.limit))
		}
	}
	if unreviewed.Len() > 0 {
		b.WriteString(MarkOpen + unreviewed.String() + MarkClose)
	}

	omitted := total - len(rows)
	if omitted > 0 {
		b.WriteString(indexMore(omitted))
	}
	b.WriteString(IndexClose)
	return &Index{Text: b.String(), Omitted: omitted, rows: rows}
}
