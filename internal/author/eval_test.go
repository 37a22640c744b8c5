package author

import (
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestGroupsWeighTheSame(t *testing.T) {
	cases := []Case{{}, {}, {}, {Negative: true}}
	results := []Miss{{Group: "a", Rank: 1}, {Group: "b", Rank: 8}, {Group: "b", Rank: 0}, {Rank: 1}}

	got, err := summarize(cases, results)
	testkit.Must(t, err)

	want := Scores{Hit1: 50, Recall5: 50, Recall10: 75, MRR: 53.13, Queries: 3}
	if got.Scores != want || len(got.Misses) != 2 || len(got.FalseHits) != 1 {
		t.Errorf("got %+v, want %+v with two misses and one false hit", got, want)
	}
}
