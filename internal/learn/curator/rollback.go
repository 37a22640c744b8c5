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

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/scan"
)

// Rollback takes back the run that took a snapshot, and nothing that happened before or after that run.
// For a backup, or with [Options.ToSnapshot], it returns the whole shelf to the snapshot: it takes back all
// later runs, what agents have changed and what has gone missing. Without force it leaves a person's work
// alone, and new skills in any case.
func (c *Curator) Rollback(ctx context.Context, snapshot store.Snapshot, opts Options) (*Report, error) {
	release, err := c.lock(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer release()

	err = c.Store.ReadSnapshot(ctx, &snapshot)
	if err != nil {
		return nil, fmt.Errorf("cannot read snapshot %d: %w", snapshot.ID, err)
	}
	library, report, err := c.begin(ctx, KindRollback, opts)
	if err != nil {
		return nil, err
	}
	report.Cap = 0
	report.Notes = []string{}
	report.ReturnsTo = snapshot.ID
	report.OnlyRun = snapshot.Reason != Backup && !opts.ToSnapshot

	plan := &rollbackPlan{Curator: c, report: report, force: opts.Force, undoesAll: opts.Force || !report.OnlyRun}
	if report.OnlyRun {
		err = plan.takeBackRun(ctx, library, snapshot)
	} else {
		err = plan.returnTo(ctx, library, snapshot)
	}
	if err != nil {
		return nil, err
	}
	plan.reportMarks(library)
	report.sortActions()

	err = report.seal(opts)
	if err != nil || opts.DryRun {
		return report, err
	}
	return report, c.apply(ctx, library, report, plan.changes, snapshot.ID)
}

// writtenSince returns the tree that the curator last left at each path which it has changed since
// a time. The tree is "" where it left nothing.
func (c *Curator) writtenSince(ctx context.Context, since time.Time) (map[string]string, error) {
	history, err := c.historySince(ctx, since)
	if err != nil {
		return nil, err
	}

	written := map[string]string{}
	for _, op := range history {
		isCurators := op.Actor == gate.CuratorName || op.Action == gate.CuratorRollback.Name()
		if !isCurators {
			continue
		}
		for _, change := range op.Changes {
			written[change.Path] = change.New.Tree
		}
	}
	return written, nil
}

// A rollbackPlan works out the changes that return a shelf, or the paths that one run changed, to a snapshot.
type rollbackPlan struct {
	*Curator
	report    *Report
	reason    string            // of most actions
	force     bool              // a person's work is taken back too
	undoesAll bool              // what others than the curator have done is taken back too
	written   map[string]string // by path, the tree that is to be taken back; "" where the curator left nothing

	present   map[string]*Skill   // by path
	livePaths map[string]string   // by name, of the skills that are not archived
	movable   map[string][]*Skill // by tree, the skills at paths that the snapshot lacks
	changes   []*gate.Checked
}

func (p *rollbackPlan) takeBackRun(ctx context.Context, library *Library, snapshot store.Snapshot) error {
	run, err := p.runAfter(ctx, snapshot, library.marks)
	if err != nil {
		return err
	}
	p.written = run.written
	p.reason = "it was so before the run that is taken back"

	isUntouched := func(was store.SnapshotSkill) bool { return !run.paths[was.Path] }
	err = p.build(ctx, library, slices.DeleteFunc(snapshot.Skills, isUntouched))
	p.report.marks = run.marksWithout(library.marks, p.report.Actions)
	return err
}

func (p *rollbackPlan) returnTo(ctx context.Context, library *Library, snapshot store.Snapshot) error {
	written, err := p.writtenSince(ctx, snapshot.Time)
	if err != nil {
		return err
	}
	p.written = written
	p.reason = fmt.Sprintf("it was so in snapshot %d", snapshot.ID)
	p.report.marks = maps.Clone(snapshot.Stale)
	return p.build(ctx, library, snapshot.Skills)
}

func (p *rollbackPlan) build(ctx context.Context, library *Library, snapshot []store.SnapshotSkill) error {
	p.index(library, snapshot)
	for _, was := range snapshot {
		err := p.bringBack(ctx, was)
		if err != nil {
			return err
		}
	}

	// What the curator has added, and has not just been moved back, is a merge.
	for _, s := range library.Skills {
		if s.State == Archived || !p.isAsCuratorLeft(s.surveyed.At) || !slices.Contains(p.movable[s.surveyed.Tree], s) {
			continue
		}
		action := p.report.add(s, Remove, "the curator put it there since; it stays in history")
		action.Path = s.surveyed.At
		_, err := p.takeAway(ctx, s)
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *rollbackPlan) index(library *Library, snapshot []store.SnapshotSkill) {
	inSnapshot := map[string]bool{}
	for _, was := range snapshot {
		inSnapshot[was.Path] = was.Tree != ""
	}

	p.present = map[string]*Skill{}
	p.livePaths = map[string]string{}
	p.movable = map[string][]*Skill{}
	for _, s := range library.Skills {
		at := s.surveyed.At
		p.present[at] = s
		if s.State != Archived {
			p.livePaths[s.Name] = at
		}
		isInScope := !p.report.OnlyRun || p.written[at] == s.surveyed.Tree
		if isInScope && !inSnapshot[at] && (s.State == Archived || s.Eligible || p.isAsCuratorLeft(at)) {
			p.movable[s.surveyed.Tree] = append(p.movable[s.surveyed.Tree], s)
		}
	}
}

// isAsCuratorLeft reports whether the curator has changed a path since the snapshot, and nobody
// has changed or pinned it after that.
func (p *rollbackPlan) isAsCuratorLeft(path string) bool {
	tree, wasWritten := p.written[path]
	if !wasWritten {
		return false
	}
	s := p.present[path]
	if s == nil {
		return tree == ""
	}
	return s.surveyed.Tree == tree && s.Exempt != exemptPinned
}

// bringBack plans the return of one skill of the snapshot.
func (p *rollbackPlan) bringBack(ctx context.Context, was store.SnapshotSkill) error {
	s := p.present[was.Path]
	if s == nil {
		return p.refill(ctx, was)
	}
	if s.surveyed.Tree == was.Tree || shelf.IsArchived(was.Path) {
		return nil
	}

	mayRevert := p.force || p.isAsCuratorLeft(was.Path) || s.Eligible && p.undoesAll
	if !mayRevert {
		why := cmp.Or(s.Exempt, "not by the curator")
		action := p.report.add(s, Keep, "it has changed since, and "+why)
		action.NeedsForce = true
		return nil
	}
	old, err := p.Gate.Reread(p.Shelf, s.surveyed)
	if err != nil {
		return err
	}
	return p.write(ctx, s, was, old, nil)
}

// refill plans the return of a skill to a path that has no skill now.
func (p *rollbackPlan) refill(ctx context.Context, was store.SnapshotSkill) error {
	gone := &Skill{Name: cmp.Or(was.Name, path.Base(was.Path))}
	wasArchived := shelf.IsArchived(was.Path)
	reader := p.Gate.Reader(p.Shelf)

	namesake := p.livePaths[was.Name]
	if !wasArchived && namesake != "" || reader.Has(was.Path) {
		p.report.add(gone, Keep, cmp.Or(namesake, was.Path)+" has taken its place since")
		return nil
	}

	// The skill may only have moved into the archive, or out of it.
	moved := slices.IndexFunc(p.movable[was.Tree], func(s *Skill) bool { return (s.State == Archived) != wasArchived })
	if moved < 0 && !p.mayRecreate(was) {
		p.report.add(gone, Keep, "it has been moved, changed or removed since")
		return nil
	}

	old, err := reader.Read(was.Path, was.Name, nil)
	if err != nil {
		return err
	}
	if moved < 0 {
		return p.write(ctx, gone, was, old, nil)
	}

	s := p.movable[was.Tree][moved]
	state, err := p.takeAway(ctx, s)
	if err != nil {
		return err
	}
	return p.write(ctx, s, was, old, state.Tree)
}

// mayRecreate reports whether a skill that is nowhere on the shelf should come back from its archive.
func (p *rollbackPlan) mayRecreate(was store.SnapshotSkill) bool {
	if shelf.IsArchived(was.Path) && p.hasLiveNamesake(was) {
		return false // it has been restored, and then changed or pinned
	}
	if p.undoesAll {
		return true
	}

	// If the curator moved the skill, then someone else has removed it from its new place.
	wasMoved := slices.Contains(slices.Collect(maps.Values(p.written)), was.Tree)
	return p.isAsCuratorLeft(was.Path) && !wasMoved
}

// hasLiveNamesake takes an archived skill, whose name may end in the number of its generation.
func (p *rollbackPlan) hasLiveNamesake(archived store.SnapshotSkill) bool {
	if p.livePaths[archived.Name] != "" {
		return true
	}
	name, isNumbered := strings.CutSuffix(strings.TrimRight(archived.Name, "0123456789"), "-")
	return isNumbered && p.livePaths[name] != ""
}

// takeAway plans the removal of a movable skill, and returns what it holds.
func (p *rollbackPlan) takeAway(ctx context.Context, s *Skill) (shelf.State, error) {
	found := s.surveyed
	p.movable[found.Tree] = slices.DeleteFunc(p.movable[found.Tree], func(other *Skill) bool { return other == s })
	if p.livePaths[s.Name] == found.At {
		delete(p.livePaths, s.Name)
	}

	state, err := p.Gate.Reread(p.Shelf, found)
	if err != nil {
		return shelf.State{}, err
	}
	checked, err := p.operation(KindRollback).Check(ctx, shelf.Change{Path: found.At, Name: found.Record, Old: state})
	if err != nil {
		return shelf.State{}, err
	}
	p.changes = append(p.changes, checked)
	return state, nil
}

// write plans to put a skill of the snapshot over what its path holds. Nil files are read from the archives.
func (p *rollbackPlan) write(
	ctx context.Context, s *Skill, was store.SnapshotSkill, old shelf.State, files *tree.Tree,
) error {
	if files == nil {
		archived, err := p.Gate.Archived(was.Tree)
		if err != nil {
			return fmt.Errorf("nothing was changed, since %s cannot be brought back: %w", was.Path, err)
		}
		files = archived
	}

	restored := shelf.State{Tree: files, Origin: gate.OriginOf(was.Version)}
	checked, err := p.operation(KindRollback).Check(ctx, shelf.Change{
		Path: was.Path,
		Name: was.Name,
		Old:  old,
		New:  restored,
	})
	if err != nil {
		return err
	}
	p.changes = append(p.changes, checked)

	action := p.report.add(s, Restore, p.reason)
	action.Path = was.Path
	action.Tree = was.Tree
	if shelf.IsArchived(was.Path) {
		action.Action = Archive
	} else if old.Tree != nil && !p.isAsCuratorLeft(was.Path) {
		action.Reason += "; this reverts a later edit, which stays in history"
	}
	if checked.Scan() != nil && checked.Scan().Verdict != scan.Clean {
		action.Reason += fmt.Sprintf("; the scan's verdict is %s", checked.Scan().Verdict)
	}
	return nil
}

// reportMarks adds an action for each skill that becomes stale again, or stops being so.
func (p *rollbackPlan) reportMarks(library *Library) {
	for _, s := range library.Eligible() {
		wasStale := !p.report.marks[s.Name].IsZero()
		isStale := !library.marks[s.Name].IsZero()
		if wasStale && !isStale {
			p.report.add(s, MarkStale, p.reason)
		} else if isStale && !wasStale {
			p.report.add(s, Revive, p.reason)
		}
	}
}
