package watch

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

func watching(t *testing.T, w *Watcher, dir string) *Set {
	s := w.NewSet()
	s.Renew(func() { s.Folder(dir, func(name string) bool { return name == "wanted" }) })
	if s.Stale() {
		t.Fatal("stale with nothing changed")
	}
	return s
}

func newWatcher(t *testing.T) *Watcher {
	w := New()
	t.Cleanup(func() { testkit.Must(t, w.Close()) })
	return w
}

func TestOnlyWantedNamesCount(t *testing.T) {
	dir, w := t.TempDir(), newWatcher(t)
	s, leaving := watching(t, w, dir), watching(t, w, dir)
	leaving.Renew(func() {}) // must not take the shared watch away

	testkit.Write(t, dir, testkit.Files{"other": "x"})
	if s.Stale() {
		t.Error("stale for a name that does not matter")
	}

	testkit.Write(t, dir, testkit.Files{"wanted": "x"})
	if !s.Stale() || leaving.Stale() {
		t.Errorf("stale: %v and %v", s.Stale(), leaving.Stale())
	}
}

func TestOverflowMakesEverySetStale(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	events, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	if err != nil || events > 100_000 {
		t.Skipf("the queue holds %d events: %v", events, err)
	}
	noisy, w := testkit.Dir(t, testkit.Files{"0": "", "1": ""}), newWatcher(t)
	watching(t, w, noisy)
	quiet := watching(t, w, t.TempDir())
	for i := range events + 1 { // two names in turn, or the kernel would merge the events
		testkit.Must(t, os.Chmod(filepath.Join(noisy, strconv.Itoa(i%2)), 0o600))
	}
	if !quiet.Stale() {
		t.Error("events were lost, and the set is not stale")
	}
}

func TestAFailedWatchLeavesTheSetStaleForGood(t *testing.T) {
	dir, w := t.TempDir(), newWatcher(t)
	s := watching(t, w, dir)
	// Too long a path fails as the watch limit does: with no folder above to tell.
	s.Renew(func() { s.Folder(filepath.Join(dir, strings.Repeat("x", 300)), nil) })
	s.Renew(func() {})
	if !s.Stale() || len(s.watches) > 0 {
		t.Errorf("stale %v, with %d watches", s.Stale(), len(s.watches))
	}
}

func TestClosedWatcherIsStale(t *testing.T) {
	w := New()
	s := watching(t, w, t.TempDir())
	testkit.Must(t, w.Close())
	if !s.Stale() {
		t.Error("not stale")
	}
}
