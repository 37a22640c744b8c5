package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// ErrNotAgreed refuses a restore that would replace something, and has no person's yes.
var ErrNotAgreed = errors.New("nothing was changed, since the restore would replace what is here")

// A Target is an installation that is to be restored.
type Target struct {
	Installation
	// KeepsDefaults says that the target has no config.yaml, and that the backup's would move its folders.
	KeepsDefaults bool
	// SaveTo is the backup to make of what is replaced. For "" it is a new file in the home.
	SaveTo string
}

// A Plan is what a restore would replace.
type Plan struct {
	Backup Summary `json:"backup"`
	// ReplacesDatabase says that the target's database holds something.
	ReplacesDatabase bool     `json:"replacesDatabase"`
	Damaged          []string `json:"damaged"` // the SQLite files that cannot be read, and are renamed
	ReplacedFiles    []string `json:"replacedFiles"`
	RemovedFiles     []string `json:"removedFiles"`

	files *filePlan
}

// NeedsYes reports whether anything at the target would be replaced or removed.
func (p *Plan) NeedsYes() bool {
	return p.ReplacesDatabase || len(p.Damaged)+len(p.ReplacedFiles)+len(p.RemovedFiles) > 0
}

// Restored is what a restore has done.
type Restored struct {
	Plan
	Done bool `json:"restored"`
	// SavedTo is the backup of what was replaced, or "" if that was nothing.
	SavedTo string `json:"savedTo"`
	// StillRevoked counts the backup's tokens that had been revoked since, and do not work.
	StillRevoked int64    `json:"stillRevoked"`
	Notes        []string `json:"notes"`
}

// PlanRestore says what [Restore] would replace.
func PlanRestore(ctx context.Context, b *Backup, to Target) (*Plan, error) {
	switch {
	case to.Home == "":
		return nil, errors.New("there is no home to restore to; set HOME or KNACK_HOME")
	case b.header.Kind == to.kind():
	case to.kind() == Replicas:
		return nil, fault.Invalidf("this is a backup of one machine; restore it without KNACK_DATABASE_URL and " +
			"KNACK_BLOB_URL, and then move it to replicas with 'knack fleet copy'")
	default:
		return nil, fault.Invalidf("this is a backup of replicas; set KNACK_DATABASE_URL and KNACK_BLOB_URL " +
			"to where it should go")
	}

	plan := &Plan{Backup: b.Summary, Damaged: []string{}}
	if err := plan.inspect(ctx, to.Database); err != nil {
		return nil, err
	}
	if to.kind() == OneMachine {
		if err := plan.inspect(ctx, to.Loads); err != nil {
			return nil, err
		}
		plan.ReplacesDatabase = plan.ReplacesDatabase || to.Loads.HasStore()
	}
	return plan, plan.compareFiles(b, to)
}

// inspect notes whether a database holds anything. One that is lost or damaged is what a restore is for.
func (p *Plan) inspect(ctx context.Context, d *database.Database) error {
	if !d.Shared() && !disk.Exists(d.Path()) {
		return nil
	}
	db, err := d.Store(ctx)
	if err == nil {
		err = db.Check(ctx)
	}

	switch {
	case errors.Is(err, database.ErrLost):
	case store.IsDamaged(err):
		p.Damaged = append(p.Damaged, d.Path())
	case err != nil:
		return err
	case db.CheckEmpty(ctx) != nil:
		p.ReplacesDatabase = true
	}
	return nil
}

func (p *Plan) compareFiles(b *Backup, to Target) (err error) {
	p.files, err = planFiles(b, to)
	if err != nil {
		return err
	}
	p.ReplacedFiles = append([]string{}, p.files.replaced...)
	p.RemovedFiles = append([]string{}, p.files.removed...)
	return nil
}

// A restorer is one restore under way.
type restorer struct {
	Restored
	from *Backup
	to   Target
}

// Restore makes an installation what a backup holds, also while servers run on it. It replaces something only if
// a person has agreed, and then first makes a backup of the installation.
func Restore(ctx context.Context, b *Backup, to Target, agreed bool) (*Restored, error) {
	plan, err := PlanRestore(ctx, b, to)
	if err != nil {
		return nil, err
	}
	if plan.NeedsYes() && !agreed {
		return nil, ErrNotAgreed
	}
	r := &restorer{Restored: Restored{Plan: *plan, Notes: []string{}}, from: b, to: to}

	if err := r.openDatabases(ctx); err != nil {
		return nil, err
	}
	release, err := holdStill(ctx, to.Installation)
	if err != nil {
		return nil, err
	}
	defer release()

	// The folders may have changed during the wait.
	if err := r.compareFiles(b, to); err != nil {
		return nil, err
	}
	if r.NeedsYes() && !agreed {
		return nil, ErrNotAgreed
	}
	if err := r.replaceDatabase(ctx); err != nil {
		return nil, err
	}

	// An interrupt must not leave half of a restore.
	if err := r.replaceTheRest(context.WithoutCancel(ctx)); err != nil {
		wayOut := "mend that, and run the restore again"
		if r.SavedTo != "" {
			wayOut += "; what was here before is in " + r.SavedTo
		}
		return nil, fmt.Errorf("the database is restored, but not all files are: %w; %s", err, wayOut)
	}
	r.Done = true
	r.addNotes()
	return &r.Restored, nil
}

func stamp() string { return time.Now().UTC().Format("20060102-150405.000") }

// openDatabases renames the files that are damaged, and makes a database if there is none.
func (r *restorer) openDatabases(ctx context.Context) error {
	for _, file := range r.Damaged {
		// While a file is open, Windows does not rename it.
		if err := errors.Join(r.to.Database.Close(), r.to.Loads.Close()); err != nil {
			return err
		}
		aside := file + ".damaged-" + stamp()
		for _, suffix := range []string{"", "-journal", "-wal", "-shm"} {
			if err := os.Rename(file+suffix, aside+suffix); err != nil && !disk.IsAbsent(err) {
				return err
			}
		}
		r.Notes = append(r.Notes, "the damaged database is now "+aside)
	}

	if err := os.MkdirAll(r.to.Home, 0o700); err != nil {
		return err
	}
	r.to.Database.SkipNewCheck()
	_, err := r.to.Database.Store(ctx)
	return err
}

// replaceDatabase saves what is here, adds the backup's archives, and replaces the database in one transaction.
func (r *restorer) replaceDatabase(ctx context.Context) error {
	restoration := store.Restoration{From: r.from.database}
	if r.NeedsYes() {
		draft, err := r.newWayBack()
		if err != nil {
			return err
		}
		defer draft.Discard()
		present, err := newSnapshot(r.to.Installation, draft)
		if err != nil {
			return err
		}
		defer present.cleanUp()

		err = errors.Join(
			present.addFiles(ctx, r.from.Summary.File),
			present.addArchives(ctx, r.to.Archives),
			present.addUsage(ctx),
		)
		if err != nil {
			return fmt.Errorf("nothing was restored, since what is here cannot be saved: %w", err)
		}
		restoration.SaveTo = present.databaseFile()
		restoration.Saved = func() error { return r.finishWayBack(ctx, present) }
	}

	if err := r.addContent(ctx); err != nil {
		return err
	}
	if err := r.followFolders(ctx); err != nil {
		return err
	}
	g, _, err := r.to.Gates.Open(ctx)
	if err != nil {
		return err
	}
	r.StillRevoked, err = g.RestoreBackup(ctx, gate.Person(), r.from.header.Created, restoration)
	return err
}

func (r *restorer) newWayBack() (*Draft, error) {
	if r.to.SaveTo != "" {
		if disk.Exists(r.to.SaveTo) {
			return nil, fault.Conflictf("%s exists; give --save-to a new file", r.to.SaveTo)
		}
		return NewDraft(r.to.SaveTo, false)
	}

	dir := filepath.Join(r.to.Home, savedDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot save what is here: %w; name another place with --save-to", err)
	}
	return NewDraft(filepath.Join(dir, "before-restore-"+stamp()+".tar.gz"), false)
}

// finishWayBack runs while no replica can write. Until then they could, so there may be new archives.
func (r *restorer) finishWayBack(ctx context.Context, present *snapshot) error {
	if err := present.addArchives(ctx, r.to.Archives); err != nil {
		return err
	}
	saved, err := present.finish(ctx, true)
	r.SavedTo = saved.File
	return err
}

// addContent stores what only ever grows: the archives, and the log of third parties' texts.
func (r *restorer) addContent(ctx context.Context) error {
	if r.files.contentLog != "" {
		if err := r.to.Gates.Options.ThirdParty.Merge(r.files.contentLog); err != nil {
			return err
		}
	}
	return r.to.Archives.PutAll(len(r.from.archives), func(i int) (*tree.Tree, error) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return r.from.archiveFolder().Get(r.from.archives[i])
	})
}

// followFolders makes the backup's history mean the target's folders, where those lie elsewhere.
func (r *restorer) followFolders(ctx context.Context) error {
	if r.to.kind() == Replicas {
		return nil
	}
	db := r.from.database

	// Each goes by way of a name that no folder has, since a new place may lie within an old one.
	type move struct{ from, via, to string }
	moves := []move{
		{from: r.from.header.Skills, via: "moving:skills", to: r.to.Skills},
		{from: r.from.header.Commons, via: "moving:commons", to: r.to.Commons},
		{from: r.from.header.Home, via: "moving:home", to: r.to.Home},
	}
	moves = slices.DeleteFunc(moves, func(m move) bool { return m.from == "" || m.to == "" })
	for _, m := range moves {
		if err := db.MoveShelf(ctx, m.from, m.via); err != nil {
			return err
		}
	}
	if err := db.Follow(ctx, r.to.Home); err != nil {
		return err
	}
	for _, m := range moves {
		if err := db.MoveShelf(ctx, m.via, m.to); err != nil {
			return err
		}
	}
	return nil
}

func (r *restorer) replaceTheRest(ctx context.Context) error {
	if err := r.files.apply(r.to.Home); err != nil {
		return err
	}
	if r.to.kind() == Replicas || r.from.usage == nil && !r.to.Loads.HasStore() {
		return nil
	}

	saved := r.from.usage
	if saved == nil {
		empty, err := store.OpenEmpty(ctx)
		if err != nil {
			return err
		}
		defer empty.Close()
		saved = empty
	}
	loads, err := r.to.Loads.Store(ctx)
	if err != nil {
		return err
	}
	_, err = loads.Replace(ctx, store.Restoration{From: saved})
	return err
}

func (r *restorer) addNotes() {
	for _, file := range r.files.beside {
		r.Notes = append(r.Notes, file+" is left as it was; the backup's differs, and is in "+file+besideSuffix)
	}
	if len(r.Backup.Missing) > 0 {
		lost := text.Count(len(r.Backup.Missing), "archive")
		r.Notes = append(r.Notes, "the installation had lost "+lost+" before this backup; run 'knack doctor'")
	}
	if !r.ReplacesDatabase || len(r.Damaged) > 0 {
		r.Notes = append(r.Notes, "revoke again any token that you revoked after the backup, since nothing here "+
			"may know of that; then run 'knack fleet sync'")
	}
}
