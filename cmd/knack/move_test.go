//go:build linux

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func TestMovingToAnotherFileSystem(t *testing.T) {
	t.Parallel()
	other, err := os.MkdirTemp("/dev/shm", "knack-") //nolint:usetesting // it must be on another file system
	if err != nil {
		t.Skipf("there is no second file system: %v", err)
	}
	t.Cleanup(func() { testkit.Must(t, os.RemoveAll(other)) })

	home := testkit.Dir(t, testkit.Files{
		".claude/skills/a/SKILL.md":  testkit.Skill("a", "A"),
		".claude/skills/a/.git/HEAD": "ref",
		".knack/library":             "-> " + other,
	})
	wantOnlyIn := func(present, absent string) {
		t.Helper()
		_, err := os.Stat(filepath.Join(present, "a", ".git", "HEAD"))
		testkit.Must(t, err)
		if _, err := os.Lstat(filepath.Join(absent, "a")); err == nil {
			t.Errorf("the skill is still in %s", absent)
		}
	}

	mustRun(t, home, "move", "a", "--library")
	wantOnlyIn(other, filepath.Join(home, ".claude", "skills"))
	mustRun(t, home, "undo")
	wantOnlyIn(filepath.Join(home, ".claude", "skills"), other)
}

func TestAMoveThatFailsHalfwayGoesBack(t *testing.T) {
	t.Parallel()
	home := testkit.Dir(t, testkit.Files{
		".claude/skills/a/SKILL.md":        testkit.Skill("a", "A"),
		".claude/skills/.knack/lock/a-dir": "A folder cannot be locked, so the skill cannot be taken from here.",
	})
	if output, err := command(home, "knack", "move", "a", "--library").CombinedOutput(); err == nil {
		t.Fatalf("the move did not fail:\n%s", output)
	}

	_, err := os.Stat(filepath.Join(home, ".claude", "skills", "a", "SKILL.md"))
	testkit.Must(t, err)
	if _, err := os.Lstat(filepath.Join(home, ".knack", "library", "a")); err == nil {
		t.Error("a copy stays in the library")
	}
}
