//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
)

// A site is a home with a project in it, and a source with a skill of many files.
type site struct {
	t                     *testing.T
	home, project, source string
}

const manyFiles = 30

func newSite(t *testing.T, home string) site {
	s := site{t, home, filepath.Join(home, "project"), filepath.Join(t.TempDir(), "big")}
	testkit.Write(t, s.project, testkit.Files{".git/HEAD": ""})
	return s
}

func (s site) publish(version string) {
	files := testkit.Files{"SKILL.md": version}
	for i := range manyFiles - 1 {
		files[fmt.Sprintf("d%d/f%d.txt", i%5, i)] = version
	}
	testkit.Write(s.t, s.source, files)
}

func (s site) knack(args ...string) *exec.Cmd {
	cmd := command(s.home, "knack", args...)
	cmd.Dir = s.project
	return cmd
}

func (s site) must(args ...string) string {
	s.t.Helper()
	out, err := s.knack(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// seen returns the version that a reader sees, or "" for none. It fails on a mixture or a part.
func (s site) seen() string {
	s.t.Helper()
	dir := filepath.Join(s.project, ".agents", "skills", "big")
	if _, err := os.Stat(dir); err != nil {
		return ""
	}
	version, _ := os.ReadFile(filepath.Join(dir, "SKILL.md"))
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); string(content) != string(version) {
			s.t.Fatalf("%s is of %q, and the document of %q", file, content, version)
		}
	}
	if len(files) != manyFiles-1 {
		s.t.Fatalf("the skill has only %d files", len(files))
	}
	return string(version)
}

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	s, random := newSite(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	s.publish("first")
	s.must("install", s.source)
	// Kills gather around the moment of the change, wherever this machine has that.
	aim := map[string]time.Duration{"install": 30 * time.Millisecond, "update": 30 * time.Millisecond, "undo": 30 * time.Millisecond}
	unsettled := 0
	for kill := range 200 {
		version, before := fmt.Sprint("version ", kill), s.seen()
		s.publish(version)
		args := []string{"undo"}
		switch {
		case before == "":
			args = []string{"install", s.source}
		case kill%3 == 0:
			args = []string{"update"}
		case kill%7 == 0:
			s.must("remove", "big")
			args, before = []string{"install", s.source}, ""
		}
		cmd := s.knack(args...)
		testkit.Must(t, cmd.Start())
		time.Sleep(time.Duration(float64(aim[args[0]]) * (0.7 + 0.6*random.Float64())))
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have ended already

		after := s.seen()
		if aim[args[0]] = aim[args[0]] * 9 / 10; after == before {
			aim[args[0]] = aim[args[0]] * 5 / 4
		} else if args[0] != "undo" && after != version {
			t.Fatalf("%v turned %q into %q", args, before, after)
		}
		if _, err := os.Stat(filepath.Join(s.project, ".agents", "skills", ".knack", "stage")); err == nil {
			unsettled++
		}
		// It settles, and then finds the lock and the receipt in step with the files.
		if verified := s.must("verify"); s.seen() != after || after != "" && !strings.Contains(verified, "community") {
			t.Fatalf("after %v, settling turned %q into %q: %s", args, after, s.seen(), verified)
		}
	}
	if t.Logf("%d kills fell inside a commit", unsettled); unsettled == 0 {
		t.Error("no kill fell inside a commit")
	}
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", home).CombinedOutput(); err != nil {
		t.Skipf("no small disk can be mounted, which takes root on Linux: %s", out)
	}
	t.Cleanup(func() { testkit.Must(t, exec.Command("umount", home).Run()) })
	s, failures := newSite(t, home), 0
	s.publish("first")
	s.must("install", s.source)
	filler := filepath.Join(home, "filler")
	// Each round leaves more room, so the update fails at each of its writes in turn.
	for room := int64(0); ; room += 8 << 10 {
		version, before := fmt.Sprint("room ", room), s.seen()
		s.publish(version)
		_ = os.WriteFile(filler, make([]byte, 2<<20), 0o644) // fails when it has filled the disk
		info, err := os.Stat(filler)
		testkit.Must(t, err)
		testkit.Must(t, os.Truncate(filler, info.Size()-room))
		out, failed := s.knack("update").CombinedOutput()
		if after := s.seen(); after != version && (after != before || failed == nil) {
			t.Fatalf("%q became %q: %s", before, after, out)
		}
		testkit.Must(t, os.Remove(filler))
		if s.must("verify"); failed == nil {
			break
		}
		failures++
	}
	if failures < 5 {
		t.Errorf("only %d updates met a full disk", failures)
	}
}

func TestAFileThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	s.publish("first")
	s.must("install", s.source)
	s.publish(strings.Repeat("long ", 200_000))
	limited := command(s.home, "sh", "-c", "ulimit -f 500; trap '' XFSZ; knack update")
	limited.Dir = s.project
	if out, err := limited.CombinedOutput(); err == nil || s.seen() != "first" {
		t.Fatalf("%v: %s", err, out)
	}
	s.must("verify")
}

func TestTwentyInstallsAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	var wg sync.WaitGroup
	for i := range 20 {
		file := fmt.Sprintf("s%d.md", i)
		testkit.Write(t, s.source, testkit.Files{file: "Steps."})
		wg.Go(func() {
			if out, err := s.knack("install", filepath.Join(s.source, file)).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	wg.Wait()
	lock, _ := os.ReadFile(filepath.Join(s.project, "knack.lock"))
	locked, entries := strings.Count(string(lock), "revision:"), strings.Count(s.must("history"), "install")
	if verified := strings.Count(s.must("verify"), "current"); locked != 20 || entries != 20 || verified != 20 {
		t.Errorf("%d are locked, %d in history and %d verified", locked, entries, verified)
	}
}

func TestACuratorKilledHalfWay(t *testing.T) {
	t.Parallel()
	const skills = 150
	l, halfWay := newLibrary(t, numbered(skills)...), 0
	before := l.states()
	for _, moment := range []string{".knack/curating", ".knack/intent.json", ".archive/s000", ".archive/s020", ".archive/s100", ".archive/s001", ".archive/s010"} {
		cmd := command(l.home, "knack", "curator", "run", "--force", inDays(40), "--agent", "ops")
		testkit.Must(t, cmd.Start())
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for len(ended) == 0 && !disk.Exists(filepath.Join(l.home, opsShelf, moment)) {
			runtime.Gosched()
		}
		_, _ = cmd.Process.Kill(), <-ended // it may have ended already
		if moved, _ := filepath.Glob(filepath.Join(l.home, opsShelf, ".archive", "s*")); len(moved) > 0 && len(moved) < skills {
			halfWay++
		}
		switch after, report := l.states(), l.must("curator", "status"); {
		case after == before && !strings.Contains(report, "run, done") && !strings.Contains(report, "running"):
		case after == strings.ReplaceAll(before, "active", "archived") && strings.Contains(report, "run, done"):
			l.must("curator", "rollback")
		default:
			t.Fatalf("killed at %s, it left %s\n%s", moment, after, report)
		}
		if got := l.must("verify"); strings.Count(got, "current") != skills {
			t.Fatalf("after a kill at %s:\n%s", moment, got)
		}
	}
	t.Logf("%d kills fell between two moves", halfWay)
}

func TestManyHomesPromoteIntoOneCommons(t *testing.T) {
	t.Parallel()
	commons, homes := t.TempDir(), make([]string, 8)
	var wg sync.WaitGroup
	for i := range homes {
		homes[i] = testkit.Dir(t, testkit.Files{
			".knack/config.yaml": "commons: {path: " + commons + "}", fmt.Sprintf(".knack/library/own%d.md", i): "Own.",
			".knack/library/same/SKILL.md": fmt.Sprint("Version ", i), ".knack/library/same/notes.md": fmt.Sprint("Version ", i),
		})
		for _, name := range []string{"same", fmt.Sprint("own", i)} {
			wg.Go(func() {
				if out, err := command(homes[i], "knack", "promote", name).CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, out)
				}
			})
		}
	}
	wg.Wait()
	if own, _ := filepath.Glob(filepath.Join(commons, "own*", "SKILL.md")); len(own) != len(homes) || read(commons, "same/SKILL.md") != read(commons, "same/notes.md") {
		t.Errorf("the commons has %v, and %q", own, read(commons, "same/SKILL.md"))
	}
	// Each version but the last is what some other one replaced.
	replaced := map[string]bool{}
	for _, home := range homes {
		var history []struct{ Changes []struct{ Before string } }
		testkit.Must(t, json.Unmarshal([]byte(mustRun(t, home, "history", "same", "--json")), &history))
		replaced[history[0].Changes[0].Before] = true
	}
	if len(replaced) != len(homes) {
		t.Errorf("history has only %v", replaced)
	}
}
