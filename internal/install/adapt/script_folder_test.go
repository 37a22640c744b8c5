package adapt_test

import (
	"os/exec"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestMendedScriptWorksAfterItsOwnCd(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell")
	}
	const body = "cd /\ncat \"${CLAUDE_PLUGIN_ROOT}/shared/x.txt\" \"${CLAUDE_PLUGIN_ROOT}/shared/x.txt\"\n"
	for _, script := range []string{body, "#!/bin/sh\n" + body} {
		f := open(t, testkit.Files{
			".claude-plugin/plugin.json": `{"name": "p"}`,
			"shared/x.txt":               "x",
			"skills/a/SKILL.md":          "Run scripts/go.sh.",
			"skills/a/scripts/go.sh":     script,
		}, "skills/a")
		f.mend(t)

		installed := testkit.Files{}
		for _, file := range f.draft.Files.Files {
			installed[file.Path] = string(file.Content)
		}
		run := exec.CommandContext(t.Context(), "sh", "scripts/go.sh")
		run.Dir = testkit.Dir(t, installed)
		output, err := run.CombinedOutput()
		if err != nil || string(output) != "xx" {
			t.Errorf("%s\nprinted %q, with the error %v", f.text("scripts/go.sh"), output, err)
		}
	}
}
