package console

import (
	"strings"
	"testing"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/scan"
)

// An agent cannot propose what the scan blocks, but a later release's scan may block a proposal that waits.
func TestOnlyAProposalThatPassesTheScanCanBeApproved(t *testing.T) {
	canApprove := map[scan.Verdict]bool{scan.Clean: true, scan.Caution: true, scan.Incomplete: false, scan.Danger: false}
	for verdict, want := range canApprove {
		var out strings.Builder
		proposal := waitingProposal{Proposal: &learn.Proposal{ID: 7, Name: "tidy", Verdict: verdict}}
		testkit.Must(t, templates()["inbox"].ExecuteTemplate(&out, "proposal", frame{}.With(proposal)))

		testkit.WantText(t, out.String(), "proposals/7/reject")
		if got := strings.Contains(out.String(), "proposals/7/approve"); got != want {
			t.Errorf("%s: Approve is offered: %t", verdict, got)
		}
		if !want {
			testkit.WantText(t, out.String(), "verdict is "+string(verdict)+", so this cannot be approved")
		}
	}
}
