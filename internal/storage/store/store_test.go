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
	tests := map[string]func(*testing.T, opener){
		"history":            history,
		"snapshots":          snapshots,
		"grants":             grants,
		"taps":               taps,
		"agents":             agents,
		"proposals":          proposals,
		"turns":              turns,
		"concurrent writers": concurrentWriters,
		"newer":              newer,
		"upgrade":            upgrade,
		"loads":              loads,
		"reports":            reports,
		"marks":              marks,
		"schedules":          schedules,
		"registry":           registry,
		"tokens":             tokens,
		"traces":             traces,
		"sandboxes":          sandboxes,
		"import":             importing,
		"switches":           switchesAndProfiles,
		"client loads":       mergingClientLoads,
		"tests":              keepingTests,
	}
	for what, test := range tests {
		t.Run(what, func(t *testing.T) { test(t, database(t)) })
	}
}

func writerOf(s *Store) Writer {
	return s.Writer(Event{Time: noon, Actor: "person", Action: "test"}, nil)
}

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func history(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	one, two := Version{Tree: "t1", Origin: "{}"}, Version{Tree: "t2", Origin: "{}"}
	first := Operation{
		ID: 1, Token: "a", Time: noon, Action: "install", Actor: "person", Shelf: "/shelf", LockFile: "/knack.lock",
		Changes: []Change{{Path: "x", Name: "x", New: one}, {Path: "y", Name: "it's; --", New: two}},
	}
	second := Operation{
		ID: 2, Token: "b", Time: noon, Action: "undo", Actor: "person", Shelf: "/shelf", LockFile: "/knack.lock",
		Undoes: 1, Changes: []Change{{Path: "x", Name: "x", Old: one}},
	}
	for _, op := range []Operation{first, first, second} {
		id, err := writerOf(s).Record(ctx, op, Effects{})
		same(t, id, err, op.ID)
	}

	tests := []struct {
		filter Filter
		want   []Operation
	}{
		{Filter{}, []Operation{second, first}},
		{Filter{ID: 2}, []Operation{second}},
		{Filter{Skill: Subject{Name: "it's; --"}}, []Operation{first}},
		{Filter{Skill: Subject{Name: "z"}}, nil},
	}
	for _, test := range tests {
		got, err := s.History(ctx, test.filter)
		same(t, got, err, test.want)
	}

	testkit.Must(t, writerOf(s).Forget(ctx, 2, noon))
	id, err := writerOf(s).Record(ctx, first, Effects{})
	same(t, id, err, 3) // an ID is never used again

	shelves, err := s.Shelves(ctx)
	same(t, shelves, err, [][2]string{{"/shelf", "/knack.lock"}})
}

func snapshots(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	snap := Snapshot{
		ID: 1, Time: noon, Shelf: "/s", Reason: "backup", Stale: Marks{"x": noon},
		Skills: []SnapshotSkill{{Path: "x", Name: "x", Version: Version{Tree: "t3", Origin: "{}"}}},
	}
	id, err := s.AddSnapshot(ctx, snap)
	same(t, id, err, 1)

	got, err := s.Snapshots(ctx, "/s")
	testkit.Must(t, err)
	err = s.ReadSnapshot(ctx, &got[0])
	same(t, got, err, []Snapshot{snap})
	held, err := s.HeldTrees(ctx)
	same(t, held, err, []string{"t3"})

	skills := []SnapshotSkill{{Path: "a"}, {Path: "b"}, {Path: "c"}}
	for range 4 {
		_, err := s.AddSnapshot(ctx, Snapshot{Time: noon, Shelf: "/s", Reason: "run", Skills: skills})
		testkit.Must(t, err)
	}
	testkit.Must(t, s.TrimSnapshots(ctx, "/s", 2, 2))

	kept, err := s.Snapshots(ctx, "")
	var ids []int64
	for _, snap := range kept {
		ids = append(ids, snap.ID)
	}
	same(t, ids, err, []int64{5, 4, 2, 1})
}

func grants(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	official := Grant{Name: "a", Digest: "d", Trust: "official", Tree: "t"}
	other := Grant{Name: "b", Digest: "d", Trust: "reviewed", Tree: "t"}
	reviewed := Grant{Name: "a", Digest: "d", Trust: "reviewed", Tree: "u"}

	testkit.Must(t, writerOf(s).Apply(ctx, Effects{Grants: []Grant{official, other}}))
	testkit.Must(t, writerOf(s).Apply(ctx, Effects{Grants: []Grant{reviewed}}))
	testkit.Must(t, writerOf(s).RevokeGrants(ctx, "", "b"))

	got, err := s.Grants(ctx)
	same(t, got, err, []Grant{reviewed})
}

func taps(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	for i, name := range []string{"z", "a", "m", "z"} {
		tap := Tap{Name: name, Source: fmt.Sprint(i + 1)}
		added, err := writerOf(s).AddTap(ctx, tap)
		same(t, added, err, i < 3)
	}

	removed, err := writerOf(s).RemoveTap(ctx, "3")
	same(t, removed, err, true)
	got, err := s.Taps(ctx)
	same(t, got, err, []Tap{{Name: "z", Source: "1"}, {Name: "a", Source: "2"}})
}

func agents(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	a := Agent{
		ID: "a", Tools: []string{"x", "y"}, SkillLearning: true, Authoring: Auto,
		Sandbox: &Sandbox{Backend: "host"}, Admin: AdminChoices{Authoring: On},
	}
	b := Agent{ID: "b", Tools: []string{"x"}, Authoring: Auto, RecordTurns: true, Sandbox: &Sandbox{Backend: "host"}}
	for _, agent := range []Agent{b, a, NewAgent("c"), NewAgent("b")} {
		op := Operation{Token: rand.Text(), Time: noon}
		_, err := writerOf(s).ChangeSettings(ctx, op, func(settings *Settings) error {
			settings.PutAgent(agent)
			return nil
		})
		testkit.Must(t, err)
	}
	testkit.Must(t, writerOf(s).RemoveAgent(ctx, "c"))

	got, err := s.Agents(ctx, "")
	same(t, got, err, []Agent{a, NewAgent("b")})
	got, err = s.Agents(ctx, "b")
	same(t, got, err, []Agent{NewAgent("b")})
}

func proposals(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	first := Proposal{
		ID: 1, Time: noon, Agent: "ops", Name: "a", Shelf: "/shelf", Path: "p", Record: "r",
		Old: "old", Base: "base", New: "new", BaseTrust: "reviewed",
		Cautions: []string{"One.", "Two."}, Status: Pending,
	}
	for i, tree := range []string{"new", "newer", "new"} {
		p := first
		p.New = tree
		id, err := writerOf(s).Propose(ctx, p, 2)
		same(t, id, err, int64(i%2+1))
	}
	_, err := writerOf(s).Propose(ctx, Proposal{Agent: "ops"}, 2)
	wantIs(t, err, ErrTooManyProposals)

	testkit.Must(t, writerOf(s).Reject(ctx, 2))
	held, err := s.HeldTrees(ctx)
	slices.Sort(held)
	same(t, held, err, []string{"base", "new"})

	testkit.Must(t, writerOf(s).Forget(ctx, 0, noon.Add(time.Hour)))
	all, err := s.Proposals(ctx, 0)
	same(t, all, err, []Proposal{first})
}

func wantIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func wantAs[E error](t *testing.T, err error, want E) {
	t.Helper()
	got, _ := errors.AsType[E](err)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", err, want)
	}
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

func concurrentWriters(t *testing.T, open opener) {
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			s, err := open()
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()

			op := Operation{Token: fmt.Sprint(i), Changes: []Change{{Path: "x"}}}
			if _, err := writerOf(s).Record(t.Context(), op, Effects{}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()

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
	created := regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllStringSubmatch(strings.Join(scripts, ""), -1)
	known := slices.Concat(Tables, []string{"counters", "revisions", "homes"})
	for _, match := range slices.Backward(created) {
		table := match[1]
		if !slices.Contains(known, table) {
			t.Errorf("a copy of the installation would leave out %s", table)
		}
		_, err := s.DB().Exec(`DROP TABLE ` + table)
		testkit.Must(t, err)
	}
	const fill = `INSERT INTO agents (id) VALUES ('ops'); DELETE FROM schema_versions WHERE version > 1`
	_, err := s.DB().Exec(scripts[0] + fill)
	testkit.Must(t, err)

	got, err := open.must(t).Agents(t.Context(), "")
	same(t, got, err, []Agent{NewAgent("ops")})
}

func loads(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	later := noon.Add(time.Hour)
	tomorrow := noon.Add(12 * time.Hour)

	testkit.Must(t, s.BeginLoads(ctx, noon))
	testkit.Must(t, s.AddLoads(ctx, []Loads{
		{"ops", "a", "d1", 2, later},
		{"ops", "a", "d1", 3, noon},
		{"ops", "a", "d1", 1, tomorrow},
		{"ops", "a", "d2", 1, noon},
		{"other", "a", "d1", 7, noon},
	}))

	got, err := s.Loads(ctx, "ops", 0, Day(noon))
	same(t, got, err, []Loads{{"ops", "a", "d1", 5, later}, {"ops", "a", "d2", 1, noon}})
	got, err = s.Loads(ctx, "ops", 0, math.MaxInt64)
	same(t, got, err, []Loads{{"ops", "a", "d1", 6, tomorrow}, {"ops", "a", "d2", 1, noon}})

	daily, err := s.DailyLoads(ctx, "ops", "a", Day(tomorrow), 3)
	same(t, daily, err, []int64{0, 6, 1})
	since, err := s.LoadsSince(ctx)
	same(t, since, err, noon)
}

func reports(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	for range 5 {
		_, err := s.PutReport(ctx, "/s", Report{JSON: "run"}, 2)
		testkit.Must(t, err)
	}
	_, err := s.PutReport(ctx, "/s", Report{ID: 5, JSON: "ended"}, 2)
	testkit.Must(t, err)

	for id, want := range map[int64]*Report{0: {5, "ended"}, 4: {4, "run"}, 3: nil} {
		got, err := s.Report(ctx, "/s", id)
		same(t, got, err, want)
	}
}

func marks(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	later := noon.Add(time.Hour)
	testkit.Must(t, s.SetStale(ctx, "/s", Marks{"a": noon}))
	testkit.Must(t, s.SetStale(ctx, "/s", Marks{"b": later}))
	testkit.Must(t, s.SetStale(ctx, "/t", nil))
	stale, err := s.Stale(ctx, "/s")
	same(t, stale, err, Marks{"b": later})

	// When a path was last written outlives its history.
	changes := []Change{{Path: "a", New: Version{Tree: "t"}}, {Path: "gone"}}
	_, err = writerOf(s).Record(ctx, Operation{Time: noon, Shelf: "/s", Changes: changes}, Effects{})
	testkit.Must(t, err)
	testkit.Must(t, writerOf(s).Forget(ctx, 1, noon))
	touched, err := s.Touched(ctx, "/s")
	same(t, touched, err, map[string]time.Time{"a": noon})
}

func schedules(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	later := noon.Add(time.Hour)
	testkit.Must(t, writerOf(s).Pause(ctx, "ops", "job", true, func(*Choice) error { return nil }))

	claims := []struct {
		read, now time.Time
		want      bool
	}{
		{time.Time{}, noon, true},
		{time.Time{}, noon, false},
		{noon, later, true},
	}
	for _, claim := range claims {
		claimed, err := s.Claim(ctx, "ops", "job", claim.read, claim.now)
		same(t, claimed, err, claim.want)
	}

	schedule, err := s.Schedule(ctx, "ops", "job")
	same(t, schedule, err, Schedule{Paused: true, Last: later})
}

func registry(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	commit := func(changes ...Change) error {
		op := Operation{Token: rand.Text(), Time: noon, Shelf: SystemShelf, Changes: changes}
		_, err := writerOf(s).Commit(ctx, op, slices.Repeat([]string{"facts"}, len(changes)), Effects{})
		return err
	}
	assign := func(agent string, enabled bool) error {
		op := Operation{Token: rand.Text(), Time: noon}
		_, err := writerOf(s).ChangeSettings(ctx, op, func(settings *Settings) error {
			next := &Assignment{Agent: agent, Skill: "a", Enabled: enabled, Created: noon}
			settings.ReplaceAssignment(settings.Assignment(agent, "a"), next)
			return nil
		})
		return err
	}
	one, two := Version{Tree: "t1", Origin: "{}"}, Version{Tree: "t2", Origin: "{}"}

	testkit.Must(t, commit(Change{Path: "a", New: one}))
	seen, err := s.Revision(ctx)
	testkit.Must(t, err)
	testkit.Must(t, assign("ops", true))
	testkit.Must(t, assign(Everyone, false))

	// What fails takes all of its operation with it.
	wantAs(t, commit(Change{Path: "b", New: one}, Change{Path: "a", Old: two, New: one}), &ChangedError{Path: "a"})
	wantAs(t, commit(Change{Path: "a", New: two}), &ChangedError{Path: "a"})
	wantAs(t, commit(Change{Path: "a", Old: one}), &EnabledError{Skill: "a", Agents: []string{"ops"}})
	rows, err := s.Rows(ctx, SystemShelf, "")
	same(t, rows, err, []Row{{Path: "a", Version: one, Facts: "facts", Created: noon, Updated: noon}})

	changed, err := s.ChangedSince(ctx, seen)
	slices.Sort(changed[TopicAssignments])
	same(t, changed, err, map[string][]string{TopicAssignments: {"*/a", "ops/a"}})

	testkit.Must(t, assign("ops", false))
	testkit.Must(t, commit(Change{Path: "a", Old: one}))
	left, err := s.Assignments(ctx, "", "")
	same(t, left, err, []Assignment{})
}

func tokens(t *testing.T, open opener) {
	s := open.must(t)
	puts := []struct {
		hash          string
		replace, want bool
	}{
		{hash: "h1", want: true},
		{hash: "h2", want: false},
		{hash: "h3", replace: true, want: true},
	}
	for _, put := range puts {
		token := Token{ID: "x", Hash: put.hash, Role: "admin", Created: noon}
		got, err := writerOf(s).PutToken(t.Context(), token, put.replace)
		same(t, got, err, put.want)
	}
}

func traces(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	later := noon.Add(2 * TraceLife)
	testkit.Must(t, s.Trace(ctx, "ops", Activity, noon, false, ""))
	testkit.Must(t, s.Trace(ctx, "ops", "k", noon, false, "old"))
	testkit.Must(t, s.Trace(ctx, "ops", "k", later, false, "new"))

	got, err := s.Traces(ctx, "ops", "k")
	same(t, got, err, map[string]time.Time{"new": later})
	got, err = s.Traces(ctx, "ops", Activity)
	same(t, got, err, map[string]time.Time{"": noon})
}

func sandboxes(t *testing.T, open opener) {
	s, ctx := open.must(t), t.Context()
	testkit.Must(t, s.Ask(ctx, []string{"a", "b"}))
	testkit.Must(t, writerOf(s).Adopt(ctx, map[string]string{"a": "place"}))
	testkit.Must(t, s.SetPaused(ctx, "b", true))
	testkit.Must(t, s.SetPulledHome(ctx, "c", "/home"))
	requests, err := s.Requests(ctx)
	same(t, requests, err, map[string]Request{
		"a": {Asked: 2, Adopt: 2, Place: "place"},
		"b": {Asked: 1, Paused: true},
		"c": {Home: "/home"},
	})

	// What was sent is never lowered.
	testkit.Must(t, s.PutDeliveries(ctx, []Delivery{{Agent: "a", Sent: 5, At: noon}}))
	testkit.Must(t, s.PutDeliveries(ctx, []Delivery{{Agent: "a", Sent: 3, Delivered: 3}}))
	deliveries, err := s.Deliveries(ctx, "a")
	same(t, deliveries, err, map[string]Delivery{"a": {Agent: "a", Sent: 5, Delivered: 3}})

	// A claim keeps out another process until it is released.
	other := open.must(t)
	release, err := s.Server().Claim(ctx, "a")
	testkit.Must(t, err)
	refused, err := other.Server().Claim(ctx, "a")
	same(t, refused == nil, err, true)

	release()
	release, err = other.Server().Claim(ctx, "a")
	if release == nil {
		t.Fatalf("the claim was not released: %v", err)
	}
	release()
}

func importing(t *testing.T, open opener) {
	ctx := t.Context()
	from := sqlite(t).must(t)
	op := Operation{ID: 1, Token: "a", Time: noon, Shelf: "/folder", Changes: []Change{{Path: "x"}}}
	_, err := writerOf(from).Record(ctx, op, Effects{})
	testkit.Must(t, err)
	testkit.Must(t, from.SetPaused(ctx, "ops", true))

	s := open.must(t)
	installation := Copy{From: []*Store{from}, Shelves: map[string]string{"/folder": "registry:commons"}}
	_, err = s.Import(ctx, installation)
	testkit.Must(t, err)

	op.Shelf = "registry:commons"
	got, err := s.History(ctx, Filter{})
	same(t, got, err, []Operation{op})
	requests, err := s.Requests(ctx)
	same(t, requests, err, map[string]Request{"ops": {Paused: true}})
	id, err := writerOf(s).Record(ctx, Operation{Token: "b"}, Effects{})
	same(t, id, err, 2)

	if _, err := s.Import(ctx, installation); err == nil {
		t.Error("a database in use was overwritten")
	}
}
