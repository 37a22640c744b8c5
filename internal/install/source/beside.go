package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/knack/knack/internal/storage/disk"
)

// A Beside is a file that lies at the top of a source, beside its skills.
type Beside struct {
	Name    string
	Folder  string // that holds it, in the source
	Content []byte
}

// FetchWith is [Fetcher.Fetch] that also returns the first of some files that the source has at its top, or nil.
// A source that has such a file need have no skill.
func (f *Fetcher) FetchWith(ctx context.Context, spec Spec, names ...string) (*Source, *Beside, error) {
	f.reportProgress("Fetching " + Redact(spec.String()))
	source, err := f.fetch(ctx, spec)
	if err != nil {
		return nil, nil, fetchFailure(ctx, spec, err)
	}
	file, err := source.readBeside(ctx, names)
	if err != nil {
		return nil, nil, fetchFailure(ctx, spec, err)
	}
	if source.IsEmpty() && file == nil {
		return nil, nil, fetchFailure(ctx, spec, cmp.Or(source.SubmoduleFailure(), ErrEmpty))
	}
	return source, file, source.narrow()
}

func (s *Source) readBeside(ctx context.Context, names []string) (*Beside, error) {
	if s.files == nil {
		return nil, nil
	}

	folder := path.Clean(s.Spec.Path)
	entries, _ := fs.ReadDir(s.files.fsys, folder) // a source that is one file has nothing beside it
	isArchive := s.files.dir == "" && s.files.repository == nil
	if isArchive && len(entries) == 1 && entries[0].IsDir() {
		folder = path.Join(folder, entries[0].Name())
		entries, _ = fs.ReadDir(s.files.fsys, folder) // it is in memory
	}

	for _, name := range names {
		if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name }) {
			continue
		}
		target, err := resolveRegularFile(s.files.fsys, path.Join(folder, name))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, disk.Cause(err))
		}
		contents, err := s.files.read(ctx, []string{target})
		if err != nil {
			return nil, err
		}
		return &Beside{Name: name, Folder: folder, Content: contents[0]}, nil
	}
	return nil, nil
}
