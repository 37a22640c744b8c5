package registry_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

// A replica is one process's connection to a registry in SQLite, with its own mirror.
type replica struct {
	*registry.Mirror
	t       *testing.T
	dir     string
	db      *store.Store
	failure error // if set, the database cannot be opened
}

func newReplica(t *testing.T, dir string) *replica {
	db, err := store.OpenSQLite(t.Context(), filepath.Join(dir, "knack.db"), "the registry", nil)
	testkit.Must(t, err)
	t.Cleanup(func() { db.Close() })

	r := &replica{t: t, dir: dir, db: db}
	r.Mirror = registry.New(registry.Options{
		Database: r,
		Archives: blob.Folder(filepath.Join(dir, "archives")),
		Shelves:  shelf.Options{Limits: skill.DefaultLimits()},
	})
	return r
}

func (r *replica) HasStore() bool { return true }

func (r *replica) Store(context.Context) (*store.Store, error) { return r.db, r.failure }

func (r *replica) writer() store.Writer {
	return r.db.Writer(store.Event{Time: time.Now()}, nil)
}

func (r *replica) commit(changes ...shelf.Change) (int64, error) {
	ctx := r.t.Context()
	commit := func(op store.Operation, facts []string) (int64, error) {
		return r.writer().Commit(ctx, op, facts, store.Effects{})
	}
	return r.Writable(ctx, registry.System, commit).Commit(shelf.Intent{}, changes)
}

func (r *replica) mustCommit(changes ...shelf.Change) {
	r.t.Helper()
	_, err := r.commit(changes...)
	testkit.Must(r.t, err)
}

func (r *replica) state() *registry.State {
	r.t.Helper()
	state, err := r.Now(r.t.Context())
	testkit.Must(r.t, err)
	return state
}

func (r *replica) list(part registry.Part) *shelf.Listing {
	r.t.Helper()
	listing, err := r.Shelf(registry.System, part).List(r.t.Context())
	testkit.Must(r.t, err)
	return listing
}

// wantListed compares a part of the shelf with "name=description" items, in order.
func (r *replica) wantListed(part registry.Part, want ...string) {
	r.t.Helper()
	var got []string
	for _, e := range r.list(part).Entries {
		got = append(got, e.Name+"="+e.Description)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("listed %q, want %q", got, want)
	}
}

func version(t *testing.T, name, description string) shelf.State {
	files, err := tree.New([]tree.File{tree.Plain("SKILL.md", []byte(testkit.Skill(name, description)), false)})
	testkit.Must(t, err)
	return shelf.State{Tree: files}
}

func add(t *testing.T, name, description string) shelf.Change {
	return shelf.Change{Path: name, New: version(t, name, description)}
}

func TestAMirrorFollowsAnotherProcess(t *testing.T) {
	writer := newReplica(t, t.TempDir())
	reader := newReplica(t, writer.dir)

	writer.mustCommit(add(t, "c", "C"), add(t, "a", "A"))
	reader.wantListed(registry.Live, "a=A", "c=C")
	first := reader.state()

	writer.mustCommit(add(t, "b", "B"))
	reader.wantListed(registry.Live, "a=A", "b=B", "c=C")

	writer.mustCommit(shelf.Change{Path: "b", Old: version(t, "b", "B"), New: version(t, "b", "New")})
	writer.mustCommit(shelf.Change{Path: "c", Old: version(t, "c", "C")})
	reader.wantListed(registry.Live, "a=A", "b=New")

	if first.Row(registry.System, "b") != nil || first.Row(registry.System, "c") == nil {
		t.Error("an earlier state was modified")
	}
}

func TestWhatIsUnchangedKeepsItsPointer(t *testing.T) {
	r := newReplica(t, t.TempDir())
	r.mustCommit(add(t, "a", "A"))
	before := r.list(registry.Live)

	testkit.Must(t, r.writer().SetPin(t.Context(), registry.System, "a", true))
	if r.list(registry.Live) != before {
		t.Error("a pin made a new listing")
	}

	// So many changes are read with one query for the whole shelf.
	var many []shelf.Change
	for i := range 60 {
		many = append(many, add(t, fmt.Sprint("s", i), "S"))
	}
	r.mustCommit(many...)
	after := r.list(registry.Live)
	if len(after.Entries) != 61 || after.Entries[0] != before.Entries[0] {
		t.Errorf("listed %d skills, want 61 with the first as it was", len(after.Entries))
	}
}

func TestARestoredBackupIsReadAnew(t *testing.T) {
	r := newReplica(t, t.TempDir())
	r.mustCommit(add(t, "a", "A"))
	path := filepath.Join(r.dir, "knack.db")
	backup, err := os.ReadFile(path)
	testkit.Must(t, err)

	r.mustCommit(add(t, "b", "B"))
	r.wantListed(registry.Live, "a=A", "b=B")

	testkit.Must(t, os.WriteFile(path, backup, 0o600))
	r.wantListed(registry.Live, "a=A")
}

func TestEachRowIsInOnePart(t *testing.T) {
	builtIn := add(t, "own", "From the file")
	builtIn.New.Registered = &origin.Registration{Name: "Other Name", Description: "As registered", BuiltIn: true}
	archived := shelf.Change{Path: shelf.Archive + "/old", New: version(t, "old", "Old")}

	r := newReplica(t, t.TempDir())
	r.mustCommit(add(t, "a", "A"), builtIn, archived)

	r.wantListed(registry.Live, "a=A")
	r.wantListed(registry.Archived, "old=Old")
	r.wantListed(registry.BuiltIn, "other-name=As registered")
}

func TestCommitNeedsWhatWasRead(t *testing.T) {
	r := newReplica(t, t.TempDir())
	r.mustCommit(add(t, "a", "A"))

	stale := map[string]shelf.Change{
		"add":     add(t, "a", "Other"),
		"replace": {Path: "a", Old: version(t, "a", "Other"), New: version(t, "a", "New")},
		"remove":  {Path: "a", Old: version(t, "a", "Other")},
	}
	for name, change := range stale {
		_, err := r.commit(add(t, "b", "B"), change)
		if _, ok := errors.AsType[*shelf.ChangedError](err); !ok {
			t.Errorf("%s: got %v, want a ChangedError", name, err)
		}
	}
	r.wantListed(registry.Live, "a=A")

	id, err := r.commit(shelf.Change{Path: "a", Old: version(t, "a", "A"), New: version(t, "a", "A")})
	if id != 0 || err != nil {
		t.Errorf("a change to nothing gave the entry %d, %v", id, err)
	}
}

func TestALostArchiveIsListedButCannotBeOpened(t *testing.T) {
	r := newReplica(t, t.TempDir())
	r.mustCommit(add(t, "a", "A"))
	testkit.Must(t, os.RemoveAll(filepath.Join(r.dir, "archives")))
	r.wantListed(registry.Live, "a=A")

	live := r.Shelf(registry.System, registry.Live)
	entry := r.list(registry.Live).Entries[0]
	if _, err := live.Open(entry); !errors.Is(err, blob.ErrLost) {
		t.Errorf("Open gave %v, want ErrLost", err)
	}

	files, name := live.Files(entry)
	if _, err := files.Open(name); !errors.Is(err, blob.ErrLost) {
		t.Errorf("Files gave %v, want ErrLost", err)
	}
}

func TestAFailingDatabaseIsAnErrorUnlessLenient(t *testing.T) {
	r := newReplica(t, t.TempDir())
	r.mustCommit(add(t, "a", "A"))
	r.failure = errors.New("away")

	_, err := r.Shelf(registry.System, registry.Live).List(t.Context())
	if !errors.Is(err, r.failure) {
		t.Errorf("got %v, want the database's error", err)
	}

	r.Lenient = true
	if listing := r.list(registry.Live); len(listing.Problems) != 1 || len(listing.Entries) != 0 {
		t.Errorf("got %+v, want one problem", listing)
	}

	r.failure = nil
	r.wantListed(registry.Live, "a=A")
}

func TestOneAssignmentLeavesTheOthers(t *testing.T) {
	r := newReplica(t, t.TempDir())
	r.mustCommit(add(t, "a", "A"), add(t, "b", "B"))
	assign := func(agent, name string, next *store.Assignment) *registry.State {
		if next != nil {
			next = &store.Assignment{Agent: agent, Skill: name, Enabled: next.Enabled}
		}
		op := store.Operation{Token: rand.Text()}
		_, err := r.writer().ChangeSettings(t.Context(), op, func(settings *store.Settings) error {
			settings.ReplaceAssignment(settings.Assignment(agent, name), next)
			return nil
		})
		testkit.Must(t, err)
		return r.state()
	}
	enabled := &store.Assignment{Enabled: true}

	assign(store.Everyone, "a", enabled)
	assign("ops", "a", enabled)
	both := assign("ops", "b", enabled)
	one := assign("ops", "a", nil)
	none := assign("ops", "b", nil)

	if got := both.Selection("ops", false).Own.Enabled; !got["a"] || !got["b"] {
		t.Errorf("with both assigned, got %v", got)
	}
	if got := one.Selection("ops", false).Own.Enabled; len(got) != 1 || !got["b"] {
		t.Errorf("with only b assigned, got %v", got)
	}
	if !slices.Equal(one.Known(), []string{"ops"}) || len(none.Known()) != 0 {
		t.Errorf("the known agents are %q and then %q, want ops and then none", one.Known(), none.Known())
	}
}

func TestAReviewCountsForItsContentAndAgent(t *testing.T) {
	r := newReplica(t, t.TempDir())
	reviewed := string(catalog.Reviewed)
	install := func(name string) (digest string) {
		change := add(t, name, "Installed")
		change.New.Receipt = &origin.Record{Source: "example/" + name}
		r.mustCommit(change)
		return change.New.Tree.Digest().String()
	}

	r.mustCommit(add(t, "own", "Written here"))
	install("edited")
	grants := []store.Grant{
		{Name: "for-all", Digest: install("for-all"), Trust: reviewed},
		{Name: "for-ops", Digest: install("for-ops"), Trust: reviewed, Agent: "ops"},
		{Name: "edited", Digest: "of an earlier version", Trust: reviewed},
	}
	testkit.Must(t, r.writer().Apply(t.Context(), store.Effects{Grants: grants}))

	tests := []struct {
		path, agent string
		want        catalog.Trust
	}{
		{"own", "", catalog.Local},
		{"for-all", "", catalog.Reviewed},
		{"for-all", "ops", catalog.Reviewed},
		{"for-ops", "ops", catalog.Reviewed},
		{"for-ops", "other", catalog.Community},
		{"for-ops", "", catalog.Community},
		{"edited", "", catalog.Community},
	}
	state := r.state()
	for _, test := range tests {
		got := state.Trust(state.Row(registry.System, test.path), test.agent)
		if got != test.want {
			t.Errorf("%s for the agent %q is %s, want %s", test.path, test.agent, got, test.want)
		}
	}
}
