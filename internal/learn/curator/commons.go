package curator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// Promote copies a skill into this shelf, the commons, in place of any of its name.
func (c *Curator) Promote(ctx context.Context, s *catalog.Skill, force bool) (*Change, error) {
	state, err := c.Gate.Copy(s)
	if err != nil {
		return nil, err
	}
	var omitted []private.Omission
	state.Tree, omitted, err = s.SharedTree()
	if err != nil {
		return nil, err
	}
	err = state.Tree.CheckCredentials()
	if err != nil {
		return nil, err
	}
	if state.Authored != nil {
		state.Authored = new(*state.Authored)
		state.Authored.Written = time.Now().UTC()
	}
	if r := state.Receipt; r != nil && r.HasSource() { // updating one copy must not be tried on the other
		state.Receipt = &origin.Record{Source: r.Source, Kind: origin.Copied, Digest: r.Digest, Revision: r.Revision}
	}
	// A rival's promotion is in history by the time that this one replaces it.
	for {
		change, err := c.upsert(ctx, s.Name, state, force)
		if _, raced := errors.AsType[*shelf.ChangedError](err); raced && ctx.Err() == nil {
			continue
		}
		if change != nil {
			change.LeftBehind = omitted
		}
		if pins, _ := c.Gate.Pins(c.Gate.Shelf(s.Shelf.Path("."))); err == nil && pins[s.Name] {
			err = c.Gate.SetPin(ctx, c.Actor, c.Shelf, s.Name, true)
		}
		return change, err
	}
}

func (c *Curator) upsert(ctx context.Context, name string, state shelf.State, force bool) (*Change, error) {
	operation := c.Gate.Begin(c.Actor, c.Shelf, gate.Promote)
	all, err := c.removals(ctx, operation, name, name)
	if err != nil {
		return nil, err
	}
	w := c.Gate.Reader(c.Shelf)
	old, err := w.Read(name, name, nil)
	if err != nil {
		return nil, err
	}
	change := &Change{Name: name, Status: "promoted", Path: w.Path(name)}
	if old.Tree.ID() == state.Tree.ID() && old.Receipt.Equal(state.Receipt) && all == nil {
		change.Status = "current"
		return change, nil
	}
	if old.Tree != nil {
		if there, err := old.Tree.Open(name, c.Gate.Limits()); !old.Tree.IsLink() && (err != nil || there.Name != name) && !force {
			return nil, fault.Conflictf("%s holds something other than the skill %s; move it, or use --force", change.Path, name)
		}
	}
	if old.Tree != nil || all != nil {
		change.Status = "replaced"
	}
	checked, err := operation.Check(ctx, shelf.Change{Path: name, Name: name, Old: old, New: state})
	if err != nil {
		return nil, err
	}
	change.Scan = checked.Scan()
	checked.Accept(gate.Consent{Danger: force})
	if checked.Blocked() {
		return nil, fault.Blockedf("the scan's verdict is %s; read the findings with 'knack scan %s', and if they are harmless, use --force", checked.Scan().Verdict, name)
	}
	change.History, err = operation.Commit(ctx, append([]*gate.Checked{checked}, all...)...)
	return change, err
}

// removals returns the changes that take away the skills of a name, but for one at a path.
func (c *Curator) removals(ctx context.Context, operation gate.Operation, name, but string) (all []*gate.Checked, err error) {
	found, err := c.namesakes(ctx, name)
	for _, h := range found {
		if h.At == but {
			continue
		}
		if h.Record == but { // its records are about to be the new skill's
			h.Record = ""
		}
		old, err := c.Gate.Reader(c.Shelf).Read(h.At, h.Record, nil)
		if err != nil {
			return nil, err
		}
		checked, err := operation.Check(ctx, shelf.Change{Path: h.At, Name: h.Record, Old: old})
		if err != nil {
			return nil, err
		}
		all = append(all, checked)
	}
	return all, err
}

// Forget removes a skill from this shelf, the commons. It stays in history, and its pin
// stays for an undo.
func (c *Curator) Forget(ctx context.Context, name string) (*Change, error) {
	slug := skill.Slug(name)
	operation := c.Gate.Begin(c.Actor, c.Shelf, gate.Forget)
	all, err := c.removals(ctx, operation, slug, "")
	if err == nil && all == nil {
		err = fmt.Errorf("the commons at %s has %w %.80q", c.Shelf.Location(), ErrNotShared, name)
	}
	if err != nil {
		return nil, err
	}
	change := &Change{Name: slug, Status: "forgotten", Path: c.Gate.Reader(c.Shelf).Path(all[0].Change().Path)}
	change.History, err = operation.Commit(ctx, all...)
	return change, err
}

// ErrNotShared is a name that the commons lacks.
var ErrNotShared = fault.NotFoundf("no skill named")
