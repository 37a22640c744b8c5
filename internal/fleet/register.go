package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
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
	Force       bool            `json:"force,omitempty" doc:"Register it whatever the scan says."`
}

func (r Registration) check() error {
	for _, field := range [][2]string{{"id", r.ID}, {"name", r.Name}, {"description", r.Description}} {
		if strings.TrimSpace(field[1]) == "" {
			return fault.Invalidf("%s is required", field[0])
		}
	}
	switch {
	case r.Path == "" && r.Archive == nil:
		return fault.Invalidf("path is required, or else archive")
	case r.Path != "" && r.Archive != nil:
		return fault.Invalidf("give either path or archive")
	case r.Link && !filepath.IsAbs(r.Path):
		return fault.Invalidf("link needs the full path of a folder on the server")
	case len(r.Name) > 1<<8 || len(r.Description) > 1<<14 || len(r.Metadata) > 1<<16:
		return fault.Invalidf("the limits are 256 bytes for name, 16 KiB for description and 64 KiB for metadata")
	}
	return cmp.Or(checkUploadTrust(r.Trust), CheckID(r.ID))
}

// Register keeps the name and the description as they are given, whatever the header says.
func (f *Fleet) Register(ctx context.Context, r Registration) (w Written, err error) {
	var files *tree.Tree
	var omitted []private.Omission
	if err = r.check(); err == nil && r.Archive != nil {
		files, omitted, err = ReadArchive(r.Archive, f.Gate.Limits())
	} else if err == nil && r.Path != pointer(r.ID) {
		files, omitted, err = ReadFolder(r.Path, f.Gate.Limits())
	}
	if err != nil {
		return w, err
	}

	// The uploader's review is of the files that it sends, and says nothing of a folder on the server.
	req := request{action: gate.Register, force: r.Force, review: r.Trust == catalog.Reviewed && r.Archive != nil}
	w, err = f.change(ctx, r.ID, req, func(old shelf.State) (next shelf.State, err error) {
		said := &origin.Registration{Name: r.Name, Description: r.Description}
		if r.Link {
			said.Link = filepath.Clean(r.Path)
		}
		if r.Metadata != nil {
			said.Metadata, err = json.Marshal(r.Metadata) // as it is stored
		} else if old.Registered != nil {
			said.Metadata = old.Registered.Metadata
		}
		if next.Tree, next.Registered = cmp.Or(files, old.Tree), said; next.Tree == nil {
			return next, &UnknownError{ID: r.ID}
		}
		if files != nil || r.Trust != "" {
			next.Receipt = f.receiptFor(next.Tree, r.Trust, r.Path)
		}
		return next, err
	})
	w.LeftBehind = omitted
	return w, err
}

// An Entry is a skill as an agent has it, or as a scan finds it.
type Entry struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path"`
	Source      string `json:"source" enum:"system,user,workspace"`
}

// Scan lists the skills in the folders of a directory, by ID. It passes over those that it
// cannot read or that have no description, and says why.
func Scan(dir string, limits skill.Limits) (found []Entry, skipped []string, err error) {
	children, err := os.ReadDir(dir)
	if found = []Entry{}; err != nil {
		return found, nil, fault.Invalidf("cannot read the skills directory %s: %w", dir, disk.Cause(err))
	}
	for _, child := range children {
		id, path := child.Name(), filepath.Join(dir, child.Name())
		if files, _ := os.ReadDir(path); layout.IsSkipped(id) || layout.EntryIn(files) == "" {
			continue
		}
		if CheckID(id) != nil {
			id = skill.Slug(id)
		}
		s, err := skill.Open(disk.Dir(path), ".", skill.WithFolderName(id), skill.WithLimits(limits))
		var name, description string
		if err = cmp.Or(err, CheckID(id)); err == nil {
			if name, description = said(s); description == "" {
				err = fault.Invalidf("its header has no description")
			}
		}
		if err != nil {
			skipped = append(skipped, fmt.Sprintf("skipped %s: %v", path, err))
			continue
		}
		found = append(found, Entry{id, cmp.Or(name, id), description, path, "system"})
	}
	return found, skipped, nil
}
