package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A population says how the units of one arm behave.
type population struct {
	units  int
	share  float64
	spread float64 // of the units' own shares, as a standard deviation of their log odds
	noisy  bool    // one more unit has fifty times the trials, and all are events
}

// A simulation is an arm whose units each have their own share and pace.
type simulation struct {
	arm    Arm
	shares []float64
	paces  []int
}

func (p population) start(random *rand.Rand) *simulation {
	s := &simulation{}
	for range p.units {
		odds := p.share / (1 - p.share) * math.Exp(p.spread*random.NormFloat64())
		s.shares = append(s.shares, odds/(1+odds))
		s.paces = append(s.paces, 1+random.IntN(3))
	}
	if p.noisy {
		s.shares = append(s.shares, 1)
		s.paces = append(s.paces, 100)
	}
	s.arm = make(Arm, len(s.shares))
	return s
}

func (s *simulation) step(random *rand.Rand) {
	for i := range s.arm {
		for range s.paces[i] {
			s.arm[i].Trials++
			if random.Float64() < s.shares[i] {
				s.arm[i].Events++
			}
		}
	}
}

// alarmRate returns the share of runs in which any of 100 looks says yes.
func alarmRate(control, treated population) float64 {
	const runs, looks = 200, 100
	random := rand.New(rand.NewPCG(1, 2))

	alarms := 0
	for range runs {
		a, b := control.start(random), treated.start(random)
		for range looks {
			a.step(random)
			b.step(random)
			if IsClearlyHigher(a.arm, b.arm) {
				alarms++
				break
			}
		}
	}
	return float64(alarms) / runs
}

func TestAlarmRates(t *testing.T) {
	type p = population
	tests := []struct {
		name             string
		control, treated population
		least, most      float64
	}{
		{"equal", p{units: 20, share: 0.1}, p{units: 5, share: 0.1}, 0, 0.01},
		{"equal, and often", p{units: 10, share: 0.5}, p{units: 10, share: 0.5}, 0, 0.01},
		{"unlike units", p{units: 20, share: 0.1, spread: 1.5}, p{units: 5, share: 0.1, spread: 1.5}, 0, 0.01},
		{"few unlike units", p{units: 2, share: 0.2, spread: 1.5}, p{units: 2, share: 0.2, spread: 1.5}, 0, 0.03},
		{"a noisy unit", p{units: 20, share: 0.05}, p{units: 3, share: 0.05, noisy: true}, 0, 0.01},
		{"better", p{units: 10, share: 0.3}, p{units: 10, share: 0.1}, 0, 0},
		{"far worse", p{units: 20, share: 0.05}, p{units: 3, share: 0.6}, 0.99, 1},
		{"worse", p{units: 30, share: 0.1, spread: 0.3}, p{units: 10, share: 0.3, spread: 0.3}, 0.9, 1},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			rate := alarmRate(test.control, test.treated)
			t.Logf("alarms in %.1f%% of runs", 100*rate)
			if rate < test.least || rate > test.most {
				t.Errorf("want from %v to %v", test.least, test.most)
			}
		})
	}
}

func TestOneUnitDecidesNothing(t *testing.T) {
	repeat := func(n int, u Unit) Arm { return slices.Repeat(Arm{u}, n) }
	passing, failing := Unit{Trials: 20}, Unit{Trials: 20, Events: 20}
	flood := Unit{Trials: 1e6, Events: 1e6}

	tests := []struct {
		name             string
		control, treated Arm
		want             bool
	}{
		{"two that fail", repeat(2, passing), repeat(2, failing), true},
		{"one that fails", repeat(50, passing), Arm{flood}, false},
		{"one, and one that has hardly begun", repeat(50, passing), Arm{flood, {Trials: 1, Events: 1}}, false},
		{"one among others", repeat(50, passing), append(repeat(3, passing), flood), false},
		{"one control that never fails", Arm{{Trials: 1e6}, failing}, repeat(50, failing), false},
		{"no trials", Arm{{}, {}}, repeat(5, failing), false},
	}
	for _, test := range tests {
		if got := IsClearlyHigher(test.control, test.treated); got != test.want {
			t.Errorf("%s: got %v", test.name, got)
		}
	}
}

// With one unit in each arm, the interval is Newcombe's for independent trials.
func TestCompareIndependentTrials(t *testing.T) {
	got := Compare(Arm{{Trials: 80, Events: 48}}, Arm{{Trials: 70, Events: 56}}).Difference
	if math.Abs(got.Low-0.0524) > 1e-4 || math.Abs(got.High-0.3339) > 1e-4 {
		t.Errorf("got %+v", got)
	}
	empty := Compare(nil, Arm{{Trials: 1}})
	if empty.Control != nil || empty.Difference != nil || empty.Treated == nil {
		t.Errorf("got %+v", empty)
	}
}

func TestIntervalCoversTheTruth(t *testing.T) {
	const runs = 1000
	random := rand.New(rand.NewPCG(3, 4))

	for _, spread := range []float64{0, 1} {
		covered := 0
		for range runs {
			a := population{units: 30, share: 0.2, spread: spread}.start(random)
			b := population{units: 8, share: 0.2, spread: spread}.start(random)
			for range 15 {
				a.step(random)
				b.step(random)
			}
			if difference := Compare(a.arm, b.arm).Difference; difference.Low <= 0 && difference.High >= 0 {
				covered++
			}
		}
		t.Logf("with a spread of %v, %d of %d intervals cover 0", spread, covered, runs)
		if covered < 920 || covered > 985 {
			t.Error("want about 950")
		}
	}
}
