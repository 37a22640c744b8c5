package adapt_test

import (
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/install/adapt"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

// A fixture is one skill of a source on disk.
type fixture struct {
	draft  *adapt.Draft
	around *source.Surroundings
	skill  *source.Skill
}

func open(t *testing.T, files testkit.Files, folder string) fixture {
	t.Helper()
	fetcher := &source.Fetcher{Limits: skill.DefaultLimits()}
	from, err := fetcher.Fetch(t.Context(), source.Spec{Kind: source.Path, Location: testkit.Dir(t, files)})
	testkit.Must(t, err)
	own, err := from.At(folder).Load(t.Context())
	testkit.Must(t, err)
	return fixture{draft: adapt.NewDraft(own, fetcher.Limits), around: from.Surroundings(), skill: from.At(folder)}
}

// mend installs the skill as "a", with any skill of its source beside it, and checks that the record repeats that.
func (f fixture) mend(t *testing.T) adapt.Mended {
	t.Helper()
	mended, err := f.draft.MendPaths(t.Context(), adapt.Setting{
		Around:     f.around,
		Folder:     f.skill.Path,
		PluginRoot: f.skill.PluginRoot,
		Name:       "a",
		Beside:     func(folder, _ string) string { return path.Base(folder) },
	})
	testkit.Must(t, err)

	again := adapt.NewDraft(f.draft.Source, skill.DefaultLimits())
	testkit.Must(t, again.Replay(t.Context(), f.draft.Adaptations, f.around.ReadFromRoot))
	if again.Files.ID() != f.draft.Files.ID() {
		t.Error("the recorded adaptations give other files")
	}
	return mended
}

func (f fixture) text(name string) string {
	file, _ := f.draft.Files.Find(name)
	return string(file.Content)
}

func (f fixture) copies() []string {
	var names []string
	for _, file := range f.draft.Files.Files {
		if _, isOwn := f.draft.Source.Find(file.Path); !isOwn {
			names = append(names, file.Path)
		}
	}
	return names
}

func TestPathsAreMended(t *testing.T) {
	const document, notes, script = "SKILL.md", "references/notes.md", "scripts/go.sh"
	const here = `$(dirname "${BASH_SOURCE:-$0}")`
	tests := []struct{ file, text, want string }{
		{document, "[x](../../shared/x.md#top 'X')", "[x](_linked/p/shared/x.md#top 'X')"},
		{document, "![x](../../shared/a%20b.md)", "![x](_linked/p/shared/a%20b.md)"},
		{document, "[x](<../../shared/a b.md>)", "[x](<_linked/p/shared/a b.md>)"},
		{document, "[x](../../shared/c(1).md)", "[x](_linked/p/shared/c(1).md)"},
		{document, "[x]: ../../shared/x.md", "[x]: _linked/p/shared/x.md"},
		{document, "See ../../shared/x.md.", "See _linked/p/shared/x.md."},
		{document, "见../../shared/x.md文件。", "见_linked/p/shared/x.md文件。"},
		{document, "@../../shared/x.md", "@_linked/p/shared/x.md"},
		{document, "`cat ./../../shared/*.md`", "`cat ./_linked/p/shared/*.md`"},
		{document, "[all](../../shared/)", "[all](_linked/p/shared/)"},
		{document, "[top](/README.md)", "[top](_linked/README.md)"},
		{document, "${CLAUDE_SKILL_DIR}/../../shared/x.md", "${CLAUDE_SKILL_DIR}/_linked/p/shared/x.md"},
		{document, "${CLAUDE_PLUGIN_ROOT}/shared/x.md", "${CLAUDE_SKILL_DIR}/_linked/p/shared/x.md"},
		{document, `"$CLAUDE_PLUGIN_ROOT"/skills/b/y.md`, `"${CLAUDE_SKILL_DIR}"/../b/y.md`},
		{document, "${CLAUDE_PLUGIN_ROOT:-${HOME}}/skills/a/own.md", "${CLAUDE_SKILL_DIR}/own.md"},
		{document, "[x](${extensionPath}/shared/x.md)", "[x](_linked/p/shared/x.md)"},
		{document, "`shared/x.md` and `p/skills/b/y.md`", "`_linked/p/shared/x.md` and `../b/y.md`"},
		{document, "../../../q/skills/c/SKILL.md", "../c/SKILL.md"},
		{document, "../../skills/a/own.md", "own.md"},
		{notes, "[x](../../../shared/x.md)", "[x](../_linked/p/shared/x.md)"},
		{notes, "${CLAUDE_PLUGIN_ROOT}/shared/x.md", "../_linked/p/shared/x.md"},
		{script, `. "$(dirname "$0")/../../../shared/x.md"`, `. "$(dirname "$0")/../_linked/p/shared/x.md"`},
		{script, `cat "$CLAUDE_PLUGIN_ROOT/shared/x.md"`, `cat "` + here + `/../_linked/p/shared/x.md"`},
		{script, `R=$D/../../..; cat $R/shared/x.md`, `R=$D/../../..; cat ` + here + `/../_linked/p/shared/x.md`},
		{script, `echo "it's $PLUGIN_ROOT/shared/x.md"`, `echo "it's ` + here + `/../_linked/p/shared/x.md"`},
		{script, `PLUGIN_DIR=$(dirname $D); . $PLUGIN_DIR/skills/a/own.md`,
			`PLUGIN_DIR=$(dirname $D); . ` + here + `/../own.md`},
		{"main.js", "require('../../lib/util')", "require('./_linked/p/lib/util')"},

		// These work as they are, or name nothing that may come.
		{document, "[y](../b/y.md), ../b/ and ../a/own.md", ""},
		{notes, "../own.md and ../b/y.md", ""},
		{document, "../../shared/none.md ../../../../above.md ../../.env", ""},
		{document, "Sign in with [the key](../../id_rsa).", ""},
		{document, "https://example.invalid/../../shared/x.md and /p/shared/x.md", ""},
		{document, "Edit README.md and lib/util.js, then cd ../..", ""},
		{document, "${CLAUDE_PLUGIN_ROOT}/hooks/example.sh", ""},
		{"README.md", "It lies in p/skills/a/SKILL.md.", ""},
		{script, "R=$D/../../../..; cat $R/README.md", ""},

		// These are about the user's plugin, or are text that a script writes out.
		{document, "Write <plugin-dir>/.claude-plugin/plugin.json", ""},
		{script, `PLUGIN_DIR="$1"; rm "$PLUGIN_DIR/shared/x.md"`, ""},
		{script, `PLUGIN_ROOT=$(mktemp -d); rm "$PLUGIN_ROOT/shared/x.md"`, ""},
		{script, `for plugin_dir in *; do rm "$plugin_dir/shared/x.md"; done`, ""},
		{script, `R=${1:-$D/../../..}; cat $R/shared/x.md`, ""},
		{script, `echo '${CLAUDE_PLUGIN_ROOT}/shared/x.md' "\${CLAUDE_PLUGIN_ROOT}/shared/x.md"`, ""},
	}
	for _, test := range tests {
		files := testkit.Files{
			"README.md":                    "Read me.",
			"p/.claude-plugin/plugin.json": "{}",
			"p/.env":                       "KEY=value",
			"p/id_rsa":                     privateKey(t),
			"p/lib/util.js":                "",
			"p/shared/x.md":                "X.",
			"p/shared/a b.md":              "A b.",
			"p/shared/c(1).md":             "C.",
			"p/skills/a/SKILL.md":          "A.",
			"p/skills/a/own.md":            "Own.",
			"p/skills/b/SKILL.md":          "B.",
			"p/skills/b/y.md":              "Y.",
			"q/skills/c/SKILL.md":          "C.",
		}
		files["p/skills/a/"+test.file] = test.text
		f := open(t, files, "p/skills/a")
		f.mend(t)

		if test.want == "" && len(f.draft.Adaptations) > 0 {
			t.Errorf("%s: got %+v, want no change", test.text, f.draft.Adaptations)
		}
		if got := f.text(test.file); test.want != "" && got != test.want {
			t.Errorf("%s: got %s, want %s", test.text, got, test.want)
		}
	}
}

func privateKey(t *testing.T) string {
	t.Helper()
	key := make([]byte, 96)
	_, err := rand.NewChaCha8([32]byte{}).Read(key)
	testkit.Must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func TestACopiedScriptKeepsItsParts(t *testing.T) {
	f := open(t, testkit.Files{
		"skills/a/SKILL.md":     "Run ../../tools/main.py",
		"tools/main.py":         "import os, helper\nfrom pkg.deep import thing\nopen('rules.json', '.')\n",
		"tools/helper.py":       "",
		"tools/rules.json":      "{}",
		"tools/pkg/__init__.py": "",
		"tools/pkg/deep.py":     "from . import deeper\n",
		"tools/pkg/deeper.py":   "",
		"tools/unused.py":       "",
	}, "skills/a")
	f.mend(t)

	want := []string{"helper.py", "main.py", "pkg/__init__.py", "pkg/deep.py", "pkg/deeper.py", "rules.json"}
	for i := range want {
		want[i] = "_linked/tools/" + want[i]
	}
	if got := f.copies(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACopiedScriptKeepsItsVariables(t *testing.T) {
	const javaScript = "read(`${pluginRoot}/data/d.txt`)"
	f := open(t, testkit.Files{
		"skills/a/SKILL.md": "Run ../../tools/main.py or ../../tools/main.js",
		"skills/a/own.md":   "Own.",
		"tools/main.py":     `open(f"{plugin_root}/data/d.txt"), open(f"{plugin_root}/skills/a/own.md")`,
		"tools/main.js":     javaScript,
		"data/d.txt":        "D.",
	}, "skills/a")
	f.mend(t)

	for name, want := range map[string]string{
		"_linked/tools/main.py": `open(f"{plugin_root}/data/d.txt"), open(f"{plugin_root}/../own.md")`,
		"_linked/tools/main.js": javaScript,
		"_linked/data/d.txt":    "D.",
	} {
		if got := f.text(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestWhatCannotBeMendedIsNamed(t *testing.T) {
	tests := []struct {
		file, text string
		isNamed    bool
	}{
		{"SKILL.md", "`cd ${CLAUDE_PLUGIN_ROOT} && make`", true},
		{"SKILL.md", `uv run --project "$CLAUDE_PLUGIN_ROOT" go`, true},
		{"scripts/go.py", `open(f"{PLUGIN_ROOT}/lib/x.txt")`, true},
		{"scripts/go.py", `ROOT = Path(__file__).resolve().parents[3]`, true},
		{"scripts/go.py", `os.path.join(os.path.dirname(__file__), "..", "..", "..", "lib")`, true},
		{"scripts/go.js", `path.join(__dirname, '..', '..', '..', 'lib')`, true},
		{"scripts/go.js", "`${process.env.CLAUDE_PLUGIN_ROOT}/lib/x.txt`", true},

		{"SKILL.md", `A hook can use ${CLAUDE_PLUGIN_ROOT}, as in: cd "${CLAUDE_PLUGIN_ROOT}"/none`, false},
		{"scripts/go.py", `SKILL = Path(__file__).resolve().parent.parent`, false},
		{"tests/test_go.py", `ROOT = Path(__file__).resolve().parents[3]`, false},
	}
	for _, test := range tests {
		files := testkit.Files{"skills/a/SKILL.md": "A.", "lib/x.txt": "X."}
		files["skills/a/"+test.file] = test.text
		f := open(t, files, "skills/a")
		mended := f.mend(t)

		if got := slices.Contains(slices.Concat(mended.NeedPlugin, mended.Computed), test.file); got != test.isNamed {
			t.Errorf("%s: got %+v, want it named: %t", test.text, mended, test.isNamed)
		}
		if got := f.text(test.file); got != test.text {
			t.Errorf("%s became %s", test.text, got)
		}
	}
}

func TestARootSkillKeepsThePartsThatItLinksTo(t *testing.T) {
	f := open(t, testkit.Files{
		"SKILL.md":           "---\nname: a\n---\n[one](parts/one/SKILL.md), and run `parts/two/go.sh`.",
		"parts/one/SKILL.md": "[more](more.md)",
		"parts/one/more.md":  "[back](../../SKILL.md)",
		"parts/two/SKILL.md": "Two.",
		"parts/two/go.sh":    "",
	}, ".")
	f.mend(t)

	want := []string{"parts/one/SKILL.copy.md", "parts/one/more.md", "parts/two/go.sh"}
	if got := f.copies(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := f.text("SKILL.md"); !strings.Contains(got, "[one](parts/one/SKILL.copy.md), and run `parts/two/go.sh`") {
		t.Errorf("got %s", got)
	}
}

func TestOnlyFurtherLinksAreBounded(t *testing.T) {
	const own = 2 * adapt.MaxFurtherCopies
	files := testkit.Files{"skills/a/SKILL.md": "../../big/\n"}
	for i := range own {
		files["skills/a/SKILL.md"] += fmt.Sprintf("[x](../../docs/%d.md)\n", i)
		files[fmt.Sprintf("docs/%d.md", i)] = fmt.Sprintf("[more](more%d.md)", i)
		files[fmt.Sprintf("docs/more%d.md", i)] = "More."
	}
	for i := range adapt.MaxCopies {
		files[fmt.Sprintf("big/%d", i)] = ""
	}
	f := open(t, files, "skills/a")
	mended := f.mend(t)

	if got := len(f.copies()); got != own+adapt.MaxFurtherCopies {
		t.Errorf("got %d copies, want %d", got, own+adapt.MaxFurtherCopies)
	}
	if len(mended.NotFollowed) != own-adapt.MaxFurtherCopies || !slices.Equal(mended.TooLarge, []string{"big"}) {
		t.Errorf("got %+v, want the further links and the large folder named", mended)
	}
}

func TestRenameChangesOnlyTheName(t *testing.T) {
	tests := map[string]string{
		"---\r\nname: a # why\r\n---\r\nMixed\nends": "---\r\nname: b # why\r\n---\r\nMixed\nends",
		"\uFEFF---\nname: été\n---\nText":            "\uFEFF---\nname: b\n---\nText",
		"No header.\n":                               "---\nname: b\n---\nNo header.\n",
	}
	for before, want := range tests {
		f := open(t, testkit.Files{"a/SKILL.md": before}, "a")
		testkit.Must(t, f.draft.Rename("b"))
		if got := f.text("SKILL.md"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARecordCannotReachFurtherThanALink(t *testing.T) {
	edit := func(file, old string, at ...int) origin.Adaptation {
		return origin.Adaptation{Edits: []origin.Edit{{File: file, At: at, Old: old, New: "x"}}}
	}
	tests := map[string]origin.Adaptation{
		"a private file":     {Copies: map[string]string{"x": ".env"}},
		"above the source":   {Copies: map[string]string{"x": "../x"}},
		"out of the skill":   {Copies: map[string]string{"../x": "x.md"}},
		"over its own file":  {Copies: map[string]string{"SKILL.md": "x.md"}},
		"into git's folder":  edit(".git/config", "", 0),
		"other text":         edit("SKILL.md", "Other", 0),
		"beyond the file":    edit("SKILL.md", "", 99),
		"before the file":    edit("SKILL.md", "", -1),
		"overlapping places": edit("SKILL.md", "aa", 0, 1),
	}
	for name, adaptation := range tests {
		f := open(t, testkit.Files{"a/SKILL.md": "aaa", ".env": "KEY=value", "x.md": "X."}, "a")
		if f.draft.Replay(t.Context(), []origin.Adaptation{adaptation}, f.around.ReadFromRoot) == nil {
			t.Errorf("%s: it was accepted", name)
		}
	}
}
