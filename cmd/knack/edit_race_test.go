//go:build linux

package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
)

// openNotes installs a skill, gives its source a new version, and opens a file in the installed copy.
func openNotes(t *testing.T) (s site, dir string, notes *os.File) {
	s = newSite(t, t.TempDir())
	s.publish("one")
	s.must("install", s.source)
	s.publish("two")

	dir = filepath.Join(s.project, ".agents", "skills", "big")
	notes, err := os.Create(filepath.Join(dir, "notes.txt"))
	testkit.Must(t, err)
	t.Cleanup(func() { notes.Close() })
	return s, dir, notes
}

func TestAnEditSavedDuringAnUpdateIsKeptWithIt(t *testing.T) {
	t.Parallel()
	s, dir, notes := openNotes(t)

	// The save ends as soon as the folders have been exchanged, so it lands in the old one.
	saved := make(chan error, 1)
	go func() {
		for read(dir, "SKILL.md") != "two" && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		_, err := notes.WriteString("my edit")
		notes.Close()
		saved <- err
	}()
	out := s.must("update")
	testkit.Must(t, <-saved)
	testkit.WantText(t, read(dir, "SKILL.md"), "two")

	// On a machine so busy that the save outlasts the update's wait, the output says where it went.
	copies, _ := filepath.Glob(filepath.Join(dir, "../.knack/recovered/*/big"))
	if len(copies) > 0 {
		dir = copies[0]
		testkit.WantText(t, out, dir)
	}
	testkit.WantText(t, read(dir, "notes.txt"), "my edit")
}

func TestAFileHeldOpenThroughAChangeIsRecovered(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"update"}, {"remove", "big"}, {"undo", "--force"}} {
		s, dir, notes := openNotes(t)
		out := s.must(args...)
		_, err := notes.WriteString("my edit")
		testkit.Must(t, err)

		copies, _ := filepath.Glob(filepath.Join(dir, "../.knack/recovered/*/big"))
		if len(copies) != 1 {
			t.Fatalf("%v recovered %v, and said: %s", args, copies, out)
		}
		testkit.WantText(t, read(copies[0], "notes.txt"), "my edit")
		testkit.WantText(t, out, copies[0])

		s.must("gc")
		testkit.WantText(t, s.must("doctor", "--json"), `"recovered"`, copies[0])
	}
}

func TestAnUpdateKeepsWhatIsNoPlainFile(t *testing.T) {
	t.Parallel()
	s, dir, notes := openNotes(t)
	notes.Close()
	testkit.Write(t, dir, testkit.Files{".gitignore": "*.log\n", "run.log": "", ".env": "A=b", ".git/HEAD": "", "node_modules/a/i.js": ""})
	testkit.Must(t, os.Mkdir(filepath.Join(dir, "empty"), 0o755))
	testkit.Must(t, os.Symlink("notes.txt", filepath.Join(dir, "link")))

	s.must("update")
	testkit.WantText(t, read(dir, "SKILL.md"), "two")
	for _, name := range []string{"run.log", ".env", ".git/HEAD", "node_modules/a/i.js", "empty", "link"} {
		if !disk.Exists(filepath.Join(dir, name)) {
			t.Errorf("%s is gone", name)
		}
	}
}
