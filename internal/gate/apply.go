package gate

import (
	"context"
	"slices"
	"time"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
)

// Apply makes the registry's skills, assignments and groups match a source.
var Apply = Action{name: "apply", kind: copying}

// appliedRule never restores anything, since a note of a source reads as absent.
var appliedRule = settingRule{
	labelOf:   func(store.SettingKey) string { return "Source" },
	adminOnly: true,
	describe:  func(value string) string { return value },
	read:      func(*store.Settings, store.SettingKey) string { return "" },
	restore:   func(*store.Settings, Actor, store.SettingKey, string) error { return nil },
}

// CommitFrom is [Operation.Commit] for changes to the registry that come from a source, which history records. It
// changes some settings too, all or nothing. A setting that no longer has its old value gives a [StaleError].
func (op Operation) CommitFrom(
	ctx context.Context, source store.Applied, settings []store.SettingChange, changes ...*Checked,
) (int64, error) {
	err := requireAdmin(op.actor, "change the registry")
	if err != nil {
		return 0, err
	}

	edit := func(tx *store.Settings) error { return putSettings(tx, op.actor, settings) }
	together := &store.Together{Note: source.Note(), Edit: edit}
	return op.commitTogether(ctx, shelf.Intent{Actor: op.actor.name}, together, changes)
}

func putSettings(tx *store.Settings, actor Actor, changes []store.SettingChange) error {
	var stale StaleError
	for _, change := range changes {
		rule := settingRules[change.Kind]
		stale.compare(change.SettingKey, change.Old, rule.read(tx, change.SettingKey))
		err := rule.restore(tx, actor, change.SettingKey, change.New)
		if err != nil {
			return err
		}
	}
	return stale.orNil()
}

// commitTogether commits changes to skills and to settings as one entry. If no skill changes, the entry is on no shelf.
func (op Operation) commitTogether(
	ctx context.Context, intent shelf.Intent, together *store.Together, changes []*Checked,
) (int64, error) {
	changesSkill := func(c *Checked) bool { return !c.change.Old.Equal(c.change.New) }
	if slices.ContainsFunc(changes, changesSkill) {
		return op.commit(ctx, intent, store.Effects{Together: together}, changes)
	}

	err := op.Permit(ctx, changes...)
	if err != nil {
		return 0, err
	}
	entry := settingsEntry(op.actor, op.action.name)
	entry.Undoes = intent.Undoes
	writer := op.gate.audited(ctx, op.actor, op.action.name, "settings and reviews"+fromSource(together))
	entry, err = writer.ChangeSettings(ctx, entry, func(tx *store.Settings) error {
		err := together.Edit(tx)
		if err != nil {
			return err
		}
		for _, checked := range changes {
			tx.Grant(time.Now(), checked.grants)
		}
		if intent.Undoes == 0 {
			tx.NoteApplied(together.Note)
		}
		return nil
	})
	return entry.ID, err
}

// fromSource ends a line of the audit log with the source of a change, if it has one.
func fromSource(together *store.Together) string {
	if together == nil || together.Note.New == "" {
		return ""
	}
	return " from " + store.DecodeSetting[store.Applied](together.Note.New).String()
}

// undoApplied reverses an entry that [Operation.CommitFrom] made, or an undo of one, with all its settings.
func (g *Gate) undoApplied(ctx context.Context, p *part, id int64, opts UndoOptions) (*Reversal, error) {
	entry, err := g.wholeEntry(ctx, id)
	if err != nil {
		return nil, err
	}
	note, settings := entry.CutApplied()
	note.Old, note.New = note.New, note.Old

	edit := func(tx *store.Settings) error { return restoreSettings(tx, p.op.actor, settings, opts) }
	p.id, err = p.op.commitTogether(ctx, p.intent, &store.Together{Note: note, Edit: edit}, p.changes)
	return p.reversal(), err
}
