//go:build unix

package shelf_test

import (
	"context"
	"testing"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/testkit"
)

// registered is a shelf of the registry that is given a folder's skills before each listing.
type registered struct {
	shelf.Shelf
	t        *testing.T
	folder   *shelf.Folder
	writable shelf.Writable
}

func newRegistered(t *testing.T, dir string) shelf.Shelf {
	a, err := app.Open(app.Options{Home: t.TempDir()})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, a.Close()) })

	db, err := a.Store(t.Context())
	testkit.Must(t, err)
	commit := func(op store.Operation, facts []string) (int64, error) {
		return db.Writer(store.Event{}, nil).Commit(t.Context(), op, facts, store.Effects{})
	}

	name := registry.Private("ops")
	return registered{
		Shelf:    a.Registry.Shelf(name, registry.Live),
		t:        t,
		folder:   shelf.NewFolder(dir, options(t)),
		writable: a.Registry.Writable(t.Context(), name, commit),
	}
}

func (r registered) List(ctx context.Context) (*shelf.Listing, error) {
	wanted := map[string]*tree.Tree{}
	for _, e := range list(r.t, r.Shelf).Entries {
		wanted[e.Path] = nil
	}
	for _, e := range list(r.t, r.folder).Entries {
		files, err := r.folder.Tree(e)
		testkit.Must(r.t, err)
		wanted[e.Path] = files
	}
	for path, files := range wanted {
		old, err := r.writable.Read(path, "", nil)
		testkit.Must(r.t, err)
		change := shelf.Change{Path: path, Old: old, New: shelf.State{Tree: files}}
		_, err = r.writable.Commit(shelf.Intent{}, []shelf.Change{change})
		testkit.Must(r.t, err)
	}
	return r.Shelf.List(ctx)
}
