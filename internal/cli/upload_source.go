package cli

import (
	"context"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/manifest"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/text/fault"
)

// fetchUpload packs the one skill that an argument of "install" means. Of a source with several, it takes the
// one that is named like the ID.
func (s *session) fetchUpload(ctx context.Context, id, arg string) (upload, error) {
	defer s.endProgress()
	pick, err := s.pickOne(ctx, id, arg)
	if err != nil {
		return upload{}, err
	}
	reader, err := s.fleetReader()
	if err != nil {
		return upload{}, err
	}
	declared, notes, err := reader.Skill(ctx, pick.Source, pick.Skill, id)
	if err != nil {
		return upload{}, err
	}

	return upload{
		archive:     declared.Archive,
		name:        declared.Name,
		description: declared.Description,
		trust:       declared.Trust,
		source:      declared.Source,
		leftBehind:  pick.Skill.LeftBehind(),
		notes:       notes,
	}, nil
}

// readWholeUpload is readUpload with the skill's links mended, as "fleet apply" mends them.
func (s *session) readWholeUpload(ctx context.Context, id, dir string) (upload, error) {
	defer s.endProgress()
	local, err := s.readUpload(ctx, dir)
	if err != nil {
		return upload{}, err
	}
	reader, err := s.fleetReader()
	if err != nil {
		return upload{}, err
	}
	whole, err := reader.MendFolder(ctx, id, dir, manifest.Whole{Files: local.files, Trust: local.trust})
	if err != nil {
		return upload{}, err
	}
	if err := whole.Files.CheckCredentials(); err != nil {
		return upload{}, err
	}

	local.files = whole.Files
	local.trust = whole.Trust
	local.notes = whole.Notes
	local.archive, err = blob.Pack(whole.Files)
	return local, err
}

func (s *session) pickOne(ctx context.Context, id, arg string) (install.Pick, error) {
	a, err := s.open()
	if err != nil {
		return install.Pick{}, err
	}
	m, err := a.Managers.For(ctx, gate.Person(), catalog.DefaultAgent)
	if err != nil {
		return install.Pick{}, err
	}
	s.attend(ctx, m)

	const ignoreInstalled = true
	registry := install.Shelf{Ref: shelf.SystemRef()}
	name, location := install.NameAndSource("", arg)
	picks, collection, err := m.Picks(ctx, registry, name, location, ignoreInstalled)
	if collection != nil {
		picks, err = m.PicksIn(ctx, registry, collection, id)
	}
	if err != nil {
		return install.Pick{}, err
	}
	if len(picks) != 1 || picks[0].Skill == nil {
		return install.Pick{}, fault.Invalidf(
			"that is not one skill; name one, or take them all with 'knack fleet apply'")
	}
	return picks[0], nil
}
