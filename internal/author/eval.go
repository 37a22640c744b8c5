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
	results := make([]Miss, len(cases))
	errs := make([]error, len(cases))
	parallel.Each(len(cases), func(i int) {
		results[i], errs[i] = searchCase(ctx, view, cases[i])
	})
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return summarize(cases, results)
}

// summarize scores each group, and then takes the mean of the groups.
func summarize(cases []Case, results []Miss) (*Evaluation, error) {
	e := &Evaluation{Groups: []Group{}, Misses: []Miss{}, FalseHits: []Miss{}}
	groupIndex := map[string]int{}
	for i, result := range results {
		if cases[i].Negative {
			e.Negatives++
			if result.Rank == 1 {
				e.FalseHits = append(e.FalseHits, result)
			}
			continue
		}

		if _, seen := groupIndex[result.Group]; !seen {
			groupIndex[result.Group] = len(e.Groups)
			e.Groups = append(e.Groups, Group{Name: result.Group})
		}
		e.Groups[groupIndex[result.Group]].add(scoresAt(result.Rank))
		if result.Rank != 1 {
			e.Misses = append(e.Misses, result)
		}
	}
	if len(e.Groups) == 0 {
		return nil, errors.New("every case is negative; add one that should find a skill")
	}

	for i := range e.Groups {
		group := &e.Groups[i]
		group.divide(group.Queries)
		e.add(group.Scores)
		group.apply(round)
	}
	e.divide(len(e.Groups))
	e.apply(round)
	return e, nil
}

// searchCase runs one case's query. The result is a true miss unless its rank is 1.
func searchCase(ctx context.Context, view *catalog.View, c Case) (Miss, error) {
	result := Miss{Query: c.Query, Expected: c.Expected[0], Group: c.Group}

	var wanted []*catalog.Skill
	for _, name := range c.Expected {
		s, err := view.Find(name, catalog.Person)
		switch {
		case err != nil:
			result.Reason = err.Error()
		case s.UserOnly:
			result.Reason = s.Name + " is user-only, so the model cannot find it"
		default:
			wanted = append(wanted, s)
		}
	}
	if wanted != nil {
		result.Reason = ""
	}

	matches, _, err := view.Search(ctx, c.Query, catalog.Model, EvalDepth)
	if err != nil {
		return result, err
	}
	if len(matches) > 0 {
		result.Winner = matches[0].Name
	}
	for i, match := range matches {
		if slices.Contains(wanted, match.Skill) {
			result.Rank = i + 1
			break
		}
	}
	return result, nil
}

// scoresAt returns the scores of one query whose skill came at a rank, which is 0 if it was not found.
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
	return Scores{Hit1: within(1), Recall5: within(5), Recall10: within(10), MRR: 100 / float64(rank), Queries: 1}
}

func (s *Scores) add(other Scores) {
	s.Hit1 += other.Hit1
	s.Recall5 += other.Recall5
	s.Recall10 += other.Recall10
	s.MRR += other.MRR
	s.Queries += other.Queries
}

// divide turns sums of n percentages into their means.
func (s *Scores) divide(n int) {
	s.apply(func(sum float64) float64 { return sum / float64(n) })
}

// apply changes each percentage, and leaves the count of queries.
func (s *Scores) apply(f func(float64) float64) {
	s.Hit1 = f(s.Hit1)
	s.Recall5 = f(s.Recall5)
	s.Recall10 = f(s.Recall10)
	s.MRR = f(s.MRR)
}

func round(percent float64) float64 { return math.Round(percent*100) / 100 }
