package curator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/internal/text/fault"
)

// Options are one run's.
type Options struct {
	AsOf   time.Time // the zero one is now
	DryRun bool
	Force  bool // lifts the cap
	// Propose stores the plan as a report, and changes no skill.
	Propose bool
	// Prune is for curate on the commons. A private shelf is always pruned.
	Prune bool
	// Merger is nil unless the run consolidates.
	Merger *Merger
}

// Run ages skills, and may consolidate them. It can return both a report and an error.
func (c *Curator) Run(ctx context.Context, o Options) (*Report, error) {
	if c.Commons {
		return c.Skip("The library is the commons, which never ages; 'knack curate' removes duplicates from it."), nil
	}
	return c.exclusively(ctx, o.DryRun, func() (*Report, error) {
		var merges []*merge
		var mergeErr error
		if o.Merger != nil && !o.Propose {
			// First, since the model may take minutes, in which skills are used and edited.
			if merges, mergeErr = c.consolidate(ctx, o); mergeErr != nil {
				merges, mergeErr = nil, fmt.Errorf("nothing was merged: %w", mergeErr)
			}
		}
		l, r, err := c.begin(ctx, kindRun, o)
		if err != nil {
			return nil, err
		}
		if mergeErr != nil {
			r.Notes = append(r.Notes, mergeErr.Error())
		}
		merges, merged, room := r.admit(l, merges, o.room(r))
		c.age(l, r, merged)
		r.limit(l, room)
		return r, cmp.Or(c.carryOut(ctx, l, r, merges, o), mergeErr)
	})
}

// Curate prunes skills whose confidence has decayed, and archives near-duplicates.
func (c *Curator) Curate(ctx context.Context, o Options) (*Report, error) {
	return c.exclusively(ctx, o.DryRun, func() (*Report, error) {
		l, r, err := c.begin(ctx, kindCurate, o)
		if err != nil {
			return nil, err
		}
		c.tidy(l, r, o.Prune || !c.Commons)
		r.limit(l, o.room(r))
		return r, c.carryOut(ctx, l, r, nil, o)
	})
}

func (o Options) room(r *Report) int {
	if o.Force {
		return math.MaxInt
	}
	return r.Cap
}

func (c *Curator) begin(ctx context.Context, kind string, o Options) (*Library, *Report, error) {
	now := time.Now().Truncate(time.Millisecond) // as it is stored
	l, err := c.Survey(ctx, cmp.Or(o.AsOf, now))
	if err != nil {
		return nil, nil, err
	}
	return l, &Report{
		Kind: kind, Time: now.UTC(), AsOf: o.AsOf.UTC(), Path: c.Shelf.Location(), Status: Planned, DryRun: o.DryRun, Actions: []*Action{}, Notes: l.Notes,
		Skills: len(l.Skills) - l.Count(Archived), Eligible: len(l.Eligible()), Cap: capOf(l),
	}, nil
}

func (c *Curator) carryOut(ctx context.Context, l *Library, r *Report, merges []*merge, o Options) error {
	var leaving []*Action
	for _, m := range merges {
		r.Actions = append(r.Actions, m.actions...)
	}
	for _, a := range r.Actions {
		if a.Action == Archive && a.Status == Planned {
			leaving = append(leaving, a)
		}
	}
	if o.DryRun {
		return nil
	}
	if o.Propose && len(r.Actions) > 0 {
		r.settle(Proposed)
		r.Notes = append(r.Notes, "Clients read this folder by themselves, so knack may not have seen every use. Nothing was changed; 'knack curator run' applies this.")
		return c.save(ctx, r)
	}
	changes, err := c.archiving(ctx, c.operation(r.Kind), l, leaving)
	if err != nil {
		return c.cancel(ctx, r, err)
	}
	var all []*gate.Checked
	for _, m := range merges {
		all = append(all, m.checked) // first, so that nothing is archived without it
	}
	return c.apply(ctx, l, r, append(all, changes...), 0)
}

// archiving returns the changes that move skills to the archive, each to a place of its own.
func (c *Curator) archiving(ctx context.Context, operation gate.Operation, l *Library, leaving []*Action) ([]*gate.Checked, error) {
	last, taken := map[string]int{}, map[string]bool{}
	for _, h := range l.held {
		if h.Archived() {
			last[h.Name] = max(last[h.Name], generation(h))
		}
	}
	w := c.Gate.Reader(c.Shelf)
	for _, a := range leaving {
		for n := last[a.Name] + 1; a.Path == "" || taken[a.Path] || w.Has(a.Path); n++ {
			a.Path = archivePath(a.Name, n)
		}
		a.Tree, taken[a.Path] = a.skill.held.Tree, true
	}
	changes := make([]*gate.Checked, 2*len(leaving))
	return changes, parallel.Try(len(leaving), func(i int) error {
		a := leaving[i]
		state, err := c.Gate.Reread(c.Shelf, a.skill.held)
		if err != nil {
			return err
		}
		if changes[2*i], err = c.putting(ctx, operation, a.Path, path.Base(a.Path), state); err != nil {
			return err
		}
		changes[2*i+1], err = operation.Check(ctx, shelf.Change{Path: a.skill.held.At, Name: a.skill.held.Record, Old: state})
		return err
	})
}

// putting returns the change that puts a known skill where nothing is.
func (c *Curator) putting(ctx context.Context, operation gate.Operation, path, record string, state shelf.State) (*gate.Checked, error) {
	w := c.Gate.Reader(c.Shelf)
	old, err := w.Read(path, record, nil) // which may have the records of one deleted by hand
	if err == nil && old.Tree != nil {
		err = fault.Conflictf("%s is in the way, and is not overwritten; remove or rename it first", w.Path(path))
	}
	if err != nil {
		return nil, err
	}
	if state.Receipt == nil && !state.ByAgent() { // it may have been moved by hand, and left its receipt
		state.Receipt = old.Receipt
	}
	return operation.Check(ctx, shelf.Change{Path: path, Name: record, Old: old, New: state})
}
