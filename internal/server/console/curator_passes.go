package console

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text/fault"
)

// A pass is a job of the curator that is previewed and then applied. Its options are in the query of both the
// preview's address and the form's, so a preview can be reloaded, and always shows the present plan.
type pass struct {
	name string // the last part of both addresses
	run  func(r *request, how api.Pass) (*curator.Report, error)
}

var (
	agePass        = pass{name: "run", run: ageSkills}
	duplicatesPass = pass{name: "duplicates", run: archiveDuplicates}
	rollbackPass   = pass{name: "rollback", run: rollBackCurator}
)

// ageSkills merges nothing, since a model would not make the same merges again after a preview.
func ageSkills(r *request, how api.Pass) (*curator.Report, error) {
	body := &api.RunRequest{Pass: how, Consolidate: new(false)}
	return call(r, api.RunCurator, api.RunInput{Scoped: r.scope(), Body: body})
}

func archiveDuplicates(r *request, how api.Pass) (*curator.Report, error) {
	body := &api.CurateRequest{Pass: how, DuplicatesOnly: true}
	return call(r, api.Curate, api.CurateInput{ShelfInput: r.ownSkills(), Body: body})
}

func rollBackCurator(r *request, how api.Pass) (*curator.Report, error) {
	body := &api.SnapshotRequest{Pass: how, Snapshot: r.number("snapshot"), ToSnapshot: r.param("all") != ""}
	report, err := call(r, api.RollbackShelf, api.SnapshotInput{ShelfInput: r.ownSkills(), Body: body})
	if hasStatus(err, http.StatusNotFound) {
		return nil, fault.NotFoundf("that snapshot is no longer kept; an archived skill can still be restored")
	}
	return report, err
}

func (r *request) passOptions() api.Pass { return api.Pass{Force: r.param("force") != ""} }

func (p pass) preview(r *request) error {
	how := r.passOptions()
	how.DryRun = true
	report, err := p.run(r, how)
	if err != nil {
		return err
	}
	status, err := call(r, api.GetCurator, r.ownSkills())
	if err != nil {
		return err
	}

	query := withoutOutcome(*r.req.URL).Query()
	shown := newReportPage(report)
	shown.Action = r.Base + "curator/" + p.name + "?" + query.Encode()
	shown.Plan = planState(report)
	shown.IsLocked = !r.Admin && (status.Commons || status.PausedByAdmin && report.Kind != curator.KindRollback)

	isSpared := func(action *curator.Action) bool { return action.NeedsForce || action.Status == curator.Held }
	if slices.ContainsFunc(report.Actions, isSpared) {
		query.Set("force", "yes")
		shown.Forced = "?" + query.Encode()
	}
	return show(r, view{Template: "report", Title: "Preview: " + shown.Title, Section: sectionCurator}, shown)
}

func (p pass) apply(r *request) (outcome, error) {
	how := r.passOptions()
	how.Digest = r.field("digest")
	if how.Digest == "" {
		return outcome{}, errDamagedForm
	}

	report, err := p.run(r, how)
	if changed, ok := errors.AsType[*curator.PlanChangedError](err); ok {
		if stale := r.expect(planState(changed.Now)); stale != nil {
			return outcome{}, stale
		}
	}
	if err != nil {
		return outcome{}, err
	}
	if report.ID == 0 {
		return outcome{}, fault.Conflictf("the curator did not finish: %s", report.Error)
	}

	result := outcome{To: fmt.Sprintf("%scurator/reports/%d", r.Base, report.ID)}
	result.Notice = notice{Text: "Done: " + summariseReport(report).Summary + "."}
	if report.Error != "" {
		result.Notice = notice{Text: sentence(report.Error), Failed: true}
	}
	return result, nil
}

// planState has a fact for each skill that a plan changes, so that a stale preview can say what differs.
func planState(report *curator.Report) state {
	plan := state{}
	places := map[string]int{}
	for _, action := range report.Changes() {
		value := actionWordings[action.Action].planned
		if action.From != "" {
			value += " (version " + shortDigest(action.From) + ")"
		}

		if at, isListed := places[action.Name]; isListed {
			plan[at].Value += "; " + value
			continue
		}
		places[action.Name] = len(plan)
		plan = append(plan, fact{Label: action.Name, Value: value})
	}
	return plan
}
