//go:build unix

package shelf_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/watch"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func ownFolder(t *testing.T, home string) *shelf.Folder {
	watcher := watch.New()
	t.Cleanup(func() { testkit.Must(t, watcher.Close()) })

	dir := filepath.Join(home, ".claude", "skills")
	own := shelf.OwnFolders{UserHome: home, Dirs: []string{dir}}
	return shelf.NewFolder(dir, shelf.Options{Limits: skill.DefaultLimits(), Watcher: watcher, Own: own})
}

func entriesOf(t *testing.T, folder *shelf.Folder) []*shelf.Entry {
	t.Helper()
	listing, err := folder.List(t.Context())
	testkit.Must(t, err)
	return listing.Entries
}

func TestWhoseLinksAreFollowed(t *testing.T) {
	for marker, followed := range map[string]bool{
		".git/HEAD":                              true,
		".claude/.git/HEAD":                      true,
		"dotfiles/.git/HEAD":                     true,
		".claude/skills/.git/HEAD":               false,
		".claude/skills/a/.git/HEAD":             false,
		".claude/skills/.knack/receipts/a.json":  false,
		".agents/skills/.knack/receipts/a.json":  false,
		".agents/skills/.knack/receipts/no.json": true,
	} {
		home := testkit.Dir(t, testkit.Files{
			"dotfiles/a/SKILL.md":       testkit.Skill("a", "A"),
			".claude/skills/a/SKILL.md": "-> ../../../dotfiles/a/SKILL.md",
			marker:                      "{}",
		})
		if got := len(entriesOf(t, ownFolder(t, home))) == 1; got != followed {
			t.Errorf("with %s, the link is followed: %v", marker, got)
		}
	}
}

func TestWhichLinksAreASkillsFiles(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{
		"dotfiles/a/SKILL.md":     testkit.Skill("a", "A"),
		"dotfiles/a/.env":         "KEY=1",
		"dotfiles/a/refs/more.md": "More",
		"dotfiles/a/refs/loop":    "-> ..",
		"store/9f2-run.sh":        "true",
		"private/key":             "secret",

		".claude/skills/a/SKILL.md":   "-> ../../../dotfiles/a/SKILL.md",
		".claude/skills/a/refs":       "-> ../../../dotfiles/a/refs",
		".claude/skills/a/bin/run.sh": "-> ../../../../store/9f2-run.sh",
		".claude/skills/a/notes.md":   "-> ../../../private/key",
		".claude/skills/a/settings":   "-> ../../../dotfiles/a/.env",
		".claude/skills/a/gone.md":    "-> ../../../dotfiles/a/gone.md",
		".claude/skills/b/SKILL.md":   "-> ../../../private/key",
	})
	folder := ownFolder(t, home)
	entries := entriesOf(t, folder)
	if len(entries) != 1 {
		t.Fatalf("%d skills are listed, want only a", len(entries))
	}

	opened, err := folder.Open(entries[0])
	testkit.Must(t, err)
	listed, err := opened.Tree()
	testkit.Must(t, err)
	var paths []string
	for _, file := range listed.Files {
		paths = append(paths, file.Path)
	}
	if want := []string{"SKILL.md", "bin/run.sh", "refs/more.md"}; !slices.Equal(paths, want) {
		t.Errorf("the files are %v, want %v", paths, want)
	}
	for _, name := range []string{"notes.md", "settings", "refs/loop/.env"} {
		if content, err := opened.ReadFile(name); err == nil {
			t.Errorf("%s gives %q", name, content)
		}
	}

	files, err := folder.Tree(entries[0])
	testkit.Must(t, err)
	if files.Digest() != listed.Digest {
		t.Errorf("the copy's digest is %s, and the skill's %s", files.Digest(), listed.Digest)
	}
}

func TestAChangeBehindALinkIsNoticed(t *testing.T) {
	home := testkit.Dir(t, testkit.Files{
		"one/SKILL.md":           testkit.Skill("a", "First"),
		"two/SKILL.md":           testkit.Skill("a", "Third"),
		"two/agents/openai.yaml": "policy: {}",
		"current":                "-> one",

		".claude/skills/a/SKILL.md":           "-> ../../../current/SKILL.md",
		".claude/skills/a/agents/openai.yaml": "-> ../../../../two/agents/openai.yaml",
	})
	folder := ownFolder(t, home)
	want := func(description string, hidden bool) {
		t.Helper()
		if e := entriesOf(t, folder)[0]; e.Description != description || e.UserOnly != hidden {
			t.Errorf("the skill is %q and hidden: %v, want %q and %v", e.Description, e.UserOnly, description, hidden)
		}
	}
	want("First", false)

	testkit.Write(t, home, testkit.Files{"one/SKILL.md": testkit.Skill("a", "Second")})
	want("Second", false)

	testkit.Must(t, os.Remove(filepath.Join(home, "current")))
	testkit.Must(t, os.Symlink("two", filepath.Join(home, "current")))
	want("Third", false)

	testkit.Write(t, home, testkit.Files{"two/agents/openai.yaml": "policy: {allow_implicit_invocation: false}"})
	want("Third", true)
}
