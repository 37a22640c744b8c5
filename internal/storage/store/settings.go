package store

import (
	"context"
	"encoding/json"
	"fmt"
)

// A SettingKind is a sort of value that history follows besides files. It also names the JSON format of the
// value, so a format that has to change becomes a new kind.
//
// A new kind needs a method of [Settings] that writes and notes it, and a rule in the gate.
type SettingKind string

// The kinds, each with the type of its value.
const (
	KindAssignment    SettingKind = "assignment"    // Assignment; the item is the skill's ID
	KindSkillLearning SettingKind = "skillLearning" // Switch
	KindAuthoring     SettingKind = "authoring"     // Switch, which is on for Auto
	KindRecordTurns   SettingKind = "recordTurns"   // Switch
	KindTools         SettingKind = "tools"         // []string
	KindSandbox       SettingKind = "sandbox"       // Sandbox
	KindApplied       SettingKind = "applied"       // Applied, which only history keeps
	KindGroups        SettingKind = "groups"        // []string
	KindSkillSwitch   SettingKind = "skillSwitch"   // SkillSwitch; the item is a SwitchKey's
	KindProfile       SettingKind = "profile"       // Profile; the item is its name
)

// A SettingKey names one value.
type SettingKey struct {
	Kind  SettingKind
	Agent string // or Everyone
	Item  string // "" for a kind of which an agent has one
}

// A SettingChange is one value before and after, as JSON. It is "" where there was none.
type SettingChange struct {
	SettingKey
	Old, New string
}

// EncodeSetting returns a value as history keeps it.
func EncodeSetting[T any](value *T) string {
	if value == nil {
		return ""
	}
	encoded, _ := json.Marshal(value) // plain data
	return string(encoded)
}

// DecodeSetting reads a value of history. It returns nil for none.
func DecodeSetting[T any](encoded string) *T {
	var value *T
	_ = json.Unmarshal([]byte(encoded), &value) // "" leaves it nil
	return value
}

// Settings reads and writes settings within one transaction, and notes each change for history. After an error
// of the database its methods do nothing, and the transaction fails with that error.
type Settings struct {
	tx      *transaction
	changes []SettingChange
	places  map[SettingKey]int // in changes
}

// note keeps a change for history. A value that is set twice keeps its first old value.
func (s *Settings) note(key SettingKey, old, next string) {
	if i, noted := s.places[key]; noted {
		s.changes[i].New = next
		return
	}
	if old == next {
		return
	}
	if s.places == nil {
		s.places = map[SettingKey]int{}
	}
	s.places[key] = len(s.changes)
	s.changes = append(s.changes, SettingChange{SettingKey: key, Old: old, New: next})
}

// finish tells mirrors of the changed assignments, and returns all changes.
func (s *Settings) finish() []SettingChange {
	// Above this, a mirror reads all assignments faster than each changed one.
	const mostNamed = 200

	for _, change := range s.changes {
		if change.Kind != KindAssignment {
			continue
		}
		if len(s.changes) > mostNamed {
			s.tx.revise(TopicAssignments, "")
			break
		}
		s.tx.revise(TopicAssignments, change.Agent+"/"+change.Item)
	}
	return s.changes
}

// ChangeSettings runs edit with no other writer in between, and records what it changed as the operation op.
// It returns that operation, whose ID is 0 if everything was so already. If edit fails, nothing changes.
func (w Writer) ChangeSettings(ctx context.Context, op Operation, edit func(*Settings) error) (Operation, error) {
	err := w.write(ctx, func(tx *transaction, entry *Event) bool {
		tx.begin()
		settings := &Settings{tx: tx}
		tx.fail(edit(settings))

		op.Settings = settings.finish()
		op.SettingCount = len(op.Settings)
		if len(op.Settings) > 0 {
			op.ID = tx.record(op, Effects{}, entry)
		}
		return true
	})
	if err != nil {
		return Operation{}, err
	}
	return op, nil
}

// settingsListed is how many of an operation's settings a list of history has. One operation may have one
// for each agent of a fleet.
const settingsListed = 20

// addSettings gives operations, which are the latest first, their changes to settings.
func (s *Store) addSettings(ctx context.Context, history []Operation, f Filter) error {
	where, args := f.where()
	ofAgent := "TRUE"
	if f.OnlySettingsOf != "" {
		args = append(args, f.OnlySettingsOf)
		ofAgent = fmt.Sprintf("agent = $%d", len(args))
	}
	listed := "TRUE"
	if f.ID == 0 {
		listed = fmt.Sprintf("place <= %d", settingsListed)
	}

	query := fmt.Sprintf(`SELECT operation, total, kind, agent, item, old_value, new_value FROM (
		SELECT *, COUNT(*) OVER (PARTITION BY operation) AS total,
			ROW_NUMBER() OVER (PARTITION BY operation ORDER BY kind <> '%s', agent, kind, item) AS place
		FROM setting_changes
		WHERE %s AND operation IN (SELECT o.id FROM operations o WHERE %s AND o.id BETWEEN %d AND %d)
		) AS numbered WHERE %s ORDER BY operation, place`,
		KindApplied, ofAgent, where, history[len(history)-1].ID, history[0].ID, listed)

	type row struct {
		operation int64
		total     int
		SettingChange
	}
	fields := func(r *row) []any { return []any{&r.operation, &r.total, &r.Kind, &r.Agent, &r.Item, &r.Old, &r.New} }
	found, err := rows(ctx, s, fields, query, args...)
	if err != nil {
		return err
	}

	byID := make(map[int64]*Operation, len(history))
	for i := range history {
		byID[history[i].ID] = &history[i]
	}
	for _, r := range found {
		if op := byID[r.operation]; op != nil {
			op.Settings = append(op.Settings, r.SettingChange)
			op.SettingCount = r.total
		}
	}
	return nil
}
