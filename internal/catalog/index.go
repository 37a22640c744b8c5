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

// The showings.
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

// A row is one skill's line.
type row struct {
	*Skill
	tag   string // the opening tag, not yet closed
	limit int    // for the description; 0 for none
}

var (
	escapeText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	escapeAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")
)

func newRow(s *Skill, check *Checker) *row {
	r := &row{Skill: s, tag: `<skill name="` + s.Name + `"`} // a slug needs no escaping
	if needs := check.Missing(s.Requires); len(needs) > 0 {
		r.tag += ` needs="` + escapeAttribute.Replace(text.Line(text.Shorten(needs.String(), maxNeeds))) + `"`
	}
	return r
}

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
	if topK := v.catalog.settings.TopK; len(skills) == 0 || topK != nil && *topK == 0 {
		return &Index{Omitted: len(skills)}
	}
	slices.SortStableFunc(skills, func(a, b *Skill) int { return a.rank - b.rank })
	index, settings := v.indexOf(skills), v.catalog.settings
	// Where all are described, their order changes nothing and the database stays shut.
	if index.Omitted == 0 && !slices.ContainsFunc(index.rows, func(r *row) bool { return r.limit == 0 }) {
		return index
	}
	recent := map[string]int64{}
	if settings.Usage != nil {
		maps.Copy(recent, settings.Usage.Recent())
	}
	if settings.Favoured != nil {
		for name := range settings.Favoured() {
			recent[name] = math.MaxInt64
		}
	}
	if len(recent) == 0 {
		return index
	}
	slices.SortStableFunc(skills, func(a, b *Skill) int { return cmp.Compare(recent[b.Name], recent[a.Name]) })
	return v.indexOf(skills)
}

// indexOf gives the room to skills in the order given.
func (v *View) indexOf(skills []*Skill) *Index {
	settings, total := v.catalog.settings, len(skills)
	head := indexOpen + indexGuide
	room := settings.IndexBudget - len(head) - len(IndexClose)
	if slices.ContainsFunc(skills, func(s *Skill) bool { return s.thirdParty != nil }) {
		room -= len(MarkOpen) + len(MarkClose)
	}
	roomWithMore := room - len(indexMore(total))
	if settings.TopK != nil && *settings.TopK < total {
		skills, room = skills[:*settings.TopK], roomWithMore
	}

	rows, spare := namesWithin(skills, room, v.Checker())
	switch {
	case spare >= 0:
		describeEvenly(rows, spare)
	case roomWithMore >= 0:
		rows = splitInHalves(rows, roomWithMore)
	default:
		return &Index{Omitted: total}
	}
	return render(head, rows, total)
}

// namesWithin makes bare rows until they overflow, and returns the room left.
func namesWithin(skills []*Skill, room int, check *Checker) ([]*row, int) {
	var rows []*row
	for _, s := range skills {
		r := newRow(s, check)
		if rows, room = append(rows, r), room-r.cost(0); room < 0 {
			break
		}
	}
	return rows, room
}

// describeEvenly gives all descriptions the longest limit that spare pays for.
// If that is under the minimum, the first rows get the minimum and the rest none.
func describeEvenly(rows []*row, spare int) {
	extra := func(r *row, limit int) int { return r.cost(limit) - r.cost(0) }
	tooLong := MinDescription + sort.Search(maxDescription-MinDescription+1, func(i int) bool {
		sum := 0
		for _, r := range rows {
			if sum += extra(r, MinDescription+i); sum > spare {
				return true
			}
		}
		return false
	})
	limit := max(tooLong-1, MinDescription)
	for _, r := range rows {
		if cost := extra(r, limit); cost <= spare {
			r.limit, spare = limit, spare-cost
		}
	}
}

// splitInHalves describes rows in the first half of room, and names more in the rest.
func splitInHalves(rows []*row, room int) []*row {
	half, describing := room/2, true
	for i, r := range rows {
		if describing = describing && room-r.cost(MinDescription) >= half; describing {
			r.limit = MinDescription
		}
		if room -= r.cost(r.limit); room < 0 {
			return rows[:i]
		}
	}
	return rows
}

func render(head string, rows []*row, total int) *Index {
	slices.SortFunc(rows, func(a, b *row) int { return strings.Compare(a.Name, b.Name) })
	var b strings.Builder
	b.WriteString(head)
	var marked strings.Builder
	for _, r := range rows {
		if r.Trust() == Community {
			marked.WriteString(r.line(r.limit))
		} else {
			b.WriteString(r.line(r.limit))
		}
	}
	if marked.Len() > 0 {
		b.WriteString(MarkOpen + marked.String() + MarkClose)
	}
	if len(rows) < total {
		b.WriteString(indexMore(total - len(rows)))
	}
	b.WriteString(IndexClose)
	return &Index{Text: b.String(), Omitted: total - len(rows), rows: rows}
}
