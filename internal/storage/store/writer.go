package store

import (
	"context"
	"time"
)

// A Writer makes the changes that the policy governs. Each is one transaction, which also adds
// the writer's entry to the audit log, so no change lacks its entry and no entry its change.
// Only package gate makes a Writer, which the linter checks.
type Writer struct {
	store     *Store
	entry     Event
	committed func(Event)
}

// Writer returns a writer whose change is logged as entry. Committed, which may be nil, hears of
// the entry once it is stored.
func (s *Store) Writer(entry Event, committed func(Event)) Writer {
	return Writer{store: s, entry: entry, committed: committed}
}

// write runs work, which may complete the entry, or report that it has changed nothing.
func (w Writer) write(ctx context.Context, work func(tx *transaction, entry *Event) (changed bool)) error {
	entry := w.entry
	changed := false

	err := w.store.write(ctx, func(tx *transaction) {
		changed = work(tx, &entry)
		if changed {
			tx.audit(entry)
		}
	})
	if err == nil && changed && w.committed != nil {
		w.committed(entry)
	}
	return err
}

// change is write for work that always counts as a change.
func (w Writer) change(ctx context.Context, work func(tx *transaction)) error {
	return w.write(ctx, func(tx *transaction, _ *Event) bool {
		work(tx)
		return true
	})
}

// LogFileChange logs a change to a file. The entry is written first and committed last, so a database
// that cannot be written stops the change, and a change that fails leaves no entry.
func (w Writer) LogFileChange(ctx context.Context, changeFile func() error) error {
	return w.write(ctx, func(tx *transaction, _ *Event) bool {
		tx.exec(`UPDATE counters SET value = value WHERE name = 'audit'`)
		if tx.err == nil {
			tx.err = changeFile()
		}
		return true
	})
}

// Effects are what is stored in one transaction with an operation.
type Effects struct {
	Skills   map[string]string // the catalog's name for the skill at each changed path
	Grants   []Grant
	Waivers  []string  // the trees that an admin has accepted although their scan said danger
	Together *Together // may be nil
	Approves int64     // the proposal that the operation carries out, or 0
	// KeepsAssignments says that a deleted skill stays turned off for whom it was, since a built-in one
	// will take its place.
	KeepsAssignments bool
	// RolloutBases has, by the skill's ID, the version that each rollout which is written must find registered.
	RolloutBases map[string]string
}

// IsEmpty reports whether there is nothing to store unless files change.
func (e Effects) IsEmpty() bool {
	return len(e.Grants) == 0 && len(e.Waivers) == 0 && e.Approves == 0
}

// Apply stores effects by themselves.
func (w Writer) Apply(ctx context.Context, effects Effects) error {
	return w.change(ctx, func(tx *transaction) { tx.apply(w.entry.Time, effects) })
}

func (t *transaction) apply(at time.Time, effects Effects) {
	t.grant(at, effects.Grants)
	for _, tree := range effects.Waivers {
		// Catalogs look at waivers again when the grants have changed.
		t.revise(TopicGrants, "")
		t.exec(`INSERT INTO waivers (tree) VALUES ($1) ON CONFLICT DO NOTHING`, tree)
	}
	if effects.Approves != 0 {
		t.decide(effects.Approves, Approved)
	}
}
