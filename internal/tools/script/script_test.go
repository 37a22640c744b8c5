package script

import (
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestLanguageOf(t *testing.T) {
	for want, given := range map[string][3]string{
		"python": {"", "run", "#!/usr/bin/env python3\r\n"}, "node": {"JavaScript", "a.rb", ""}, "ruby": {"", "A.RB", "#!/bin/sh"},
		"bash": {"", "run", "#!/bin/sh -e"}, "elixir": {"", "a.exs", ""}, "": {"", "a.txt", "python"},
	} {
		if l, _ := LanguageOf(given[0], given[1], []byte(given[2])); l.Name != want {
			t.Errorf("%q is %q, want %q", given, l.Name, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for content, refusal := range map[string]string{
		bom + "#!/usr/bin/python3.11\r\n": "", "#!/bin/bash\nprintf '\r\n'": "", "#!/usr/bin/env node\r\n": "",
		"#!/bin/sh\r\n": "CRLF", bom + "#!/bin/sh\n": "byte order mark", bom + "#!/usr/bin/env node\n": "byte order mark",
	} {
		l, err := LanguageOf("", "run", []byte(content))
		testkit.Must(t, err)
		if err := l.Check([]byte(content)); refusal == "" {
			testkit.Must(t, err)
		} else {
			testkit.WantError(t, err, refusal)
		}
	}
}

func TestAMissingInterpreterIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	l, _ := LanguageOf("elixir", "", nil)
	_, err := Runner{}.Run(t.Context(), l, "a.exs", nil, nil)
	testkit.WantError(t, err, "elixir is not installed")
}
