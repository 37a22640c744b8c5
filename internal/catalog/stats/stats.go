// Package stats compares how often something happens in two arms, such as failures with two versions of a skill.
//
// Trials come in units: the turns of one agent, or the runs of one test case. The trials of a unit tend to end
// alike, so a thousand from one unit say less than ten each from a hundred. Everything here allows for that.
package stats

import (
	"math"
	"slices"
)

// z95 is the normal quantile for a two-sided interval of 95%.
const z95 = 1.959964

// A Unit is one source of trials. Events is how many of them ended in the way that is counted.
type Unit struct{ Trials, Events int64 }

func (u Unit) share() float64 { return float64(u.Events) / float64(u.Trials) }

// An Arm is the units that had one treatment. Those without trials are ignored.
type Arm []Unit

func (a Arm) tried() Arm {
	return slices.DeleteFunc(slices.Clone(a), func(u Unit) bool { return u.Trials <= 0 })
}

// An Estimate is a share, or a difference of shares, with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low" doc:"The lower end of the 95% interval."`
	High  float64 `json:"high" doc:"The upper end of the 95% interval."`
}

// A Comparison has the share of events in each arm, and the treated arm's less the control's.
// An estimate is nil if it needs an arm that has no trials.
type Comparison struct{ Control, Treated, Difference *Estimate }

// Compare estimates the shares of two arms. Its intervals hold for one look; to act on repeated looks, use
// [IsClearlyHigher].
func Compare(control, treated Arm) Comparison {
	control, treated = control.tried(), treated.tried()
	likeness := correlation(control, treated)

	c := Comparison{Control: control.estimate(likeness), Treated: treated.estimate(likeness)}
	if c.Control == nil || c.Treated == nil {
		return c
	}

	// This is Newcombe's interval, which joins the two arms' own.
	difference := c.Treated.Value - c.Control.Value
	c.Difference = &Estimate{
		Value: difference,
		Low:   difference - math.Hypot(c.Treated.Value-c.Treated.Low, c.Control.High-c.Control.Value),
		High:  difference + math.Hypot(c.Treated.High-c.Treated.Value, c.Control.Value-c.Control.Low),
	}
	return c
}

// estimate returns Wilson's interval, for as many independent trials as the arm's are worth.
func (a Arm) estimate(likeness float64) *Estimate {
	if len(a) == 0 {
		return nil
	}

	var trials, events, variance float64
	for _, u := range a {
		n := float64(u.Trials)
		trials += n
		events += float64(u.Events)
		variance += n * (1 + (n-1)*likeness)
	}
	share := events / trials
	worth := trials * trials / variance

	pull := z95 * z95 / worth
	centre := (share + pull/2) / (1 + pull)
	radius := math.Sqrt(pull*share*(1-share)+pull*pull/4) / (1 + pull)
	return &Estimate{Value: share, Low: max(0, min(share, centre-radius)), High: min(1, max(share, centre+radius))}
}

// correlation estimates how alike two trials of one unit are, from 0 to 1. It compares the spread of the units'
// shares within each arm with the spread that chance alone would give.
func correlation(arms ...Arm) float64 {
	// mostTrials keeps one very busy unit from standing for its whole arm.
	const mostTrials = 200

	var excess, room float64
	for _, arm := range arms {
		if len(arm) < 2 {
			continue
		}
		var total, squares, mean float64
		for _, u := range arm {
			n := float64(min(u.Trials, mostTrials))
			total += n
			squares += n * n
			mean += n * u.share()
		}
		mean /= total

		for _, u := range arm {
			deviation := u.share() - mean
			excess += float64(min(u.Trials, mostTrials)) * deviation * deviation
		}
		variance := mean * (1 - mean)
		freedom := float64(len(arm) - 1)
		excess -= variance * freedom
		room += variance * (total - squares/total - freedom)
	}
	if room <= 0 {
		return 0
	}
	return min(1, max(0, excess/room))
}
