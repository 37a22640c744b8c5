package console

import (
	"fmt"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/learn/curator"
)

func curatorRoutes() routes {
	return routes{
		pages: map[string]handler{
			"curator":                   showCurator,
			"curator/reports/{id}":      showReport,
			"curator/previews/{result}": showPassPreview,
		},
		forms: map[string]action{
			"curator/pause":         pauseCurator,
			"curator/resume":        resumeCurator,
			"curator/backup":        createSnapshot,
			"curator/run":           runCurator,
			"curator/curate":        findDuplicates,
			"curator/rollback":      rollBack,
			"skills/{name}/restore": restoreSkill,
		},
	}
}

const (
	curatedPerPage = 25
	snapshotsShown = 10
)

var reportView = view{Template: "report", Title: "Report", Section: sectionCurator}

type curatorPage struct {
	api.CuratorStatus
	Settings config.Curator
	Reports  []*curator.Report
	Pager    pager
}

func (r *request) ownSkills() api.ShelfInput { return api.ShelfInput{Scoped: r.scope()} }

func showCurator(r *request) error {
	status, err := call(r, api.GetCurator, r.ownSkills())
	if err != nil {
		return err
	}
	settings, err := call(r, api.GetCuratorSettings, r.scope())
	if err != nil {
		return err
	}
	reports, err := call(r, api.ListReports, api.ReportsInput{ShelfInput: r.ownSkills()})
	if err != nil {
		return err
	}

	p := curatorPage{CuratorStatus: status, Settings: settings, Reports: reports}
	p.Skills, p.Pager = paginate(r, curatedPerPage, curatedSkills(status.Skills))
	p.Snapshots = status.Snapshots[:min(len(status.Snapshots), snapshotsShown)]
	return show(r, view{Template: "curator", Title: "Curator", Section: sectionCurator}, p)
}

// curatedSkills keeps the skills that the curator may act on, or has acted on: stale, archived, and then active.
func curatedSkills(skills []*curator.Skill) []*curator.Skill {
	skills = slices.DeleteFunc(skills, func(s *curator.Skill) bool { return !s.Eligible && s.State == curator.Active })

	order := []curator.State{curator.Stale, curator.Archived, curator.Active}
	slices.SortStableFunc(skills, func(a, b *curator.Skill) int {
		return slices.Index(order, a.State) - slices.Index(order, b.State)
	})
	return skills
}

type reportPage struct {
	*curator.Report
	Previewed    string // the form's action that a preview is of
	FromSnapshot int64  // the snapshot that a previewed rollback returns to
}

func showReport(r *request) error {
	report, err := call(r, api.GetReport, api.ReportInput{ShelfInput: r.ownSkills(), ID: r.number("id")})
	if err != nil {
		return err
	}
	return show(r, reportView, reportPage{Report: report})
}

func showPassPreview(r *request) error {
	p, err := kept[reportPage](r)
	if err != nil {
		return err
	}
	return show(r, reportView, p)
}

func pauseCurator(r *request) (outcome, error) {
	if _, err := call(r, api.Pause, r.scope()); err != nil {
		return outcome{}, err
	}
	return outcome{To: r.Base + "curator", Notice: notice{Text: "Scheduled runs are paused."}}, nil
}

func resumeCurator(r *request) (outcome, error) {
	if _, err := call(r, api.Resume, r.scope()); err != nil {
		return outcome{}, err
	}
	return outcome{To: r.Base + "curator", Notice: notice{Text: "Scheduled runs are on again."}}, nil
}

func createSnapshot(r *request) (outcome, error) {
	backup, err := call(r, api.TakeBackup, r.ownSkills())
	if err != nil {
		return outcome{}, err
	}
	return outcome{To: r.Base + "curator", Notice: notice{Text: fmt.Sprintf("Snapshot %d is created.", backup.Snapshot)}}, nil
}

// pass asks for a preview, unless the form is the one that confirms a preview.
func (r *request) pass() api.Pass { return api.Pass{DryRun: !r.checked("apply")} }

func runCurator(r *request) (outcome, error) {
	report, err := call(r, api.RunCurator, api.RunInput{Scoped: r.scope(), Body: &api.RunRequest{Pass: r.pass()}})
	if err != nil {
		return outcome{}, err
	}
	return r.finishPass("run", report)
}

func findDuplicates(r *request) (outcome, error) {
	in := api.CurateInput{ShelfInput: r.ownSkills(), Body: &api.CurateRequest{Pass: r.pass()}}
	report, err := call(r, api.Curate, in)
	if err != nil {
		return outcome{}, err
	}
	return r.finishPass("curate", report)
}

func rollBack(r *request) (outcome, error) {
	body := &api.SnapshotRequest{Pass: r.pass(), Snapshot: r.number("snapshot")}
	report, err := call(r, api.RollbackShelf, api.SnapshotInput{ShelfInput: r.ownSkills(), Body: body})
	if err != nil {
		return outcome{}, err
	}
	return r.finishPass("rollback", report)
}

// finishPass leads to a stored report. A preview, or a pass that failed, is kept only for the session.
func (r *request) finishPass(action string, report *curator.Report) (outcome, error) {
	if report.ID == 0 || report.Error != "" {
		p := reportPage{Report: report, Previewed: action, FromSnapshot: r.number("snapshot")}
		return keep(r, r.Base+"curator/previews", p)
	}
	address := fmt.Sprintf("%scurator/reports/%d", r.Base, report.ID)
	return outcome{To: address, Notice: notice{Text: "It is done."}}, nil
}

func restoreSkill(r *request) (outcome, error) {
	name := r.skillName()
	change, err := call(r, api.Restore, api.RestoreInput{NameInput: r.named(name)})
	if err != nil {
		return outcome{}, err
	}
	return r.finishMove(change, name+" is back.")
}

// finishMove ends an action that moved a skill to or from the archive or the commons.
func (r *request) finishMove(change *curator.Change, message string) (outcome, error) {
	return r.done(r.undoable(message, change.History)), nil
}
