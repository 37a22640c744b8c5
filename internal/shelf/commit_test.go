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

// A diary keeps a writer's history in memory.
type diary struct {
	mu       sync.Mutex
	archived map[string]*tree.Tree
	recorded []Intent
}

func (d *diary) Archive(t *tree.Tree, _ bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.archived[t.ID()] = t
	return nil
}

func (d *diary) Record(intent Intent) (int64, error) {
	d.recorded = append(d.recorded, intent)
	return 1, nil
}

// replaceWith commits a new skill over an old one, on a system whose exchange is swap.
func replaceWith(t *testing.T, swap func(a, b string) error) {
	usual := exchange
	exchange = swap
	defer func() { exchange = usual }()
	d := &diary{archived: map[string]*tree.Tree{}}
	w := &Writer{Dir: testkit.Dir(t, testkit.Files{"x/SKILL.md": "old", "x/.git/HEAD": "mine"}), Limits: skill.DefaultLimits(), Keeper: d}
	old, err := w.Read("x", "x", nil)
	testkit.Must(t, err)
	fresh, _ := tree.New([]tree.File{tree.Plain("SKILL.md", []byte("new"), false)})
	func() {
		defer func() { _ = recover() }() // a panic stands for a crash
		_, err = w.Commit(Intent{}, []Change{{"x", "x", old, State{Tree: fresh}}})
	}()
	testkit.Must(t, errors.Join(err, w.Settle()))
	document, _ := os.ReadFile(w.Path("x/SKILL.md"))
	if head, _ := os.ReadFile(w.Path("x/.git/HEAD")); string(document) != "new" || string(head) != "mine" || len(d.recorded) != 1 || w.Unsettled() {
		t.Fatalf("the skill is %q with %q, and history %v", document, head, d.recorded)
	}
}

func TestAWholeChangeIsFinishedAfterACrash(t *testing.T) {
	usual := exchange
	exchange = func(_, _ string) error { panic("crash") }
	d := &diary{archived: map[string]*tree.Tree{}}
	w := &Writer{Dir: testkit.Dir(t, testkit.Files{"x/SKILL.md": "old", "a/SKILL.md": "a", "a/.git/HEAD": "mine", "b/SKILL.md": "b"}), Limits: skill.DefaultLimits(), Keeper: d}
	read := func(path string) State {
		s, err := w.Read(path, "", nil)
		testkit.Must(t, err)
		return s
	}
	fresh, _ := tree.New([]tree.File{tree.Plain("SKILL.md", []byte("new"), false)})
	changes := []Change{{Path: "x", Old: read("x"), New: State{Tree: fresh}}}
	for _, name := range []string{"a", "b"} {
		changes = append(changes, Change{Path: name, Old: read(name)}, Change{Path: Archive + "/" + name, New: read(name)})
	}
	func() {
		defer func() { exchange, _ = usual, recover() }()
		_, _ = w.Commit(Intent{Whole: true}, changes)
	}()
	testkit.Write(t, w.Dir, testkit.Files{"b/SKILL.md": "edited since"})
	testkit.Must(t, w.Settle())
	if _, err := os.Stat(w.Path(Archive + "/a/.git/HEAD")); err != nil || read("x").Tree.ID() != fresh.ID() || read("a").Tree != nil ||
		read("b").Tree == nil || read(Archive+"/b").Tree != nil || len(d.recorded[0].Steps) != 3 {
		t.Errorf("%v, with the history %+v", err, d.recorded)
	}
}

func TestASystemWithoutAnExchange(t *testing.T) {
	replaceWith(t, func(_, _ string) error { return errors.ErrUnsupported })
}

func TestACrashBetweenTwoRenames(t *testing.T) {
	replaceWith(t, func(slot, target string) error { panic(os.Rename(target, slot+aside)) })
}
