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

	"github.com/knack/knack/internal/disk"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/scan"
)

// Rollback returns the shelf to a snapshot. Without force it leaves alone what is not
// eligible, and it never takes away a skill that came later, unless a merge made it.
func (c *Curator) Rollback(ctx context.Context, snap store.Snapshot, o Options) (*Report, error) {
	return c.exclusively(ctx, o.DryRun, func() (*Report, error) {
		if err := c.Gate.Store.Fill(ctx, &snap); err != nil {
			return nil, fmt.Errorf("cannot read snapshot %d: %w", snap.ID, err)
		}
		l, r, err := c.begin(ctx, "rollback", o)
		if err != nil {
			return nil, err
		}
		r.Cap, r.marks, r.Notes = 0, maps.Clone(snap.Stale), []string{}
		b := &going{Curator: c, report: r, force: o.Force, now: map[string]*Skill{}, names: map[string]string{}, spare: map[string][]*Skill{}}
		b.reason = fmt.Sprintf("as in snapshot %d of %s", snap.ID, snap.Time.Local().Format(time.DateOnly))
		if err := b.plan(ctx, l, snap.Skills); err != nil {
			return nil, err
		}
		if o.DryRun {
			return r, nil
		}
		return r, c.apply(ctx, l, r, b.changes, snap.ID)
	})
}

// going is a rollback while it is planned.
type going struct {
	*Curator
	report *Report
	reason string
	force  bool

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
		if then[s.held.At] == "" && (s.State == Archived || s.Eligible) {
			b.spare[s.held.Tree] = append(b.spare[s.held.Tree], s)
		}
	}
	for _, w := range was {
		if err := b.bringBack(ctx, w); err != nil {
			return err
		}
	}
	for _, s := range l.Skills {
		if s.Eligible && s.held.Authored.Merged && slices.Contains(b.spare[s.held.Tree], s) {
			b.report.add(s, Remove, "a merge made it since; it stays in history").Path = s.held.At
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
		if !s.Eligible && !b.force {
			b.report.add(s, Keep, "it has changed since, and %s; --force goes back anyway", s.Exempt)
			return nil
		}
		old, err := b.Gate.Reread(b.Place, s.held)
		if err != nil {
			return err
		}
		return b.put(ctx, s, was, shelf.Change{Old: old, New: shelf.State{Origin: want}})
	}
	s = &Skill{Name: cmp.Or(was.Name, path.Base(was.Path))}
	i := slices.IndexFunc(b.spare[was.Tree], func(s *Skill) bool { return (s.State == Archived) != archived })
	if other := b.names[was.Name]; !archived && other != "" || disk.Exists(b.Gate.Reader(b.Place).Path(was.Path)) {
		b.report.add(s, Keep, "%s has taken its place since", cmp.Or(other, was.Path))
		return nil
	}
	if archived && i < 0 && b.isBack(was) {
		return nil
	}
	old, err := b.Gate.Reader(b.Place).Read(was.Path, was.Name, nil)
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
	state, err := b.Gate.Reread(b.Place, s.held)
	if err != nil {
		return state, err
	}
	checked, err := b.Gate.Return(ctx, shelf.Change{Path: s.held.At, Name: s.held.Record, Old: state})
	b.changes = append(b.changes, checked)
	return state, err
}

func (b *going) put(ctx context.Context, s *Skill, was store.SnapshotSkill, change shelf.Change) (err error) {
	if change.Path, change.Name = was.Path, was.Name; change.New.Tree == nil {
		if change.New.Tree, err = b.Gate.Archives.Get(was.Tree); err != nil {
			return fmt.Errorf("nothing was changed, since %s cannot be brought back: %w", was.Path, err)
		}
	}
	checked, err := b.Gate.Return(ctx, change)
	if err != nil {
		return err
	}
	a := b.report.add(s, Restore, "%s", b.reason)
	if a.Path, a.Tree, b.changes = was.Path, was.Tree, append(b.changes, checked); shelf.IsArchived(was.Path) {
		a.Action = Archive
	} else if checked.Scan != nil && checked.Scan.Verdict != scan.Clean {
		a.Reason += fmt.Sprintf("; the scan's verdict is %s, see: knack scan %s", checked.Scan.Verdict, s.Name)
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
