package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// What history calls the changes to settings.
const (
	ActionEnable    = "enable"
	ActionDisable   = "disable"
	ActionUnassign  = "unassign"
	ActionAssign    = "assign" // a mix of the three above
	ActionConfigure = "configure"
)

// settingsEntry starts an entry of history that is on no shelf.
func settingsEntry(actor Actor, action string) store.Operation {
	return store.Operation{Token: rand.Text(), Time: time.Now(), Action: action, Actor: actor.name}
}

// A Difference is a setting that is not what a change expected. Its values are in words.
type Difference struct {
	store.SettingKey
	Label    string
	Expected string
	Now      string
}

// A StaleError refuses a change to settings, or an undo, because some have changed since.
type StaleError struct{ Differences []Difference }

func (e *StaleError) Error() string {
	const shown = 3

	var parts []string
	for _, d := range e.Differences[:min(len(e.Differences), shown)] {
		parts = append(parts, fmt.Sprintf("%s was %s, and is now %s", d.Label, d.Expected, d.Now))
	}
	if len(e.Differences) > shown {
		parts = append(parts, fmt.Sprintf("and %d more differ", len(e.Differences)-shown))
	}
	return "nothing was changed: " + strings.Join(parts, "; ")
}

// FaultKind implements [fault.Error].
func (e *StaleError) FaultKind() fault.Kind { return fault.Conflict }

// compare adds a difference unless two values, as history keeps them, say the same.
func (e *StaleError) compare(key store.SettingKey, expected, now string) {
	e.compareWords(key, DescribeSetting(key.Kind, expected), DescribeSetting(key.Kind, now))
}

func (e *StaleError) compareWords(key store.SettingKey, expected, now string) {
	if expected != now {
		difference := Difference{SettingKey: key, Label: SettingLabel(key), Expected: expected, Now: now}
		e.Differences = append(e.Differences, difference)
	}
}

func (e *StaleError) orNil() error {
	if len(e.Differences) == 0 {
		return nil
	}
	return e
}

// ErrDeletesTurns refuses an undo that turns recording off, unless [UndoOptions] allow that.
var ErrDeletesTurns = fault.Mark(fault.Conflict, errors.New(
	"this undo turns recording off, which deletes the recorded turns for good; --delete-turns allows that"))

// UndoEndsUnrecorded reports whether undoing a change leaves the recording of turns off.
func UndoEndsUnrecorded(change store.SettingChange) bool {
	return change.Kind == store.KindRecordTurns && !decodeSwitch(change.Old).On
}

func undoStopsRecording(change store.SettingChange) bool {
	return UndoEndsUnrecorded(change) && decodeSwitch(change.New).On
}

// mayUndoSettings refuses an owner the changes that an admin made. Undoing one would take the admin's word back.
func mayUndoSettings(actor Actor, entry store.Operation) error {
	if !actor.IsAdmin() && entry.Actor != actor.name && !strings.HasPrefix(entry.Actor, ownerPrefix) {
		return fault.Forbiddenf("an admin made this change, so only an admin can undo it")
	}
	for _, change := range entry.Settings {
		rule, known := settingRules[change.Kind]
		if !known {
			return fault.Invalidf("a later release of knack made this change, and only such a release can undo it")
		}
		err := requireOwner(actor, change.Agent, "undo a change to its settings")
		if err == nil && rule.adminOnly {
			err = requireAdmin(actor, "change an agent's tools, sandbox or groups")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wholeEntry reads an entry again, since a list of history has only some of its settings.
func (g *Gate) wholeEntry(ctx context.Context, id int64) (store.Operation, error) {
	found, err := g.store.History(ctx, store.Filter{ID: id})
	if err != nil {
		return store.Operation{}, err
	}
	if len(found) == 0 {
		return store.Operation{}, fault.NotFoundf("history has no entry %d", id)
	}
	return found[0], nil
}

// undoSettings gives each setting of an entry the value that it had before, all or none.
func (g *Gate) undoSettings(ctx context.Context, actor Actor, id int64, opts UndoOptions) (*Reversal, error) {
	entry, err := g.wholeEntry(ctx, id)
	if err != nil {
		return nil, err
	}
	err = mayUndoSettings(actor, entry)
	if err != nil {
		return nil, err
	}

	reversal := settingsEntry(actor, undo.name)
	reversal.Undoes = id
	detail := fmt.Sprintf("history's entry %d, of %s", id, SettingLabel(entry.Settings[0].SettingKey))
	writer := g.audited(ctx, actor, undo.name, detail)
	reversal, err = writer.ChangeSettings(ctx, reversal, func(tx *store.Settings) error {
		return restoreSettings(tx, actor, entry.Settings, opts)
	})
	if err != nil {
		return nil, err
	}
	return &Reversal{ID: reversal.ID}, nil
}

func restoreSettings(tx *store.Settings, actor Actor, changes []store.SettingChange, opts UndoOptions) error {
	var stale StaleError
	var remaining []store.SettingChange
	for _, change := range changes {
		rule := settingRules[change.Kind]
		now := rule.read(tx, change.SettingKey)
		if rule.describe(now) != rule.describe(change.Old) {
			stale.compare(change.SettingKey, change.New, now)
			remaining = append(remaining, store.SettingChange{SettingKey: change.SettingKey, Old: change.Old, New: now})
		}
	}

	// The policy speaks first, so that nobody is offered an undo by force that would then be refused.
	// A later refusal takes these writes back.
	for _, change := range remaining {
		err := settingRules[change.Kind].restore(tx, actor, change.SettingKey, change.Old)
		if err != nil {
			return err
		}
	}

	isStale := len(stale.Differences) > 0 && !opts.Force
	deletesTurns := slices.ContainsFunc(remaining, undoStopsRecording) && !opts.DeleteTurns
	switch {
	case isStale && deletesTurns:
		return fmt.Errorf("%w; %w", &stale, ErrDeletesTurns)
	case isStale:
		return &stale
	case deletesTurns:
		return ErrDeletesTurns
	default:
		return nil
	}
}
