package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// ReadShared is Read for a skill that is about to leave its author's folder.
// It lists the private files, and does not read them or count them against the limits.
func ReadShared(top string, limits skill.Limits) (*Tree, []private.Omission, error) {
	info, err := os.Lstat(top)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", top, disk.Cause(err))
	}

	r := reader{top: top, budget: Budget{Limits: limits}}
	var omitted []private.Omission
	if info.IsDir() {
		r.selection, err = private.Select(disk.Dir(top), top)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read %s: %w", top, err)
		}
		omitted = r.selection.Omitted
	}

	err = r.add(".", info)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", top, err)
	}
	t, err := New(r.files)
	return t, omitted, err
}

// Shared returns the tree less its private files, and lists those. If the tree was read
// from a folder on disk, dir names it, so that the rules of its repository count.
func (t *Tree) Shared(dir string) (*Tree, []private.Omission, error) {
	if !t.IsFolder() {
		return t, nil, nil
	}
	selection, err := private.Select(t.FS(), dir)
	if err != nil {
		return nil, nil, err
	}
	if len(selection.Omitted) == 0 {
		return t, nil, nil
	}

	omitted := map[string]bool{}
	for _, o := range selection.Omitted {
		omitted[o.Path] = true
	}
	files := slices.DeleteFunc(slices.Clone(t.Files), func(f File) bool {
		for name := f.Path; name != "."; name = path.Dir(name) {
			if omitted[name] {
				return true
			}
		}
		return false
	})
	return &Tree{Files: files}, selection.Omitted, nil
}

// WithoutLocalFiles returns the tree less the environment files and the ignored files that next
// lacks. As the base of a merge it makes them the user's own, so that next does not remove them.
// Dir is as for [Tree.Shared].
func (t *Tree) WithoutLocalFiles(next *Tree, dir string) (*Tree, error) {
	if !t.IsFolder() || len(t.Files) == 0 {
		return t, nil
	}
	selection, err := private.Select(t.FS(), dir)
	if err != nil {
		return nil, err
	}

	files := slices.DeleteFunc(slices.Clone(t.Files), func(f File) bool {
		_, kept := next.Find(f.Path)
		isPackage := private.ByName(f.Path, f.Mode.Type() == fs.ModeDir) == private.Dependencies
		return !kept && !isPackage && selection.Hides(f.Path)
	})
	return &Tree{Files: files}, nil
}
