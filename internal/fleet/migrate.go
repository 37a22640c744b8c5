package fleet

import (
	"cmp"
	"context"
	"errors"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/outage"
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

// A Migrated is one that no longer does.
type Migrated struct {
	ID       string `json:"id"`
	Slug     string `json:"slug"`
	BlobPath string `json:"blobPath"`
	Size     int    `json:"sizeBytes"`
	Skipped  bool   `json:"skipped" doc:"Its archive had these files already."`
}

// A Failure is one that could not be migrated.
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
	m := &Migration{Apply: apply, WouldMigrate: []Linked{}, MissingFile: []Linked{}, Migrated: []Migrated{}, Errors: []Failure{}}
	for _, r := range state.Rows(registry.System) {
		linked := Linked{r.Path, r.Path, "system", r.Records.Registered.Link}
		if m.Totals.Total++; linked.Path == "" {
			m.Totals.AlreadyBlob++
			continue
		}
		files, _, err := ReadFolder(linked.Path, f.Gate.Limits())
		if err == nil {
			if m.WouldMigrate = append(m.WouldMigrate, linked); apply {
				err = f.unlink(ctx, m, r, files)
			}
		}
		switch {
		case outage.Is(err) || ctx.Err() != nil:
			return nil, cmp.Or(err, ctx.Err())
		case errors.Is(err, ErrMissing):
			m.MissingFile = append(m.MissingFile, linked)
		case err != nil:
			m.Errors = append(m.Errors, Failure{r.Path, err.Error()})
		}
	}
	t := &m.Totals
	t.WouldMigrate, t.MissingFile, t.Migrated, t.Errors = len(m.WouldMigrate), len(m.MissingFile), len(m.Migrated), len(m.Errors)
	return m, nil
}

func (f *Fleet) unlink(ctx context.Context, m *Migration, r *registry.Row, files *tree.Tree) error {
	_, err := f.change(ctx, r.Path, request{action: gate.Migrate}, func(old shelf.State) (shelf.State, error) {
		if !old.Registered.Equal(r.Records.Registered) {
			return old, fault.Conflictf("it has just been changed; try again")
		}

		said := *old.Registered
		receipt := f.receiptFor(files, "", said.Link)
		if said.Skip == files.ID() { // the folder still has the version that an operator went back from
			files, receipt = old.Tree, old.Receipt
		}
		said.Link, said.Stamp, said.Skip = "", 0, ""
		return shelf.State{Tree: files, Origin: shelf.Origin{Registered: &said, Receipt: receipt}}, nil
	})
	packed, packErr := blob.Pack(files)
	if err = cmp.Or(err, packErr); err == nil {
		m.Migrated = append(m.Migrated, Migrated{r.Path, r.Path, pointer(r.Path), len(packed), files.ID() == r.Tree})
	}
	return err
}
