package script

import (
	"fmt"
	"slices"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestLanguageOf(t *testing.T) {
	tests := []struct{ name, file, content, want string }{
		{"JavaScript", "a.rb", "", "node"},
		{"", "A.RB", "#!/bin/sh", "ruby"},
		{"", "a.exs", "", "elixir"},
		{"", "run", "#!/usr/bin/env python3\r\n", "python"},
		{"", "run", "#!/bin/sh -e", "bash"},
		{"", "a.txt", "python", ""},
	}
	for _, test := range tests {
		language, _ := LanguageOf(test.name, test.file, []byte(test.content))
		if language.Name != test.want {
			t.Errorf("got %q for %+q", language.Name, test)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	tests := []struct{ content, refusal string }{
		{byteOrderMark + "#!/usr/bin/python3.11\r\n", ""},
		{"#!/bin/bash\nprintf '\r\n'", ""},
		{"#!/usr/bin/env node\r\n", ""},
		{"#!/bin/sh\r\n", "CRLF"},
		{byteOrderMark + "#!/bin/sh\n", "byte order mark"},
		{byteOrderMark + "#!/usr/bin/env node\n", "byte order mark"},
	}
	for _, test := range tests {
		language, err := LanguageOf("", "run", []byte(test.content))
		testkit.Must(t, err)

		err = language.Check([]byte(test.content))
		if test.refusal == "" {
			testkit.Must(t, err)
		} else {
			testkit.WantError(t, err, test.refusal)
		}
	}
}

func TestAMissingInterpreterIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	elixir, err := LanguageOf("elixir", "", nil)
	testkit.Must(t, err)

	_, err = Runner{}.Run(t.Context(), elixir, "a.exs", nil, nil)
	testkit.WantError(t, err, "elixir is not installed")
}

func TestAScriptGetsOnlyDeclaredAndAllowedVariables(t *testing.T) {
	names := []string{"BOTH", "ONLY_ALLOWED", "ONLY_DECLARED", "KNACK_MODEL_KEY"}
	for _, name := range names {
		t.Setenv(name, "1")
	}
	runner := Runner{Allowed: []string{"BOTH", "ONLY_ALLOWED", "KNACK_MODEL_KEY"}}

	env, withheld := runner.environment([]string{"BOTH", "ONLY_DECLARED", "KNACK_MODEL_KEY"})

	for _, name := range names {
		if given := slices.Contains(env, name+"=1"); given != (name == "BOTH") {
			t.Errorf("%s is given: %v", name, given)
		}
	}
	if !slices.Equal(withheld, []string{"ONLY_DECLARED", "KNACK_MODEL_KEY"}) {
		t.Errorf("withheld %v", withheld)
	}
}

func TestLongOutputKeepsBothEnds(t *testing.T) {
	buffer := &cappedBuffer{limit: 5}
	for _, piece := range []string{"a", "bcdefg", "hi"} {
		fmt.Fprint(buffer, piece)
	}
	if string(buffer.head) != "ab" || string(buffer.tail) != "ghi" || buffer.total != 9 {
		t.Errorf("kept %q", buffer)
	}
}
