package shelf

import (
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

// A memoryKeeper keeps a writer's history in memory.
type memoryKeeper struct {
	mu       sync.Mutex
	archived map[string]*tree.Tree
	recorded []Intent
}

func (d *memoryKeeper) Archive(t *tree.Tree, _ bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.archived[t.ID()] = t
	return nil
}

func (d *memoryKeeper) Record(intent Intent) (int64, error) {
	d.recorded = append(d.recorded, intent)
	return 1, nil
}

// replaceWith commits a new skill over an old one, on a system whose exchange is swap.
func replaceWith(t *testing.T, swap func(a, b string) error) {
	history := &memoryKeeper{archived: map[string]*tree.Tree{}}
	dir := testkit.Dir(t, testkit.Files{"x/SKILL.md": "old", "x/.git/HEAD": "mine"})
	w := &Writer{Dir: dir, Limits: skill.DefaultLimits(), Keeper: history}
	old, err := w.Read("x", "x", nil)
	testkit.Must(t, err)

	change := Change{Path: "x", Name: "x", Old: old, New: stateWithDocument(t, "new")}
	testkit.Must(t, commitOrCrash(w, swap, Intent{}, change))
	testkit.Must(t, w.Settle())

	for path, want := range map[string]string{"x/SKILL.md": "new", "x/.git/HEAD": "mine"} {
		content, err := os.ReadFile(w.Path(path))
		if string(content) != want {
			t.Errorf("%s holds %q, %v; want %q", path, content, err, want)
		}
	}
	if len(history.recorded) != 1 || w.Unsettled() {
		t.Errorf("history has %v, and unsettled is %v", history.recorded, w.Unsettled())
	}
}

// commitOrCrash commits with swap as the system's exchange. A panic in swap stands for a crash.
func commitOrCrash(w *Writer, swap func(a, b string) error, intent Intent, changes ...Change) error {
	usual := exchange
	exchange = swap
	defer func() {
		exchange = usual
		_ = recover()
	}()

	_, err := w.Commit(intent, changes)
	return err
}

func stateWithDocument(t *testing.T, document string) State {
	files, err := tree.New([]tree.File{tree.Plain("SKILL.md", []byte(document), false)})
	testkit.Must(t, err)
	return State{Tree: files}
}

func TestAWholeChangeIsFinishedAfterACrash(t *testing.T) {
	history := &memoryKeeper{archived: map[string]*tree.Tree{}}
	dir := testkit.Dir(t, testkit.Files{
		"x/SKILL.md": "old", "a/SKILL.md": "a", "a/.git/HEAD": "mine", "b/SKILL.md": "b",
	})
	w := &Writer{Dir: dir, Limits: skill.DefaultLimits(), Keeper: history}
	read := func(path string) State {
		s, err := w.Read(path, "", nil)
		testkit.Must(t, err)
		return s
	}

	fresh := stateWithDocument(t, "new")
	changes := []Change{{Path: "x", Old: read("x"), New: fresh}}
	for _, name := range []string{"a", "b"} {
		changes = append(changes,
			Change{Path: name, Old: read(name)},
			Change{Path: Archive + "/" + name, New: read(name)},
		)
	}
	crash := func(_, _ string) error { panic("crash") }
	testkit.Must(t, commitOrCrash(w, crash, Intent{Whole: true}, changes...))

	testkit.Write(t, w.Dir, testkit.Files{"b/SKILL.md": "edited since"})
	testkit.Must(t, w.Settle())

	if !read("x").Equal(fresh) {
		t.Error("x was not replaced")
	}
	if w.Has("a") || !w.Has(Archive+"/a/.git/HEAD") {
		t.Error("a was not archived whole")
	}
	if !w.Has("b") || w.Has(Archive+"/b") {
		t.Error("b was archived, though it was edited")
	}
	if len(history.recorded[0].Steps) != 3 {
		t.Errorf("history has %+v, want three steps", history.recorded)
	}
}

func TestASystemWithoutAnExchange(t *testing.T) {
	replaceWith(t, func(_, _ string) error { return errors.ErrUnsupported })
}

func TestACrashBetweenTwoRenames(t *testing.T) {
	replaceWith(t, func(slot, target string) error { panic(os.Rename(target, slot+aside)) })
}
