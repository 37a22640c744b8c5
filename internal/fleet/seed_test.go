package fleet

import (
	"testing"

	"github.com/knack/knack/internal/shelf/origin"
)

func TestSeedingLeavesAnOperatorsSkill(t *testing.T) {
	builtIn := origin.Registration{BuiltIn: true}
	seeded := origin.Registration{Link: "skills/pdf", Stamp: 1}
	byHand := origin.Registration{Link: "elsewhere/pdf"}

	tests := []struct {
		name         string
		stored, mine origin.Registration
		want         bool
	}{
		{"another build", builtIn, builtIn, false},
		{"another replica's directory", seeded, seeded, false},
		{"a built-in skill replaced by the directory's", seeded, builtIn, true},
		{"a built-in skill replaced by hand", byHand, builtIn, true},
		{"the directory's skill replaced by hand", byHand, seeded, true},
	}
	for _, test := range tests {
		got := belongsToOperator(test.stored, test.mine)
		if got != test.want {
			t.Errorf("%s: got %t, want %t", test.name, got, test.want)
		}
	}
}
