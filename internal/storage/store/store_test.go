package store_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/knack/knack/internal/storage/postgres"
	. "github.com/knack/knack/internal/storage/store" //nolint:revive,staticcheck // the suite is of this package, and must import its driver
	"github.com/knack/knack/internal/testkit"
)

// An opener connects to one new database, as often as it is called.
type opener func() (*Store, error)

func sqlite(t *testing.T) opener {
	path := filepath.Join(t.TempDir(), "odd ?# name", "knack.db")
	return func() (*Store, error) { return OpenSQLite(t.Context(), path, "history", nil) }
}

func (open opener) must(t *testing.T) *Store {
	s, err := open()
	testkit.Must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func same[T any](t *testing.T, got T, err error, want T) {
	t.Helper()
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestEveryDatabase(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { suite(t, sqlite) })
	t.Run("PostgreSQL", func(t *testing.T) {
		server := testkit.StartPostgres(t)
		suite(t, func(t *testing.T) opener {
			url := server.Database()
			return func() (*Store, error) { return postgres.Open(t.Context(), url, nil) }
		})
	})
}

func suite(t *testing.T, database func(*testing.T) opener) {
	for what, test := range map[string]func(*testing.T, opener){
		"history": history, "records": records, "rivals": rivals, "newer": newer, "loads": loads, "upgrade": upgrade,
		"proposals": proposals, "turns": turns, "curating": curating, "registry": registry,
	} {
		t.Run(what, func(t *testing.T) { test(t, database(t)) })
	}
}

func writerOf(s *Store) Writer {
	return s.Writer(Event{Time: noon, Actor: "person", Action: "test"}, nil)
}

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func history(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	first := Operation{1, "a", noon, "install", "person", "/shelf", "/knack.lock", 0, []Change{
		{"x", "x", "", Version{}, Version{"t1", "{}"}}, {"y", "it's; --", "", Version{}, Version{"t2", "{}"}},
	}}
	second := Operation{2, "b", noon, "undo", "person", "/shelf", "/knack.lock", 1, []Change{{"x", "x", "", Version{"t1", "{}"}, Version{}}}}
	for _, op := range []Operation{first, first, second} {
		id, err := writerOf(s).Record(ctx, op, Effects{})
		same(t, id, err, op.ID)
	}
	for filter, want := range map[*Filter][]Operation{{}: {second, first}, {ID: 2}: {second}, {Skill: Subject{Name: "it's; --"}}: {first}, {Skill: Subject{Name: "z"}}: nil} {
		got, err := s.History(ctx, *filter)
		same(t, got, err, want)
	}
	testkit.Must(t, writerOf(s).Forget(ctx, 2, noon))
	id, err := writerOf(s).Record(ctx, first, Effects{})
	same(t, id, err, 3) // an ID is never used again
	shelves, err := s.Shelves(ctx)
	same(t, shelves, err, [][2]string{{"/shelf", "/knack.lock"}})

	snap := Snapshot{1, noon, "/shelf", "why", Marks{"x": noon}, []SnapshotSkill{{"x", "x", Version{"t3", "{}"}}}}
	id, err = s.AddSnapshot(ctx, snap)
	same(t, id, err, 1)
	got, err := s.Snapshots(ctx, "/shelf")
	testkit.Must(t, err)
	err = s.Fill(ctx, &got[0])
	same(t, got, err, []Snapshot{snap})
	held, err := s.HeldTrees(ctx)
	same(t, held, err, []string{"t3"})
}

func records(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	testkit.Must(t, writerOf(s).Apply(ctx, Effects{Grants: []Grant{{"", "a", "d", "official", "t"}, {"", "b", "d", "reviewed", "t"}}}))
	testkit.Must(t, writerOf(s).Apply(ctx, Effects{Grants: []Grant{{"", "a", "d", "reviewed", "u"}}}))
	testkit.Must(t, writerOf(s).RevokeGrants(ctx, "", "b"))
	grants, err := s.Grants(ctx)
	same(t, grants, err, []Grant{{"", "a", "d", "reviewed", "u"}})

	for i, tap := range []Tap{{"z", "1"}, {"a", "2"}, {"m", "3"}, {"z", "4"}} {
		added, err := writerOf(s).AddTap(ctx, tap)
		same(t, added, err, i < 3)
	}
	removed, err := writerOf(s).RemoveTap(ctx, "3")
	same(t, removed, err, true)
	taps, err := s.Taps(ctx)
	same(t, taps, err, []Tap{{"z", "1"}, {"a", "2"}})

	for _, agent := range []Agent{{"b", []string{"x"}, true, Auto, true, &Sandbox{Backend: "host"}, AdminChoices{}}, {"a", []string{"x"}, true, Auto, false, nil, AdminChoices{Authoring: On}}, NewAgent("c"), NewAgent("b")} {
		_, err := writerOf(s).ChangeAgent(ctx, agent.ID, func(stored *Agent, _ bool) error {
			*stored = agent
			return nil
		})
		testkit.Must(t, err)
	}
	testkit.Must(t, writerOf(s).RemoveAgent(ctx, "c"))
	agents, err := s.Agents(ctx, "")
	same(t, agents, err, []Agent{{"a", []string{"x"}, true, Auto, false, nil, AdminChoices{Authoring: On}}, NewAgent("b")})
	agents, err = s.Agents(ctx, "b")
	same(t, agents, err, []Agent{NewAgent("b")})
}

func proposals(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	first := Proposal{1, noon, "ops", "a", "/shelf", "p", "r", "old", "base", "new", "reviewed", []string{"One.", "Two."}, Pending}
	for i, tree := range []string{"new", "newer", "new"} {
		p := first
		p.New = tree
		id, err := writerOf(s).Propose(ctx, p, 2)
		same(t, id, err, int64(i%2+1))
	}
	_, err := writerOf(s).Propose(ctx, Proposal{Agent: "ops"}, 2)
	testkit.WantError(t, err, ErrTooManyProposals.Error())
	testkit.Must(t, writerOf(s).Reject(ctx, 2))
	held, err := s.HeldTrees(ctx)
	slices.Sort(held)
	same(t, held, err, []string{"base", "new"})
	testkit.Must(t, writerOf(s).Forget(ctx, 0, noon.Add(time.Hour)))
	all, err := s.Proposals(ctx, 0)
	same(t, all, err, []Proposal{first})
}

func turns(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	for i := range 8 {
		testkit.Must(t, s.AddTurn(ctx, []string{"a", "b"}[i%2], noon.AddDate(0, 0, i), fmt.Sprint(i), 3))
	}
	got, err := s.Turns(ctx, "a")
	same(t, got, err, []string{"6", "4", "2"})
	testkit.Must(t, s.ForgetTurns(ctx, noon.AddDate(0, 0, 4), "b"))
	got, err = s.Turns(ctx, "a")
	same(t, got, err, []string{"6", "4"})
	got, err = s.Turns(ctx, "b")
	same(t, got, err, []string{})
}

func rivals(t *testing.T, open opener) {
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			s, err := open()
			if err == nil {
				defer s.Close()
				_, err = writerOf(s).Record(t.Context(), Operation{Token: fmt.Sprint(i), Changes: []Change{{Path: "x"}}}, Effects{})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	got, err := open.must(t).History(t.Context(), Filter{})
	same(t, len(got), err, 8)
}

func newer(t *testing.T, open opener) {
	_, err := open.must(t).DB().Exec(`INSERT INTO schema_versions (version) VALUES (999)`)
	testkit.Must(t, err)
	_, err = open()
	testkit.WantError(t, err, "upgrade knack")
}

func upgrade(t *testing.T, open opener) {
	s := open.must(t)
	files, _ := Migrations.ReadDir("migrations")
	var scripts []string
	for _, f := range files {
		script, _ := Migrations.ReadFile("migrations/" + f.Name())
		scripts = append(scripts, string(script))
	}
	// Go back to the first schema, with something in it.
	for _, table := range slices.Backward(regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllStringSubmatch(strings.Join(scripts, ""), -1)) {
		if !slices.Contains(append(Tables, "counters", "revisions", "homes"), table[1]) {
			t.Errorf("a copy of the installation would leave out %s", table[1])
		}
		_, err := s.DB().Exec(`DROP TABLE ` + table[1])
		testkit.Must(t, err)
	}
	_, err := s.DB().Exec(scripts[0] + `INSERT INTO agents (id) VALUES ('ops'); DELETE FROM schema_versions WHERE version > 1`)
	testkit.Must(t, err)
	agents, err := open.must(t).Agents(t.Context(), "")
	same(t, agents, err, []Agent{NewAgent("ops")})
}

func loads(t *testing.T, open opener) {
	s := open.must(t)
	noon := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	later, tomorrow := noon.Add(time.Hour), noon.Add(12*time.Hour)
	testkit.Must(t, s.AddLoads(t.Context(), []Loads{
		{"ops", "a", "d1", 2, later}, {"ops", "a", "d1", 3, noon}, {"ops", "a", "d1", 1, tomorrow}, {"ops", "a", "d2", 1, noon}, {"other", "a", "d1", 7, noon},
	}))
	got, err := s.Loads(t.Context(), "ops", 0, Day(noon))
	same(t, got, err, []Loads{{"ops", "a", "d1", 5, later}, {"ops", "a", "d2", 1, noon}})
	got, err = s.Loads(t.Context(), "ops", 0, math.MaxInt64)
	same(t, got, err, []Loads{{"ops", "a", "d1", 6, tomorrow}, {"ops", "a", "d2", 1, noon}})
}

func curating(t *testing.T, open opener) {
	s, ctx, later := open.must(t), t.Context(), noon.Add(time.Hour)
	for _, reason := range []string{"backup", "run", "run", "run", "run"} {
		_, err := s.AddSnapshot(ctx, Snapshot{Time: noon, Shelf: "/s", Reason: reason, Skills: []SnapshotSkill{{Path: "a"}, {Path: "b"}, {Path: "c"}}})
		testkit.Must(t, err)
		_, err = s.PutReport(ctx, "/s", Report{JSON: reason}, 2)
		testkit.Must(t, err)
	}
	testkit.Must(t, s.TrimSnapshots(ctx, "/s", 2, 2))
	snapshots, err := s.Snapshots(ctx, "")
	same(t, []int64{snapshots[1].ID, snapshots[2].ID, snapshots[3].ID}, err, []int64{4, 2, 1})
	_, err = s.PutReport(ctx, "/s", Report{5, "ended"}, 2)
	testkit.Must(t, err)
	for id, want := range map[int64]*Report{0: {5, "ended"}, 4: {4, "run"}, 3: nil} {
		got, err := s.Report(ctx, "/s", id)
		same(t, got, err, want)
	}

	testkit.Must(t, errors.Join(s.SetStale(ctx, "/s", Marks{"a": noon}), s.SetStale(ctx, "/s", Marks{"b": later}), s.SetStale(ctx, "/t", nil)))
	marks, err := s.Stale(ctx, "/s")
	same(t, marks, err, Marks{"b": later})
	_, err = writerOf(s).Record(ctx, Operation{Time: noon, Shelf: "/s", Changes: []Change{{Path: "a", New: Version{Tree: "t"}}, {Path: "gone"}}}, Effects{})
	testkit.Must(t, err)
	testkit.Must(t, writerOf(s).Forget(ctx, 1, noon))
	touched, err := s.Touched(ctx, "/s")
	same(t, touched, err, map[string]time.Time{"a": noon})

	testkit.Must(t, writerOf(s).Pause(ctx, "ops", "job", true, func(*Choice) error { return nil }))
	for i, read := range []time.Time{{}, {}, noon} {
		claimed, err := s.Claim(ctx, "ops", "job", read, noon.Add(time.Duration(i/2)*time.Hour))
		same(t, claimed, err, i != 1)
	}
	schedule, err := s.Schedule(ctx, "ops", "job")
	same(t, schedule, err, Schedule{true, later})

	testkit.Must(t, errors.Join(s.BeginLoads(ctx, noon), s.AddLoads(ctx, []Loads{{Last: later}})))
	since, err := s.LoadsSince(ctx)
	same(t, since, err, noon)
}

func registry(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	commit := func(changes ...Change) error {
		_, err := writerOf(s).Commit(ctx, Operation{Token: rand.Text(), Time: noon, Shelf: SystemShelf, Changes: changes}, slices.Repeat([]string{"facts"}, len(changes)), Effects{})
		return err
	}
	one, two := Version{"t1", "{}"}, Version{"t2", "{}"}
	assign := func(agent string, enabled bool) error {
		return writerOf(s).ChangeAssignment(ctx, agent, "a", func(_, _ *Assignment) (*Assignment, error) {
			return &Assignment{Agent: agent, Skill: "a", Enabled: enabled, Created: noon}, nil
		})
	}
	testkit.WantError(t, assign("ops", true), "not registered")
	testkit.Must(t, commit(Change{Path: "a", New: one}))
	seen, err := s.Revision(ctx)
	testkit.Must(t, errors.Join(err, assign("ops", true), assign(Everyone, false)))

	// What fails takes all of its operation with it.
	testkit.WantError(t, commit(Change{Path: "b", New: one}, Change{Path: "a", Old: two, New: one}), "a has changed")
	testkit.WantError(t, commit(Change{Path: "a", New: two}), "a has changed")
	testkit.WantError(t, commit(Change{Path: "a", Old: one}), "still enabled for ops")
	rows, err := s.Rows(ctx, SystemShelf, "")
	same(t, rows, err, []Row{{"a", one, "facts", noon, noon}})
	changed, err := s.ChangedSince(ctx, seen)
	same(t, len(changed)+len(changed[TopicAssignments]), err, 3)

	testkit.Must(t, errors.Join(assign("ops", false), commit(Change{Path: "a", Old: one})))
	left, err := s.Assignments(ctx, "", "")
	same(t, left, err, []Assignment{})

	for i, token := range []Token{{"x", "h1", "admin", "", noon}, {"x", "h2", "admin", "", noon}, {"x", "h3", "admin", "", noon}} {
		put, err := writerOf(s).PutToken(ctx, token, i == 2)
		same(t, put, err, i != 1)
	}
	testkit.Must(t, errors.Join(s.Trace(ctx, "ops", Activity, noon, false, ""), s.Trace(ctx, "ops", "k", noon, false, "old"), s.Trace(ctx, "ops", "k", noon.AddDate(0, 0, 2), false, "new")))
	traces, err := s.Traces(ctx, "ops", "k")
	same(t, traces, err, map[string]time.Time{"new": noon.AddDate(0, 0, 2)})
	traces, err = s.Traces(ctx, "ops", Activity)
	same(t, traces, err, map[string]time.Time{"": noon})
}
