package skill_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func parse(t *testing.T, folder, document string) *skill.Skill {
	t.Helper()
	s, err := skill.Parse(folder, []byte(document))
	testkit.Must(t, err)
	return s
}

func rules(findings []skill.Finding) []string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.Rule)
	}
	return ids
}

func inUTF16(s string, bigEndian bool) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

const (
	cleanDescription = "Résumé “review”: use when asked."
	cleanBody        = "# Steps\n\nRead it – twice.\n"
	clean            = "---\nname: cv-review\ndescription: \"" + cleanDescription + "\"\n" +
		"metadata:\n  tools: read\n---\n" + cleanBody
)

// savedForms are the clean document as people really save it.
func savedForms() map[string]string {
	return map[string]string{
		"byte-order mark":    "\uFEFF" + clean,
		"UTF-16LE":           inUTF16("\uFEFF"+strings.ReplaceAll(clean, "\n", "\r\n"), false),
		"UTF-16BE":           inUTF16("\uFEFF"+clean, true),
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"blank lines":        "\n \n" + clean,
		"pasted from a chat": "```markdown\n" + clean + "```\n",
		"HTML comment":       "<!-- one\ntwo -->\n\n" + clean,
		"hash comment":       "# SPDX-License-Identifier: MIT\n" + clean,
		"spaces on fences":   strings.ReplaceAll(clean, "---\n", "--- \t\n"),
		"long fences":        strings.ReplaceAll(clean, "---\n", "-----\n"),
		"tabs":               strings.ReplaceAll(clean, "  tools", "\ttools"),
		"capitalised keys":   strings.NewReplacer("name:", "Name:", "description:", "DESCRIPTION:").Replace(clean),
		"unquoted colon":     strings.ReplaceAll(clean, `"`, ""),
		"an indented key":    strings.Replace(clean, "description:", "  description:", 1),
		"no space":           strings.Replace(clean, "name: ", "name:", 1),
		"wide colon":         strings.Replace(clean, "name: ", "name：", 1),
		"wrapped, no indent": strings.ReplaceAll(strings.Replace(clean, " when", "\nwhen", 1), `"`, ""),
	}
}

func TestSavedFormsReadLikeTheCleanFile(t *testing.T) {
	for form, document := range savedForms() {
		t.Run(form, func(t *testing.T) {
			s := parse(t, "other-folder", document)
			if s.Name != "cv-review" || s.Description != cleanDescription || s.Body != cleanBody {
				t.Errorf("got %q, %q, %q", s.Name, s.Description, s.Body)
			}
			if !slices.Equal(s.Tools, []string{"read"}) {
				t.Errorf("got the tools %q", s.Tools)
			}
			if (len(s.Warnings) == 0) != (form == "CRLF") {
				t.Errorf("warnings: %v", s.Warnings)
			}
		})
	}
}

func TestNameAndDescription(t *testing.T) {
	for _, c := range []struct{ title, folder, document, name, description string }{
		{"no header", "Cut Release", "\n## Cut a release ##\nSteps.", "cut-release", "Cut a release"},
		{"C# is no closing mark", "x", "# Using C#\n", "x", "Using C#"},
		{"an example further down", "x", "# Title\n\nWrite:\n\n---\nname: example\n---\n", "x", "Title"},
		{"a rule, not a fence", "x", "---\nJust prose here.\n---\nMore.", "x", "Just prose here."},
		{"a heading above a rule", "x", "# Title\n---\nNote: this\n---\n", "x", "Title"},
		{"empty header", "x", "---\n---\n<!-- c -->\nFirst.", "x", "First."},
		{"no name", "From_Folder", "---\ndescription: D\n---\n", "from-folder", "D"},
		{"numbers stay text", "x", "---\nname: 007\ndescription: 1.10\n---\n", "007", "1.10"},
		{"slug", "x", "---\nname: \"Ａ/B  Tests: ÉTÉ_2\"\ndescription: D\n---\n", "a-b-tests-été-2", "D"},
		{"no path in a name", "x", "---\nname: ../../etc/passwd\ndescription: D\n---\n", "etc-passwd", "D"},
		{"name of punctuation", "x", "---\nname: '???'\ndescription: D\n---\n", "x", "D"},
		{
			"block scalar",
			"x", "---\ndescription: |-\n  One\n\n  two --- three\n  ---\n---\n",
			"x", "One two --- three ---",
		},
		{"dashes in a value", "x", "---\ndescription: x --- y\n---\n", "x", "x --- y"},
		{"a comment cuts, as in YAML", "x", "---\ndescription: Fix bug #12\n---\n", "x", "Fix bug"},
		{"leading @", "x", "---\ndescription: @scope tools\n---\n", "x", "@scope tools"},
		{"two brackets", "x", "---\nargument-hint: [a] [b]\ndescription: D\n---\n", "x", "D"},
		{"inner quotes", "x", "---\ndescription: \"Say \"hi\" now\"\n---\n", "x", `Say "hi" now`},
		{
			"two quotations",
			"x", "---\ndescription: \"Fast\" mode, for \"speed\"\n---\n",
			"x", `"Fast" mode, for "speed"`,
		},
		{"a quotation at the end", "x", "---\ndescription: \"Say \"hi\"\"\n---\n", "x", `Say "hi"`},
		{"prose with a colon below", "x", "---\ndescription: One\n  Triggers: two\n---\n", "x", "One Triggers: two"},
		{"backslashes", "x", "---\ndescription: \"In C:\\Users\\me\"\n---\n", "x", `In C:\Users\me`},
		{"prose that parses as a mapping", "x", "---\ndescription:\n  Use when: asked\n---\n", "x", "Use when: asked"},
		{"colon in a nested value", "x", "---\nmetadata:\n  a: b: c\ndescription: D\n---\n", "x", "D"},
		{
			"a hopeless field costs only itself",
			"x", "---\nname: y\nmetadata:\n    a: 1\n  b: 2\ndescription: D\n---\n",
			"y", "D",
		},
		{"unclosed", "x", "---\nname: y\ndescription: D\n\nBody.\n", "y", "D"},
		{
			"unclosed, with a rule below",
			"x", "---\nname: y\ndescription: D\n\n# T\n\nBody text.\n\n---\nEnd.",
			"y", "D",
		},
		{"flow style", "x", "---\n{name: y, description: D}\n---\n", "y", "D"},
		{"aliases", "x", "---\nbase: &b {description: D}\n<<: *b\n---\n", "x", "D"},
		{"the last repeat wins", "x", "---\ndescription: A\ndescription: B\n---\n", "x", "B"},
		{
			"a miscased name that abbreviates its folder",
			"pen-designer", "---\nName: pen\ndescription: D\n---\n",
			"pen-designer", "D",
		},
		{"a name too long to use", "x", "---\nname: " + strings.Repeat("n", 300) + "\ndescription: D\n---\n", "x", "D"},
	} {
		t.Run(c.title, func(t *testing.T) {
			if s := parse(t, c.folder, c.document); s.Name != c.name || s.Description != c.description {
				t.Errorf("got %q, %q; want %q, %q", s.Name, s.Description, c.name, c.description)
			}
		})
	}
}

func TestUnclosedHeaderKeepsTheWholeBody(t *testing.T) {
	const body = "\n# T\n\nBody text.\n\n---\nEnd."
	if s := parse(t, "x", "---\nname: y\ndescription: D\n"+body); s.Body != body {
		t.Errorf("body is %q", s.Body)
	}
}

func TestRefusals(t *testing.T) {
	levels := []string{"---\na0: &a0 [x,x,x,x,x,x,x,x,x]\n"}
	for i := '1'; i <= '9'; i++ {
		levels = append(levels, "a"+string(i)+": &a"+string(i)+" ["+strings.Repeat("*a"+string(i-1)+",", 9)+"]\n")
	}
	bomb := strings.Join(levels, "")
	for document, cause := range map[string]string{
		"":                              "empty",
		"\uFEFF \r\n":                   "empty",
		"\x89PNG\r\n\x1a\n\x00\x00\x00": "not text",
		bomb + "---\n":                  "aliases",
		bomb + "bad: a: b\n---\n":       "aliases",
		"---\na: &a [*a]\n---\n":        "aliases",
		strings.Repeat("x", 2<<20+1):    "limit of 2 MiB",
		"---\ndescription: " + strings.Repeat("x", 65<<10) + "\n---\n": "limit of 64 KiB",
	} {
		_, err := skill.Parse("x", []byte(document))
		testkit.WantError(t, err, cause)
	}
	_, err := skill.Parse("", []byte("# No name anywhere"))
	testkit.WantError(t, err, "no name")
	_, err = skill.Parse("x", []byte(clean), skill.WithLimits(skill.Limits{HeaderBytes: 10}))
	testkit.WantError(t, err, "limit of 10 bytes")
}

func TestDialects(t *testing.T) {
	for _, c := range []struct {
		fields, policy string
		userOnly       bool
		facing         *bool
		slash          string
		tools          []string
	}{
		{fields: "tools: [a, b]", tools: []string{"a", "b"}},
		{fields: "metadata: {tools: 'a, b'}", tools: []string{"a", "b"}},
		{fields: "allowed-tools: Bash(git add:*, x) Read,Grep", tools: []string{"Bash(git add:*, x)", "Read", "Grep"}},
		{fields: "user_facing: true\nslash: /Go", facing: new(true), slash: "go"},
		{fields: "slash: false", facing: new(false)},
		{fields: "slash: True", facing: new(true)},
		{fields: "slash: '!!'"},
		{fields: "slash: no", facing: new(false)},
		{fields: "slash: My_Cmd!", slash: "my-cmd"},
		{
			fields:   `metadata: '{"user_only": true, "tools": ["a"]}'`,
			userOnly: true,
			facing:   new(true),
			tools:    []string{"a"},
		},
		{fields: "user-invocable: false", facing: new(false)},
		{fields: "user_only: true\nuser_facing: false", userOnly: true, facing: new(true)},
		{fields: "User-Only: 'Yes'", userOnly: true, facing: new(true)},
		{fields: "user_only: ture", userOnly: true, facing: new(true)},
		{fields: "user_only: false"},
		{fields: "broken: [\ndisable-model-invocation: true", userOnly: true, facing: new(true)},
		{policy: "policy:\n\tallow_implicit_invocation: false", userOnly: true, facing: new(true)},
		{policy: "policy: [\n  allow_implicit_invocation: false", userOnly: true, facing: new(true)},
		{policy: "policy:\n  allow_implicit_invocation: true"},
		{policy: "interface: ["},
	} {
		t.Run(c.fields+c.policy, func(t *testing.T) {
			fsys := fstest.MapFS{"x/SKILL.md": {Data: []byte(testkit.Skill("x", "D", c.fields))}}
			if c.policy != "" {
				fsys["x/agents/openai.yaml"] = &fstest.MapFile{Data: []byte(c.policy)}
			}
			s, err := skill.Open(fsys, "x")
			testkit.Must(t, err)
			if c.slash == "" {
				c.slash = "x"
			}
			if s.UserOnly != c.userOnly || !reflect.DeepEqual(s.UserFacing, c.facing) {
				t.Errorf("got UserOnly %v, UserFacing %v", s.UserOnly, s.UserFacing)
			}
			if s.Slash != c.slash || !slices.Equal(s.Tools, c.tools) {
				t.Errorf("got Slash %q, Tools %q", s.Slash, s.Tools)
			}
		})
	}
}

func TestRequirements(t *testing.T) {
	type (
		R = skill.Requirements
		V = []skill.Variable
	)
	for fields, want := range map[string]R{
		"required_environment_variables: [A, {name: B, help: Ask}, {env_var: C, optional: true}]": {
			Env: V{{Name: "A"}, {Name: "B", Help: "Ask"}, {Name: "C", Optional: true}},
		},
		"required_environment_variables: A=secret, $B":        {Env: V{{Name: "A"}, {Name: "B"}}},
		"required_commands: jq, git":                          {Commands: []string{"jq", "git"}},
		"metadata: {pepe: {required_commands: [node >= 20]}}": {Commands: []string{"node"}},
		"setup: {help: H, collect_secrets: [{env_var: A}, {env_var: B, provider_url: U}]}": {
			Env: V{{Name: "A", Help: "H"}, {Name: "B", Help: "U"}},
		},
		"prerequisites: {env_vars: [A], commands: [jq]}\nrequired_environment_variables: [{name: A, url: First}]": {
			Env: V{{Name: "A", Help: "First"}}, Commands: []string{"jq"},
		},
		"prerequisites: You need some patience":               {},
		"platforms: [macos, Linux, claude-code]":              {Platforms: []string{"darwin", "linux"}},
		"metadata: {requires: {bins: [a], skills: [My Dep]}}": {Commands: []string{"a"}, Skills: []string{"my-dep"}},
		"metadata: {clawdis: {os: [win32], primaryEnv: K}}":   {Env: V{{Name: "K"}}, Platforms: []string{"windows"}},
		`metadata: '{"clawdbot":{"requires":{"env":["K"]}}}'`: {Env: V{{Name: "K"}}},
		"metadata: {openclaw: {requires: {anyBins: [rg, grep]}, primaryEnv: K, " +
			"envVars: [{name: K, required: false}]}}": {
			Env: V{{Name: "K", Optional: true}}, AnyCommands: []string{"rg", "grep"},
		},
	} {
		if got := parse(t, "x", testkit.Skill("x", "D", fields)).Requires; !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", fields, got, want)
		}
	}
}

func TestHeaderAsJSON(t *testing.T) {
	s := parse(t, "x", testkit.Skill("x", "D", "Z: [1.10, '1', true, ~, 2026-01-02, 0x10, .inf]", "a: {b: yes}"))
	const want = `{"name":"x","description":"D","Z":[1.10,"1",true,null,"2026-01-02",16,".inf"],"a":{"b":"yes"}}`
	if got := string(s.Header()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
