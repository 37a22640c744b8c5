package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
)

// A Database is a SQLite file in the home, or a server. It is opened on first need.
type Database struct {
	connect func(ctx context.Context, mayCreate func() error) (*store.Store, error) // nil for a file
	path    string                                                                  // "" if there is no home
	home    string                                                                  // if the file lies in it, and so moves with it
	holds   string                                                                  // what is lost with it

	// mayCreate can refuse to start a new database, and archives is the folder whose presence
	// shows that there has been one. Both are zero for the file of usage.
	mayCreate func() error
	archives  string

	mu    sync.Mutex
	store *store.Store
	file  fs.FileInfo
}

// HasStore reports whether the file exists, or should: one that has been lost must fail to open,
// and not read as empty. Reading creates none.
func (d *Database) HasStore() bool {
	if d.connect != nil {
		return true
	}
	return d.path != "" && (disk.Exists(d.path) || d.archives != "" && disk.Exists(d.archives))
}

// Store opens the file, and creates it if need be.
func (d *Database) Store(ctx context.Context) (*store.Store, error) {
	if d.connect != nil {
		return d.connected(ctx)
	}
	if d.path == "" {
		return nil, errors.New("there is no home to keep a database in; set HOME or KNACK_HOME")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if now, err := os.Stat(d.path); d.file != nil && d.store != nil && err == nil && os.SameFile(now, d.file) {
		return d.store, nil
	}
	fresh, err := store.OpenSQLite(ctx, d.path, d.holds, d.mayCreate)
	if err != nil {
		return nil, err
	}
	if d.home != "" {
		_ = fresh.Follow(ctx, d.home) // a home that cannot be written is only read
	}
	if d.store != nil { // its file has been deleted or replaced
		d.store.Close()
	}
	d.store = fresh
	d.file, err = os.Stat(d.path)
	return fresh, err
}

func (d *Database) connected(ctx context.Context) (_ *store.Store, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.store == nil {
		d.store, err = d.connect(ctx, d.mayCreate)
	}
	return d.store, err
}

// Peek is Store for a caller that must write nothing. Without a file it gives an empty database.
func (d *Database) Peek(ctx context.Context) (_ *store.Store, err error) {
	if d.HasStore() {
		return d.Store(ctx)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.store == nil {
		d.store, err = store.OpenEmpty(ctx)
	}
	return d.store, err
}

// Missed notes, beside the file, that it lacks something from before now.
func (d *Database) Missed() {
	if d.path != "" {
		_ = disk.Touch(d.path + "-gap") // there is nowhere else to tell of it
	}
}

// lastMissed returns when that last was, or the zero time.
func (d *Database) lastMissed() time.Time { return disk.Touched(d.path + "-gap") }

func (d *Database) close() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.store != nil {
		err, d.store = d.store.Close(), nil
	}
	return err
}
