package console

import (
	"errors"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/text/fault"
)

func rolloutRoutes() routes {
	return routes{
		forms: map[string]action{
			"fleet/skills/{id}/rollout/start":  startRollout,
			"fleet/skills/{id}/rollout/widen":  widenRollout,
			"fleet/skills/{id}/rollout/finish": finishRollout,
			"fleet/skills/{id}/rollout/abort":  abortRollout,
		},
	}
}

// A rolloutTab shows a registered skill's present or last rollout. Status is nil if it has had none.
type rolloutTab struct {
	Status *fleet.RolloutStatus
	Shown  state
}

// IsRunning reports whether the rollout is under way.
func (t rolloutTab) IsRunning() bool {
	return t.Status != nil && t.Status.State == fleet.RolloutRunning
}

// EndedBy words who ended the rollout.
func (t rolloutTab) EndedBy() string { return describeActor(t.Status.EndedBy) }

func (r *request) loadRollout() (rolloutTab, error) {
	status, err := call(r, api.GetRollout, r.registeredID())
	if _, hasNone := errors.AsType[*fleet.NoRolloutError](err); err != nil && !hasNone {
		return rolloutTab{}, err
	}

	tab := rolloutTab{Status: status, Shown: state{{Label: "Rollout", Value: "none under way"}}}
	if tab.IsRunning() {
		tab.Shown = state{
			{Label: "Rollout", Value: "to " + status.Audience},
			{Label: "New version", Value: shortDigest(status.New.Version)},
		}
	}
	return tab, nil
}

// expectRollout names the rollout of the skill in the path, if that is as the form's page showed it.
func (r *request) expectRollout() (api.RolloutInput, error) {
	in := api.RolloutInput{SkillInput: r.registeredID()}
	tab, err := r.loadRollout()
	if err != nil {
		return in, err
	}
	if tab.IsRunning() {
		in.Rollout = tab.Status.Rollout
	}
	return in, r.expect(tab.Shown)
}

func (r *request) postedAudience() (fleet.RolloutAudience, error) {
	audience := fleet.RolloutAudience{Groups: strings.Fields(strings.ReplaceAll(r.field("groups"), ",", " "))}
	typed := r.trimmedField("percent")
	if typed == "" {
		return audience, nil
	}

	percent, err := strconv.Atoi(typed)
	if err != nil {
		return audience, fault.Invalidf("the percent is a whole number from 1 to 100")
	}
	audience.Percent = percent
	return audience, nil
}

func startRollout(r *request) (outcome, error) {
	shown, err := r.expectRollout()
	if err != nil {
		return outcome{}, err
	}
	audience, err := r.postedAudience()
	if err != nil {
		return outcome{}, err
	}

	body := fleet.RolloutRequest{
		RolloutAudience: audience,
		Path:            r.trimmedField("path"),
		AutoAbort:       r.checked("auto-abort"),
	}
	step, err := call(r, api.StartRollout, api.StartRolloutInput{SkillInput: shown.SkillInput, Body: body})
	if err != nil {
		return outcome{}, err
	}
	return r.done(r.undoable(shown.ID+" is rolling out to "+step.Status.Audience+".", step.History)), nil
}

func widenRollout(r *request) (outcome, error) {
	shown, err := r.expectRollout()
	if err != nil {
		return outcome{}, err
	}
	audience, err := r.postedAudience()
	if err != nil {
		return outcome{}, err
	}

	step, err := call(r, api.WidenRollout, api.WidenRolloutInput{RolloutInput: shown, Body: audience})
	if err != nil {
		return outcome{}, err
	}
	return r.done(r.undoable(shown.ID+" is rolling out to "+step.Status.Audience+".", step.History)), nil
}

func finishRollout(r *request) (outcome, error) { return r.endRollout(api.FinishRollout, "new") }

func abortRollout(r *request) (outcome, error) { return r.endRollout(api.AbortRollout, "old") }

func (r *request) endRollout(route *api.Route[api.RolloutInput, api.RolloutStep], version string) (outcome, error) {
	shown, err := r.expectRollout()
	if err != nil {
		return outcome{}, err
	}
	step, err := call(r, route, shown)
	if err != nil {
		return outcome{}, err
	}
	return r.done(r.undoable("Every agent that has "+shown.ID+" gets the "+version+" version.", step.History)), nil
}
