//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
)

func (s site) fails(args ...string) string {
	s.t.Helper()
	out, err := s.knack(args...).CombinedOutput()
	if err == nil {
		s.t.Fatalf("%v did not fail:\n%s", args, out)
	}
	return string(out)
}

func linkedSite(t *testing.T) (s site, link string) {
	s = newSite(t, t.TempDir())
	s.publish("first")
	s.must("install", s.source, "--client", "claude-code")
	return s, filepath.Join(s.project, ".claude", "skills", "big")
}

func TestSettingsThatAreSetAtOnceAreAllKept(t *testing.T) {
	t.Parallel()
	s, keys := newSite(t, t.TempDir()), strings.Fields("skills.top_k skills.index_budget install.stall_seconds limits.files limits.skill_bytes")
	for round := range 10 {
		value := fmt.Sprint(1000 + round)
		var wg sync.WaitGroup
		for _, key := range keys {
			wg.Go(func() {
				if out, err := s.knack("config", "set", key, value).CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, out)
				}
			})
		}
		wg.Wait()
		if file := read(s.home, ".knack/config.yaml"); strings.Count(file, value) != len(keys) {
			t.Fatalf("some are not %s:\n%s", value, file)
		}
	}
	if left, _ := os.ReadDir(filepath.Join(s.home, ".knack")); len(left) != 1 {
		t.Errorf("the home has %v", left)
	}
}

func TestAnInterruptEndsTheWaitForAShelf(t *testing.T) {
	t.Parallel()
	s, _ := linkedSite(t)
	unlock, err := lockedfile.MutexAt(filepath.Join(s.project, ".agents/skills/.knack/lock")).Lock()
	testkit.Must(t, err)
	defer unlock()
	sign := filepath.Join(s.home, ".knack/archives/lock") // it is taken just before the shelf's
	testkit.Must(t, os.Remove(sign))
	var out strings.Builder
	cmd := s.knack("remove", "big")
	cmd.Stderr = &out
	testkit.Must(t, cmd.Start())
	testkit.Eventually(t, func() error { _, err := os.Stat(sign); return err })
	testkit.Must(t, cmd.Process.Signal(os.Interrupt))
	if cmd.Wait() == nil || s.seen() != "first" {
		t.Errorf("it went on: %s", &out)
	}
	testkit.WantText(t, out.String(), "waiting for another process's lock on", "changed nothing", "interrupted")
}

// spoil overwrites a table's first page, and returns the file as it was.
func spoil(t *testing.T, path, table string) (sound []byte) {
	db, err := sql.Open("sqlite", path)
	testkit.Must(t, err)
	var page, size int
	testkit.Must(t, db.QueryRowContext(t.Context(), `SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = $1`, table).Scan(&page, &size))
	sound, err = os.ReadFile(path)
	data := slices.Clone(sound)
	copy(data[(page-1)*size:], bytes.Repeat([]byte{0xff}, size))
	testkit.Must(t, errors.Join(err, db.Close(), os.WriteFile(path, data, 0o600)))
	return sound
}

func TestAChangeThatCannotBeRecorded(t *testing.T) {
	t.Parallel()
	s, link := linkedSite(t)
	path, target := filepath.Join(s.home, ".knack", "knack.db"), filepath.Join(s.project, ".agents", "skills", "big")
	sound := spoil(t, path, "changes")
	testkit.WantText(t, s.fails("doctor"), path+" is damaged", "→ restore it from a backup")
	testkit.WantText(t, s.fails("remove", "big"), "big: removed", "the change was made, and only its record waits", path+" is damaged")
	if s.seen() != "" || disk.Exists(link) {
		t.Fatal("the skill or its link is still there")
	}
	testkit.WantText(t, s.fails("install", s.source), "takes no change until its last one is on record", "restore it from a backup")

	// A kill would have left the link too, and then settling takes it.
	testkit.Must(t, errors.Join(os.Symlink(target, link), os.WriteFile(path, sound, 0o600)))
	if testkit.WantText(t, s.must("history"), "remove big"); disk.Exists(link) {
		t.Error("settling left the link")
	}
	s.must("doctor")
}

func TestTheWayOutOfASystemsError(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", home).CombinedOutput(); err != nil {
		t.Skipf("no small disk can be mounted, which takes root on Linux: %s", out)
	}
	t.Cleanup(func() { testkit.Must(t, exec.Command("umount", home).Run()) })
	s := newSite(t, home)
	s.publish("first")
	s.must("install", s.source)
	s.publish("second")
	_ = os.WriteFile(filepath.Join(home, "filler"), make([]byte, 1<<20), 0o644) // fails when it has filled the disk
	for _, args := range [][]string{{"update"}, {"config", "set", "skills.top_k", "7"}, {"tap", "add", s.source}} {
		if out := s.fails(args...); strings.Count(out, "free some space") != 1 {
			t.Errorf("%v: %s", args, out)
		}
	}
	testkit.Must(t, exec.Command("mount", "-o", "remount,ro", home).Run())
	for _, args := range [][]string{{"update"}, {"config", "set", "skills.top_k", "7"}, {"tap", "add", s.source}} {
		if out := s.fails(args...); strings.Count(out, "set KNACK_HOME") != 1 || strings.Contains(out, "move it away") {
			t.Errorf("%v: %s", args, out)
		}
	}
}
