package console

import (
	"fmt"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/config"
	"github.com/knack/knack/internal/curator"
)

type curatorStatus struct {
	api.CuratorStatus
	Settings config.Curator
	Reports  []*curator.Report
	Pager    pager
}

func curatorPage(v *visit) {
	in := api.ShelfInput{Scoped: v.scope()}
	p := curatorStatus{CuratorStatus: call(v, api.GetCurator, in), Settings: call(v, api.GetCuratorSettings, v.scope()), Reports: call(v, api.ListReports, in)}
	// Those that it may act on, or has: the stale first, and then the archived.
	order := []curator.State{curator.Stale, curator.Archived, curator.Active}
	p.Skills = slices.DeleteFunc(p.Skills, func(s *curator.Skill) bool { return !s.Eligible && s.State == curator.Active })
	slices.SortStableFunc(p.Skills, func(a, b *curator.Skill) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	p.Skills, p.Pager = paged(v, "page", 25, p.Skills)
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

var passes = map[string]*api.Route[api.PassInput, *curator.Report]{"run": api.RunCurator, "curate": api.Curate, "rollback": api.RollbackShelf}

// curate makes a dry run of any pass first.
func curate(v *visit) {
	in, action, to := api.ShelfInput{Scoped: v.scope()}, v.r.PathValue("action"), v.Base+"curator"
	var message string
	switch action {
	case "pause":
		call(v, api.Pause, in)
		message = "Scheduled runs are paused."
	case "resume":
		call(v, api.Resume, in)
		message = "Scheduled runs are on again."
	case "backup":
		message = fmt.Sprintf("Snapshot %d is taken.", call(v, api.TakeBackup, in).Snapshot)
	default:
		pass := &api.Pass{DryRun: !v.checked("apply"), Snapshot: v.number("snapshot")}
		if passes[action] == nil {
			v.err = errNoAction
		}
		r := call(v, passes[action], api.PassInput{ShelfInput: in, Body: pass})
		if v.err == nil && (r.ID == 0 || r.Error != "") {
			show(v, "report", "curator", "Report", reportPage{r, action, pass.Snapshot})
			return
		} else if v.err == nil {
			to, message = fmt.Sprint(to, "/reports/", r.ID), "It is done."
		}
	}
	v.done(to, notice{Text: message})
}
