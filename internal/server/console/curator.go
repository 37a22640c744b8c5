package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/storage/store"
)

func curatorRoutes() routes {
	return routes{
		pages: map[string]handler{
			"curator":                    showCurator,
			"curator/reports/{id}":       showReport,
			"curator/preview/run":        agePass.preview,
			"curator/preview/duplicates": duplicatesPass.preview,
			"curator/preview/rollback":   rollbackPass.preview,
			"curator/archive/{name}":     showArchived,
		},
		forms: map[string]action{
			"curator/pause":                  pauseCurator,
			"curator/resume":                 resumeCurator,
			"curator/backup":                 createSnapshot,
			"curator/run":                    agePass.apply,
			"curator/duplicates":             duplicatesPass.apply,
			"curator/rollback":               rollbackPass.apply,
			"curator/archive/{name}/restore": restoreSkill,
		},
	}
}

const curatedPerPage = 25

type curatorPage struct {
	api.CuratorStatus
	Settings config.Curator
	Schedule state
	IsLocked bool      // an admin has paused it, and this person cannot change that
	DueAt    time.Time // zero unless the next run lies ahead
	Pinned   int

	Pager        pager
	Archive      []archivedRow
	ArchivePager pager
	Reports      []reportSummary
	Snapshots    []snapshotRow
}

// A snapshotRow is a snapshot, with why it was created.
type snapshotRow struct {
	store.Snapshot
	Occasion string
}

var snapshotOccasions = map[string]string{
	curator.Backup:       "Created by hand",
	curator.KindRun:      "Before a run",
	curator.KindCurate:   "Before a clean-up",
	curator.KindRollback: "Before a rollback",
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

	p := curatorPage{
		CuratorStatus: status,
		Settings:      settings,
		Schedule:      curatorSchedule(status),
		IsLocked:      status.PausedByAdmin && !r.Admin,
	}
	if status.NextRun.After(time.Now()) {
		p.DueAt = status.NextRun
	}
	for _, report := range reports {
		p.Reports = append(p.Reports, summariseReport(report))
	}
	for _, snapshot := range status.Snapshots {
		p.Snapshots = append(p.Snapshots, snapshotRow{Snapshot: snapshot, Occasion: snapshotOccasions[snapshot.Reason]})
	}

	skills := curatedSkills(status.Skills)
	for _, s := range skills {
		if s.Pinned {
			p.Pinned++
		}
	}
	p.Skills, p.Pager = paginate(r, curatedPerPage, skills)

	p.Archive, p.ArchivePager, err = r.archivedRows(status.Skills)
	if err != nil {
		return err
	}
	return show(r, view{Template: "curator", Title: "Curator", Section: sectionCurator}, p)
}

// curatedSkills returns the skills in use that an agent wrote or that are pinned: the stale first, then the pinned.
func curatedSkills(all []*curator.Skill) []*curator.Skill {
	skills := slices.DeleteFunc(slices.Clone(all), func(s *curator.Skill) bool {
		return s.State == curator.Archived || !s.Authored && !s.Pinned
	})

	rank := func(s *curator.Skill) int {
		switch {
		case s.State == curator.Stale:
			return 0
		case s.Pinned:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(skills, func(a, b *curator.Skill) int { return rank(a) - rank(b) })
	return skills
}

// curatorSchedule is what Pause and Resume depend on.
func curatorSchedule(status api.CuratorStatus) state {
	runs := "on"
	if status.PausedByAdmin {
		runs = "paused by an admin"
	} else if status.Paused {
		runs = "paused"
	}
	return state{{Label: "Scheduled runs", Value: runs}}
}

func pauseCurator(r *request) (outcome, error) {
	return r.switchSchedule(api.Pause, "Scheduled runs are paused.")
}

func resumeCurator(r *request) (outcome, error) {
	return r.switchSchedule(api.Resume, "Scheduled runs are no longer paused.")
}

func (r *request) switchSchedule(route *api.Route[api.Scoped, api.CuratorStatus], message string) (outcome, error) {
	status, err := call(r, api.GetCurator, r.ownSkills())
	if err != nil {
		return outcome{}, err
	}
	if err := r.expect(curatorSchedule(status)); err != nil {
		return outcome{}, err
	}
	if _, err := call(r, route, r.scope()); err != nil {
		return outcome{}, err
	}
	return r.done(notice{Text: message}), nil
}

func createSnapshot(r *request) (outcome, error) {
	backup, err := call(r, api.TakeBackup, r.ownSkills())
	if err != nil {
		return outcome{}, err
	}
	return r.done(notice{Text: fmt.Sprintf("Snapshot %d is created.", backup.Snapshot), Warnings: backup.Notes}), nil
}
