package install

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

// A MoveRequest says which skills go where.
type MoveRequest struct {
	Skills  []string // names, or full paths
	To      stack.Destination
	Version string // the tree that a person was shown, or "" for any
	DryRun  bool
}

// A mover plans and makes the moves of one command.
type mover struct {
	*Manager
	*homes
	request MoveRequest
	to      *openShelf
	taken   map[string]string // what has each name on the shelf, with the moves that are planned
}

// A move is the plan for one skill.
type move struct {
	*movable
	outcome *Outcome
	leaves  shelf.Change
	arrives shelf.Change
	others  []*gate.Checked // all but the arrival
}

// Move takes skills to the user's own folder or to the library, with their records, and mends the clients' links.
// It overwrites nothing, and one undo reverses all of it.
func (ms *Managers) Move(ctx context.Context, m *Manager, request MoveRequest) (*Report, error) {
	if !ms.CanMove(m.Agent) {
		return nil, fault.Invalidf("the agent %s has no folders of its own to move skills between", m.Agent)
	}
	to, err := ms.Shelf(m.Agent, request.To)
	if err != nil {
		return nil, err
	}
	if err := m.settle(ctx, m.Shelves...); err != nil {
		return nil, err
	}

	mv := &mover{Manager: m, request: request, taken: map[string]string{}}
	mv.homes, err = ms.openHomes(ctx, m)
	if err != nil {
		return nil, err
	}
	mv.to, err = m.open(ctx, to, gate.Move)
	if err != nil {
		return nil, err
	}
	for _, entry := range mv.to.entries {
		mv.taken[entry.Name] = mv.to.reader.Path(entry.Path)
	}

	report, moves := mv.planAll(ctx)
	if request.DryRun || len(moves) == 0 || m.Postponed != nil && m.Postponed() {
		return report, ctx.Err()
	}
	return report, mv.commit(ctx, moves, report)
}

// CanMove reports whether an agent has both a folder of its own and a library.
func (ms *Managers) CanMove(agent string) bool {
	folders := ms.Folders
	return agent == catalog.DefaultAgent && folders.Discover && !folders.InDatabase && folders.Scope != stack.Shared
}

func (mv *mover) planAll(ctx context.Context) (*Report, []*move) {
	report := &Report{Skills: []*Outcome{}}
	var moves []*move
	seen := map[string]bool{}

	for _, named := range mv.request.Skills {
		o := &Outcome{Name: named, DryRun: mv.request.DryRun}
		found, err := mv.find(ctx, named)
		if err == nil && seen[found.location()] {
			continue
		}
		report.Skills = append(report.Skills, o)
		if err != nil {
			o.fail(Failed, err)
			continue
		}
		seen[found.location()] = true

		planned := &move{movable: found, outcome: o}
		if err := mv.plan(ctx, planned); err != nil {
			o.fail(Refused, err)
			o.Links = nil
		} else if o.Status == Moved {
			mv.taken[found.Name] = o.Path
			moves = append(moves, planned)
		}
	}
	return report, mv.keepTogether(moves)
}

func (mv *mover) plan(ctx context.Context, planned *move) error {
	o := planned.outcome
	o.Name = planned.Name
	o.Status = Moved
	o.From = planned.location()

	if err := mv.planChanges(planned); err != nil {
		return err
	}
	o.Path = mv.to.reader.Path(planned.arrives.Path)
	o.describe(planned.arrives.New)
	if planned.isOn(mv.to) && mv.to.Scope != Library {
		o.Status = Current
		return nil
	}

	if err := mv.planLinks(ctx, planned); err != nil {
		return err
	}
	if planned.isOn(mv.to) && len(o.Links) == 0 {
		o.Status = Current
		return nil
	}
	o.Warnings = append(o.Warnings, mv.hidingWarnings(mv.to.Shelf, o.Name, planned.arrives.New)...)
	return mv.checkArrival(ctx, planned)
}

// planChanges reads the skill and its new place, and works out what each holds afterwards.
func (mv *mover) planChanges(planned *move) error {
	from := planned.from
	record := gate.RecordName(from.reader, &planned.entry)
	old, err := from.reader.Read(planned.entry.Path, record, from.lock)
	if err != nil {
		return err
	}
	if old.Tree == nil || !planned.hasVersion(mv.request.Version) {
		return &shelf.ChangedError{Path: planned.location()}
	}
	planned.leaves = shelf.Change{Path: planned.entry.Path, Name: record, Old: old}

	next := shelf.State{Tree: old.Tree}
	next.Receipt = planned.receiptAfter(old)
	next.Authored = old.Authored
	if planned.isOn(mv.to) {
		planned.arrives = shelf.Change{Path: planned.entry.Path, Name: record, Old: old, New: next}
		return nil
	}

	entry := planned.entry
	entry.Path = path.Base(entry.Path)
	planned.arrives = shelf.Change{Path: entry.Path, Name: gate.RecordName(mv.to.reader, &entry), New: next}
	planned.arrives.New.Tree, err = withAbsoluteLinks(old.Tree, planned.location())
	if err != nil {
		return err
	}
	planned.arrives.Old, err = mv.to.reader.Read(entry.Path, planned.arrives.Name, nil)
	if err != nil {
		return err
	}
	return mv.checkFree(planned)
}

// checkFree refuses a place or a name that anything has but a link to the skill itself.
func (mv *mover) checkFree(planned *move) error {
	target := mv.to.reader.Path(planned.arrives.Path)
	occupants := []string{mv.taken[planned.Name], mv.taken[target]}
	if disk.Exists(target) {
		occupants = append(occupants, target)
	}

	for _, occupant := range occupants {
		if occupant != "" && !sameFile(occupant, planned.location()) {
			return fault.Conflictf("%s is in the way, and nothing was overwritten; remove or rename one of the two",
				occupant)
		}
	}
	mv.taken[target] = target
	return nil
}

// receiptAfter returns the record that a skill has outside any project, with no client yet.
func (planned *move) receiptAfter(old shelf.State) *origin.Record {
	known := old.Known()
	if known == nil {
		// What shows a linked skill to be a third party's lies behind the link, and stays there.
		isLinked := old.Tree.IsLink() || planned.HasLinkedDocument()
		if planned.IsThirdParty() && !isLinked {
			return gate.CopyReceipt(old.Tree)
		}
		return nil
	}

	receipt := *known.Unpatched() // away from its lock, a patch is an edit like any other
	receipt.Clients = nil
	if old.Receipt != nil {
		receipt.Author = old.Receipt.Author
	}
	if receipt.Kind == string(source.Path) {
		receipt.Source = planned.from.specOf(known).Location
	}
	return &receipt
}

// withAbsoluteLinks returns a skill's files with the links that leave it spelled so that they work from anywhere.
func withAbsoluteLinks(files *tree.Tree, location string) (*tree.Tree, error) {
	top := disk.RealPath(location)
	moved := slices.Clone(files.Files)
	for i, file := range moved {
		target := string(file.Content)
		switch {
		case file.Mode.IsRegular() || file.Mode.IsDir():
		case file.Path == ".":
			moved[i].Content = []byte(top)
		case !filepath.IsAbs(target):
			target = filepath.Join(top, filepath.Dir(file.Path), target)
			if !disk.IsWithin(top, target) {
				moved[i].Content = []byte(target)
			}
		}
	}
	return tree.New(moved)
}

// checkArrival has the gate look at the skill in its new place, and asks a person what it must.
func (mv *mover) checkArrival(ctx context.Context, planned *move) error {
	o := planned.outcome
	checked, err := mv.to.operation.CheckArrival(ctx, planned.arrives, planned.isAccepted)
	if err != nil {
		return err
	}
	if checked.Blocked() {
		o.Scan = checked.Scan()
	}
	if checked.Blocked() && o.Scan.Verdict == scan.Danger {
		return fault.Blockedf("the scan's verdict is danger, so it stays where it is; remove what the scan found")
	}

	// In the user's own folder, clients run it in every project.
	if mv.to.Scope != Library && (planned.IsThirdParty() || planned.inProject) {
		checked.LinkToClient()
		o.SelfRunning = checked.Triggers()
	}
	o.checked = []*gate.Checked{checked}
	return mv.permit(ctx, mv.to, o, Options{DryRun: mv.request.DryRun})
}

// commit puts each skill in its new place before it takes any away, and goes back if a later step fails.
func (mv *mover) commit(ctx context.Context, moves []*move, report *Report) error {
	var arrivals, others []*gate.Checked
	for _, planned := range moves {
		arrivals = append(arrivals, planned.outcome.checked...)
		others = append(others, planned.others...)
	}

	ids, err := mv.Gate.CommitTogether(ctx, append(arrivals, others...))
	if err != nil {
		err = mv.goBack(ctx, ids, err)
		for _, planned := range moves {
			planned.outcome.fail(Failed, err)
			planned.outcome.Links = nil
		}
		return ctx.Err()
	}

	report.History = ids[:min(len(ids), 1)]
	for _, planned := range moves {
		if len(ids) > 0 {
			planned.outcome.History = ids[0]
		}
		mv.relinkMoved(planned)
	}
	return nil
}

func (mv *mover) goBack(ctx context.Context, made []int64, cause error) error {
	if len(made) == 0 {
		return cause
	}
	_, _, err := mv.Undo(context.WithoutCancel(ctx), made[0], gate.UndoOptions{})
	if err != nil {
		return errors.Join(cause, fmt.Errorf("a copy stays in %s: %w", mv.to.Location(), err))
	}
	return cause
}
