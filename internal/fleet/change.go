package fleet

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/outage"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
	"github.com/knack/knack/skill"
)

// A Written is a change to one skill.
type Written struct {
	History int64 // 0 if it was so already
	Scan    *scan.Report
	Digest  string
	// Unreviewed says that the files are a third party's, and that no review for every agent covers them.
	Unreviewed bool
	// LeftBehind are the private files in the folder or archive that was given.
	LeftBehind []private.Omission
}

// A request is what the actor asks of one change, besides its content.
type request struct {
	action gate.Action
	force  bool            // accept whatever the scan says
	review bool            // the actor has reviewed the new files
	shown  string          // the version that the actor has seen, or "" for whichever is registered
	source InstalledSource // where the new files were installed from, if that is known
}

// guard makes an edit fail if the skill is not at the version that the actor has seen.
func (req request) guard(id string, edit editFunc) editFunc {
	return func(old shelf.State) (shelf.State, error) {
		if req.shown != "" && req.shown != old.Tree.ID() {
			const format = "nothing was changed, because %.80s has been changed or deleted since that version was shown"
			return shelf.State{}, fault.Conflictf(format, id)
		}
		return edit(old)
	}
}

// An editFunc is given a registered skill as it is, and returns the skill as it should be.
type editFunc func(old shelf.State) (shelf.State, error)

// change commits an edit of a skill. If another change gets in first, it starts again, so
// each change sees the one before.
func (f *Fleet) change(ctx context.Context, id string, req request, edit editFunc) (Written, error) {
	for {
		written, err := f.tryChange(ctx, id, req, edit)
		_, raced := errors.AsType[*shelf.ChangedError](err)
		if !raced || ctx.Err() != nil {
			return written, err
		}
	}
}

func (f *Fleet) tryChange(ctx context.Context, id string, req request, edit editFunc) (Written, error) {
	old, next, err := f.edited(id, req.action, req.guard(id, edit))
	if err != nil {
		return Written{}, err
	}
	if next.Equal(old) && !req.review {
		return Written{}, nil
	}

	// Taking private files out is knack's own doing, which an undo passes over.
	actor := f.Actor
	if actor.IsAdmin() && req.action == gate.Sync && !req.review && onlyDropsPrivateFiles(old, next) {
		actor = gate.Server()
	}

	operation := f.Gate.Begin(actor, system, req.action)
	if req.source.Location != "" {
		operation = operation.From(policy.AddressOf(req.source.Location, req.source.Path))
	}
	checked, err := operation.Check(ctx, shelf.Change{Path: id, Name: skill.Slug(id), Old: old, New: next})
	if err != nil {
		return Written{}, err
	}
	checked.Accept(gate.Consent{Danger: req.force})
	if req.review {
		if err := checked.Review(); err != nil {
			return Written{}, err
		}
	}

	written := Written{Scan: checked.Scan()}
	if next.Tree != nil {
		written.Digest = next.Tree.Digest().String()
	}
	if req.source.Commit != "" {
		written.History, err = operation.CommitFrom(ctx, req.source.applied(), nil, checked)
	} else {
		written.History, err = operation.Commit(ctx, checked)
	}
	if err != nil || checked.Change().New.Receipt == nil {
		return written, err
	}

	grants, err := f.Store.Grants(ctx)
	covers := func(g store.Grant) bool {
		return g.Agent == "" && g.Name == checked.SkillName() && g.Digest == written.Digest
	}
	written.Unreviewed = !slices.ContainsFunc(grants, covers)
	return written, err
}

func onlyDropsPrivateFiles(old, next shelf.State) bool {
	if old.Tree == nil || next.Tree == nil || !old.Registered.SaysSame(next.Registered) {
		return false
	}
	shared, omitted, err := old.Tree.Shared("")
	return err == nil && len(omitted) > 0 && shared.ID() == next.Tree.ID()
}

// edited returns a skill before and after an edit. A skill whose archive is lost may be replaced
// or deleted, and its archive is mended if the edit brings the same files.
func (f *Fleet) edited(id string, action gate.Action, edit editFunc) (old, next shelf.State, err error) {
	old, readErr := f.Gate.Reader(system).Read(id, "", nil)
	lost := readErr != nil
	if lost {
		row := f.Registry.Last().Row(registry.System, id)
		if row == nil || !errors.Is(readErr, blob.ErrLost) {
			return old, next, readErr
		}
		digest, _ := skill.ParseDigest(row.Tree) // it is an archive's ID
		old.Tree = tree.Lost(digest)
	}

	next, err = edit(old)
	if lost && next.Tree == old.Tree {
		return old, next, readErr
	}
	if err != nil {
		return old, next, err
	}
	if !lost { // an earlier version, or an edit, may hold private files
		next.Tree, _, err = next.Tree.Shared("")
		if err != nil {
			return old, next, err
		}
	}
	if next.Tree == nil || old.Tree == nil || next.Registered == old.Registered {
		return old, next, nil
	}

	wasStandard := old.Registered.BuiltIn || old.Registered.Standard
	next.Registered.Standard = wasStandard && !next.Registered.BuiltIn

	// Registering always mends, since memory may still have what the disk has lost.
	if next.Tree.ID() == old.Tree.ID() && (lost || action == gate.Register) {
		return old, next, f.Gate.MendArchive(next.Tree)
	}
	return old, next, nil
}

// stopsBatch reports whether work on many skills should end, rather than note one skill's failure and go on.
func stopsBatch(ctx context.Context, err error) bool {
	return outage.Is(err) || ctx.Err() != nil
}

// batchError returns the reason for which stopsBatch ended the work.
func batchError(ctx context.Context, err error) error {
	if err != nil {
		return err
	}
	return ctx.Err()
}
