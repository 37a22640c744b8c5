package origin

import (
	"fmt"
	"testing"
)

func TestAPercentChoosesItsShareAndOnlyAdds(t *testing.T) {
	const agents = 10_000
	had := make([]bool, agents)

	// The counts are exact, since a release that chose other agents would move them during a rollout.
	for _, step := range []struct{ percent, want int }{{0, 0}, {1, 104}, {10, 973}, {50, 4937}, {100, agents}} {
		rollout := Rollout{Percent: step.percent}
		chosen := 0
		for i := range agents {
			has := rollout.Includes("deploy", fmt.Sprint("agent-", i), nil)
			if had[i] && !has {
				t.Fatalf("agent-%d lost the version at %d%%", i, step.percent)
			}
			had[i] = has
			if has {
				chosen++
			}
		}
		if chosen != step.want {
			t.Errorf("%d%% chose %d agents, want %d", step.percent, chosen, step.want)
		}
	}
}
