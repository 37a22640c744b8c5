package console

import (
	"fmt"
	"maps"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// applySource makes the registry match a source that the gateway fetches, once the person has seen the plan.
func applySource(r *request) (outcome, error) {
	req := api.ApplyRequest{Source: r.trimmedField("source")}
	req.Prune = r.checked("prune")
	if req.Source == "" {
		return outcome{}, fault.Invalidf("type the address of a repository, or a folder on the gateway")
	}

	plan, err := call(r, api.PlanFleet, api.ApplyInput{Body: req})
	if err != nil {
		return outcome{}, err
	}
	if plan.IsEmpty() {
		return r.done(notice{Text: "There is nothing to change for that source."}), nil
	}
	if q := askToApply(plan); !r.agreed(q) {
		return r.ask(q)
	}

	req.Expect = plan.Checksum
	applied, err := call(r, api.ApplyFleet, api.ApplyInput{Body: req})
	if err != nil {
		return outcome{}, err
	}
	return r.done(r.undoable("The source is applied: "+applied.Summary()+".", applied.History)), nil
}

func askToApply(plan fleet.ApplyPlan) question {
	const mostNamed = 20

	q := question{
		Title:  "Apply " + plan.Source + "?",
		Text:   []string{"This is one change, which you can undo: " + plan.Summary() + "."},
		Facts:  state{{Label: "Checksum of the plan", Value: fmt.Sprintf("%.16s", plan.Checksum)}},
		Button: "Apply",
	}
	if plan.Commit != "" {
		q.Facts = append(q.Facts, fact{Label: "Commit", Value: plan.Commit})
	}
	for _, planned := range plan.Skills {
		q.Text = append(q.Text, describePlanned(planned)...)
	}
	if len(plan.NewAgents) > 0 {
		q.Text = append(q.Text, "New agents: "+text.ShortList(plan.NewAgents, mostNamed)+".")
	}
	for _, setting := range plan.Settings {
		q.Text = append(q.Text, fmt.Sprintf("%s: from %s to %s.", setting.Label, setting.Before, setting.After))
	}
	if len(plan.Kept) > 0 {
		q.Text = append(q.Text, "Not in the source, and kept: "+text.ShortList(plan.Kept, mostNamed)+".")
	}
	for _, warning := range plan.Warnings {
		q.Text = append(q.Text, "Note: "+warning+".")
	}
	return q
}

// describePlanned returns a paragraph on what happens to a skill, and one for each thing to beware of.
func describePlanned(planned fleet.PlannedSkill) []string {
	const mostNamed = 10

	changed := slices.Sorted(maps.Keys(planned.Fields))
	for _, file := range planned.Files {
		changed = append(changed, file.Path)
	}
	said := planned.ID + ": " + planned.Action
	if len(changed) > 0 {
		said += " " + text.ShortList(changed, mostNamed)
	}
	if planned.Trust == catalog.Community {
		said += ". It is a third party's, and reaches no sandbox until you review it"
	}

	paragraphs := []string{said + "."}
	if planned.Scan != nil {
		for _, finding := range planned.Scan.Findings {
			paragraphs = append(paragraphs, fmt.Sprintf("%s, %s:%d: %s (%s).",
				planned.ID, finding.File, finding.Line, finding.Message, finding.Severity))
		}
	}
	for _, trigger := range planned.SelfRunning {
		paragraphs = append(paragraphs, planned.ID+" runs this by itself: "+trigger.Detail)
	}
	return paragraphs
}
