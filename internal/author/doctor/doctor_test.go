package doctor_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/author/doctor"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/testkit"
)

// open returns an installation whose user has some files, and the user's catalog.
func open(t *testing.T, files testkit.Files) (*doctor.Doctor, *catalog.Catalog) {
	t.Helper()
	home := testkit.Dir(t, files)
	a, err := app.Open(app.Options{Home: filepath.Join(home, ".knack"), UserHome: home, Discover: true})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, a.Close()) })

	c, err := a.Catalog(catalog.DefaultAgent)
	testkit.Must(t, err)
	return a.Doctor(), c
}

const (
	own     = ".agents/skills/deploy/SKILL.md"
	library = ".knack/library/deploy/SKILL.md"
)

var (
	sound      = testkit.Skill("deploy", "Use when deploying.")
	needy      = testkit.Skill("deploy", "Use when deploying.", "required_commands: [no-such-program]")
	userOnly   = testkit.Skill("deploy", "Use when deploying.", "user_only: true")
	unrepaired = "\n\n" + sound
)

func TestEachFaultOfALibraryHasItsCheck(t *testing.T) {
	tests := []struct {
		files     testkit.Files
		wantTopic string // of the one check that fails, or "" for none
		wantLevel doctor.Level
	}{
		{testkit.Files{library: sound}, "", doctor.OK},
		{testkit.Files{library: ""}, "broken", doctor.Blocked},
		{testkit.Files{library: unrepaired}, "repaired", doctor.Warning},
		{testkit.Files{library: needy}, "needs", doctor.Warning},
		{testkit.Files{library: sound, own: sound}, "shadowed", doctor.Warning},
		{testkit.Files{own: userOnly}, "exposed", doctor.Warning},
	}
	for _, test := range tests {
		d, c := open(t, test.files)
		health, err := d.Examine(t.Context(), c)
		testkit.Must(t, err)

		var failing []string
		for _, check := range health.Checks {
			if check.Level != doctor.OK {
				failing = append(failing, check.Topic)
			}
		}
		if strings.Join(failing, " ") != test.wantTopic || health.Level != test.wantLevel {
			t.Errorf("got %q at %s, want %q at %s", failing, health.Level, test.wantTopic, test.wantLevel)
		}
	}
}

func TestWhySaysWhetherTheModelCanUseASkill(t *testing.T) {
	tests := []struct {
		files      testkit.Files
		wantTopic  string
		wantUsable bool
	}{
		{testkit.Files{library: sound}, "index", true},
		{testkit.Files{library: needy}, "needs", true},
		{testkit.Files{library: userOnly}, "hidden", false},
		{testkit.Files{library: ""}, "unreadable", false},
		{testkit.Files{".knack/library/deploy/notes.txt": ""}, "layout", false},
		{testkit.Files{".gemini/skills/deploy/SKILL.md": sound}, doctor.Elsewhere, false},
		{testkit.Files{library: sound, ".knack/config.yaml": "skills: {enabled: false}"}, "settings", false},
	}
	for _, test := range tests {
		d, c := open(t, test.files)
		why, err := d.Why(t.Context(), catalog.DefaultAgent, c, "deploy", nil)
		testkit.Must(t, err)

		hasTopic := slices.ContainsFunc(why.Checks, func(check doctor.Check) bool { return check.Topic == test.wantTopic })
		if !hasTopic || why.Usable != test.wantUsable {
			t.Errorf("want %s and usable %v, got %+v", test.wantTopic, test.wantUsable, why)
		}
	}
}
