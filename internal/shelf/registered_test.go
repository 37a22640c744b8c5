//go:build unix

package shelf_test

import (
	"context"
	"testing"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/registry"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/tree"
)

// registered is a shelf of the registry that is given a folder's skills before each listing.
type registered struct {
	shelf.Shelf
	t      *testing.T
	folder *shelf.Folder
	desk   shelf.Desk
}

func newRegistered(t *testing.T, dir string) shelf.Shelf {
	a, err := app.Open(app.Options{Home: t.TempDir()})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, a.Close()) })
	name := registry.Private("ops")
	return registered{a.Registry.Shelf(name, registry.Live), t, shelf.NewFolder(dir, options(t)), a.Registry.Desk(t.Context(), name)}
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
		old, err := r.desk.Read(path, "", nil)
		testkit.Must(r.t, err)
		_, err = r.desk.Commit(shelf.Intent{}, []shelf.Change{{Path: path, Old: old, New: shelf.State{Tree: files}}})
		testkit.Must(r.t, err)
	}
	return r.Shelf.List(ctx)
}
