// Package database opens knack's database on first need, so that a command which only reads skills
// neither creates a SQLite file nor connects to a server.
package database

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

// A Connector opens a database server. It must call mayCreate, unless that is nil, before it
// creates the first tables, and stop if that fails.
type Connector func(ctx context.Context, mayCreate func() error) (*store.Store, error)

// Options say where a database is.
type Options struct {
	// Connect reaches a server. It is nil for a SQLite file.
	Connect Connector
	// Path is the SQLite file. It is "" for a server, and if there is no home to keep a file in.
	Path string
	// Home is knack's home if the file lies directly in it. The paths in the database then follow
	// the home when that is moved.
	Home string
	// Holds says what is lost with the file, for the message about a damaged one.
	Holds string
	// MayCreate can refuse to start a new database. It may be nil.
	MayCreate func() error
	// Evidence is a folder whose presence shows that the file has existed. It may be "".
	Evidence string
}

// A Database is a SQLite file or a server. It is safe for concurrent use.
type Database struct {
	opts Options

	mu    sync.Mutex
	store *store.Store
	file  fs.FileInfo // of the file that store has open; nil for a server and for the empty stand-in
}

// New opens nothing.
func New(opts Options) *Database { return &Database{opts: opts} }

// Path returns the SQLite file, or "" if there is none.
func (d *Database) Path() string { return d.opts.Path }

// Shared reports whether the database is a server, which other machines may use too.
func (d *Database) Shared() bool { return d.opts.Connect != nil }

// Where names the database for people.
func (d *Database) Where() string {
	if d.Shared() {
		return "the database of KNACK_DATABASE_URL"
	}
	return d.opts.Path
}

// HasStore reports whether the database exists, or should exist. A file that has been lost must
// fail to open, and not read as empty.
func (d *Database) HasStore() bool {
	if d.Shared() {
		return true
	}
	if d.opts.Path == "" {
		return false
	}
	return disk.Exists(d.opts.Path) || d.opts.Evidence != "" && disk.Exists(d.opts.Evidence)
}

// Store opens the database, and creates it if need be.
func (d *Database) Store(ctx context.Context) (*store.Store, error) {
	d.mu.Lock()
	defer d.mu.Unlock()

	if d.Shared() {
		return d.connect(ctx)
	}
	return d.openFile(ctx)
}

func (d *Database) connect(ctx context.Context) (*store.Store, error) {
	if d.store != nil {
		return d.store, nil
	}
	opened, err := d.opts.Connect(ctx, d.opts.MayCreate)
	if err != nil {
		return nil, err
	}
	d.store = opened
	return opened, nil
}

// openFile opens the file again whenever it has been deleted or replaced, as by a restore.
func (d *Database) openFile(ctx context.Context) (*store.Store, error) {
	if d.opts.Path == "" {
		return nil, errors.New("there is no home to keep a database in; set HOME or KNACK_HOME")
	}
	present, err := os.Stat(d.opts.Path)
	if err == nil && d.store != nil && os.SameFile(present, d.file) {
		return d.store, nil
	}

	opened, err := store.OpenSQLite(ctx, d.opts.Path, d.opts.Holds, d.opts.MayCreate)
	if err != nil {
		return nil, err
	}
	if d.opts.Home != "" {
		_ = opened.Follow(ctx, d.opts.Home) // a home that cannot be written is only read
	}

	if d.store != nil {
		d.store.Close()
	}
	d.store = opened
	d.file, err = os.Stat(d.opts.Path)
	return opened, err
}

// Peek is Store for a caller that must write nothing. Without a file it gives an empty database in memory.
func (d *Database) Peek(ctx context.Context) (*store.Store, error) {
	if d.HasStore() {
		return d.Store(ctx)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.store != nil {
		return d.store, nil
	}
	empty, err := store.OpenEmpty(ctx)
	if err != nil {
		return nil, err
	}
	d.store = empty
	return empty, nil
}

// SkipNewCheck lets the database be created even if Options.MayCreate would refuse.
func (d *Database) SkipNewCheck() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.opts.MayCreate = nil
}

// Missed notes that a write has failed just now. The note is an empty file beside the database's.
func (d *Database) Missed() {
	if d.opts.Path != "" {
		_ = disk.Touch(d.gapFile()) // there is nowhere else to tell of it
	}
}

// LastMissed returns when a write last failed, or the zero time.
func (d *Database) LastMissed() time.Time { return disk.Touched(d.gapFile()) }

func (d *Database) gapFile() string { return d.opts.Path + "-gap" }

// LockArchives takes the server's lock on the archives, which keeps gc and writers apart across machines.
func (d *Database) LockArchives(exclusive bool) (release func(), err error) {
	ctx := context.Background() // each step has a time limit of its own
	db, err := d.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.Server().Lock(ctx, "archives", !exclusive, true)
}

// Close releases the database. A later call opens it again.
func (d *Database) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()

	if d.store == nil {
		return nil
	}
	err := d.store.Close()
	d.store = nil
	return err
}
