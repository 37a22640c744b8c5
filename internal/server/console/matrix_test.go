package console

import (
	"net/http"
	"testing"

	"github.com/knack/knack/internal/api"
)

func TestMatrixSwitches(t *testing.T) {
	tests := []struct {
		agent         string
		cell          api.Cell
		admin         bool
		toggle, reset string
		disabled      bool
	}{
		{"ops", api.Cell{}, false, "ops pdf on follow", "", false},
		{"ops", api.Cell{Enabled: true}, false, "ops pdf off follow", "", false},
		{"ops", api.Cell{Enabled: true, Own: true}, false, "ops pdf off on", "ops pdf follow on", false},
		{"ops", api.Cell{Own: true, Locked: true}, false, "ops pdf on off", "", true},
		{"*", api.Cell{Own: true}, false, "* pdf on off", "", true},
		{"*", api.Cell{Own: true}, true, "* pdf on off", "", false},
	}
	for _, test := range tests {
		got := newMatrixSwitch("pdf", test.agent, test.cell, test.admin)
		if got.Toggle != test.toggle || got.Reset != test.reset || got.Disabled != test.disabled {
			t.Errorf("%+v: got %+v", test, got)
		}
	}

	for _, damaged := range []string{"", "ops pdf on", "ops pdf maybe off"} {
		if _, err := parseAssignment(damaged); !hasStatus(err, http.StatusBadRequest) {
			t.Errorf("%q: got %v", damaged, err)
		}
	}
}
