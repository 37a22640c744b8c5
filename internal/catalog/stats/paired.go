package stats

import "math"

// zPaired is the normal quantile for 96%. The normal curve only approximates a mean of scores, and the extra
// point keeps the share of wrong findings under 5% at every number of pairs.
const zPaired = 2.053749

// Pairs sums up units that were tried in both arms, such as test cases. Each has a score from 0 to 1 in each arm,
// and counts once, however many trials went into its scores.
type Pairs struct {
	count, sum, squares float64 // of the differences
}

// Add counts one unit.
func (p *Pairs) Add(control, treated float64) {
	difference := treated - control
	p.count++
	p.sum += difference
	p.squares += difference * difference
}

// Difference estimates the mean of the treated arm's score less the control's.
//
// As in Bonett and Price's interval for paired shares, it imagines two more units, one wholly lost and one wholly
// won. Without them, a few units that happen to agree would have no spread, and would prove anything.
func (p Pairs) Difference() Estimate {
	if p.count == 0 {
		return Estimate{Low: -1, High: 1}
	}

	count := p.count + 2
	centre := p.sum / count
	variance := (p.squares + 2 - count*centre*centre) / (count - 1)
	radius := zPaired * math.Sqrt(variance/count)

	mean := p.sum / p.count
	return Estimate{Value: mean, Low: max(-1, min(mean, centre-radius)), High: min(1, max(mean, centre+radius))}
}

// A Finding is what the interval of a difference shows.
type Finding int

// The findings.
const (
	Unsettled  Finding = iota
	Higher             // the whole interval is above 0
	Lower              // the whole interval is below 0
	Negligible         // the interval has 0, and lies within the margin
)

// Find says what the pairs show. A difference of less than margin, either way, is of no interest.
func (p Pairs) Find(margin float64) Finding {
	difference := p.Difference()
	switch {
	case difference.Low > 0:
		return Higher
	case difference.High < 0:
		return Lower
	case difference.Low > -margin && difference.High < margin:
		return Negligible
	}
	return Unsettled
}

// MoreNeeded returns how many more units would settle the matter, if they turned out like those so far.
func (p Pairs) MoreNeeded(margin float64) int {
	// most is never reached with a margin of 5 points or more.
	const most = 10_000

	for more := range most {
		grown := Pairs{count: p.count + float64(more)}
		if p.count > 0 {
			grown.sum = p.sum * grown.count / p.count
			grown.squares = p.squares * grown.count / p.count
		}
		if grown.Find(margin) != Unsettled {
			return more
		}
	}
	return most
}
