package fleet

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/parallel"
)

// What a sync finds.
const (
	Updated       = "updated"
	Unchanged     = "unchanged"
	MissingOnDisk = "missing_on_disk"
	NotRegistered = "not_registered"
	Failed        = "failed"
)

// A Synced is one skill's part of a sync. Its action is about the name and the description.
type Synced struct {
	ID      string            `json:"id"`
	Action  string            `json:"action" enum:"updated,unchanged,missing_on_disk,not_registered,failed"`
	Changes map[string]FromTo `json:"changes,omitempty"`
	// Read is where the files came from: disk, archive or upload.
	Read           string `json:"read,omitempty"`
	ContentChanged bool   `json:"contentChanged,omitempty"`
	Unreviewed     bool   `json:"unreviewed,omitempty" doc:"The new files are a third party's, and need a review."`
	Held           bool   `json:"held,omitempty" doc:"Its folder still has the version that was rolled back, which was not taken."`
	Error          string `json:"error,omitempty"`
	// LeftBehind are the private files in the folder or archive that was read.
	LeftBehind []private.Omission `json:"leftBehind,omitempty"`
}

// A FromTo is a field before and after.
type FromTo struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Sync takes each skill's files from its folder if it is linked, and its name and description
// from their header. With an upload there is one ID, and the files are the upload's.
func (f *Fleet) Sync(ctx context.Context, ids []string, upload *Upload, force bool) ([]Synced, error) {
	req := request{action: gate.Sync, force: force}
	if upload != nil {
		req.review = upload.Trust == catalog.Reviewed
		err := checkUploadTrust(upload.Trust)
		if err != nil {
			return nil, err
		}
	}

	results := make([]Synced, len(ids))
	return results, parallel.Try(len(ids), func(i int) error {
		r := &results[i]
		written, err := f.change(ctx, ids[i], req, func(old shelf.State) (shelf.State, error) {
			*r = Synced{ID: ids[i], Action: Unchanged, Read: "archive"}
			return f.reread(r, old, upload)
		})
		r.Unreviewed = written.Unreviewed
		switch {
		case stopsBatch(ctx, err):
			return batchError(ctx, err)
		case errors.Is(err, ErrMissing):
			*r = Synced{ID: ids[i], Action: MissingOnDisk, Error: err.Error()}
		case err != nil:
			*r = Synced{ID: ids[i], Action: Failed, Error: err.Error()}
		}
		return nil
	})
}

// AsStored is the result of a sync that reads nothing, and only repairs sandboxes.
func AsStored(state *registry.State, ids []string) []Synced {
	results := make([]Synced, len(ids))
	for i, id := range ids {
		results[i] = Synced{ID: id, Action: Unchanged, Read: "archive"}
		if state.Row(registry.System, id) == nil {
			results[i] = Synced{ID: id, Action: NotRegistered}
		}
	}
	return results
}

func (f *Fleet) reread(r *Synced, old shelf.State, upload *Upload) (shelf.State, error) {
	if old.Tree == nil {
		r.Action = NotRegistered
		r.Read = ""
		return old, nil
	}

	next, err := f.readSource(r, old, upload)
	if err != nil || r.Held {
		return old, err
	}
	name, description, err := HeaderFields(next.Tree, f.Gate.Limits())
	if err != nil {
		return old, err
	}

	registration := next.Registered
	registration.Name = cmp.Or(name, registration.Name)
	registration.Description = cmp.Or(description, registration.Description)

	r.ContentChanged = next.Tree.ID() != old.Tree.ID()
	r.Changes = map[string]FromTo{
		"name":        {From: old.Registered.Name, To: registration.Name},
		"description": {From: old.Registered.Description, To: registration.Description},
	}
	maps.DeleteFunc(r.Changes, func(_ string, c FromTo) bool { return c.From == c.To })
	if len(r.Changes) > 0 {
		r.Action = Updated
	}
	return next, nil
}

// readSource returns the skill with the files of the upload, of its linked folder, or else of its archive.
func (f *Fleet) readSource(r *Synced, old shelf.State, upload *Upload) (shelf.State, error) {
	registration := *old.Registered
	next := shelf.State{Tree: old.Tree, Origin: shelf.Origin{Registered: &registration, Receipt: old.Receipt}}

	switch {
	case upload != nil:
		r.Read = "upload"
		next.Registered = withoutLink(registration)
		next.Registered.BuiltIn = false
		next.Tree = upload.Files
		next.Receipt = f.receiptFor(upload.Files, upload.Trust, "")

	case registration.Link != "":
		files, omitted, err := ReadFolder(registration.Link, f.Gate.Limits())
		if err != nil {
			return old, err
		}
		r.Read = "disk"
		r.LeftBehind = omitted
		r.Held = files.ID() == registration.Skip

		registration.Skip = ""
		if registration.Stamp != 0 && files.ID() != old.Tree.ID() {
			registration.Stamp = newest(registration.Link, files)
		}
		next.Tree = files
		next.Receipt = f.receiptFor(files, "", registration.Link)
	}
	return next, nil
}
