package author

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/parallel"
)

// EvalDepth is the last rank at which a skill counts as found.
const EvalDepth = 100

// Scores say how well search serves some cases, in percent.
type Scores struct {
	Hit1     float64 `json:"hit1"`
	Recall5  float64 `json:"recall5"`
	Recall10 float64 `json:"recall10"`
	MRR      float64 `json:"mrr"`
	Queries  int     `json:"queries"`
}

// A Group is the scores of the cases that share a group.
type Group struct {
	Name string `json:"name"`
	Scores
}

// A Miss is a case whose skill did not come first.
type Miss struct {
	Query    string `json:"query"`
	Expected string `json:"expected"`
	Group    string `json:"group"`
	Winner   string `json:"winner"`           // "" if nothing matched
	Rank     int    `json:"rank"`             // 0 past EvalDepth
	Reason   string `json:"reason,omitempty"` // why no query could find it
}

// An Evaluation is the mean of its groups, which weigh the same.
type Evaluation struct {
	Scores
	Groups    []Group `json:"groups"`
	Misses    []Miss  `json:"misses"`
	Negatives int     `json:"negatives"`
	// FalseHits are negative cases whose skill came first. No score counts them.
	FalseHits []Miss `json:"falseHits"`
}

// Evaluate searches for every case as the model would.
func Evaluate(ctx context.Context, view *catalog.View, cases []Case) (*Evaluation, error) {
	outcomes, errs := make([]Miss, len(cases)), make([]error, len(cases))
	parallel.Each(len(cases), func(i int) { outcomes[i], errs[i] = try(ctx, view, cases[i]) })
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	e := &Evaluation{Groups: []Group{}, Misses: []Miss{}, FalseHits: []Miss{}}
	groups := map[string]int{}
	for i, o := range outcomes {
		if cases[i].Negative {
			if e.Negatives++; o.Rank == 1 {
				e.FalseHits = append(e.FalseHits, o)
			}
			continue
		}
		if _, seen := groups[o.Group]; !seen {
			groups[o.Group], e.Groups = len(e.Groups), append(e.Groups, Group{Name: o.Group})
		}
		if e.Groups[groups[o.Group]].add(scoresAt(o.Rank)); o.Rank != 1 {
			e.Misses = append(e.Misses, o)
		}
	}
	if len(e.Groups) == 0 {
		return nil, errors.New("every case is negative; add one that should find a skill")
	}
	for i := range e.Groups {
		g := &e.Groups[i].Scores
		g.apply(func(sum float64) float64 { return sum / float64(g.Queries) })
		e.add(*g)
		g.apply(round)
	}
	e.apply(func(sum float64) float64 { return round(sum / float64(len(e.Groups))) })
	return e, nil
}

func try(ctx context.Context, view *catalog.View, c Case) (Miss, error) {
	m := Miss{Query: c.Query, Expected: c.Expected[0], Group: c.Group}
	var wanted []*catalog.Skill
	for _, name := range c.Expected {
		s, err := view.Find(name, catalog.Person)
		switch {
		case err != nil:
			m.Reason = err.Error()
		case s.UserOnly:
			m.Reason = s.Name + " is user-only, so the model cannot find it"
		default:
			wanted = append(wanted, s)
		}
	}
	if wanted != nil {
		m.Reason = ""
	}
	matches, _, err := view.Search(ctx, c.Query, catalog.Model, EvalDepth)
	if len(matches) > 0 {
		m.Winner = matches[0].Name
	}
	m.Rank = 1 + slices.IndexFunc(matches, func(found catalog.Match) bool { return slices.Contains(wanted, found.Skill) })
	return m, err
}

func scoresAt(rank int) Scores {
	if rank == 0 {
		return Scores{Queries: 1}
	}
	within := func(n int) float64 {
		if rank <= n {
			return 100
		}
		return 0
	}
	return Scores{within(1), within(5), within(10), 100 / float64(rank), 1}
}

func (s *Scores) add(o Scores) {
	*s = Scores{s.Hit1 + o.Hit1, s.Recall5 + o.Recall5, s.Recall10 + o.Recall10, s.MRR + o.MRR, s.Queries + o.Queries}
}

func (s *Scores) apply(f func(float64) float64) {
	*s = Scores{f(s.Hit1), f(s.Recall5), f(s.Recall10), f(s.MRR), s.Queries}
}

func round(percent float64) float64 { return math.Round(percent*100) / 100 }
