package curator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/scan"
)

// Rollback returns the shelf to a snapshot. For a run's snapshot it takes back only what the
// curator has done since; for a backup, also what agents have changed and what has gone
// missing. Without force it leaves a person's work alone, and new skills in any case.
func (c *Curator) Rollback(ctx context.Context, snap store.Snapshot, o Options) (*Report, error) {
	return c.exclusively(ctx, o.DryRun, func() (*Report, error) {
		if err := c.Store.Fill(ctx, &snap); err != nil {
			return nil, fmt.Errorf("cannot read snapshot %d: %w", snap.ID, err)
		}
		l, r, err := c.begin(ctx, kindRollback, o)
		if err != nil {
			return nil, err
		}
		r.Cap, r.marks, r.Notes = 0, maps.Clone(snap.Stale), []string{}
		r.ReturnsTo = snap.ID
		b := &going{Curator: c, report: r, force: o.Force, now: map[string]*Skill{}, names: map[string]string{}, spare: map[string][]*Skill{}}
		b.reason = fmt.Sprintf("as in snapshot %d of %s", snap.ID, snap.Time.Local().Format(time.DateOnly))
		b.whole = o.Force || snap.Reason == Backup
		if b.left, err = c.leftSince(ctx, snap.Time); err != nil {
			return nil, err
		}
		if err := b.plan(ctx, l, snap.Skills); err != nil {
			return nil, err
		}
		if o.DryRun {
			return r, nil
		}
		return r, c.apply(ctx, l, r, b.changes, snap.ID)
	})
}

// leftSince returns what the curator last left at each path that it has changed since a time.
func (c *Curator) leftSince(ctx context.Context, since time.Time) (map[string]string, error) {
	history, err := c.Store.History(ctx, store.Filter{Since: since})
	left := map[string]string{}
	for _, op := range slices.Backward(history) {
		for _, change := range op.Changes {
			if op.Shelf == c.Shelf.Location() && (op.Actor == gate.CuratorName || op.Action == gate.CuratorRollback.Name()) {
				left[change.Path] = change.New.Tree
			}
		}
	}
	return left, err
}

// asLeft reports whether a path holds what the curator left there.
func (b *going) asLeft(path string) bool {
	tree, changed := b.left[path]
	s := b.now[path]
	return changed && (s == nil && tree == "" || s != nil && s.held.Tree == tree && s.Exempt != pinned)
}

// going is a rollback while it is planned.
type going struct {
	*Curator
	report *Report
	reason string
	force  bool
	whole  bool // it also takes back what others have done
	left   map[string]string

	now     map[string]*Skill   // by path
	names   map[string]string   // the path of each skill on the shelf
	spare   map[string][]*Skill // by tree, those at a path where the snapshot has something else or nothing
	changes []*gate.Checked
}

func (b *going) plan(ctx context.Context, l *Library, was []store.SnapshotSkill) error {
	then := map[string]string{}
	for _, w := range was {
		then[w.Path] = w.Tree
	}
	for _, s := range l.Skills {
		if b.now[s.held.At] = s; s.State != Archived {
			b.names[s.Name] = s.held.At
		}
		if then[s.held.At] == "" && (s.State == Archived || s.Eligible || b.asLeft(s.held.At)) {
			b.spare[s.held.Tree] = append(b.spare[s.held.Tree], s)
		}
	}
	for _, w := range was {
		if err := b.bringBack(ctx, w); err != nil {
			return err
		}
	}
	for _, s := range l.Skills {
		if s.State != Archived && b.asLeft(s.held.At) && slices.Contains(b.spare[s.held.Tree], s) {
			b.report.add(s, Remove, "the curator put it there since; it stays in history").Path = s.held.At
			if _, err := b.take(ctx, s); err != nil {
				return err
			}
		}
	}
	b.noteMarks(l)
	slices.SortStableFunc(b.report.Actions, func(x, y *Action) int { return strings.Compare(x.Name, y.Name) })
	return nil
}

func (b *going) bringBack(ctx context.Context, was store.SnapshotSkill) error {
	s, archived := b.now[was.Path], shelf.IsArchived(was.Path)
	want := gate.OriginOf(was.Version)
	if s != nil {
		if s.held.Tree == was.Tree || archived {
			return nil
		}
		if !b.force && !b.asLeft(was.Path) && (!s.Eligible || !b.whole) {
			b.report.add(s, Keep, "it has changed since, and %s; --force goes back anyway", cmp.Or(s.Exempt, "not by the curator"))
			return nil
		}
		old, err := b.Gate.Reread(b.Shelf, s.held)
		if err != nil {
			return err
		}
		return b.put(ctx, s, was, shelf.Change{Old: old, New: shelf.State{Origin: want}})
	}
	s = &Skill{Name: cmp.Or(was.Name, path.Base(was.Path))}
	i := slices.IndexFunc(b.spare[was.Tree], func(s *Skill) bool { return (s.State == Archived) != archived })
	if other := b.names[was.Name]; !archived && other != "" || b.Gate.Reader(b.Shelf).Has(was.Path) {
		b.report.add(s, Keep, "%s has taken its place since", cmp.Or(other, was.Path))
		return nil
	}
	if i < 0 && (archived && b.isBack(was) || !b.whole && (!b.asLeft(was.Path) || b.wasMoved(was))) {
		b.report.add(s, Keep, "it has been removed or changed since, and not by the curator")
		return nil
	}
	old, err := b.Gate.Reader(b.Shelf).Read(was.Path, was.Name, nil)
	change := shelf.Change{Old: old, New: shelf.State{Origin: want}}
	if err == nil && i >= 0 { // it has only moved
		var moving shelf.State
		s = b.spare[was.Tree][i]
		moving, err = b.take(ctx, s)
		change.New.Tree = moving.Tree
	}
	if err != nil {
		return err
	}
	return b.put(ctx, s, was, change)
}

// wasMoved reports whether the curator put a skill elsewhere, where it is no longer.
func (b *going) wasMoved(was store.SnapshotSkill) bool {
	return slices.Contains(slices.Collect(maps.Values(b.left)), was.Tree)
}

// isBack reports whether an archived skill has returned to the shelf, and been changed or pinned there.
func (b *going) isBack(was store.SnapshotSkill) bool {
	name := was.Name
	if at := strings.LastIndexByte(name, '-'); b.names[name] == "" && at > 0 && strings.Trim(name[at:], "-0123456789") == "" {
		name = name[:at]
	}
	return b.names[name] != ""
}

// take plans the removal of a spare skill.
func (b *going) take(ctx context.Context, s *Skill) (shelf.State, error) {
	b.spare[s.held.Tree] = slices.DeleteFunc(b.spare[s.held.Tree], func(other *Skill) bool { return other == s })
	if b.names[s.Name] == s.held.At {
		delete(b.names, s.Name)
	}
	state, err := b.Gate.Reread(b.Shelf, s.held)
	if err != nil {
		return state, err
	}
	checked, err := b.operation(kindRollback).Check(ctx, shelf.Change{Path: s.held.At, Name: s.held.Record, Old: state})
	b.changes = append(b.changes, checked)
	return state, err
}

func (b *going) put(ctx context.Context, s *Skill, was store.SnapshotSkill, change shelf.Change) (err error) {
	if change.Path, change.Name = was.Path, was.Name; change.New.Tree == nil {
		if change.New.Tree, err = b.Gate.Archived(was.Tree); err != nil {
			return fmt.Errorf("nothing was changed, since %s cannot be brought back: %w", was.Path, err)
		}
	}
	checked, err := b.operation(kindRollback).Check(ctx, change)
	if err != nil {
		return err
	}
	a := b.report.add(s, Restore, "%s", b.reason)
	if a.Path, a.Tree, b.changes = was.Path, was.Tree, append(b.changes, checked); shelf.IsArchived(was.Path) {
		a.Action = Archive
	} else if change.Old.Tree != nil && !b.asLeft(was.Path) {
		a.Reason += "; this reverts a later edit, which stays in history"
	}
	if checked.Scan() != nil && checked.Scan().Verdict != scan.Clean {
		a.Reason += fmt.Sprintf("; the scan's verdict is %s, see: knack scan %s", checked.Scan().Verdict, s.Name)
	}
	return nil
}

func (b *going) noteMarks(l *Library) {
	for _, s := range l.Eligible() {
		then, now := !b.report.marks[s.Name].IsZero(), !l.marks[s.Name].IsZero()
		if then && !now {
			b.report.add(s, MarkStale, "%s", b.reason)
		} else if now && !then {
			b.report.add(s, Revive, "%s", b.reason)
		}
	}
}
