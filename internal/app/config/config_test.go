package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/testkit"
)

const sample = `skills:
  top_k: 0
  dir: ~/café
  extra_dirs:
    - more
  db_path: ""
  enabled: no
limits:
  file_bytes: 1.5 MiB
`

func TestSavedFormsReadAlike(t *testing.T) {
	home := t.TempDir()
	user := t.TempDir()
	want := config.Default(home, user)
	want.Skills.TopK = new(0)
	want.Skills.Dir = filepath.Join(user, "café")
	want.Skills.ExtraDirs = []string{filepath.Join(home, "more")}
	want.Skills.Enabled = false
	want.Limits.FileBytes = 3 << 19

	for _, file := range []string{
		sample,
		"```yaml\n" + sample + "```\n",
		"\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		strings.ReplaceAll(sample, "\n", "\r"),
		strings.ReplaceAll(sample, "  ", "\t"),
		"# r\xe9sum\xe9\n" + sample,
		strings.NewReplacer("skills", "Skills", "top_k: 0", "Top-K: '0'").Replace(sample),
		"---\nversion: 1\n" + sample + "commons:\n",
	} {
		testkit.Write(t, home, testkit.Files{config.FileName: file})
		got, warnings, err := config.Load(home, user)
		if err != nil || warnings != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q\ngives %+v, %q, %v", file, got, warnings, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	for file, message := range map[string]string{
		"skills:\n  index_budgte: 1": `config.yaml:2: unknown setting "skills.index_budgte" ` +
			`(did you mean skills.index_budget?)`,
		"top_k: 1":                        "did you mean skills.top_k?",
		"skils: {}":                       "did you mean skills?",
		"skills: {top_k: 1, top_k: 2}":    "given again",
		"skills:\n  top_k: -1":            `error: config.yaml:2: skills.top_k is "-1", but must be a whole number`,
		"skills: {index_budget: '8,000'}": "plain digits",
		"skills: {scope: all}":            "scoped, shared or layered",
		"skills: {dir: [a]}":              "single value",
		"limits: {file_bytes: lots}":      "a size such as",
		"skills: on":                      "should hold indented",
		"skills: [":                       "error: config.yaml: line 1",
		"version: 2":                      "upgrade knack",
	} {
		home := testkit.Dir(t, testkit.Files{config.FileName: file})
		_, said, err := config.Load(home, "")
		if err != nil {
			said = []string{"error: " + err.Error()}
		}
		got := strings.ReplaceAll(strings.Join(said, "\n"), home+string(filepath.Separator), "")
		testkit.WantText(t, got, message)
	}
}

func TestSetKeepsTheRest(t *testing.T) {
	for _, c := range []struct {
		old, want string
		values    []string
	}{
		{"", "version: 1\nskills:\n  top_k: 5\n", []string{"5"}},
		{"# mine\n", "# mine\nversion: 1\nskills:\n  top_k: 5\n", []string{"5"}},
		{
			"# mine\nskills:\n\ttop_k: bad # why\nother: 1\n",
			"# mine\nskills:\n  top_k: 5 # why\nother: 1\n",
			[]string{"5"},
		},
		{"skills:\n  top_k: bad\n  dir: x\n", "skills:\n  dir: x\n", nil},
		{"skills:\n  # a\n  top_k: 1\n  dir: x\n", "skills:\n  # a\n  dir: x\n", nil},
		{"skills:\n  dir: x\n  # a\n  top_k: 1\n  # b\n", "skills:\n  dir: x\n  # a\n  # b\n", nil},
		{"skills:\n  # a\n  top_k: 1\n", "skills: {}\n# a\n", nil},
	} {
		home := testkit.Dir(t, testkit.Files{config.FileName: c.old})
		testkit.Must(t, config.Set(home, "", "skills.top_k", c.values))
		if got, err := os.ReadFile(filepath.Join(home, config.FileName)); string(got) != c.want {
			t.Errorf("%q became %q, %v", c.old, got, err)
		}
	}
}
