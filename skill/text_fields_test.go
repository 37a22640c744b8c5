package skill_test

import (
	"slices"
	"testing"

	"github.com/knack/knack/skill"
)

func TestTextThatYAMLReadsAsSomethingElse(t *testing.T) {
	parse := func(fields string) *skill.Skill {
		s, err := skill.Parse("x", []byte("---\nname: x\ndescription: Use when asked.\n"+fields+"\n---\nBody\n"))
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	findings := func(s *skill.Skill) []skill.Finding {
		report := s.Validate()
		return slices.Concat(report.Errors, report.Advice)
	}

	for _, c := range []struct{ typed, rule, mended string }{
		{typed: "argument-hint: [query]", rule: "unquoted-value", mended: `argument-hint: "[query]"`},
		{typed: "argument-hint: [a, b] # why", rule: "unquoted-value", mended: `argument-hint: "[a, b]" # why`},
		{typed: "argument-hint: [file: path]", rule: "unquoted-value", mended: `argument-hint: "[file: path]"`},
		{typed: "argument-hint: {name}", rule: "unquoted-value", mended: `argument-hint: "{name}"`},
		{typed: "argument-hint: []", rule: "unquoted-value", mended: `argument-hint: "[]"`},
		{typed: "argument-hint: 1.10", rule: "unquoted-value", mended: `argument-hint: "1.10"`},
		{typed: "argument-hint:\n  - from\n  - to", rule: "unquoted-value", mended: "argument-hint: from to"},
		{typed: "when_to_use:\n  Use when: asked", rule: "unquoted-value", mended: `when_to_use: "Use when: asked"`},
		{typed: "model: 4.5", rule: "unquoted-value", mended: `model: "4.5"`},
		{typed: "license: [MIT]", rule: "field-type", mended: `license: "[MIT]"`},
		{typed: "compatibility:\n- git\n- jq", rule: "field-type", mended: "compatibility: git; jq"},
	} {
		s := parse(c.typed)
		if got := findings(s); len(got) != 1 || got[0].Rule != c.rule {
			t.Errorf("%q has the findings %+v, want %s", c.typed, got, c.rule)
		}

		mended := parse(c.mended)
		want, _ := mended.ReadFile("SKILL.md")
		if got := s.Mend(); string(got) != string(want) {
			t.Errorf("%q is mended to %q, want %q", c.typed, got, want)
		}
		if got := findings(mended); len(got) > 0 {
			t.Errorf("%q still has the findings %+v", c.mended, got)
		}
	}

	for _, fine := range []string{"argument-hint: <query>", "argument-hint:", "arguments: [a, b]", "effort: 3"} {
		if got := findings(parse(fine)); len(got) > 0 {
			t.Errorf("%q has the findings %+v", fine, got)
		}
	}
}
