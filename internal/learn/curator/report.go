package curator

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/storage/store"
)

// What becomes of a run, and of each of its actions.
const (
	Done      = "done"
	Planned   = "planned"   // in a dry run
	Proposed  = "proposed"  // it waits for a person to start a run
	Held      = "held"      // an action that is over the cap
	Skipped   = "skipped"   // a run that was not due
	Running   = "running"   // or was cut off, and has yet to be concluded
	Cancelled = "cancelled" // and so changed nothing
	Failed    = "failed"
)

// What an action does.
const (
	MarkStale = "stale"
	Revive    = "revive"
	Archive   = "archive"
	Merge     = "merge"
	Restore   = "restore"
	Remove    = "remove"
	Keep      = "keep" // nothing, where a person might expect something
)

// A Report says what a run did, and why.
type Report struct {
	ID        int64     `json:"id,omitempty"` // 0 if it was not stored
	Kind      string    `json:"kind"`         // run, curate or rollback
	Time      time.Time `json:"time"`
	AsOf      time.Time `json:"asOf,omitzero"`
	Path      string    `json:"path"`
	Status    string    `json:"status"`
	DryRun    bool      `json:"dryRun"`
	Skills    int       `json:"skills"` // how many were on the shelf before the run
	Eligible  int       `json:"eligible"`
	Cap       int       `json:"cap,omitempty"`
	Snapshot  int64     `json:"snapshot,omitempty"` // the snapshot that takes the run back
	ReturnsTo int64     `json:"returnsTo,omitempty" doc:"For a rollback, the snapshot that it was given."`
	OnlyRun   bool      `json:"onlyRun,omitempty" doc:"The rollback takes back only the run that took that snapshot."`
	Digest    string    `json:"digest,omitempty" doc:"Identifies the plan. Send a dry run's to do exactly that."`
	History   int64     `json:"history,omitempty"`
	Actions   []*Action `json:"actions"`
	Notes     []string  `json:"notes"`
	Error     string    `json:"error,omitempty"` // of the command that it comes from, and not stored
	// DuplicatesOnly says that a curate left unused skills alone.
	DuplicatesOnly bool `json:"duplicatesOnly,omitempty"`
	// Confidence is of each eligible skill, in a report of curate.
	Confidence map[string]float64 `json:"confidence,omitempty"`

	marks store.Marks // the stale skills, as they are to be after the run
}

// An Action is what a run does with one skill.
type Action struct {
	Name   string `json:"name"`
	Action string `json:"action"`
	Status string `json:"status"`
	Reason string `json:"reason"`
	// Path is where in the shelf the action writes, and Tree is what that path then holds.
	Path string `json:"path,omitempty"`
	Tree string `json:"version,omitempty"`
	From string `json:"from,omitempty" doc:"The version of the skill before the action."`
	// NeedsForce marks a skill that a rollback keeps, and that a forced one would revert.
	NeedsForce bool `json:"needsForce,omitempty"`

	skill *Skill
}

func (r *Report) add(s *Skill, kind, reason string) *Action {
	action := &Action{Name: s.Name, Action: kind, Status: Planned, Reason: reason, skill: s}
	r.Actions = append(r.Actions, action)
	return action
}

func (r *Report) sortActions() {
	slices.SortStableFunc(r.Actions, func(a, b *Action) int { return strings.Compare(a.Name, b.Name) })
}

// settle gives a report a status, and the same to all that it still plans.
func (r *Report) settle(status string) {
	r.Status = status
	for _, a := range r.Actions {
		if a.Status == Planned {
			a.Status = status
		}
	}
}

// Skip returns the report of a run that did not start.
func (c *Curator) Skip(why string) *Report {
	return &Report{
		Kind:    KindRun,
		Time:    time.Now().UTC().Truncate(time.Millisecond),
		Path:    c.Shelf.Location(),
		Status:  Skipped,
		Actions: []*Action{},
		Notes:   []string{why},
	}
}

const (
	reportVersion = 1
	keptReports   = 30
	keptSnapshots = 10 // of each kind
)

type storedReport struct {
	Version int `json:"version"`
	*Report
	Marks store.Marks `json:"marks,omitempty"`
}

// save stores a report, and gives it an ID if it has none. A running one keeps its marks, for a recovery.
func (c *Curator) save(ctx context.Context, report *Report) error {
	stored := storedReport{Version: reportVersion, Report: report}
	if report.Status == Running {
		stored.Marks = report.marks
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}

	row := store.Report{ID: report.ID, JSON: string(data)}
	report.ID, err = c.Store.PutReport(ctx, c.Shelf.Location(), row, keptReports)
	return err
}

// reportsOf returns those of a shelf's reports that can be read, the latest first.
func (c *Curator) reportsOf(ctx context.Context, location string) ([]*Report, error) {
	ids, err := c.Store.ReportIDs(ctx, location)
	if err != nil {
		return nil, err
	}

	var reports []*Report
	for _, id := range ids {
		report, _ := c.Report(ctx, id)
		if report != nil {
			reports = append(reports, report)
		}
	}
	return reports, nil
}

// Report returns the report with an ID, or for 0 the shelf's latest. It is nil if there is none.
func (c *Curator) Report(ctx context.Context, id int64) (*Report, error) {
	row, err := c.Store.Report(ctx, c.Shelf.Location(), id)
	if err != nil || row == nil {
		return nil, err
	}

	report := &Report{}
	stored := storedReport{Report: report}
	err = json.Unmarshal([]byte(row.JSON), &stored)
	if err != nil || stored.Version != reportVersion {
		return nil, fmt.Errorf("report %d is damaged, or from a newer knack", row.ID)
	}
	report.ID = row.ID
	report.marks = stored.Marks
	return report, nil
}
