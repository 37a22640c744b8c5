package curator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// ErrNotShared is a name that the commons lacks.
var ErrNotShared = fault.NotFoundf("no skill named")

// ErrInTheWay is a path of the commons that a promotion needs, and that has other files.
var ErrInTheWay = fault.Conflictf("holds something other than the skill")

// NoVersion stands for the version of a skill that the commons lacks.
const NoVersion = "none"

// A Promotion says how a skill is copied into the commons.
type Promotion struct {
	DryRun bool
	Force  bool // whatever the scan says, and whatever lies in the way
	// Version is the skill's, and Replaces is that of its namesake in the commons, as the caller saw them.
	// Either may be "", for any.
	Version, Replaces string
}

// Promote copies a skill into this shelf, the commons, in place of any skill of its name.
func (c *Curator) Promote(ctx context.Context, s *catalog.Skill, how Promotion) (*Change, error) {
	state, leftBehind, err := c.sharedCopy(s)
	if err != nil {
		return nil, err
	}
	// The version is checked after the copy is read, so that no edit can slip in between.
	files, err := s.Shelf.Tree(s.Entry)
	if err != nil {
		return nil, err
	}
	err = ExpectVersion(c.Gate, s.Name, how.Version, files)
	if err != nil {
		return nil, err
	}

	// If a rival promotes the same name meanwhile, its copy is in history by the time that this one replaces it.
	change, err := c.replace(ctx, s.Name, state, how)
	for isRace(err) && ctx.Err() == nil {
		change, err = c.replace(ctx, s.Name, state, how)
	}
	if change != nil {
		change.LeftBehind = leftBehind
	}
	if err != nil || how.DryRun {
		return change, err
	}

	pins, _ := c.Gate.Pins(c.Gate.Shelf(s.Shelf.Path("."))) // pins that cannot be read are not carried over
	if pins[s.Name] {
		return change, c.Gate.SetPin(ctx, c.Actor, c.Shelf, s.Name, true)
	}
	return change, nil
}

func isRace(err error) bool {
	_, changed := errors.AsType[*shelf.ChangedError](err)
	return changed
}

// sharedCopy returns a skill as it should lie in the commons, and the private files that it leaves behind.
func (c *Curator) sharedCopy(s *catalog.Skill) (shelf.State, []private.Omission, error) {
	state, err := c.Gate.Copy(s)
	if err != nil {
		return shelf.State{}, nil, err
	}
	files, leftBehind, err := s.SharedTree()
	if err != nil {
		return shelf.State{}, nil, err
	}
	err = files.CheckCredentials()
	if err != nil {
		return shelf.State{}, nil, err
	}
	state.Tree = files

	// The copy's idle time starts now.
	if state.Authored != nil {
		authored := *state.Authored
		authored.Written = time.Now().UTC()
		state.Authored = &authored
	}

	// Only the original follows its source's updates.
	receipt := state.Receipt
	if receipt != nil && receipt.HasSource() {
		state.Receipt = &origin.Record{
			Source:   receipt.Source,
			Kind:     origin.Copied,
			Digest:   receipt.Digest,
			Revision: receipt.Revision,
		}
	}
	return state, leftBehind, nil
}

// replace writes a skill in the folder of its name, and removes its namesakes in other folders.
func (c *Curator) replace(ctx context.Context, name string, state shelf.State, how Promotion) (*Change, error) {
	operation := c.Gate.Begin(c.Actor, c.Shelf, gate.Promote)
	removals, err := c.checkRemovals(ctx, operation, name, name)
	if err != nil {
		return nil, err
	}
	reader := c.Gate.Reader(c.Shelf)
	old, err := reader.Read(name, name, nil)
	if err != nil {
		return nil, err
	}

	replaced := old.Tree
	if replaced == nil && len(removals) > 0 {
		replaced = removals[0].Change().Old.Tree
	}
	change := &Change{
		Name:     name,
		Status:   "promoted",
		Path:     reader.Path(name),
		DryRun:   how.DryRun,
		Replaces: cmp.Or(replaced.ID(), NoVersion),
	}
	if old.Tree.ID() == state.Tree.ID() && old.Receipt.Equal(state.Receipt) && len(removals) == 0 {
		change.Status = "current"
		return change, nil
	}
	if how.Replaces != "" && how.Replaces != change.Replaces {
		return nil, &StaleError{Name: name + " in the commons", Shown: how.Replaces, Now: change.Replaces}
	}
	if !how.Force && c.isSomethingElse(old.Tree, name) {
		return nil, fault.Hintf(fmt.Errorf("%s %w %s", change.Path, ErrInTheWay, name), "move it, or use --force")
	}
	if replaced != nil {
		change.Status = "replaced"
	}

	checked, err := operation.Check(ctx, shelf.Change{Path: name, Name: name, Old: old, New: state})
	if err != nil {
		return nil, err
	}
	change.Scan = checked.Scan()
	checked.Accept(gate.Consent{Danger: how.Force})
	if how.DryRun {
		change.Blocked = checked.Blocked()
		if replaced != nil {
			change.Patch = tree.Patch(replaced.AsFolder(), state.Tree)
		}
		return change, nil
	}
	if checked.Blocked() {
		return nil, fault.Hintf(fault.Blockedf("the scan's verdict is %s", checked.Scan().Verdict),
			"read the findings with 'knack scan %s', and if they are harmless, use --force", name)
	}

	change.History, err = operation.Commit(ctx, append([]*gate.Checked{checked}, removals...)...)
	return change, err
}

// isSomethingElse reports whether some files are neither a link nor the skill with a name.
func (c *Curator) isSomethingElse(files *tree.Tree, name string) bool {
	if files == nil || files.IsLink() {
		return false
	}
	opened, err := files.Open(name, c.Gate.Limits())
	return err != nil || opened.Name != name
}

// checkRemovals returns the changes that take away the skills of a name, except the one at a path.
func (c *Curator) checkRemovals(
	ctx context.Context, operation gate.Operation, name, except string,
) ([]*gate.Checked, error) {
	namesakes, err := c.namesakes(ctx, name)
	if err != nil {
		return nil, err
	}

	var removals []*gate.Checked
	for _, found := range namesakes {
		if found.At == except {
			continue
		}
		record := found.Record
		if record == except { // those records are about to be the new skill's
			record = ""
		}

		old, err := c.Gate.Reader(c.Shelf).Read(found.At, record, nil)
		if err != nil {
			return nil, err
		}
		checked, err := operation.Check(ctx, shelf.Change{Path: found.At, Name: record, Old: old})
		if err != nil {
			return nil, err
		}
		removals = append(removals, checked)
	}
	return removals, nil
}

// FindShared returns the skill of a name on this shelf, the commons.
func (c *Curator) FindShared(ctx context.Context, name string) (*gate.Surveyed, error) {
	const archived = false
	all, err := c.Gate.List(ctx, c.Shelf, archived)
	if err != nil {
		return nil, err
	}
	for _, found := range all {
		if found.Name == skill.Slug(name) {
			return found, nil
		}
	}
	return nil, c.notShared(name)
}

func (c *Curator) notShared(name string) error {
	return fmt.Errorf("the commons at %s has %w %.80q", c.Shelf.Location(), ErrNotShared, name)
}

// Forget removes a skill from this shelf, the commons. The skill stays in history, and its pin
// stays for an undo. Unless version is "", the skill must be that version.
func (c *Curator) Forget(ctx context.Context, name, version string) (*Change, error) {
	slug := skill.Slug(name)
	operation := c.Gate.Begin(c.Actor, c.Shelf, gate.Forget)
	removals, err := c.checkRemovals(ctx, operation, slug, "")
	if err != nil {
		return nil, err
	}
	if len(removals) == 0 {
		return nil, c.notShared(name)
	}
	err = ExpectVersion(c.Gate, slug, version, removals[0].Change().Old.Tree)
	if err != nil {
		return nil, err
	}

	path := c.Gate.Reader(c.Shelf).Path(removals[0].Change().Path)
	history, err := operation.Commit(ctx, removals...)
	return &Change{Name: slug, Status: "forgotten", Path: path, History: history}, err
}
