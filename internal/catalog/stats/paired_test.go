package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

const testMargin = 0.1

// findings simulates tests of a skill, and returns the share that ends in each finding. A case's chance to pass
// lies between 0 and 1-gain without the skill, and is gain higher with it.
func findings(cases, repeats int, gain float64) map[Finding]float64 {
	const trials = 4000
	random := rand.New(rand.NewPCG(uint64(cases), uint64(repeats)))
	score := func(chance float64) float64 {
		passed := 0
		for range repeats {
			if random.Float64() < chance {
				passed++
			}
		}
		return float64(passed) / float64(repeats)
	}

	shares := map[Finding]float64{}
	for range trials {
		var pairs Pairs
		for range cases {
			chance := (1 - gain) * random.Float64()
			pairs.Add(score(chance), score(chance+gain))
		}
		shares[pairs.Find(testMargin)] += 1.0 / trials
	}
	return shares
}

func TestPairsWithNoEffectAreRarelyMistaken(t *testing.T) {
	for _, repeats := range []int{1, 3} {
		worst := 0.0
		for _, cases := range []int{1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 50, 100, 300} {
			shares := findings(cases, repeats, 0)
			mistaken := shares[Higher] + shares[Lower]
			worst = max(worst, mistaken)
			if mistaken > 0.05 {
				t.Errorf("%d cases of %d runs: mistaken in %.1f%%", cases, repeats, 100*mistaken)
			}
		}
		t.Logf("%d runs: mistaken in at most %.1f%%", repeats, 100*worst)
	}
}

func TestPairsFindALargeGain(t *testing.T) {
	for repeats, least := range map[int]float64{1: 0.55, 3: 0.9} {
		found := findings(30, repeats, 0.3)[Higher]
		t.Logf("%d runs: found in %.1f%%", repeats, 100*found)
		if found < least {
			t.Errorf("want at least %v", least)
		}
	}
}

// The number of mistakes is summed exactly here, for pairs that differ as often as chance allows.
func TestPairsOfCoinsAreRarelyMistaken(t *testing.T) {
	for cases := 1; cases <= 200; cases++ {
		mistaken := 0.0
		for won := 0; won <= cases; won++ {
			for lost := 0; won+lost <= cases; lost++ {
				pairs := Pairs{count: float64(cases), sum: float64(won - lost), squares: float64(won + lost)}
				if finding := pairs.Find(testMargin); finding == Higher || finding == Lower {
					mistaken += chanceOf(won, lost, cases-won-lost)
				}
			}
		}
		if mistaken > 0.05 {
			t.Errorf("%d cases: mistaken in %.2f%%", cases, 100*mistaken)
		}
	}
}

func chanceOf(won, lost, tied int) float64 {
	w, l, s := float64(won), float64(lost), float64(tied)
	ways := logGamma(w+l+s+1) - logGamma(w+1) - logGamma(l+1) - logGamma(s+1)
	return math.Exp(ways + (w+l)*math.Log(0.25) + s*math.Log(0.5))
}

func TestPairsThatAgree(t *testing.T) {
	tests := []struct {
		cases            int
		control, treated float64
		want             Finding
		more             int
	}{
		{cases: 2, treated: 1, want: Unsettled, more: 3},
		{cases: 2, control: 1, want: Unsettled, more: 3},
		{cases: 2, control: 1, treated: 1, want: Unsettled, more: 26},
		{cases: 4, treated: 1, want: Unsettled, more: 1},
		{cases: 5, treated: 1, want: Higher},
		{cases: 5, control: 1, want: Lower},
		{cases: 28, control: 0.5, treated: 0.5, want: Negligible},
	}
	for _, test := range tests {
		var pairs Pairs
		for range test.cases {
			pairs.Add(test.control, test.treated)
		}
		if got, more := pairs.Find(testMargin), pairs.MoreNeeded(testMargin); got != test.want || more != test.more {
			t.Errorf("%+v: got %v, and %d more", test, got, more)
		}
	}
}
