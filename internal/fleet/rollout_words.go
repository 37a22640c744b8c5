package fleet

import (
	"fmt"

	"github.com/knack/knack/internal/text"
)

// These word a status alike for the terminal and the console.

// Holders words how many agents have the version.
func (v RolloutVersion) Holders() string {
	if v.Recalled {
		return "none: recalled"
	}
	return text.Number(v.Agents)
}

// Deliveries words the state of the sandboxes of the agents that have the version.
func (v RolloutVersion) Deliveries() string {
	tally := v.Sandboxes
	switch {
	case tally.Total() == 0:
		return "no sandboxes"
	case v.Unreviewed:
		return "none until reviewed"
	}

	words := text.Number(tally.InSync) + " of " + text.Number(tally.Total())
	if tally.Failing > 0 {
		words += ", " + text.Number(tally.Failing) + " failing"
	}
	return words
}

// Failures words the failed turns, with their share and its interval.
func (v RolloutVersion) Failures() string {
	if v.Share == nil {
		return "no turns reported"
	}
	return fmt.Sprintf("%s of %s: %.1f%% (%.1f%% to %.1f%%)", text.Number(int(v.Failed)), text.Number(int(v.Turns)),
		100*v.Share.Value, 100*v.Share.Low, 100*v.Share.High)
}

// Verdict words what the reported turns show.
func (s *RolloutStatus) Verdict() string {
	d := s.Difference
	if d == nil {
		return "Hosts have not reported turns with both versions, so failures cannot be compared."
	}

	finding := "The turns do not show a difference"
	switch {
	case s.ClearlyWorse:
		finding = "The new version is clearly worse"
	case d.Low > 0:
		finding = "The new version may be worse"
	case d.High < 0:
		finding = "The new version may be better"
	}
	return fmt.Sprintf("%s: %+.1f points of failed turns (95%% interval %+.1f to %+.1f).",
		finding, 100*d.Value, 100*d.Low, 100*d.High)
}
