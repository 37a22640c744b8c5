package install

import (
	"cmp"
	"context"
	"slices"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install/source"
)

// mostVersionsTried bounds how many of a skill's earlier versions an import downloads to compare.
const mostVersionsTried = 30

// An importedBase is the source's version that another installer took.
type importedBase struct {
	spec  source.Spec // with its commit, and the skill's path
	files *tree.Tree
}

// findImportedBase looks in a candidate's source for the version that its files came from. The other installers
// record no commit, but a hash. It returns nil if no version fits.
func (m *Manager) findImportedBase(ctx context.Context, s Shelf, c importCandidate, found *tree.Tree) (*importedBase, error) {
	start := c.source
	if start.Tag != "" {
		start.Ref = start.Tag
	}
	latest, err := m.pickFrom(ctx, s, start, c.name, false)
	if err != nil {
		return nil, err
	}

	fits := func(base *importedBase) bool {
		return c.hashMatches(base.files) || base.withoutInstallerMarks(found).Revision() == base.files.Revision()
	}
	base, err := m.loadImportedBase(ctx, c, latest)
	if err == nil && fits(base) {
		return base, nil
	}

	// A skill that has moved in its source is looked for where it was.
	folder := cmp.Or(c.source.Path, latest.Skill.Path)
	changes, err := latest.Source.Changes(ctx, folder)
	if err != nil {
		return nil, err
	}
	loadAt := func(commit string) (*importedBase, error) {
		earlier := latest.Source.Spec
		earlier.Commit, earlier.Path = commit, folder
		from, err := m.fetch(ctx, s, earlier, false)
		if err != nil {
			return nil, err
		}
		then := from.At(folder)
		if then == nil {
			return nil, source.ErrEmpty
		}
		return m.loadImportedBase(ctx, c, Pick{Source: from, Skill: then})
	}

	// For a skill at a repository's root, the hash may be the commit's.
	isRecorded := func(change source.Change) bool { return change.Tree == c.hash || change.Commit == c.hash }
	if at := slices.IndexFunc(changes, isRecorded); at >= 0 {
		return loadAt(changes[at].Commit)
	}
	for _, change := range changes[:min(len(changes), mostVersionsTried)] {
		base, err := loadAt(change.Commit)
		if err == nil && fits(base) {
			return base, nil
		}
	}
	return nil, ctx.Err()
}

func (m *Manager) loadImportedBase(ctx context.Context, c importCandidate, pick Pick) (*importedBase, error) {
	files, err := pick.Skill.Load(ctx)
	if err != nil {
		return nil, err
	}

	spec := c.source
	spec.Commit = pick.Source.Spec.Commit
	spec.Tag = cmp.Or(spec.Tag, pick.Source.Spec.Tag)
	spec.Path = pick.Skill.Path
	if spec.Path == "." {
		spec.Path = ""
	}
	return &importedBase{spec: spec, files: files}, nil
}
