package cli

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
)

// An upload is a folder's skill as an archive, with what its header says.
type upload struct {
	archive           []byte
	name, description string
	trust             catalog.Trust // the skill's trust on this machine, if it is a third party's
	source            fleet.InstalledSource
	leftBehind        []private.Omission
	files             *tree.Tree // only if they were read from a folder
	notes             []string   // on its links
}

// An uploadReader packs the skill in a folder on this machine.
type uploadReader func(ctx context.Context, dir string) (upload, error)

func (s *session) readUpload(ctx context.Context, dir string) (upload, error) {
	a, err := s.open()
	if err != nil {
		return upload{}, err
	}
	files, omitted, err := fleet.ReadFolder(dir, a.Limits())
	if err != nil {
		return upload{}, err
	}
	name, description, err := fleet.HeaderFields(files, a.Limits())
	if err != nil {
		return upload{}, err
	}
	trust, err := a.Catalogs.ThirdPartyTrust(ctx, dir)
	if err != nil {
		return upload{}, err
	}
	archive, err := blob.Pack(files)
	if err != nil {
		return upload{}, err
	}
	return upload{
		archive:     archive,
		name:        name,
		description: description,
		trust:       trust,
		source:      fleet.SourceOf(dir),
		leftBehind:  omitted,
		files:       files,
	}, nil
}

// printLeftBehind says which private files were not taken along, if any.
func printLeftBehind(out *output, omitted []private.Omission) {
	if len(omitted) > 0 {
		out.line(dim("  " + private.Describe(omitted)))
	}
}
