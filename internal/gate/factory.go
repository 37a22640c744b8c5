package gate

import (
	"context"

	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/storage/store"
)

// A Factory makes gates for one installation, whose database is opened only when a gate needs it.
type Factory struct {
	// Options are those of every gate, apart from the store.
	Options  Options
	Database *database.Database
	// Notify becomes each gate's Notify. It may be nil.
	Notify func(message string)
}

// Open returns a gate that can change things. It creates the database if there is none yet.
func (f *Factory) Open(ctx context.Context) (*Gate, *store.Store, error) {
	db, err := f.Database.Store(ctx)
	if err != nil {
		return nil, nil, err
	}
	return f.over(db, f.Options.Cache), db, nil
}

// Peek returns a gate for a dry run, which creates neither a database nor a cache.
func (f *Factory) Peek(ctx context.Context) (*Gate, *store.Store, error) {
	db, err := f.Database.Peek(ctx)
	if err != nil {
		return nil, nil, err
	}
	return f.over(db, ""), db, nil
}

// WithoutStore returns a gate that can only read shelves.
func (f *Factory) WithoutStore() *Gate { return f.over(nil, "") }

func (f *Factory) over(db *store.Store, cache string) *Gate {
	opts := f.Options
	opts.Store = db
	opts.Cache = cache

	g := New(opts)
	g.Notify = f.Notify
	return g
}
