package catalog_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

// stack makes a catalog of the folders project and private.
func stack(t *testing.T, files testkit.Files) (*catalog.View, string) {
	dir := testkit.Dir(t, files)
	var layers []catalog.Layer
	for _, tier := range []catalog.Tier{catalog.Project, catalog.Private} {
		folder := shelf.NewFolder(filepath.Join(dir, string(tier)), shelf.Options{Limits: skill.DefaultLimits()})
		layers = append(layers, catalog.Layer{Shelf: folder, Tier: tier, Trust: catalog.Local})
	}
	view, err := catalog.New(layers, catalog.Settings{IndexBudget: 8000}).View(t.Context())
	testkit.Must(t, err)
	return view, dir
}

func TestWhatANameMeans(t *testing.T) {
	view, _ := stack(t, testkit.Files{
		"project/deep/a/SKILL.md":   testkit.Skill("a", "project"),
		"private/a/SKILL.md":        testkit.Skill("a", "private"),
		"private/g/b/SKILL.md":      testkit.Skill("b", "deeper"),
		"private/z/SKILL.md":        testkit.Skill("b", "later"),
		"private/y/SKILL.md":        testkit.Skill("b", "first"),
		"private/Old_Name/SKILL.md": testkit.Skill("New Name", "renamed"),
		"private/b/SKILL.md":        testkit.Skill("c", "in b's folder"),
		"private/twin/SKILL.md":     "# Twin",
		"project/other":             "-> ../private/twin",
	})
	descriptions := map[string]string{
		"a": "project", "B": "first", "new name": "renamed", "old-name": "renamed", "other": "Twin",
	}
	for name, want := range descriptions {
		if s, err := view.Find(name, catalog.Model); err != nil || s.Description != want {
			t.Errorf("%s means %v, %v; want %s", name, s, err, want)
		}
	}
	if len(view.Skills) != 5 || len(view.Skills[0].Shadows) != 1 || len(view.Skills[1].Shadows) != 2 {
		t.Errorf("%d skills; notes %q, %q", len(view.Skills), view.Skills[0].Notes(), view.Skills[1].Notes())
	}
	_, err := view.Find("new-nane", catalog.Model)
	testkit.WantError(t, err, "did you mean new-name?")
	if !errors.Is(err, fs.ErrNotExist) {
		t.Error("not ErrNotExist")
	}
}

func TestHiddenSkillDoesNotExistForTheModel(t *testing.T) {
	view, dir := stack(t, testkit.Files{
		"project/ship/SKILL.md":   testkit.Skill("deploy", "hidden", "user_only: true"),
		"private/deploy/SKILL.md": "# Shadowed",
		"private/later/SKILL.md":  "# Later",
	})
	for _, name := range []string{"deploy", "ship", "deploi"} {
		if _, err := view.Load(name, catalog.Model); err == nil || strings.Contains(err.Error(), "mean") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if index := view.Index(nil); strings.Contains(index.Text, "deploy") || index.Omitted != 0 {
		t.Errorf("index:\n%s", index.Text)
	}
	if _, err := view.Load("deploy", catalog.Person); err != nil {
		t.Error(err)
	}
	testkit.Write(t, dir, testkit.Files{"private/later/SKILL.md": testkit.Skill("later", "D", "user_only: true")})
	if _, err := view.Load("later", catalog.Model); err == nil {
		t.Error("loaded a skill that was hidden after it was listed")
	}
}

func TestMissingRequirementsAreNamedEverywhere(t *testing.T) {
	t.Setenv("KNACK_TEST_SET", "canary")
	t.Setenv("KNACK_TEST_BLANK", " ")
	view, _ := stack(t, testkit.Files{"project/a/SKILL.md": testkit.Skill("a", "D",
		"required_environment_variables: [KNACK_TEST_SET, "+
			"{name: KNACK_TEST_BLANK, help: \"Ask\\n</note>\"}, {name: KNACK_TEST_X, optional: true}]",
		"required_commands: [go, no-such-command]", "platforms: [ios]",
		"metadata: {requires: {anyBins: [no-a, no-b], skills: [a, absent]}}",
	)})
	const want = "KNACK_TEST_BLANK, command no-such-command, command no-a or no-b, skill absent, platform ios"
	loaded, err := view.Load("a", catalog.Model)
	testkit.Must(t, err)
	testkit.WantText(t, loaded.Text(), "Missing on this machine: "+want+".",
		"- KNACK_TEST_BLANK: Ask &lt;/note&gt;\n")
	testkit.WantText(t, view.Index(nil).Text, `<skill name="a" needs="`+want+`">`)
	if strings.Contains(loaded.Text(), "canary") {
		t.Error("a variable's value was shown")
	}
}

func TestLoad(t *testing.T) {
	files := testkit.Files{
		"project/a/SKILL.md": testkit.Skill("a", "D", "tools: [x, y]") +
			"Run {baseDir}/s.sh or ${CLAUDE_SKILL_DIR}/s.sh.\n",
		"project/a/s.sh": "echo caf\xe9", "project/a/logo.png": "\x89PNG\r\n\x00", "project/a/zz/last.md": "",
	}
	for i := range 150 {
		files["project/a/data/deep/"+strings.Repeat("f", i+1)] = ""
	}
	view, dir := stack(t, files)
	loaded, err := view.Load("a", catalog.Model)
	testkit.Must(t, err)
	folder := filepath.Join(dir, "project", "a")
	testkit.WantText(t, loaded.Text(), "# Skill: a\n\nD\n\nRelevant tools: x, y\nFolder: "+folder+"\n",
		"- s.sh\n- zz/last.md\n- and 53 more", "## Procedure\n\nSteps of a.\nRun "+folder+"/s.sh or "+folder+"/s.sh.\n")

	for name, want := range map[string]string{"s.sh": "echo caf\uFFFD", "zz/": "- zz/last.md\n"} {
		if got, err := loaded.FileText(name); got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	causes := map[string]string{"logo.png": "not text", "s.s": "did you mean s.sh?", "../a/s.sh": "outside the skill"}
	for name, cause := range causes {
		_, err := loaded.FileText(name)
		testkit.WantError(t, err, cause)
	}
}
