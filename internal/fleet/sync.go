package fleet

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/knack/knack/internal/outage"
	"github.com/knack/knack/internal/parallel"
	"github.com/knack/knack/internal/private"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/tree"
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
// from their header. With upload, the one skill's files are those.
func (f *Fleet) Sync(ctx context.Context, ids []string, upload *tree.Tree, force bool) ([]Synced, error) {
	results := make([]Synced, len(ids))
	return results, parallel.Try(len(ids), func(i int) error {
		r := &results[i]
		_, err := f.change(ctx, ids[i], "sync", force, func(old shelf.State) (shelf.State, error) {
			*r = Synced{ID: ids[i], Action: Unchanged, Read: "archive"}
			return f.reread(r, old, upload)
		})
		switch {
		case outage.Is(err) || ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case errors.Is(err, ErrMissing):
			*r = Synced{ID: ids[i], Action: MissingOnDisk, Error: err.Error()}
		case err != nil:
			*r = Synced{ID: ids[i], Action: Failed, Error: err.Error()}
		}
		return nil
	})
}

func (f *Fleet) reread(r *Synced, old shelf.State, upload *tree.Tree) (next shelf.State, err error) {
	if old.Tree == nil {
		r.Action, r.Read = NotRegistered, ""
		return old, nil
	}
	said := *old.Registered
	if next.Tree, next.Registered = old.Tree, &said; upload != nil {
		next.Tree, r.Read, said.Link, said.BuiltIn, said.Stamp = upload, "upload", "", false, 0
	} else if said.Link != "" {
		if next.Tree, r.LeftBehind, err = ReadFolder(said.Link, f.Gate.Limits); err != nil {
			return next, err
		}
		if r.Read = "disk"; said.Stamp != 0 && next.Tree.ID() != old.Tree.ID() {
			said.Stamp = newest(said.Link, next.Tree)
		}
	}
	name, description, err := Said(next.Tree, f.Gate.Limits)
	said.Name, said.Description = cmp.Or(name, said.Name), cmp.Or(description, said.Description)
	r.ContentChanged, r.Changes = next.Tree.ID() != old.Tree.ID(), map[string]FromTo{
		"name": {old.Registered.Name, said.Name}, "description": {old.Registered.Description, said.Description},
	}
	if maps.DeleteFunc(r.Changes, func(_ string, c FromTo) bool { return c.From == c.To }); len(r.Changes) > 0 {
		r.Action = Updated
	}
	return next, err
}

// Edit gives a skill new files, if it still has those of a version.
func (f *Fleet) Edit(ctx context.Context, id, version string, files *tree.Tree, force bool) (Written, error) {
	return f.change(ctx, id, "edit", force, func(old shelf.State) (shelf.State, error) {
		if old.Tree.ID() != version {
			return old, &shelf.ChangedError{Path: id}
		}
		next, err := f.reread(&Synced{}, old, files)
		if err == nil {
			next.Registered.Name = old.Registered.Name
		}
		return next, err
	})
}
