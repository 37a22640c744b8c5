package api

import (
	"context"
	"encoding/json"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/tools"
)

// A TurnOutcome says how a turn ended, without any of its text.
type TurnOutcome struct {
	Skills []string `json:"skills" maxItems:"100" doc:"The names of the skills that the turn loaded."`
	Failed bool     `json:"failed"`
}

// A TurnOutcomeInput reports a turn that has ended.
type TurnOutcomeInput struct {
	Scoped
	Body TurnOutcome
}

// OutcomeCounted answers a report of an outcome.
type OutcomeCounted struct {
	Counted int `json:"counted" doc:"For how many rollouts the turn counts."`
}

// ReportOutcome counts a turn for the rollouts of the skills that it loaded. It stores nothing for other skills.
var ReportOutcome = define(&Route[TurnOutcomeInput, OutcomeCounted]{
	ID:      "report-outcome",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/outcomes",
	Role:    Agent,
	Summary: "Report whether a turn failed, for the rollouts of the skills that it loaded",
	Handle:  reportOutcome,
})

func reportOutcome(ctx context.Context, c *Call, in *TurnOutcomeInput) (OutcomeCounted, error) {
	view, err := c.view(ctx)
	if err != nil {
		return OutcomeCounted{}, err
	}

	failed := map[*shelf.Entry]bool{}
	for _, name := range in.Body.Skills {
		if entry := registeredEntry(view, name); entry != nil {
			failed[entry] = in.Body.Failed
		}
	}
	counted, err := c.App.Rollouts.AddTurn(ctx, c.Agent, failed)
	return OutcomeCounted{Counted: counted}, err
}

// registeredEntry returns the version of a registered skill that a name means to an agent, or nil.
func registeredEntry(view *catalog.View, name string) *shelf.Entry {
	s, err := view.Find(name, catalog.Person)
	if err != nil || s.Tier != catalog.Assigned && s.Tier != catalog.Bundled {
		return nil
	}
	return s.Entry
}

// failures says of each registered skill that the turn loaded whether the turn failed after that. Unless the host
// says how the turn ended, it failed if any later call did.
func (t TurnReport) failures(view *catalog.View) map[*shelf.Entry]bool {
	failed := map[*shelf.Entry]bool{}
	noteLoad := func(name string) {
		if entry := registeredEntry(view, name); entry != nil && !failed[entry] {
			failed[entry] = orZero(t.Failed)
		}
	}

	if t.Started != "" {
		noteLoad(t.Started)
	}
	for _, call := range t.Calls {
		switch {
		case call.Failed && t.Failed == nil:
			for entry := range failed {
				failed[entry] = true
			}
		case !call.Failed && tools.Canonical(call.Tool) == tools.LoadSkill:
			var args struct{ Name string }
			_ = json.Unmarshal(call.Arguments, &args) // arguments that cannot be read name no skill
			noteLoad(args.Name)
		}
	}
	return failed
}
