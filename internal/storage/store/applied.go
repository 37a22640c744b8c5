package store

import (
	"slices"
	"time"
)

// Applied is the source that an entry of history made the registry match.
type Applied struct {
	Source string `json:"source"`
	Commit string `json:"commit,omitempty"` // git's, or the hub's version
}

func (a Applied) String() string {
	if a.Commit == "" {
		return a.Source
	}
	return a.Source + " at " + a.Commit
}

// Note returns the source as history keeps it. It is stored among an entry's settings, and nowhere else.
func (a Applied) Note() SettingChange {
	return SettingChange{SettingKey: SettingKey{Kind: KindApplied, Agent: Everyone}, New: EncodeSetting(&a)}
}

// CutApplied returns an operation's note of its source, and its real settings. An undo of an operation with such a
// note has the note reversed. The note's Kind is "" if there is none.
func (op *Operation) CutApplied() (note SettingChange, settings []SettingChange) {
	i := slices.IndexFunc(op.Settings, func(change SettingChange) bool { return change.Kind == KindApplied })
	if i < 0 {
		return SettingChange{}, op.Settings
	}
	return op.Settings[i], slices.Concat(op.Settings[:i], op.Settings[i+1:])
}

// NoteApplied adds what [Applied.Note] returns to the entry of history, unless the entry would have nothing else.
func (s *Settings) NoteApplied(note SettingChange) {
	if len(s.changes) > 0 {
		s.note(note.SettingKey, note.Old, note.New)
	}
}

// Grant raises the trust in some contents. History does not follow that.
func (s *Settings) Grant(at time.Time, grants []Grant) { s.tx.grant(at, grants) }

// Together is what an operation on the registry's skills does to settings, in the same transaction.
type Together struct {
	Note SettingChange // from [Applied.Note]
	// Edit runs once the skills are written, and before a deleted skill's assignments are looked at. It may be nil.
	Edit func(*Settings) error
}

// run reports whether there was anything to do. The receiver may be nil.
func (t *Together) run(s *Settings) bool {
	if t == nil {
		return false
	}
	s.note(t.Note.SettingKey, t.Note.Old, t.Note.New)
	if t.Edit != nil {
		s.tx.fail(t.Edit(s))
	}
	return true
}
