package fleet

import (
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
)

func TestPreviousVersion(t *testing.T) {
	// Each word of a history, oldest first, is a version. "<a" is a rollback to a, and "-" a deletion.
	tests := []struct{ history, want string }{
		{"", ""},
		{"a", ""},
		{"a b", "a"},
		{"a b b", "a"},
		{"a b c <b", "a"},
		{"a b <a", ""},
		{"a b <a c", "a"},
		{"a b a", "b"},
		{"a b c b <c", "a"},
		{"a - b", "a"},
	}
	for _, test := range tests {
		var history []store.Operation
		var present store.Version
		for word := range strings.FieldsSeq(test.history) {
			next := store.Version{Tree: strings.Trim(word, "<-")}
			op := store.Operation{Changes: []store.Change{{Old: present, New: next}}}
			if strings.HasPrefix(word, "<") {
				op.Action = gate.Rollback.Name()
			}
			history = slices.Insert(history, 0, op)
			present = next
		}

		got := previousVersion(history).Tree
		if got != test.want {
			t.Errorf("after %q a rollback goes to %q, want %q", test.history, got, test.want)
		}
	}
}
