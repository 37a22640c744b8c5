//go:build linux

package shelf

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

// A race is a shelf with the skills x and y, and a program that writes while they are changed.
type race struct {
	*Writer
	t       *testing.T
	history *memoryKeeper
	notices []string
}

func newRace(t *testing.T, swap func(r *race, slot, target string) error) *race {
	files := testkit.Files{"x/SKILL.md": "old", "x/.git/HEAD": "mine", "x/bin/__pycache__/a.pyc": "", "y/SKILL.md": "y"}
	r := &race{t: t, history: &memoryKeeper{archived: map[string]*tree.Tree{}}}
	r.Writer = &Writer{Dir: testkit.Dir(t, files), Limits: skill.DefaultLimits(), Keeper: r.history}
	r.Notify = func(message string) { r.notices = append(r.notices, message) }

	usual := exchange
	exchange = func(slot, target string) error { return swap(r, slot, target) }
	t.Cleanup(func() { exchange = usual })
	return r
}

// change gives a path a new document, or with "" removes it.
func (r *race) change(path, document string) Change {
	old, err := r.Read(path, path, nil)
	testkit.Must(r.t, err)

	c := Change{Path: path, Name: path, Old: old}
	if document != "" {
		c.New.Tree, _ = tree.New([]tree.File{tree.Plain("SKILL.md", []byte(document), false)})
		c.New.Receipt = &origin.Record{Source: "somewhere"}
	}
	return c
}

func (r *race) wantFile(path, content string) {
	r.t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != content {
		r.t.Errorf("%s has %q, want %q: %v", path, got, content, err)
	}
}

func (r *race) wantRecovered(file, content string) {
	r.t.Helper()
	all := r.Recovered()
	if len(all) != 1 || len(r.notices) != 1 {
		r.t.Fatalf("recovered %v, with the notices %q", all, r.notices)
	}
	testkit.WantText(r.t, r.notices[0], all[0].Path)
	r.wantFile(filepath.Join(all[0].Path, file), content)
}

func (r *race) wantTakenBack(err error) {
	r.t.Helper()
	_, changed := errors.AsType[*ChangedError](err)
	if !changed || r.history.recorded != nil || r.Unsettled() || len(r.Receipts()) > 0 {
		r.t.Errorf("%v, with the history %v and the receipts %v", err, r.history.recorded, r.Receipts())
	}
}

var systems = map[string]func(a, b string) error{
	"exchange":    disk.Exchange,
	"two renames": func(_, _ string) error { return errors.ErrUnsupported },
}

func TestALastInstantEditTakesTheWholeChangeBack(t *testing.T) {
	edits := map[string]func(dir string) error{
		"edited":       func(dir string) error { return os.WriteFile(dir+"/SKILL.md", []byte("edited"), 0o644) },
		"added":        func(dir string) error { return os.WriteFile(dir+"/notes", nil, 0o644) },
		"deleted":      func(dir string) error { return os.Remove(dir + "/SKILL.md") },
		"mode":         func(dir string) error { return os.Chmod(dir+"/SKILL.md", 0o755) },
		"link":         func(dir string) error { return os.Symlink("/nowhere", dir+"/link") },
		"empty folder": func(dir string) error { return os.Mkdir(dir+"/out", 0o755) },
		"oversized":    func(dir string) error { return os.Truncate(dir+"/SKILL.md", 2000) },
	}
	for system, swap := range systems {
		for name, edit := range edits {
			t.Run(system+"/"+name, func(t *testing.T) {
				var edited *tree.Tree
				r := newRace(t, func(_ *race, slot, target string) error {
					if edited == nil {
						testkit.Must(t, edit(target))
						edited, _, _ = tree.Read(target, unlimited)
					}
					return swap(slot, target)
				})
				r.Limits.SkillBytes = 1000

				_, err := r.Commit(Intent{}, []Change{r.change("y", ""), r.change("z", "z"), r.change("x", "new")})
				r.wantTakenBack(err)

				live, _, _ := tree.Read(r.Path("x"), unlimited)
				if live.ID() != edited.ID() || r.Has("z") || r.Recovered() != nil {
					t.Errorf("x differs by %v; recovered %v", tree.Differences(edited, live), r.Recovered())
				}
				r.wantFile(r.Path("x/.git/HEAD"), "mine")
				r.wantFile(r.Path("y/SKILL.md"), "y")
			})
		}
	}
}

func TestAnEditStopsARemovalOrAnInstall(t *testing.T) {
	for path, document := range map[string]string{"y": "", "z": "z"} {
		t.Run(path, func(t *testing.T) {
			r := newRace(t, func(r *race, slot, target string) error {
				testkit.Write(t, r.Dir, testkit.Files{path + "/SKILL.md": "edited"})
				return disk.Exchange(slot, target)
			})

			_, err := r.Commit(Intent{}, []Change{r.change("x", "new"), r.change(path, document)})
			r.wantTakenBack(err)
			r.wantFile(r.Path(path+"/SKILL.md"), "edited")
			r.wantFile(r.Path("x/SKILL.md"), "old")
		})
	}
}

func TestEditsOnBothSidesOfAnExchangeAreKept(t *testing.T) {
	first := true
	r := newRace(t, func(_ *race, slot, target string) error {
		if first {
			testkit.Write(t, target, testkit.Files{"SKILL.md": "before"})
			defer testkit.Write(t, target, testkit.Files{"notes": "after"})
		}
		first = false
		return disk.Exchange(slot, target)
	})

	_, err := r.Commit(Intent{}, []Change{r.change("x", "new")})
	r.wantTakenBack(err)
	r.wantFile(r.Path("x/SKILL.md"), "before")
	r.wantRecovered("notes", "after")
}

func TestAnEditIsRecoveredAfterACrash(t *testing.T) {
	r := newRace(t, func(_ *race, slot, target string) error {
		testkit.Write(t, target, testkit.Files{"SKILL.md": "edited"})
		panic(disk.Exchange(slot, target))
	})
	func() {
		defer func() { _ = recover() }() // a panic stands for a crash
		_, _ = r.Commit(Intent{}, []Change{r.change("x", "new")})
	}()

	testkit.Must(t, r.Settle())
	r.wantFile(r.Path("x/SKILL.md"), "new")
	r.wantFile(r.Path("x/.git/HEAD"), "mine")
	r.wantRecovered("SKILL.md", "edited")
}

// A slowKeeper does something while history is written, which is after the exchange was checked.
type slowKeeper struct {
	Keeper
	meanwhile func()
}

func (k slowKeeper) Record(intent Intent) (int64, error) {
	k.meanwhile()
	return k.Keeper.Record(intent)
}

func justExchange(_ *race, slot, target string) error { return disk.Exchange(slot, target) }

func TestAWriteInTheOldWorkingDirectoryIsRecovered(t *testing.T) {
	r := newRace(t, justExchange)
	workDir, err := os.OpenRoot(r.Path("x"))
	testkit.Must(t, err)
	defer workDir.Close()
	r.Keeper = slowKeeper{Keeper: r.Keeper, meanwhile: func() {
		testkit.Must(t, workDir.WriteFile("results.csv", []byte("late"), 0o644))
	}}

	_, err = r.Commit(Intent{}, []Change{r.change("x", "new")})
	testkit.Must(t, err)
	r.wantFile(r.Path("x/SKILL.md"), "new")
	r.wantRecovered("results.csv", "late")
}

func TestAFileThatIsStillOpenIsNotDeleted(t *testing.T) {
	r := newRace(t, justExchange)
	file, err := os.OpenFile(r.Path("x/SKILL.md"), os.O_WRONLY|os.O_APPEND, 0)
	testkit.Must(t, err)
	defer file.Close()

	_, err = r.Commit(Intent{}, []Change{r.change("x", "new")})
	testkit.Must(t, err)
	_, err = file.WriteString(", and later")
	testkit.Must(t, err)

	r.wantFile(r.Path("x/SKILL.md"), "new")
	r.wantRecovered("SKILL.md", "old, and later")
}

func TestARepositoryThatCannotBeCarriedOverIsRecovered(t *testing.T) {
	r := newRace(t, func(_ *race, slot, target string) error {
		defer testkit.Write(t, target, testkit.Files{".git/HEAD": "another"})
		return disk.Exchange(slot, target)
	})

	_, err := r.Commit(Intent{}, []Change{r.change("x", "new")})
	testkit.Must(t, err)
	r.wantFile(r.Path("x/.git/HEAD"), "another")
	r.wantRecovered(".git/HEAD", "mine")
}

func TestAnUndisturbedChangeRecoversNothing(t *testing.T) {
	for system, swap := range systems {
		r := newRace(t, func(_ *race, slot, target string) error { return swap(slot, target) })
		_, err := r.Commit(Intent{}, []Change{r.change("x", "new"), r.change("y", ""), r.change("z", "z")})
		testkit.Must(t, err)

		r.wantFile(r.Path("x/bin/__pycache__/a.pyc"), "")
		_, err = os.Stat(r.state(recoveredDir))
		if !errors.Is(err, fs.ErrNotExist) || r.notices != nil || r.Unsettled() {
			t.Errorf("%s: %v, with the notices %q", system, r.Recovered(), r.notices)
		}
	}
}
