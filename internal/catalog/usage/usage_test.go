package usage_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/catalog/usage"
	"github.com/knack/knack/internal/testkit"
)

// library has the skills a, b and c, and an index with room for one.
func library(t *testing.T, now func() time.Time) (*app.App, *usage.Recorder, func(agent string) *catalog.View) {
	dir := testkit.Dir(t, testkit.Files{"a.md": "A", "b.md": "B", "c.md": "C"})
	a, err := app.Open(app.Options{Home: t.TempDir(), Sources: []stack.Source{{Dir: dir, Scope: "repo"}}})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, a.Close()) })
	recorder := usage.New(a.Loads, now)
	return a, recorder, func(agent string) *catalog.View {
		c, err := a.Catalog(agent)
		testkit.Must(t, err)
		settings := catalog.Settings{IndexBudget: 8000, TopK: new(1), Usage: recorder.For(agent)}
		view, err := catalog.New(c.Layers(), settings).View(t.Context())
		testkit.Must(t, err)
		return view
	}
}

func use(t *testing.T, view *catalog.View, name string) {
	loaded, err := view.Load(name, catalog.Model)
	if err != nil {
		t.Error(err)
		return
	}
	view.Used(loaded)
}

func TestTheIndexFavoursUseBeforeToday(t *testing.T) {
	now := time.Date(2030, 1, 1, 23, 0, 0, 0, time.UTC)
	_, recorder, viewOf := library(t, func() time.Time { return now })
	running := viewOf("ops")
	want := func(view *catalog.View, name, when string) {
		t.Helper()
		recorder.Flush()
		if !strings.Contains(view.Index(nil).Text, `<skill name="`+name+`"`) {
			t.Errorf("%s the index lacks %s:\n%s", when, name, view.Index(nil).Text)
		}
	}
	use(t, running, "b")
	want(running, "a", "on the day of a load")
	now = now.Add(time.Hour)
	want(running, "b", "a day later")
	want(viewOf("other"), "a", "for another agent")
	use(t, running, "c")
	want(viewOf("ops"), "b", "after a restart")
	now = now.AddDate(0, 0, 1)
	want(running, "c", "after a later load")
	now = now.AddDate(0, 0, 29)
	want(running, "c", "after 30 days")
	now = now.AddDate(0, 0, 1)
	want(running, "a", "after 31 days")
}

func TestConcurrentLoadsAllCount(t *testing.T) {
	a, recorder, viewOf := library(t, time.Now)
	view := viewOf("ops")
	var loaders sync.WaitGroup
	for range 8 {
		loaders.Go(func() {
			for range 25 {
				use(t, view, "b")
			}
			recorder.Flush()
		})
	}
	loaders.Wait()
	db, err := a.Loads.Store(t.Context())
	testkit.Must(t, err)
	loads, err := db.Loads(t.Context(), "ops", 0, 1<<40)
	if err != nil || len(loads) != 1 || loads[0].Times != 200 {
		t.Errorf("got %+v, %v; want 200 loads", loads, err)
	}
}
