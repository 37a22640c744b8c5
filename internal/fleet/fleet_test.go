package fleet

import (
	"strings"
	"testing"

	"github.com/knack/knack/internal/text/fault"
)

func TestCheckID(t *testing.T) {
	tests := []struct {
		id    string
		valid bool
	}{
		{"cut-a-release", true},
		{"pdf_2", true},
		{"größe", true},
		{strings.Repeat("a", 64), true},
		{strings.Repeat("a", 65), false},
		{"", false},
		{"___", false},
		{"-flag", false},
		{"Upper", false},
		{"two words", false},
		{"../up", false},
		{"sync", false},
		{"migrate-blob", false},
	}
	for _, test := range tests {
		checkValidity(t, test.id, CheckID(test.id), test.valid)
	}
}

// checkValidity expects no error for valid input, and otherwise one that is the caller's mistake.
func checkValidity(t *testing.T, input string, err error, valid bool) {
	t.Helper()
	if valid && err != nil {
		t.Errorf("%q was refused: %v", input, err)
	}
	if !valid && (err == nil || fault.KindOf(err) != fault.Invalid) {
		t.Errorf("%q gives %v, want an invalid-input error", input, err)
	}
}
