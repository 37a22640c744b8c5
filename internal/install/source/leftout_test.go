package source

import (
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// withSkills adds to some files a skill in each folder. The skill has its folder's name, and text of its own.
func withSkills(files testkit.Files, folders ...string) testkit.Files {
	all := testkit.Files{}
	for _, folder := range folders {
		all[folder+"/SKILL.md"] = testkit.Skill(path.Base(folder), "From "+folder+".")
	}
	maps.Copy(all, files)
	return all
}

func folderSource(t *testing.T, files testkit.Files) *Source {
	t.Helper()
	dir := t.TempDir()
	testkit.Write(t, dir, files)
	from, err := fetcher(t).Fetch(t.Context(), Spec{Kind: Path, Location: dir})
	testkit.Must(t, err)
	return from
}

func pathsOf(skills []*Skill) string {
	var paths []string
	for _, each := range skills {
		paths = append(paths, each.Path)
	}
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

func TestWhatIsLeftOut(t *testing.T) {
	same := testkit.Skill("a", "The same.")
	tests := []struct {
		name    string
		files   testkit.Files
		offered string
		leftOut map[string]Reason
	}{
		{
			name: "asides beside real skills",
			files: withSkills(nil, "src/deep/skills/a", "examples/a", "docs/b", "tests/fixtures/skills/c", "template",
				"docs/zh-CN/skills/a", "src/deep/skills/_examples/d"),
			offered: "src/deep/skills/a",
			leftOut: map[string]Reason{
				"examples/a": ReasonExample, "docs/b": ReasonDocs, "tests/fixtures/skills/c": ReasonFixture,
				"template": ReasonTemplate, "docs/zh-CN/skills/a": ReasonTranslation,
				"src/deep/skills/_examples/d": ReasonExample,
			},
		},
		{
			name:    "topics and skills that are named like asides",
			files:   withSkills(nil, "skills/docs/readme", "skills/test", "plugins/docs/skills/api", "docs"),
			offered: "docs plugins/docs/skills/api skills/docs/readme skills/test",
		},
		{
			name:    "a translation beside its original",
			files:   withSkills(nil, "skills/en/a", "skills/ja/a", "skills-zh/a", "skills/ja/only"),
			offered: "skills/en/a skills/ja/only",
			leftOut: map[string]Reason{"skills/ja/a": ReasonTranslation, "skills-zh/a": ReasonTranslation},
		},
		{
			name:    "asides that count only beside a namesake",
			files:   withSkills(nil, "skills/a", "benchmarks/a", "test_skills/a", "code-examples/a", "cookbook/b"),
			offered: "cookbook/b skills/a",
			leftOut: map[string]Reason{
				"benchmarks/a": ReasonFixture, "test_skills/a": ReasonFixture, "code-examples/a": ReasonExample,
			},
		},
		{
			name: "plugins that are named after clients",
			files: withSkills(testkit.Files{
				"plugins/codex/.claude-plugin/plugin.json":  `{"name": "codex"}`,
				"plugins/gemini/.claude-plugin/plugin.json": `{"name": "gemini"}`,
			}, "plugins/codex/skills/a", "plugins/gemini/skills/a"),
			offered: "plugins/codex/skills/a plugins/gemini/skills/a",
		},
		{
			name: "one text that reads each plugin's own files",
			files: testkit.Files{
				"one/.claude-plugin/plugin.json": `{"name": "one"}`,
				"one/skills/a/SKILL.md":          "Read ${CLAUDE_PLUGIN_ROOT}/rules.md",
				"two/.claude-plugin/plugin.json": `{"name": "two"}`,
				"two/skills/a/SKILL.md":          "Read ${CLAUDE_PLUGIN_ROOT}/rules.md",
			},
			offered: "one/skills/a two/skills/a",
		},
		{
			name:    "only examples",
			files:   withSkills(nil, "examples/a", "examples/b", "testdata/a"),
			offered: "examples/a examples/b",
			leftOut: map[string]Reason{"testdata/a": ReasonFixture},
		},
		{
			name: "marks in headers",
			files: withSkills(testkit.Files{
				"skills/b/SKILL.md": testkit.Skill("b", "B", "metadata:\n  internal: true"),
				"skills/c/SKILL.md": testkit.Skill("c", "C", "metadata:\n  internal: 'true'"),
				"skills/d/SKILL.md": testkit.Skill("d", "D", "metadata:\n  github-repo: https://example.invalid/a/b"),
				"skills/e/SKILL.md": testkit.Skill("e", "E", "metadata:\n  internal: false"),
			}, "skills/a"),
			offered: "skills/a skills/e",
			leftOut: map[string]Reason{
				"skills/b": ReasonInternal, "skills/c": ReasonInternal, "skills/d": ReasonInstalled,
			},
		},
		{
			name: "the source's own locks",
			files: withSkills(testkit.Files{
				"knack.lock":       "version: 1\nskills:\n  b: {source: x}\n",
				"skills-lock.json": `{"skills": {"c": {}}}`,
			}, ".agents/skills/a", ".agents/skills/b", ".claude/skills/c"),
			offered: ".agents/skills/a",
			leftOut: map[string]Reason{".agents/skills/b": ReasonInstalled, ".claude/skills/c": ReasonInstalled},
		},
		{
			name:    "a client's folder beside published skills",
			files:   withSkills(nil, "skills/.curated/a", ".claude/skills/release"),
			offered: "skills/.curated/a",
			leftOut: map[string]Reason{".claude/skills/release": ReasonOwn},
		},
		{
			name: "copies, and namesakes that differ only beyond their document",
			files: testkit.Files{
				"one/a/SKILL.md": same, "two/a/SKILL.md": same, "three/a/SKILL.md": same, "three/a/run.sh": "echo",
			},
			offered: "one/a three/a",
			leftOut: map[string]Reason{"two/a": ReasonCopy},
		},
		{
			name: "a manifest overrules conventions",
			files: withSkills(testkit.Files{
				".claude-plugin/plugin.json": `{"name": "p", "skills": ["./examples/a", "./skills/stable/b"]}`,
			}, "examples/a", "skills/stable/b", "skills/retired/c", "skills/d"),
			offered: "examples/a skills/d skills/stable/b",
			leftOut: map[string]Reason{"skills/retired/c": ReasonUnlisted},
		},
		{
			name: "a manifest among fixtures counts for nothing",
			files: withSkills(testkit.Files{"tests/p/.claude-plugin/plugin.json": `{"name": "p"}`},
				"skills/a", "tests/p/skills/a"),
			offered: "skills/a",
			leftOut: map[string]Reason{"tests/p/skills/a": ReasonFixture},
		},
		{
			name:    "a damaged manifest",
			files:   withSkills(testkit.Files{".claude-plugin/marketplace.json": `{"plugins": [`}, "skills/a"),
			offered: "skills/a",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			from := folderSource(t, test.files)
			if got := pathsOf(from.Skills); got != test.offered {
				t.Errorf("it offers %q, want %q", got, test.offered)
			}

			leftOut := map[string]Reason{}
			for _, each := range from.LeftOut {
				leftOut[each.Path] = each.Reason
			}
			if !maps.Equal(leftOut, test.leftOut) {
				t.Errorf("it leaves out %#v, want %#v", leftOut, test.leftOut)
			}

			for _, each := range from.All() {
				if found, err := from.Find(each.Word()); found != each && !strings.Contains(each.Word(), ":") {
					t.Errorf("%q does not find %s: %v", each.Word(), each.Path, err)
				}
			}
		})
	}
}

func TestTheNamesakeInSkillsComesFirst(t *testing.T) {
	from := folderSource(t, withSkills(nil, "deprecated/a", "skills/a"))
	if got := from.Skills[0].Path; got != "skills/a" {
		t.Errorf("%s comes first", got)
	}
}

func TestAPathThatIsGivenIsOffered(t *testing.T) {
	dir := t.TempDir()
	files := testkit.Files{"skills/b/SKILL.md": testkit.Skill("b", "B", "metadata:\n  internal: true")}
	testkit.Commit(t, dir, withSkills(files, "skills/a", "tests/fixtures/c", "tests/fixtures/d"))

	for given, want := range map[string]string{
		"skills/b":       "skills/b",
		"tests/fixtures": "tests/fixtures/c tests/fixtures/d",
		"skills":         "skills/a",
	} {
		spec := Spec{Kind: Git, Location: "file://" + filepath.ToSlash(dir), Path: given}
		from, err := fetcher(t).Fetch(t.Context(), spec)
		testkit.Must(t, err)
		if got := pathsOf(from.Skills); got != want {
			t.Errorf("%s offers %q, want %q", given, got, want)
		}
	}
}

func TestAPluginThatLinksToASkill(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(t, dir, withSkills(testkit.Files{
		".claude-plugin/marketplace.json": `{"plugins": [{"name": "p", "source": "./plugins/p"}]}`,
		"plugins/p/skills/.keep":          "",
	}, "shared/a"))
	if err := os.Symlink("../../../shared/a", filepath.Join(dir, "plugins/p/skills/a")); err != nil {
		t.Skip("this system makes no links:", err)
	}
	testkit.Commit(t, dir, nil)

	for _, spec := range []Spec{{Kind: Path, Location: dir}, {Kind: Git, Location: "file://" + filepath.ToSlash(dir)}} {
		from, err := fetcher(t).Fetch(t.Context(), spec)
		testkit.Must(t, err)
		if pathsOf(from.Skills) != "shared/a" || pathsOf(from.Plugins[0].Skills) != "shared/a" {
			t.Errorf("as %s it offers %q, and the plugin has %q",
				spec.Kind, pathsOf(from.Skills), pathsOf(from.Plugins[0].Skills))
		}
	}
}

func TestBuilds(t *testing.T) {
	perClient := testkit.Files{
		".claude-plugin/plugin.json": `{"name": "p"}`,
		".codex-plugin/plugin.json":  `{"name": "p", "skills": "./built/"}`,
	}
	shared := withSkills(nil, ".agents/skills/a", ".claude/skills/a")
	specific := withSkills(nil, ".claude/skills/a", ".github/skills/a")
	listed := withSkills(perClient, "skills/a", ".claude/skills/a")
	tests := []struct {
		files  testkit.Files
		client string
		named  bool
		want   string // "" if the client has no build of its own
	}{
		{files: shared, client: "claude-code", want: ".claude/skills/a"},
		{files: shared, client: "cursor"},
		{files: specific, client: "github-copilot", want: ".github/skills/a"},
		{files: withSkills(nil, "dist/claude/a", "dist/gemini/a"), client: "gemini-cli", want: "dist/gemini/a"},
		{files: withSkills(nil, "skills/a", "dist/codex/skills/a"), client: "codex", want: "dist/codex/skills/a"},
		{files: withSkills(nil, "skills/a", ".kiro/skills/a"), client: "kiro-cli"},
		{files: withSkills(nil, "skills/a", ".kiro/skills/a"), client: "kiro-cli", named: true, want: ".kiro/skills/a"},
		{files: withSkills(perClient, "skills/a", "built/a"), client: "codex", want: "built/a"},
		{files: listed, client: "claude-code", named: true, want: "skills/a"},
	}
	for i, test := range tests {
		only, err := folderSource(t, test.files).Find("a")
		testkit.Must(t, err)
		got := ""
		if build := only.BuildFor(test.client, test.named); build != nil {
			got = build.Path
		}
		if got != test.want {
			t.Errorf("row %d gives %q, want %q", i, got, test.want)
		}
	}
}

func TestASuccessorIsTheSameSkill(t *testing.T) {
	from := folderSource(t, withSkills(testkit.Files{
		"plugins/one/.claude-plugin/plugin.json": `{"name": "one"}`,
		"plugins/two/.claude-plugin/plugin.json": `{"name": "two"}`,
	}, "plugins/one/skills/moved", "plugins/two/skills/review", "examples/retired"))

	found, err := from.Successor("moved", "skills/moved")
	if err != nil || found.Path != "plugins/one/skills/moved" {
		t.Errorf("a skill that has moved gives %v, %v", found, err)
	}
	for name, oldPath := range map[string]string{"review": "plugins/one/skills/review", "retired": "skills/retired"} {
		_, err := from.Successor(name, oldPath)
		if _, isGone := errors.AsType[*NoSkillError](err); !isGone {
			t.Errorf("%s gives %v, want no skill", oldPath, err)
		}
	}
}
