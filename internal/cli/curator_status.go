package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/curator"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/text"
)

type curatorStatus struct {
	Agent     string           `json:"agent"`
	Path      string           `json:"path"`
	Enabled   bool             `json:"enabled"`
	Paused    bool             `json:"paused"`
	Waiting   string           `json:"waiting,omitempty"` // why no run is due now
	NextRun   time.Time        `json:"nextRun,omitzero"`  // at the earliest
	LastRun   *curator.Report  `json:"lastRun"`
	Active    int              `json:"active"`
	Stale     int              `json:"stale"`
	Archived  int              `json:"archived"`
	Eligible  int              `json:"eligible"`
	Snapshots []store.Snapshot `json:"snapshots"`
	Skills    []*curator.Skill `json:"skills"`
}

func runCuratorStatus(ctx context.Context, s *session) error {
	c, err := tierChoice("").curator(ctx, s, true)
	if err != nil {
		return err
	}
	l, err := c.Survey(ctx, time.Now())
	schedule, scheduleErr := s.app.Schedule(ctx, s.agent, app.CuratorJob)
	last, reportErr := c.Report(ctx, 0)
	snapshots, snapshotErr := c.Gate.Store.Snapshots(ctx, c.Place.Dir)
	if err := cmp.Or(err, scheduleErr, reportErr, snapshotErr); err != nil {
		return err
	}
	status := curatorStatus{
		s.agent, c.Place.Dir, schedule.Enabled, schedule.Paused, schedule.Wait(time.Now()), schedule.Next(), last,
		l.Count(curator.Active), l.Count(curator.Stale), l.Count(curator.Archived), len(l.Eligible()), snapshots, l.Skills,
	}
	takeIf(status.Waiting == curator.FirstLook, &status.Waiting, "Its first interval starts when a server or 'run --if-due' first looks.")
	for _, note := range l.Notes {
		s.warn(note)
	}
	if s.json {
		return printJSON(s.output, status)
	}
	row := func(label, format string, args ...any) {
		s.line(span{bold, pad(label, len("Snapshots"))}, span{plain, fmt.Sprintf(format, args...)})
	}
	const minute = "2006-01-02 15:04"
	row("Shelf", "%s, of the agent %s", s.short(status.Path), s.agent)
	row("Skills", "%d active, %d stale, %d archived; it may touch %d", status.Active, status.Stale, status.Archived, status.Eligible)
	if last == nil {
		row("Last run", "None yet.")
	} else {
		row("Last run", "%s %s, %s, with %s; see: knack curator report %d", last.Time.Local().Format(minute), last.Kind, last.Status, text.Count(len(last.Actions), "action"), last.ID)
	}
	row("Next run", "%s", cmp.Or(status.Waiting, "It is due."))
	for i, snap := range snapshots {
		label := ""
		takeIf(i == 0, &label, "Snapshots")
		row(label, "%d  %s  %s", snap.ID, snap.Time.Local().Format(minute), snap.Reason)
	}
	return nil
}
