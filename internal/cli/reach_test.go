package cli

import (
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestChoosingTheServer(t *testing.T) {
	const (
		fromEnv  = "http://127.0.0.1:1"
		fromFlag = "http://127.0.0.1:2"
		here     = ""
		refused  = "refused"
	)
	tests := []struct{ line, env, want string }{
		{"list", "", here},
		{"list", fromEnv, fromEnv},
		{"list", " " + fromEnv + "\n", fromEnv},
		{"list --server " + fromFlag, fromEnv, fromFlag},
		{"list --server=", fromEnv, here},
		{"list --dir x", fromEnv, here},
		{"list --dir x --server " + fromFlag, "", refused},
		{"list --refs x", fromEnv, refused},
		{"list --server 127.0.0.1:2", "", refused},
		{"list --server http://user:secret@127.0.0.1:2", "", refused},
		{"fleet list", fromEnv, fromEnv},
		{"fleet copy", fromEnv, refused},
		{"doctor", fromEnv, refused},
		{"scan", fromEnv, here},
		{"scan --server " + fromFlag, "", refused},
		{"validate", fromEnv, here},
		{"validate --server " + fromFlag, "", fromFlag},
		{"mcp", fromEnv, refused},
		{"mcp --client codex", fromEnv, here},
	}
	for _, tt := range tests {
		t.Setenv("KNACK_SERVER", tt.env)
		s := &session{output: &output{}}
		cmd, rest, err := newRoot(s).Find(strings.Fields(tt.line))
		testkit.Must(t, err)
		testkit.Must(t, cmd.ParseFlags(rest))

		got := refused
		if s.chooseServer(cmd) == nil {
			got = s.server
		}
		if got != tt.want {
			t.Errorf("KNACK_SERVER=%q knack %s: got %q, want %q", tt.env, tt.line, got, tt.want)
		}
	}
}
