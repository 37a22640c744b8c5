package install

import (
	"context"
	"errors"
	"slices"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// isDropped reports whether a source has answered, and no longer has the skill.
func isDropped(err error) bool {
	_, lacksIt := errors.AsType[*source.NoSkillError](err)
	return lacksIt || errors.Is(err, source.ErrEmpty) || hasLeftPlugin(err)
}

// planDropped keeps, removes or reports a skill that its source no longer has. Cause is the source's answer.
func (m *Manager) planDropped(
	ctx context.Context, d *openShelf, old shelf.State, cause error, opts Options, o *Outcome,
) error {
	var err error
	switch {
	case opts.Keep:
		err = m.planKeeping(ctx, d, old, o)
	case opts.Prune, opts.Sets && hasLeftSet(cause):
		err = m.planPruning(ctx, d, old, opts, o)
	default:
		o.fail(Gone, d.explainGone(o.Name, cause))
	}
	o.Fingerprint = fingerprint(o.Path, old.Tree.ID(), string(Gone))
	return err
}

// planKeeping cuts a skill off from its source. Its text is still a third party's, so it keeps a receipt.
func (m *Manager) planKeeping(ctx context.Context, d *openShelf, old shelf.State, o *Outcome) error {
	receipt := gate.CopyReceipt(old.Tree)
	receipt.Clients = clientsOf(old)
	receipt.Needs = old.Known().Needs
	kept := shelf.State{Tree: old.Tree, Origin: shelf.Origin{Receipt: receipt}}

	o.Status = Kept
	return m.check(ctx, d, shelf.Change{Path: o.Name, Name: o.Name, Old: old, New: kept}, o)
}

// planPruning removes a skill that its source no longer has. Only force removes an edited skill.
func (m *Manager) planPruning(ctx context.Context, d *openShelf, old shelf.State, opts Options, o *Outcome) error {
	record := d.inForce(old.Origin)
	if !opts.Force && (record.IsPatched() || !old.Tree.Is(record.Digest, record.Revision)) {
		edited := fault.Invalidf("its source no longer has it, but you have edited it")
		o.fail(Gone, fault.Hintf(edited, "'knack remove %s' removes it anyway", o.Name))
		return nil
	}
	o.Status = Removed
	return m.planRemoval(ctx, d, o.Name, o.Name, o)
}

// explainGone names the source's other skills, since one of them may be the skill under a new name.
func (d *openShelf) explainGone(name string, cause error) error {
	const maxNames = 8

	instead := ""
	if hasLeftPlugin(cause) {
		instead = " (" + cause.Error() + ")"
	}
	if gone, ok := errors.AsType[*source.NoSkillError](cause); ok {
		installed := d.installed()
		isInstalled := func(other string) bool { return slices.Contains(installed, other) }
		if others := slices.DeleteFunc(gone.Source.Names(), isInstalled); len(others) > 0 {
			instead = " (it has, not installed: " + text.ShortList(others, maxNames) + ")"
		}
	}
	return fault.Hintf(fault.Invalidf("its source no longer has it%s", instead),
		"it stays until 'knack remove %s' or 'knack update --prune', and 'knack update %[1]s --keep' makes it yours",
		name)
}
