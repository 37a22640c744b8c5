package shelf

import (
	"io/fs"

	"github.com/knack/knack/internal/format/private"
)

// Select is [private.Select] for a skill on a shelf. It returns nil for a loose file, which has no others.
func Select(s Shelf, e *Entry, dir string) (*private.Selection, error) {
	if e.Loose() {
		return nil, nil
	}
	fsys, name := s.Files(e)
	folder, err := fs.Sub(fsys, name)
	if err != nil {
		return nil, err
	}
	return private.Select(folder, dir)
}
