//go:build unix

package main

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/knack/knack/internal/testkit"
)

func TestOnlyATerminalIsShownProgress(t *testing.T) {
	t.Parallel()
	home := testkit.Dir(t, testkit.Files{
		"up/one/SKILL.md": testkit.Skill("one", "The first."),
		"up/two/SKILL.md": testkit.Skill("two", "The second."),
	})
	onTerminal := func(args ...string) string {
		cmd := command(home, "knack", args...)
		tty, err := pty.Start(cmd)
		testkit.Must(t, err)
		defer tty.Close()
		shown, _ := io.ReadAll(tty) // it ends with an error once the command has
		testkit.Must(t, cmd.Wait())
		return string(shown)
	}

	testkit.WantText(t, onTerminal("install", "./up", "--all"),
		"Fetching ", "Reading the skills in ", "Scanning 1 of 2", "Writing 2 skills \r\x1b[K")
	testkit.WantText(t, onTerminal("update"), "Checking 1 of 2")

	piped, err := command(home, "knack", "update").CombinedOutput()
	testkit.Must(t, err)
	for _, shown := range []string{string(piped), onTerminal("update", "--json")} {
		if strings.Contains(shown, "\x1b[K") {
			t.Errorf("it shows progress: %q", shown)
		}
	}
}
