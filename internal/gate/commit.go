package gate

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate/policy"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/skill"
)

// An Operation is one actor's action on one shelf. All that it commits is one entry of history.
type Operation struct {
	gate   *Gate
	actor  Actor
	shelf  shelf.Ref
	action Action
	source *policy.Address // see [Operation.From]
}

// Begin returns an operation. The policy is asked when it commits, so anyone can make a dry run.
func (g *Gate) Begin(actor Actor, ref shelf.Ref, action Action) Operation {
	return Operation{gate: g, actor: actor, shelf: ref, action: action}
}

// Permit returns why the policy would refuse to commit some changes, or nil.
func (op Operation) Permit(ctx context.Context, changes ...*Checked) error {
	for _, checked := range changes {
		if checked.operation.actor != op.actor || checked.operation.shelf != op.shelf ||
			checked.operation.action != op.action {
			return errors.New("a change was checked for another operation")
		}
		err := checked.Refusal()
		if err != nil {
			return err
		}
	}

	err := op.gate.mayAct(ctx, op.actor, op.shelf, op.action)
	if err != nil {
		return err
	}
	for _, checked := range changes {
		err := mayChange(op.actor, op.action, checked)
		if err != nil {
			return err
		}
	}
	return nil
}

// Commit makes the changes, with their entry of history and their line in the audit log. It
// returns the entry's ID, which is 0 if the shelf was like that already.
func (op Operation) Commit(ctx context.Context, changes ...*Checked) (int64, error) {
	return op.commit(ctx, shelf.Intent{Actor: op.actor.name}, store.Effects{}, changes)
}

func (op Operation) commit(
	ctx context.Context, intent shelf.Intent, effects store.Effects, checked []*Checked,
) (int64, error) {
	if len(checked) == 0 || ctx.Err() != nil {
		return 0, ctx.Err()
	}
	err := op.Permit(ctx, checked...)
	if err != nil {
		return 0, err
	}

	g := op.gate
	release, err := g.holdArchives(ctx, false)
	if err != nil {
		return 0, err
	}
	defer release()

	changes, err := g.prepare(checked, &effects)
	if err != nil {
		return 0, err
	}
	intent.Action = op.action.name
	intent.Whole = op.action.whole
	intent.Live = true

	// Once a commit has begun, an interrupt must not keep it from being recorded.
	keeper := &keeper{gate: g, ctx: context.WithoutCancel(ctx), actor: op.actor, shelf: op.shelf, effects: effects}
	if op.worksInPlace(changes) {
		return keeper.commitInPlace(intent, changes)
	}
	id, err := g.writable(ctx, keeper).Commit(intent, changes)
	if err != nil || id != 0 || effects.IsEmpty() {
		return id, err
	}

	// The files were there already, but what was decided about them is new.
	detail := describePaths(g.Reader(op.shelf), changes)
	return 0, g.audited(ctx, op.actor, op.action.name, detail).Apply(keeper.ctx, effects)
}

// prepare stores what must be there before the files are, and collects what commits with them.
func (g *Gate) prepare(checked []*Checked, effects *store.Effects) ([]shelf.Change, error) {
	changes := make([]shelf.Change, len(checked))
	effects.Skills = make(map[string]string, len(checked))

	for i, c := range checked {
		changes[i] = c.change
		effects.Skills[c.change.Path] = c.SkillName()
		effects.Grants = append(effects.Grants, c.grants...)
		registered := c.change.Old.Registered
		if registered != nil && (registered.Standard || registered.BuiltIn) {
			effects.KeepsAssignments = true
		}
		if c.waived {
			effects.Waivers = append(effects.Waivers, c.change.New.Tree.ID())
		}

		if c.upstream != nil && c.upstream.ID() != c.change.New.Tree.ID() {
			err := g.archives.Put(c.upstream)
			if err != nil {
				return nil, err
			}
		}
	}
	effects.RolloutBases = rolloutBases(changes)
	return changes, g.logThirdParty(checked)
}

// SkillName returns the name by which the catalog knows the changed skill, or "" if it has none.
func (c *Checked) SkillName() string {
	state := c.change.New
	if state.Tree == nil {
		state = c.change.Old
	}

	switch {
	case state.Registered != nil && skill.Slug(state.Registered.Name) != "":
		return skill.Slug(state.Registered.Name)
	case c.opened != nil:
		return c.opened.Name
	case state.Tree == nil || state.Tree.IsLink():
		return ""
	}
	folder := layout.Stem(path.Base(c.change.Path), !state.Tree.IsFolder())
	if layout.IsEntry(path.Base(c.change.Path)) { // a fix changes only the document
		folder = path.Base(path.Dir(c.change.Path))
	}
	opened, err := state.Tree.Open(folder, c.operation.gate.limits)
	if err != nil {
		return ""
	}
	return opened.Name
}

// writable returns the one way to change a shelf.
func (g *Gate) writable(ctx context.Context, k *keeper) shelf.Writable {
	if !k.shelf.IsFolder() {
		return g.registry.Writable(k.ctx, k.shelf.Location(), k.commitRows)
	}
	return &shelf.Writer{
		Dir:      k.shelf.Location(),
		LockFile: k.shelf.LockFile(),
		Limits:   g.limits,
		Cache:    g.cache,
		Keeper:   k,
		Await: func(what string, lock func() (func(), error)) (func(), error) {
			return g.await(ctx, what, lock)
		},
		Notify: g.notifier(ctx),
	}
}

// A keeper stores one operation's archives and records, on behalf of the shelf that it changes.
type keeper struct {
	gate     *Gate
	ctx      context.Context
	actor    Actor
	shelf    shelf.Ref
	effects  store.Effects
	archived sync.Map // of tree IDs
}

// Archive stores a tree, once.
func (k *keeper) Archive(files *tree.Tree, stays bool) error {
	_, done := k.archived.Load(files.ID())
	if done || stays && k.gate.archives.Has(files.ID()) {
		return nil
	}

	err := k.gate.archives.Put(files)
	if err != nil {
		return err
	}
	k.archived.Store(files.ID(), true)
	return nil
}

// Record writes a folder's finished intent into history.
func (k *keeper) Record(intent shelf.Intent) (int64, error) {
	op := store.Operation{
		Token:    intent.Token,
		Time:     intent.Time,
		Action:   intent.Action,
		Actor:    intent.Actor,
		Shelf:    k.shelf.Location(),
		LockFile: intent.LockFile,
		Undoes:   intent.Undoes,
	}
	for _, step := range intent.Steps {
		op.Changes = append(op.Changes, store.Change{
			Path: step.Path,
			Name: step.Name,
			Old:  version(step.OldTree, step.Old),
			New:  version(step.NewTree, step.New),
		})
	}

	if intent.Live {
		return k.writer(op).Record(k.ctx, op, k.effects)
	}

	// This intent was found on the disk. A crash left it there, or a cloned repository did,
	// so it is recorded as it is and raises no trust.
	entry := store.Event{Time: time.Now(), Actor: op.Actor, Action: op.Action, Detail: k.describe(op)}
	return k.gate.store.Writer(entry, nil).Record(k.ctx, op, store.Effects{})
}

// commitRows changes a shelf in the database, in one transaction with its history.
func (k *keeper) commitRows(op store.Operation, facts []string) (int64, error) {
	return k.writer(op).Commit(k.ctx, op, facts, k.effects)
}

func (k *keeper) writer(op store.Operation) store.Writer {
	return k.gate.audited(k.ctx, k.actor, op.Action, k.describe(op))
}

func (k *keeper) describe(op store.Operation) string {
	changes := make([]shelf.Change, len(op.Changes))
	for i, change := range op.Changes {
		changes[i].Path = change.Path
	}

	detail := describePaths(k.gate.Reader(k.shelf), changes)
	if op.Undoes != 0 {
		detail = fmt.Sprintf("history's entry %d, of %s", op.Undoes, detail)
	}
	if rollout := rolloutOf(OriginOf(op.Changes[0].New)); rollout != nil {
		detail += " for " + rollout.Audience()
	}
	detail += fromSource(k.effects.Together)
	receipt := OriginOf(op.Changes[0].New).Receipt
	if len(op.Changes) == 1 && receipt != nil && receipt.HasSource() {
		detail += " from " + receipt.Source
	}
	return detail
}

// describePaths names the first few paths of an operation, for the audit log.
func describePaths(reader shelf.Reader, changes []shelf.Change) string {
	const shown = 3

	var paths []string
	for _, change := range changes[:min(len(changes), shown)] {
		paths = append(paths, reader.Path(change.Path))
	}
	if len(changes) > shown {
		paths = append(paths, fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return strings.Join(paths, ", ")
}

func version(id string, o shelf.Origin) store.Version {
	return store.Version{Tree: id, Origin: o.Encode()}
}

// OriginOf reads the origin that history keeps with a version.
func OriginOf(v store.Version) shelf.Origin { return shelf.DecodeOrigin(v.Origin) }

// Settle completes or takes back what a crash left unfinished on some shelves.
func (g *Gate) Settle(ctx context.Context, refs ...shelf.Ref) error {
	for _, ref := range refs {
		writable := g.writable(ctx, &keeper{gate: g, ctx: context.WithoutCancel(ctx), shelf: ref})
		if !writable.Unsettled() {
			continue
		}
		err := g.whileHoldingArchives(ctx, writable.Settle)
		if err != nil {
			return err
		}
	}
	return nil
}

// Acknowledge rewrites the receipt of a skill that version control has brought up to date.
// The files become the base of later merges.
func (op Operation) Acknowledge(ctx context.Context, name string, receipt origin.Record, files *tree.Tree) error {
	g := op.gate
	err := g.mayAct(ctx, op.actor, op.shelf, op.action)
	if err != nil {
		return err
	}
	err = g.archives.Put(files)
	if err != nil {
		return err
	}
	return g.writable(ctx, &keeper{gate: g, ctx: ctx, shelf: op.shelf}).Acknowledge(name, &receipt)
}
