package console

import (
	"fmt"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/learn/curator"
)

type curatorStatus struct {
	api.CuratorStatus
	Settings config.Curator
	Reports  []*curator.Report
	Pager    pager
}

func curatorPage(v *visit) {
	in := api.ShelfInput{Scoped: v.scope()}
	p := curatorStatus{CuratorStatus: call(v, api.GetCurator, in), Settings: call(v, api.GetCuratorSettings, v.scope()), Reports: call(v, api.ListReports, api.ReportsInput{ShelfInput: in})}
	// Those that it may act on, or has: the stale first, and then the archived.
	order := []curator.State{curator.Stale, curator.Archived, curator.Active}
	p.Skills = slices.DeleteFunc(p.Skills, func(s *curator.Skill) bool { return !s.Eligible && s.State == curator.Active })
	slices.SortStableFunc(p.Skills, func(a, b *curator.Skill) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	p.Skills, p.Pager = paged(v, 25, p.Skills)
	p.Snapshots = p.Snapshots[:min(len(p.Snapshots), 10)]
	show(v, "curator", "curator", "Curator", p)
}

type reportPage struct {
	*curator.Report
	// Again is the action that a dry run previews, and From the snapshot of a rollback.
	Again string
	From  int64
}

func report(v *visit) {
	show(v, "report", "curator", "Report", reportPage{Report: call(v, api.GetReport, api.ReportInput{ShelfInput: api.ShelfInput{Scoped: v.scope()}, ID: v.number("id")})})
}

// curate makes a dry run of any pass first.
func curate(v *visit) {
	in, action, to := api.ShelfInput{Scoped: v.scope()}, v.r.PathValue("action"), v.Base+"curator"
	var message string
	switch action {
	case "pause":
		call(v, api.Pause, in.Scoped)
		message = "Scheduled runs are paused."
	case "resume":
		call(v, api.Resume, in.Scoped)
		message = "Scheduled runs are on again."
	case "backup":
		message = fmt.Sprintf("Snapshot %d is taken.", call(v, api.TakeBackup, in).Snapshot)
	default:
		r := startPass(v, action, in)
		if v.err == nil && (r.ID == 0 || r.Error != "") {
			show(v, "report", "curator", "Report", reportPage{r, action, v.number("snapshot")})
			return
		} else if v.err == nil {
			to, message = fmt.Sprint(to, "/reports/", r.ID), "It is done."
		}
	}
	v.done(to, notice{Text: message})
}

func startPass(v *visit, action string, in api.ShelfInput) *curator.Report {
	switch pass := (api.Pass{DryRun: !v.checked("apply")}); action {
	case "run":
		return call(v, api.RunCurator, api.RunInput{Scoped: in.Scoped, Body: &api.RunRequest{Pass: pass}})
	case "curate":
		return call(v, api.Curate, api.CurateInput{ShelfInput: in, Body: &api.CurateRequest{Pass: pass}})
	case "rollback":
		return call(v, api.RollbackShelf, api.SnapshotInput{ShelfInput: in, Body: &api.SnapshotRequest{Pass: pass, Snapshot: v.number("snapshot")}})
	}
	v.err = errNoAction
	return nil
}
