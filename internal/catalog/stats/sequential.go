package stats

import (
	"cmp"
	"math"
	"slices"
)

const (
	// errorOfArm bounds the chance that an arm's true share is ever ruled out, if its trials are independent.
	errorOfArm = 0.025
	// leastCorrelation makes no unit worth more than 50 trials, however many it has.
	leastCorrelation = 0.02
)

// IsClearlyHigher reports whether events are clearly more common in the treated arm. It may be asked after every
// trial: false alarms do not add up with the number of looks.
//
// The unit of each arm that speaks most for a yes is left out, so no single unit can bring one about, and each
// arm needs at least two.
func IsClearlyHigher(control, treated Arm) bool {
	control, treated = control.tried(), treated.tried()
	if len(control) < 2 || len(treated) < 2 {
		return false
	}

	likeness := max(leastCorrelation, correlation(control, treated))
	low := control.weigh(likeness).withoutLowest()
	high := treated.weigh(likeness).mirrored().withoutLowest().mirror()
	if high.share() <= low.share() {
		return false
	}

	// The shares that an arm has not ruled out form an interval around its own. The two intervals are apart if
	// both arms rule out the share at which their evidence is equal.
	below, above := low.share(), high.share()
	for range 40 {
		middle := (below + above) / 2
		if low.evidenceAgainst(middle) < high.evidenceAgainst(middle) {
			below = middle
		} else {
			above = middle
		}
	}
	between := (below + above) / 2
	return min(low.evidenceAgainst(between), high.evidenceAgainst(between)) > -math.Log(errorOfArm)
}

// A sample is trials and events, counted as the independent ones that they are worth.
type sample struct{ trials, events float64 }

func (s sample) share() float64 { return s.events / s.trials }

// mirror counts the trials that were not events.
func (s sample) mirror() sample { return sample{trials: s.trials, events: s.trials - s.events} }

// evidenceAgainst returns the logarithm of Robbins's mixture likelihood ratio against a share. At the true share
// the ratio is a martingale, so by Ville's inequality it ever reaches 1/α with a chance of at most α.
func (s sample) evidenceAgainst(share float64) float64 {
	others := s.trials - s.events
	mixture := logGamma(s.events+1) + logGamma(others+1) - logGamma(s.trials+2)
	return mixture - s.events*math.Log(share) - others*math.Log1p(-share)
}

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x) // the sign is positive, as x is
	return value
}

// samples has one sample for each unit of an arm.
type samples []sample

func (a Arm) weigh(likeness float64) samples {
	weighed := make(samples, len(a))
	for i, u := range a {
		n := float64(u.Trials)
		worth := n / (1 + (n-1)*likeness)
		weighed[i] = sample{trials: worth, events: worth * u.share()}
	}
	return weighed
}

func (all samples) mirrored() samples {
	mirrors := make(samples, len(all))
	for i, s := range all {
		mirrors[i] = s.mirror()
	}
	return mirrors
}

// withoutLowest adds up all but the unit that does most to show a low share.
func (all samples) withoutLowest() sample {
	var total sample
	for _, s := range all {
		total.trials += s.trials
		total.events += s.events
	}

	without := func(s sample) sample {
		return sample{trials: total.trials - s.trials, events: max(0, total.events-s.events)}
	}
	// A rough upper end of the share. It also rises as trials go, so of two units with one share the larger goes.
	upperEnd := func(s sample) float64 { return s.share() + 1/math.Sqrt(s.trials) }
	byEffect := func(a, b sample) int { return cmp.Compare(upperEnd(without(a)), upperEnd(without(b))) }
	return without(slices.MaxFunc(all, byEffect))
}
