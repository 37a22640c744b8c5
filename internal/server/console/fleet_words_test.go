package console

import (
	"net/http"
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
)

func TestDescribeReach(t *testing.T) {
	for want, reach := range map[string]fleet.Reach{
		"On for all agents.":                    {ByDefault: true},
		"On for all agents, with 2 exceptions.": {ByDefault: true, Exceptions: 2, Examples: []string{"a", "b"}},
		"Not on for any agent.":                 {},
		"On for a and b only.":                  {Exceptions: 2, Examples: []string{"a", "b"}},
		"On for 1,200 agents.":                  {Exceptions: 1200, Examples: []string{"a", "b", "c"}},
	} {
		if got := describeReach(reach); got != want {
			t.Errorf("got %q, and not %q", got, want)
		}
	}
}

func TestAChoiceCarriesWhatThePageShowed(t *testing.T) {
	states := []gate.AssignmentState{gate.Enabled, gate.Disabled, gate.Unassigned}
	for shown, own := range []store.Choice{store.On, store.Off, store.Unchosen} {
		for i, button := range choicesFor("ops", "pdf", api.Holding{Own: own}).Buttons {
			got, err := parseChoice(button.Value)
			if err != nil || got.To != states[i] || got.Expect != states[shown] || button.IsChosen != (i == shown) {
				t.Errorf("%+v gives %+v, %v", button, got, err)
			}
		}
	}

	for _, damaged := range []string{"", "ops pdf on", "ops pdf maybe off", "ops pdf on maybe"} {
		if _, err := parseChoice(damaged); !hasStatus(err, http.StatusBadRequest) {
			t.Errorf("%q: got %v", damaged, err)
		}
	}
}
