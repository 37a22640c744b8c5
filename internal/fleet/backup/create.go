package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A snapshot is a backup that is being written.
type snapshot struct {
	in      Installation
	draft   *Draft
	w       *entryWriter
	scratch string

	archives map[string]bool // those that have been written
	files    int
}

// Create writes a backup of an installation, which may be in use, and finishes the draft. Without allowMissing
// it fails if an archive that the installation needs is lost.
func Create(ctx context.Context, in Installation, to *Draft, allowMissing bool) (Summary, error) {
	db, err := openExisting(ctx, in)
	if err != nil {
		return Summary{}, err
	}
	// By this number a restore knows the installation again. A database that cannot be written is saved without.
	_, _ = db.Installation(ctx)

	release, err := holdStill(ctx, in)
	if err != nil {
		return Summary{}, err
	}
	release = sync.OnceFunc(release)
	defer release()

	s, err := newSnapshot(in, to)
	if err != nil {
		return Summary{}, err
	}
	defer s.cleanUp()
	if err := db.SaveTo(ctx, s.databaseFile()); err != nil {
		return Summary{}, err
	}
	if err := s.addFiles(ctx); err != nil {
		return Summary{}, err
	}

	archives := in.Archives
	if linked, ok := linkArchives(in); ok {
		defer os.RemoveAll(string(linked))
		archives = linked
		release()
	}
	if err := s.addArchives(ctx, archives); err != nil {
		return Summary{}, err
	}
	if err := s.addUsage(ctx); err != nil {
		return Summary{}, err
	}
	return s.finish(ctx, allowMissing)
}

// openExisting refuses to back up nothing, which is what a mistyped variable would lead to.
func openExisting(ctx context.Context, in Installation) (*store.Store, error) {
	nothing := fault.NotFoundf("there is nothing to back up in %s; check KNACK_HOME and KNACK_DATABASE_URL",
		in.Database.Where())
	if !in.Database.HasStore() {
		return nil, nothing
	}
	db, err := in.Database.Store(ctx)
	if err != nil {
		return nil, err
	}
	if in.kind() == Replicas && db.CheckEmpty(ctx) == nil {
		return nil, nothing
	}
	return db, nil
}

// holdStill keeps gc away. On one machine it also makes changes to skills wait, so that the folders agree with
// the database. Replicas have no such folders.
func holdStill(ctx context.Context, in Installation) (release func(), err error) {
	hold := func() (func(), error) { return in.Archives.Hold(in.kind() == OneMachine) }
	return disk.Await(ctx, "another process's lock on the archives", nil, hold)
}

// linkArchives gives a folder of archives a twin of hard links, which gc cannot touch. Changes then need not
// wait while the archives are read. It reports false where that cannot be done.
func linkArchives(in Installation) (blob.Folder, bool) {
	folder, isFolder := in.Archives.(blob.Folder)
	cache := filepath.Join(in.Home, cacheDir)
	if !isFolder || os.MkdirAll(cache, 0o700) != nil {
		return "", false
	}
	dir, err := os.MkdirTemp(cache, "backup-")
	if err != nil {
		return "", false
	}

	if err := folder.LinkInto(blob.Folder(dir)); err != nil {
		os.RemoveAll(dir)
		return "", false
	}
	return blob.Folder(dir), true
}

func newSnapshot(in Installation, to *Draft) (*snapshot, error) {
	h := header{Version: formatVersion, Created: time.Now().UTC(), KnackVersion: in.Version, Kind: in.kind()}
	if h.Kind == OneMachine {
		h.Home = in.Home
		h.Skills = in.Skills
		h.Commons = in.Commons
	}
	w, err := newEntryWriter(to, h)
	if err != nil {
		return nil, err
	}

	scratch, err := newScratch()
	if err != nil {
		return nil, err
	}
	return &snapshot{in: in, draft: to, w: w, scratch: scratch, archives: map[string]bool{}}, nil
}

func newScratch() (string, error) {
	dir, err := os.MkdirTemp("", "knack-backup-")
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary folder: %w; set TMPDIR to a folder with space", err)
	}
	return dir, nil
}

func (s *snapshot) cleanUp() { os.RemoveAll(s.scratch) }

// databaseFile is where the copy of the database must be before finish is called.
func (s *snapshot) databaseFile() string { return filepath.Join(s.scratch, databaseName) }

// addFiles writes the files outside the databases and the archives, except some that are backups.
func (s *snapshot) addFiles(ctx context.Context, backups ...string) error {
	backups = append(backups, s.draft.path, s.draft.Name())

	return newPlaces(s.in, backups...).walk(func(name, file string, info fs.FileInfo) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		err := s.w.addPath(name, file, info)
		if disk.IsAbsent(err) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot back up %s: %w", file, err)
		}

		if !info.IsDir() {
			s.files++
		}
		return nil
	})
}

// addArchives writes each archive that is sound, and that the backup lacks.
func (s *snapshot) addArchives(ctx context.Context, from blob.Store) error {
	const readers = 8

	ids, err := from.List()
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return s.archives[id] })

	var writing sync.Mutex
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for _, id := range ids {
		group.Go(func() error {
			if groupCtx.Err() != nil {
				return groupCtx.Err()
			}
			files, err := from.Get(id)
			if errors.Is(err, blob.ErrLost) {
				return nil // finish tells of it, if anything needs it
			}
			if err != nil {
				return err
			}
			packed, err := blob.Pack(files)
			if err != nil {
				return err
			}

			writing.Lock()
			defer writing.Unlock()
			s.archives[id] = true
			key, _ := blob.Key(id) // Get has taken the ID
			return s.w.addBytes(path.Join(archivesDir, key), packed)
		})
	}
	return group.Wait()
}

func (s *snapshot) addUsage(ctx context.Context) error {
	if s.in.kind() == Replicas || !s.in.Loads.HasStore() {
		return nil
	}
	loads, err := s.in.Loads.Store(ctx)
	if err != nil {
		return err
	}

	file := filepath.Join(s.scratch, usageName)
	if err := loads.SaveTo(ctx, file); err != nil {
		return err
	}
	return s.w.addFile(usageName, file)
}

// finish checks the copy of the database against the archives, writes it, and gives the backup its name.
func (s *snapshot) finish(ctx context.Context, allowMissing bool) (Summary, error) {
	db, err := openCopy(ctx, s.databaseFile())
	if err != nil {
		return Summary{}, err
	}
	missing, err := missingArchives(ctx, db, s.archives)
	if err = errors.Join(err, db.Close()); err != nil {
		return Summary{}, err
	}
	if len(missing) > 0 && !allowMissing {
		lost := fault.Conflictf("no backup was made, since the installation has lost %s that it needs: %s",
			text.Count(len(missing), "archive"), text.ShortList(missing, 3))
		return Summary{}, fault.Hintf(lost, "run 'knack doctor', or back up the rest with --allow-missing")
	}

	if err := s.w.addFile(databaseName, s.databaseFile()); err != nil {
		return Summary{}, err
	}
	if err := s.w.finish(missing); err != nil {
		return Summary{}, err
	}
	info, err := s.draft.Stat()
	if err != nil {
		return Summary{}, err
	}

	summary := Summary{
		File:     s.draft.path,
		Created:  s.w.header.Created,
		Kind:     s.w.header.Kind,
		Archives: len(s.archives),
		Files:    s.files,
		Bytes:    info.Size(),
		Missing:  missing,
	}
	return summary, s.draft.Finish()
}

// openCopy opens a backup's database, brings it to this release's schema, and reads all of it.
func openCopy(ctx context.Context, file string) (*store.Store, error) {
	refuseEmpty := func() error { return errors.New("it is missing or empty") }
	db, err := store.OpenSQLite(ctx, file, "nothing", refuseEmpty)
	if err != nil {
		return nil, err
	}
	if err := db.Check(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// missingArchives returns the archives that a database needs for more than its history, and that are not present.
func missingArchives(ctx context.Context, db *store.Store, present map[string]bool) ([]string, error) {
	needed, err := db.HeldTrees(ctx)
	return slices.DeleteFunc(needed, func(id string) bool { return id == "" || present[id] }), err
}
