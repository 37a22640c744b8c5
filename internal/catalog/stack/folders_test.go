package stack

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestTheProjectIsTheNearestRootBelowTheHome(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{
		".git/HEAD":               "",
		"notes/a":                 "",
		"repo/.git/HEAD":          "",
		"repo/src/a":              "",
		"repo/package/knack.lock": "",
		"repo/package/src/deep/a": "",
	})
	tests := []struct{ workDir, want string }{
		{"repo/src", "repo"},
		{"repo/package/src/deep", "repo/package"},
		{"notes", ""},
		{".", ""},
	}
	for _, test := range tests {
		want := ""
		if test.want != "" {
			want = filepath.Join(home, test.want)
		}
		folders := &Folders{UserHome: home, WorkDir: filepath.Join(home, test.workDir)}
		if got := folders.Project(); got != want {
			t.Errorf("from %s it is %q, want %q", test.workDir, got, want)
		}
	}
}

func TestWhichFoldersAnAgentSavesInAndHasCurated(t *testing.T) {
	library := filepath.Join("home", "library")
	ops := filepath.Join("home", "agents", "ops", "skills")
	tests := []struct {
		name        string
		folders     Folders
		agent       string
		wantSaving  []string
		wantCurated []string
	}{
		{"the user", Folders{Discover: true, Scope: Scoped}, "default", []string{"own", library}, []string{"own"}},
		{"another agent", Folders{Discover: true, Scope: Scoped}, "ops", []string{ops}, []string{ops}},
		{"layered", Folders{Discover: true, Scope: Layered}, "ops", []string{ops}, []string{ops, "commons"}},
		{"shared", Folders{Discover: true, Scope: Shared}, "ops", []string{"commons"}, []string{"commons"}},
		{"embedded", Folders{Scope: Layered}, "ops", nil, nil},
		{"embedded, with saving", Folders{Scope: Layered, AgentsSave: true}, "ops", []string{ops}, []string{ops}},
	}
	for _, test := range tests {
		folders := test.folders
		folders.Home = "home"
		folders.UserSkills = "own"
		folders.Commons = "commons"

		if got := folders.Saving(test.agent); !slices.Equal(got, test.wantSaving) {
			t.Errorf("%s saves in %q, want %q", test.name, got, test.wantSaving)
		}
		if got := folders.Curated(test.agent); !slices.Equal(got, test.wantCurated) {
			t.Errorf("%s has %q curated, want %q", test.name, got, test.wantCurated)
		}
	}
}

func TestAClientReadsAFolderThatItLinksInto(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{
		"linked/deploy/SKILL.md": "Steps.",
		"apart/deploy/SKILL.md":  "Steps.",
		".claude/skills/deploy":  "-> ../../linked/deploy",
	})
	folders := &Folders{Home: filepath.Join(home, ".knack"), UserHome: home}

	for dir, want := range map[string]bool{"linked": true, "apart": false, "any/project/.agents/skills": true} {
		if got := folders.ClientsRead(filepath.Join(home, dir)); got != want {
			t.Errorf("%s: got %v, want %v", dir, got, want)
		}
	}
}
