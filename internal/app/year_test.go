package app

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/testkit/corpus"
)

// A year is an agent and a person at one shelf. It keeps its own account of who owns what,
// and reads the shelf without the code under test.
type year struct {
	*testing.T
	*rand.Rand
	app   *App
	shelf string

	agents    map[string]bool // the contents that the agent wrote
	pinned    map[string]bool
	lastUsed  map[string]time.Time
	snapshots []int64
	tally     map[string]int
}

const ops = "ops"

func TestAYearOfCurating(t *testing.T) {
	tally := map[string]int{}
	for seed := range uint64(2) {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(time.Date(2100, 1, 1, 12, 0, 0, 0, time.UTC))) // later than any file's real time
			y := newYear(t, seed)
			y.tally = tally
			for end := time.Now().AddDate(1, 0, 0); time.Now().Before(end); {
				time.Sleep(time.Duration(1+y.IntN(72)) * time.Hour)
				y.step()
			}
		})
	}
	for _, event := range []string{"run archive done", "run archive held", "run stale done", "run revive done", "curate archive done", "rollback restore done", "rollback archive done", "rollback keep done"} {
		if tally[event] == 0 {
			t.Errorf("no year had %q: %v", event, tally)
		}
	}
}

func newYear(t *testing.T, seed uint64) *year {
	home := t.TempDir()
	a, err := Open(Options{Home: filepath.Join(home, ".knack"), UserHome: home, Discover: true})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, a.Close()) })
	_, err = a.Agents.Set(t.Context(), gate.Person(), ops, gate.AgentSettings{Authoring: new(store.Auto)})
	testkit.Must(t, err)
	y := &year{T: t, Rand: rand.New(rand.NewPCG(seed, 7)), app: a, shelf: a.Folders.Saving(ops)[0], agents: map[string]bool{}, pinned: map[string]bool{}, lastUsed: map[string]time.Time{}}
	var names []string
	for i := range 60 {
		names = append(names, fmt.Sprint("s", i))
		testkit.Write(t, y.shelf, testkit.Files{names[i] + "/SKILL.md": testkit.Skill(names[i], y.description())})
	}
	testkit.Must(t, corpus.Attribute(y.shelf, names, ops, time.Now()))
	for _, content := range y.picture() {
		y.agents[content] = true
	}
	a.Learning.BeginUsage(t.Context())
	return y
}

// description is one of few, so that there are duplicates.
func (y *year) description() string {
	return fmt.Sprintf("task%[1]d tool%[1]d place%[1]d step%[1]d", y.IntN(40))
}

// picture has each folder's files and modes, by its path.
func (y *year) picture() map[string]string {
	folders := map[string]string{}
	testkit.Must(y, filepath.WalkDir(y.shelf, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Name() == ".knack" {
			return cmp.Or(err, fs.SkipDir)
		}
		if info, _ := d.Info(); !d.IsDir() {
			content, _ := os.ReadFile(path)
			folders[filepath.ToSlash(filepath.Dir(path[len(y.shelf)+1:]))] += fmt.Sprintf("%s %v %q\n", d.Name(), info.Mode(), content)
		}
		return nil
	}))
	return folders
}

func (y *year) step() {
	name, ctx := fmt.Sprint("s", y.IntN(70)), y.Context()
	switch n := y.IntN(100); {
	case n < 25:
		for range 6 {
			y.use(fmt.Sprint("s", y.IntN(70)))
		}
	case n < 45:
		y.save(name)
	case n < 53:
		testkit.Write(y, y.shelf, testkit.Files{name + "/SKILL.md": testkit.Skill(name, y.description()) + fmt.Sprint("By hand ", y.Int())})
	case n < 60:
		pin := y.IntN(3) > 0
		if _, err := y.app.Curators.Pin(ctx, gate.Person(), ops, name, pin); err == nil {
			y.pinned[name] = pin
		}
	case n < 65:
		if found, _ := y.curator().FindArchived(ctx, name, ""); found != nil {
			y.guarded("restore", func() (*curator.Report, error) {
				_, _ = y.curator().Restore(ctx, found, "") // it may have a namesake
				return &curator.Report{}, nil
			})
		}
	case n < 66:
		y.app.Usage.Flush()
		testkit.Must(y, os.RemoveAll(y.app.Loads.Path()))
		for i := range 70 {
			y.lastUsed[fmt.Sprint("s", i)] = time.Now() // for all that anyone knows
		}
	case n < 68:
		_, err := y.curator().Gate.Collect(ctx, gate.Person(), time.Now().AddDate(0, 0, -10), nil, false)
		testkit.Must(y, err)
	case n < 76 && y.snapshots != nil:
		y.rollback(y.snapshots[max(0, len(y.snapshots)-1-y.IntN(8))])
	default:
		y.run(n < 82)
	}
}

func (y *year) curator() *curator.Curator {
	c, err := y.app.Curators.For(y.Context(), gate.Person(), ops, curator.Choice{})
	testkit.Must(y, err)
	return c
}

func (y *year) use(name string) {
	c, _ := y.app.Catalog(ops)
	view, err := c.View(y.Context())
	testkit.Must(y, err)
	if loaded, err := view.Load(name, catalog.Model); err == nil {
		view.Used(loaded)
		y.lastUsed[name] = time.Now()
	}
}

func (y *year) save(name string) {
	saver, err := y.app.Learning.Author(y.Context(), ops)
	testkit.Must(y, err)
	edit := author.Patch{Name: name, Description: y.description(), Body: fmt.Sprint("Do ", y.Int()), Files: []author.PatchFile{{Path: "run.sh", Content: "#!/bin/sh\n"}}}
	if o, err := saver.Save(y.Context(), edit, learn.Circumstances{}); err == nil && o.Proposal == nil { // or it is a twin, or the person's
		y.agents[y.picture()[name]], y.lastUsed[name] = true, time.Now()
	}
}

// guarded checks that no ineligible skill changes, and that nothing is lost.
func (y *year) guarded(what string, act func() (*curator.Report, error)) (r *curator.Report, before, after map[string]string) {
	before, ids := y.picture(), map[string]string{}
	for path := range before {
		t, _, err := tree.Read(filepath.Join(y.shelf, path), y.app.Limits())
		testkit.Must(y, err)
		ids[path] = t.ID()
	}
	r, err := act()
	testkit.Must(y, err)
	after = y.picture()
	onDisk := slices.Collect(maps.Values(after))
	for path, content := range before {
		if (!y.agents[content] || y.pinned[path]) && after[path] != content {
			y.Fatalf("%s changed %s, which is not eligible", what, path)
		}
		if !slices.Contains(onDisk, content) {
			if _, err := y.curator().Gate.Archived(ids[path]); err != nil || what != "rollback" {
				y.Fatalf("%s lost %s: %v", what, path, err)
			}
		}
	}
	for _, a := range r.Actions {
		if y.tally[what+" "+a.Action+" "+a.Status]++; a.Reason == "" {
			y.Fatalf("%s gives no reason for %+v", what, a)
		}
	}
	if r.Snapshot != 0 {
		y.snapshots = append(y.snapshots, r.Snapshot)
	}
	return r, before, after
}

func (y *year) rollback(id int64) (*curator.Report, map[string]string) {
	all, err := y.curator().Store.Snapshots(y.Context(), y.shelf)
	testkit.Must(y, err)
	snap := all[slices.IndexFunc(all, func(s store.Snapshot) bool { return s.ID == id })]
	r, _, after := y.guarded("rollback", func() (*curator.Report, error) { return y.curator().Rollback(y.Context(), snap, curator.Options{}) })
	return r, after
}

func (y *year) marks() string {
	marks, err := y.curator().Store.Stale(y.Context(), y.shelf)
	testkit.Must(y, err)
	return fmt.Sprint(marks)
}

func (y *year) run(curate bool) {
	what, act, marksBefore := "run", y.curator().Run, y.marks()
	if curate {
		what, act = "curate", y.curator().Curate
	}
	r, before, after := y.guarded(what, func() (*curator.Report, error) { return act(y.Context(), curator.Options{}) })
	live, gone := 0, 0
	for path := range before {
		if strings.HasPrefix(path, ".") {
			continue
		}
		if live++; after[path] == "" {
			if gone++; !curate && time.Since(y.lastUsed[path]) < 30*24*time.Hour {
				y.Fatalf("%s was archived, and was used on %v", path, y.lastUsed[path])
			}
		}
	}
	if gone > max(20, live/2) {
		y.Fatalf("%s archived %d of %d", what, gone, live)
	}
	if r.Snapshot == 0 || y.IntN(2) == 0 {
		return
	}
	marksAfter := y.marks()
	back, got := y.rollback(r.Snapshot)
	if !maps.Equal(got, before) || y.marks() != marksBefore {
		y.Fatalf("rollback gives\n%v\n%s\nwant\n%v\n%s", got, y.marks(), before, marksBefore)
	}
	if y.IntN(2) == 0 {
		if _, got = y.rollback(back.Snapshot); !maps.Equal(got, after) || y.marks() != marksAfter {
			y.Fatalf("reversing a rollback gives\n%v\nwant\n%v", got, after)
		}
	}
}
