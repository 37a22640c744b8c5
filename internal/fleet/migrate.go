package fleet

import (
	"context"
	"errors"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/text/fault"
)

// A Migration is what unlinking did, or would, in OpenHermit's shape.
type Migration struct {
	Apply  bool `json:"apply"`
	Totals struct {
		Total        int `json:"total"`
		AlreadyBlob  int `json:"alreadyBlob"`
		WouldMigrate int `json:"wouldMigrate"`
		MissingFile  int `json:"missingFile"`
		Migrated     int `json:"migrated"`
		Errors       int `json:"errors"`
	} `json:"totals"`
	WouldMigrate []Linked   `json:"wouldMigrate"`
	MissingFile  []Linked   `json:"missingFile"`
	Migrated     []Migrated `json:"migrated"`
	Errors       []Failure  `json:"errors"`
}

// A Linked is a skill that points at a folder.
type Linked struct {
	ID     string `json:"id"`
	Slug   string `json:"slug"`
	Source string `json:"source"`
	Path   string `json:"path"`
}

// A Migrated is a skill that no longer points at a folder.
type Migrated struct {
	ID       string `json:"id"`
	Slug     string `json:"slug"`
	BlobPath string `json:"blobPath"`
	Size     int    `json:"sizeBytes"`
	Skipped  bool   `json:"skipped" doc:"Its archive had these files already."`
}

// A Failure is a skill that could not be migrated.
type Failure struct {
	ID    string `json:"id"`
	Error string `json:"error"`
}

// Migrate packs each linked skill's folder as it is now, and drops the link.
func (f *Fleet) Migrate(ctx context.Context, apply bool) (*Migration, error) {
	state, err := f.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}

	m := &Migration{
		Apply:        apply,
		WouldMigrate: []Linked{},
		MissingFile:  []Linked{},
		Migrated:     []Migrated{},
		Errors:       []Failure{},
	}
	for _, row := range state.Rows(registry.System) {
		m.Totals.Total++
		linked := Linked{ID: row.Path, Slug: row.Path, Source: "system", Path: row.Records.Registered.Link}
		if linked.Path == "" {
			m.Totals.AlreadyBlob++
			continue
		}

		err := f.migrateSkill(ctx, m, row, linked)
		switch {
		case stopsBatch(ctx, err):
			return nil, batchError(ctx, err)
		case errors.Is(err, ErrMissing):
			m.MissingFile = append(m.MissingFile, linked)
		case err != nil:
			m.Errors = append(m.Errors, Failure{ID: row.Path, Error: err.Error()})
		}
	}

	m.Totals.WouldMigrate = len(m.WouldMigrate)
	m.Totals.MissingFile = len(m.MissingFile)
	m.Totals.Migrated = len(m.Migrated)
	m.Totals.Errors = len(m.Errors)
	return m, nil
}

// migrateSkill reads one linked folder, unlinks the skill unless this is a dry run, and notes both in m.
func (f *Fleet) migrateSkill(ctx context.Context, m *Migration, row *registry.Row, linked Linked) error {
	files, _, err := ReadFolder(linked.Path, f.Gate.Limits())
	if err != nil {
		return err
	}
	m.WouldMigrate = append(m.WouldMigrate, linked)
	if !m.Apply {
		return nil
	}

	if err := f.unlink(ctx, row, files); err != nil {
		return err
	}
	packed, err := blob.Pack(files)
	if err != nil {
		return err
	}
	m.Migrated = append(m.Migrated, Migrated{
		ID:       row.Path,
		Slug:     row.Path,
		BlobPath: pointer(row.Path),
		Size:     len(packed),
		Skipped:  files.ID() == row.Tree,
	})
	return nil
}

// unlink gives a skill the files of its folder, and forgets the folder.
func (f *Fleet) unlink(ctx context.Context, row *registry.Row, files *tree.Tree) error {
	_, err := f.change(ctx, row.Path, request{action: gate.Migrate}, func(old shelf.State) (shelf.State, error) {
		if !old.Registered.Equal(row.Records.Registered) {
			return old, fault.Conflictf("it has just been changed; try again")
		}

		next := shelf.State{Tree: files}
		next.Receipt = f.receiptFor(files, "", old.Registered.Link)
		if old.Registered.Skip == files.ID() { // the folder still has the version that an operator went back from
			next.Tree = old.Tree
			next.Receipt = old.Receipt
		}
		next.Registered = withoutLink(*old.Registered)
		return next, nil
	})
	return err
}

// withoutLink returns a registration that follows no folder.
func withoutLink(registration origin.Registration) *origin.Registration {
	registration.Link = ""
	registration.Stamp = 0
	registration.Skip = ""
	return &registration
}
