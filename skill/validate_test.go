package skill_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

const when = "Use when asked."

func located(findings []skill.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, fmt.Sprintf("%s:%d", f.Rule, f.Line))
	}
	return strings.Join(all, " ")
}

func TestValidate(t *testing.T) {
	doc := func(fields ...string) string { return testkit.Skill("x", when, fields...) }
	for _, c := range []struct{ document, errors, advice string }{
		{
			document: doc("license: MIT", "compatibility: Any", "metadata: {a: b}",
				"allowed-tools: Bash(a, b) Read", "user_only: true"),
		},
		{document: testkit.Skill("x", when+strings.Repeat("é", 1024-len(when)))},
		{document: testkit.Skill("x", "当用户需要时使用")},
		{document: "# Title\n", errors: "header-missing:1"},
		{document: "\n" + doc(), errors: "header-position:1"},
		{document: "---\nname: x\ndescription: " + when + "\n\nBody", errors: "header-unclosed:1"},
		{document: testkit.Skill("x", "Use when: asked"), errors: "header-yaml:3"},
		{document: doc() + "\xe9", errors: "encoding:6"},
		{document: "---\nlicense: MIT\n---\nBody", errors: "name-missing:1 description-missing:1"},
		{document: testkit.Skill("X", when), errors: "name-format:2"},
		{document: testkit.Skill("x--", when), errors: "name-format:2"},
		{document: testkit.Skill("y", when), errors: "name-folder:2"},
		{document: testkit.Skill(strings.Repeat("y", 65), when), errors: "name-length:2 name-folder:2"},
		{document: testkit.Skill("x", when+strings.Repeat("é", 1024)), errors: "description-length:3"},
		{document: doc("compatibility: " + strings.Repeat("c", 501)), errors: "compatibility-length:4"},
		{document: doc("compatibility: ''"), errors: "compatibility-length:4"},
		{
			document: doc("license: 2", "allowed-tools: [a]", "metadata: text"),
			errors:   "field-type:4 field-type:5 field-type:6",
		},
		{document: doc("metadata:", "  a: 1.0", "  b: [c]"), errors: "metadata-type:5 metadata-type:6"},
		{document: doc("License: MIT"), errors: "key-case:4"},
		{document: doc("name: x"), errors: "key-repeated:4"},
		{document: "\uFEFF" + doc(), advice: "byte-order-mark:1"},
		{document: doc("licence: MIT"), advice: "unknown-key:4"},
		{document: doc("allowed-tools: Read, Grep"), advice: "allowed-tools-commas:4"},
		{document: doc("user_only: true # on purpose", "license: MIT #1"), advice: "comment-cuts-value:5"},
		{document: testkit.Skill("x", "Use when fixing bug #12"), advice: "comment-cuts-value:3"},
		{document: testkit.Skill("x", "Helps with PDFs."), advice: "description-trigger:3"},
		{document: strings.TrimSuffix(doc(), "Steps of x.\n"), advice: "body-empty:4"},
		{document: doc() + strings.Repeat("line\n", 499)},
		{document: doc() + strings.Repeat("line\n", 500), advice: "body-length:505"},
		{
			document: doc() + "[ok](a%20b.md#top) [dir](.) [web](https://example.com/x) [anchor](#x) " +
				"`[code](no.md)`\n\n" +
				"```\n[code](no.md)\n```\n![dead](gone.png)\n[out](../other/SKILL.md)\n",
			advice: "dead-link:11 outside-link:12",
		},
	} {
		s, err := skill.Open(fstest.MapFS{"x/SKILL.md": {Data: []byte(c.document)}, "x/a b.md": {}}, "x")
		testkit.Must(t, err)

		report := s.Validate()
		if got := located(report.Errors); got != c.errors {
			t.Errorf("%.200s\nerrors %q, want %q", c.document, got, c.errors)
		}
		if got := located(report.Advice); got != c.advice {
			t.Errorf("%.200s\nadvice %q, want %q", c.document, got, c.advice)
		}
	}
}

func TestValidateEntryName(t *testing.T) {
	document := &fstest.MapFile{Data: []byte(testkit.Skill("x", when))}
	fsys := fstest.MapFS{"x/skill.MD": document, "x.md": document}
	for _, name := range []string{"x", "x.md"} {
		s, err := skill.Open(fsys, name)
		testkit.Must(t, err)
		if got := rules(s.Validate().Errors); !slices.Equal(got, []string{"entry-name"}) {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestMend(t *testing.T) {
	for _, c := range [][2]string{
		{"---\nname: x\r\ndescription: D\n---\nmixed\r\nends\n", ""},
		{"---\nname: other\ndescription: D # a real comment\nunknown: 1\n---\n", ""},
		{
			"---\r\n# keep\r\nname:   x  # and this\r\ndescription: Use when: \"asked\"\r\nz: [1,  2]\r\n---\r\nBody\n",
			"---\r\n# keep\r\nname:   x  # and this\r\ndescription: \"Use when: \\\"asked\\\"\"\r\n" +
				"z: [1,  2]\r\n---\r\nBody\n",
		},
		{
			"---\nname: x\ndescription: D\n  user_only: true\n---\n",
			"---\nname: x\ndescription: D\nuser_only: true\n---\n",
		},
		{"---\nName: x\ndescription: caf\xe9\n---\n", ""},
		{"---\nName:  x\nDescription: >\n  Long\n---\n", "---\nname:  x\ndescription: >\n  Long\n---\n"},
		{"---\nname: My Skill # why\ndescription: D\n---\n", "---\nname: my-skill # why\ndescription: D\n---\n"},
		{"---\nname: x\ndescription: Fix bug #12\n---\n", "---\nname: x\ndescription: \"Fix bug #12\"\n---\n"},
		{"# Title: one\n", "---\nname: x\ndescription: \"Title: one\"\n---\n# Title: one\n"},
		{"---\ndescription: D\n\nBody\n", "---\nname: x\ndescription: D\n---\n\nBody\n"},
		{
			"<!-- c -->\n--- \nname: x\ndescription: D\n---\nBody\n",
			"---\nname: x\ndescription: D\n---\n<!-- c -->\nBody\n",
		},
		{
			"---\nname: x\ndescription: D\nmetadata: {é: 1.10, b: true}\n---\n",
			"---\nname: x\ndescription: D\nmetadata: {é: \"1.10\", b: \"true\"}\n---\n",
		},
		{"---\nname: x\ndescription: D\nm:\n    a: 1\n  b: 2\n---\n", ""},
	} {
		if got := string(parse(t, "x", c[0]).Mend()); got != c[1] {
			t.Errorf("%q\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}
