package curator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/knack/knack/internal/gate"
)

// Options say how one run, curate or rollback goes.
type Options struct {
	// AsOf is the time at which idleness is judged. The zero time means now.
	AsOf   time.Time
	DryRun bool
	// Force lifts the cap on archiving, and lets a rollback undo a person's work.
	Force bool
	// Propose stores the plan as a report, and changes no skill.
	Propose bool
	// Prune has curate archive unused skills in the commons too. An agent's own shelf is always pruned.
	Prune bool
	// DuplicatesOnly has curate prune nothing.
	DuplicatesOnly bool
	// ToSnapshot has a rollback return all skills to a run's snapshot, and not take back only that run.
	ToSnapshot bool
	// Digest is that of a preview. Unless it is "", any other plan fails with a [PlanChangedError].
	Digest string
	// Merger is nil unless the run consolidates.
	Merger *Merger
}

// room returns how many skills may be archived.
func (o Options) room(report *Report) int {
	if o.Force {
		return math.MaxInt
	}
	return report.Cap
}

// Run ages skills, and may consolidate them. It can return both a report and an error.
func (c *Curator) Run(ctx context.Context, opts Options) (*Report, error) {
	if c.Commons {
		return c.Skip("The library is the commons, which never ages; 'knack curate' removes duplicates from it."), nil
	}
	release, err := c.permitAndLock(ctx, KindRun, opts)
	if err != nil {
		return nil, err
	}
	defer release()

	// The model goes before the survey, since it may take minutes, in which skills are used and edited.
	var merges []*merge
	var mergeErr error
	if opts.Merger != nil && !opts.Propose {
		merges, err = c.consolidate(ctx, opts)
		if err != nil {
			mergeErr = fmt.Errorf("nothing was merged: %w", err)
		}
	}

	library, report, err := c.begin(ctx, KindRun, opts)
	if err != nil {
		return nil, err
	}
	if mergeErr != nil {
		report.Notes = append(report.Notes, mergeErr.Error())
	}
	merges, room := report.admitMerges(library, merges, opts.room(report))
	c.planAgeing(library, report, merges)
	report.applyCap(library, room)

	err = c.carryOut(ctx, library, report, merges, opts)
	if err != nil {
		return report, err
	}
	return report, mergeErr
}

// Curate archives the skills whose confidence has decayed, and near-duplicates.
func (c *Curator) Curate(ctx context.Context, opts Options) (*Report, error) {
	release, err := c.permitAndLock(ctx, KindCurate, opts)
	if err != nil {
		return nil, err
	}
	defer release()

	library, report, err := c.begin(ctx, KindCurate, opts)
	if err != nil {
		return nil, err
	}
	report.DuplicatesOnly = opts.DuplicatesOnly
	prune := !opts.DuplicatesOnly && (opts.Prune || !c.Commons)
	c.planCurate(library, report, prune)
	report.applyCap(library, opts.room(report))
	return report, c.carryOut(ctx, library, report, nil, opts)
}

// permitAndLock asks the gate first, so that a run which it would refuse calls no model and marks nothing.
func (c *Curator) permitAndLock(ctx context.Context, kind string, opts Options) (release func(), err error) {
	if !opts.DryRun {
		err = c.operation(kind).Permit(ctx)
		if err != nil {
			return nil, err
		}
	}
	return c.lock(ctx, opts)
}

// begin surveys the shelf, and starts a report that has no action yet.
func (c *Curator) begin(ctx context.Context, kind string, opts Options) (*Library, *Report, error) {
	now := time.Now().Truncate(time.Millisecond) // as it is stored
	library, err := c.Survey(ctx, cmp.Or(opts.AsOf, now))
	if err != nil {
		return nil, nil, err
	}

	report := &Report{
		Kind:     kind,
		Time:     now.UTC(),
		AsOf:     opts.AsOf.UTC(),
		Path:     c.Shelf.Location(),
		Status:   Planned,
		DryRun:   opts.DryRun,
		Skills:   library.live(),
		Eligible: len(library.Eligible()),
		Cap:      capOf(library),
		Actions:  []*Action{},
		Notes:    library.Notes,
	}
	return library, report, nil
}

// carryOut makes what a report plans, unless the options say to only plan.
func (c *Curator) carryOut(ctx context.Context, library *Library, report *Report, merges []*merge, opts Options) error {
	// The merges are committed first, so that no member is archived without its merge.
	var changes []*gate.Checked
	for _, m := range merges {
		report.Actions = append(report.Actions, m.actions...)
		changes = append(changes, m.checked)
	}

	err := report.seal(opts)
	if err != nil || opts.DryRun {
		return err
	}
	if opts.Propose && len(report.Actions) > 0 {
		report.settle(Proposed)
		report.Notes = append(report.Notes, "Clients read this folder by themselves, so knack may not have seen "+
			"every use. Nothing was changed.")
		return c.save(ctx, report)
	}

	moves, err := c.checkArchiving(ctx, library, report)
	if err != nil {
		return c.cancel(ctx, report, err)
	}
	return c.apply(ctx, library, report, append(changes, moves...), 0)
}
