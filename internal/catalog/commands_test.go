package catalog_test

import (
	"strings"
	"testing"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/testkit"
)

func TestWhichSkillAMessageStarts(t *testing.T) {
	view, _ := stack(t, testkit.Files{
		"project/rival/SKILL.md":    testkit.Skill("rival", "D", "slash: deploy"),
		"private/deploy/SKILL.md":   testkit.Skill("deploy", "D"),
		"private/help/SKILL.md":     testkit.Skill("help", "D"),
		"private/read-pdf/SKILL.md": testkit.Skill("read-pdf", "D"),
	})
	host := catalog.Host{Reserved: []string{"help"}, Bot: "@ops"}

	tests := map[string]string{
		"/deploy now":   "deploy",
		"/deploy@OPS":   "deploy",
		"/read_pdf":     "read-pdf",
		"/skill rival":  "rival",
		"/skill help":   "help",
		"/help":         "",
		"/deploy@other": "",
		"/deploy/x":     "",
		"deploy":        "",
		"/":             "",
	}
	for message, want := range tests {
		started, err := view.Resolve(message, host)
		testkit.Must(t, err)

		var got string
		if started != nil {
			got = started.Name
		}
		if got != want {
			t.Errorf("%q starts %q, want %q", message, got, want)
		}
	}
}

func TestWhereArgumentsGo(t *testing.T) {
	tests := []struct{ body, arguments, ending string }{
		{"Ship $ARGUMENTS.", "a  b", "Ship a  b.\n"},
		{"Ship $ARGUMENTS[1] for $1.", `a "b c"`, "Ship b c for $1.\n"},
		{"Ship $ARGUMENTS[2].", "a", "Ship .\n"},
		{"Ship $ARGUMENTS[0].", "it's", "Ship it's.\n"},
		{"Ship.", "a", "Ship.\n\nThe user's input: a\n"},
		{"Ship.", "", "Ship.\n"},
	}
	for _, test := range tests {
		view, _ := stack(t, testkit.Files{"private/a/SKILL.md": testkit.Skill("a", "D") + test.body})
		started, err := view.Start("a", test.arguments, catalog.Host{})
		testkit.Must(t, err)

		if got := started.Text(); !strings.HasSuffix(got, test.ending) {
			t.Errorf("%q with %q gives %q", test.body, test.arguments, got)
		}
	}
}
