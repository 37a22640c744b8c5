package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// isolate gives a test an empty home and working folder, and no gateway or remote storage.
func isolate(t *testing.T) {
	t.Helper()
	home := t.TempDir()
	t.Chdir(home)
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, home)
	}
	t.Setenv("KNACK_HOME", filepath.Join(home, ".knack"))
	for _, name := range []string{"KNACK_SERVER", "KNACK_TOKEN", "KNACK_DATABASE_URL", "KNACK_BLOB_URL"} {
		t.Setenv(name, "")
	}
}

func TestExitCodes(t *testing.T) {
	tests := []struct {
		name    string
		command string
		started bool
		err     error
		want    int
	}{
		{"success", "list", true, nil, exitOK},
		{"failure", "list", true, errors.New("broken"), exitFailed},
		{"already reported", "list", true, errReported, exitFailed},
		{"interrupt", "list", true, context.Canceled, exitFailed},
		{"wrapped usage error", "list", true, fmt.Errorf("flag: %w", usagef("bad")), exitUsage},
		{"error before the start", "list", false, errors.New("unknown flag"), exitUsage},
		{"a hook never blocks", hookCommand, false, usagef("bad"), exitOK},
	}
	for _, tt := range tests {
		out, _ := testOutput(t)
		s := &session{output: out, started: tt.started}
		if got := s.exitCode(&cobra.Command{Use: tt.command}, tt.err); got != tt.want {
			t.Errorf("%s: exit code %d, want %d", tt.name, got, tt.want)
		}
	}
}

func TestMistakesInTheCommandLine(t *testing.T) {
	isolate(t)
	for _, line := range []string{
		"nonsense",
		"show",
		"list extra",
		"list --offset -1",
		"list --dir nope=x",
		"list --agent a --agent b",
		"search --limit 0 x",
		"undo first",
		"gc --keep-days -1",
		"eval --min-hit1 NaN x",
		"scan --rules x",
		"scan --fail-on sometimes x",
		"completion csh",
		"agent add a --authoring never",
		"agent add a --tools nonsense",
		"agent set a --home=",
		"agent token a --role admin",
		"curate --as-of yesterday",
		"curator status --tier project",
		"proposals approve 1 x",
		"fleet scan",
		"fleet enable x",
		"fleet enable x --all --agent a",
		"fleet delete x --agent a",
		"fleet sync --path x",
	} {
		out, _ := testOutput(t)
		s := &session{output: out}
		if got := s.execute(t.Context(), strings.Fields(line)); got != exitUsage {
			t.Errorf("knack %s: exit code %d, want %d", line, got, exitUsage)
		}
	}
}
