package hook

import "testing"

func TestParseCommand(t *testing.T) {
	tests := []struct {
		prompt   string
		name     string
		viaKnack bool
		ok       bool
	}{
		{"", "", false, false},
		{"deploy it", "", false, false},
		{"/usr/bin/env is missing", "", false, false},
		{" /deploy now", "deploy", false, true},
		{"/mcp__knack__deploy now", "deploy", true, true},
		{"/knack:deploy", "deploy", true, true},
		{"/knack:skill deploy now", "deploy", true, true},
		{"/skill deploy", "skill", false, true},
	}
	for _, test := range tests {
		name, viaKnack, ok := parseCommand(test.prompt)
		if name != test.name || viaKnack != test.viaKnack || ok != test.ok {
			t.Errorf("got %q, %v, %v for %+v", name, viaKnack, ok, test)
		}
	}
}
