package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Registration is a request to add or replace a skill. It has a path or an archive.
type Registration struct {
	ID          string          `json:"id,omitempty"`
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Path        string          `json:"path,omitempty" doc:"A folder on the server, or the skill's own blob: pointer to keep its content."`
	Archive     []byte          `json:"archive,omitempty" doc:"A tar, tar.gz or zip, instead of path."`
	Link        bool            `json:"link,omitempty" doc:"Keep the path, for sync to read again."`
	Metadata    json.RawMessage `json:"metadata,omitempty"`
	Trust       catalog.Trust   `json:"trust,omitempty" enum:"community,reviewed" doc:"For a third party's skill, the trust that it has where it comes from."`
	Source      InstalledSource `json:"source,omitzero" doc:"For a third party's skill, where it was installed from."`
	Force       bool            `json:"force,omitempty" doc:"Register it whatever the scan says."`
}

func (r Registration) check() error {
	switch {
	case strings.TrimSpace(r.ID) == "":
		return fault.Invalidf("id is required")
	case strings.TrimSpace(r.Name) == "":
		return fault.Invalidf("name is required")
	case strings.TrimSpace(r.Description) == "":
		return fault.Invalidf("description is required")
	case r.Path == "" && r.Archive == nil:
		return fault.Invalidf("path is required, or else archive")
	case r.Path != "" && r.Archive != nil:
		return fault.Invalidf("give either path or archive")
	case r.Link && !filepath.IsAbs(r.Path):
		return fault.Invalidf("link needs the full path of a folder on the server")
	case len(r.Name) > 256 || len(r.Description) > 16<<10 || len(r.Metadata) > 64<<10:
		return fault.Invalidf("the limits are 256 bytes for name, 16 KiB for description and 64 KiB for metadata")
	}

	if err := checkUploadTrust(r.Trust); err != nil {
		return err
	}
	return CheckID(r.ID)
}

// read returns the files of the archive or the folder, or nil if the skill is to keep its files.
func (r Registration) read(limits skill.Limits) (*tree.Tree, []private.Omission, error) {
	if r.Archive != nil {
		return ReadArchive(r.Archive, limits)
	}
	if r.Path == pointer(r.ID) {
		return nil, nil, nil
	}
	return ReadFolder(r.Path, limits)
}

// record returns what the registry stores of the request. Metadata that is left out stays as in old.
func (r Registration) record(old *origin.Registration) (*origin.Registration, error) {
	record := &origin.Registration{Name: r.Name, Description: r.Description}
	if r.Link {
		record.Link = filepath.Clean(r.Path)
	}
	if r.Metadata == nil {
		if old != nil {
			record.Metadata = old.Metadata
		}
		return record, nil
	}

	stored, err := json.Marshal(r.Metadata) // compact, as it will be read back
	if err != nil {
		return nil, err
	}
	record.Metadata = stored
	return record, nil
}

// Register adds or replaces a skill. It keeps the name and the description as they are given,
// whatever the header says.
func (f *Fleet) Register(ctx context.Context, r Registration) (Written, error) {
	if err := r.check(); err != nil {
		return Written{}, err
	}
	files, omitted, err := r.read(f.Gate.Limits())
	if err != nil {
		return Written{}, err
	}

	// The uploader's review is of the files that it sends, and says nothing of a folder on the server.
	req := request{action: gate.Register, force: r.Force, review: r.Trust == catalog.Reviewed && r.Archive != nil}
	req.source = r.Source
	if files != nil && r.Path != "" {
		req.source = cmp.Or(SourceOf(r.Path), r.Source)
	}
	written, err := f.change(ctx, r.ID, req, func(old shelf.State) (shelf.State, error) {
		next := shelf.State{Tree: cmp.Or(files, old.Tree)}
		if next.Tree == nil {
			return next, &UnknownError{ID: r.ID}
		}

		record, err := r.record(old.Registered)
		if err != nil {
			return next, err
		}
		next.Registered = record
		if files != nil || r.Trust != "" {
			next.Receipt = f.receiptFor(next.Tree, r.Trust, r.Path)
		}
		return next, nil
	})
	written.LeftBehind = omitted
	return written, err
}
