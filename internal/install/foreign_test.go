package install

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/testkit"
)

func TestALockedSourceMapsToItselfOrToNone(t *testing.T) {
	project := testkit.Dir(t, testkit.Files{"team/skills/SKILL.md": "A folder that looks like a repository."})
	const index = "https://a.example/docs/.well-known/agent-skills/index.json"

	for _, c := range []struct {
		kind, source, url, base, hash string
		wantKind                      source.Kind // "" for none
		want                          string
	}{
		{
			kind: "node_modules", source: "@acme/sdk",
			wantKind: source.Path, want: filepath.Join(project, "node_modules/@acme/sdk"),
		},
		{kind: "node_modules", source: "sdk", wantKind: source.Path, want: filepath.Join(project, "node_modules/sdk")},
		{kind: "node_modules", source: "../elsewhere"},
		{kind: "local", source: "vendor/skills", wantKind: source.Path, want: filepath.Join(project, "vendor/skills")},
		{kind: "local", source: "@acme/sdk", wantKind: source.Path, want: filepath.Join(project, "@acme/sdk")},
		{kind: "github", source: "team/skills", wantKind: source.Git, want: "https://github.com/team/skills"},
		{
			kind: "github", source: "git@github.com:team/skills.git",
			wantKind: source.Git, want: "git@github.com:team/skills.git",
		},
		{kind: "github", source: "@acme/sdk"},
		{kind: "gitlab", source: "team/skills"},
		{kind: "git", source: "team/skills"},
		{
			kind: "git", source: "team/skills", url: "https://me:pw@a.example/team/skills",
			wantKind: source.Git, want: "https://a.example/team/skills",
		},
		{kind: "well-known", source: "wellknown/a.example"},
		{kind: "well-known", source: "a.example", url: "https://cdn.example/x.zip"},
		{
			kind: "well-known", source: "a.example", url: "https://a.example/docs/", hash: "1",
			wantKind: source.WellKnown, want: index,
		},
		{
			kind: "well-known", url: "https://cdn.example/x.zip", base: "https://a.example/docs",
			wantKind: source.WellKnown, want: index,
		},
		{
			kind: "well-known", url: "https://a.example/docs/.well-known/agent-skills/x/SKILL.md",
			wantKind: source.WellKnown, want: index,
		},
		{kind: "mintlify", source: "mintlify/x"},
		{
			kind: "mintlify", source: "mintlify/x", url: "https://a.example/skill.md",
			wantKind: source.URL, want: "https://a.example/skill.md",
		},
		{kind: "a later type", source: "team/skills"},
	} {
		entry := origin.SkillsEntry{
			SourceType:    c.kind,
			Source:        c.source,
			SourceURL:     c.url,
			SourceBaseURL: c.base,
			ComputedHash:  c.hash,
		}
		got, err := lockedSource(entry, project)
		if got.Kind != c.wantKind || got.Location != c.want || errors.Is(err, ErrForeignSource) != (c.wantKind == "") {
			t.Errorf("%+v gives %s %s, %v", entry, got.Kind, got.Location, err)
		}
	}
}

func TestAPepePackageStaysWithItsHub(t *testing.T) {
	const download = "/api/v1/packages/@me/x/versions/1.0/download"
	for recorded, want := range map[string]string{
		"https://ours.example" + download:  "@me/x",
		"https://other.example" + download: "https://other.example" + download,
		"team/skills":                      "its copy",
	} {
		got, err := pepeSource(recorded, "its copy", "https://ours.example/")
		if got.Location != want || err != nil {
			t.Errorf("%s gives %s, %v", recorded, got.Location, err)
		}
	}
}
