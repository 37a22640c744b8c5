package fleet

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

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
	found = []Entry{}
	children, err := os.ReadDir(dir)
	if err != nil {
		return found, nil, fault.Invalidf("cannot read the skills directory %s: %w", dir, disk.Cause(err))
	}

	for _, child := range children {
		path := filepath.Join(dir, child.Name())
		files, _ := os.ReadDir(path) // what cannot be listed is no skill's folder
		if layout.IsSkipped(child.Name()) || layout.EntryIn(files) == "" {
			continue
		}

		entry, err := scanFolder(path, limits)
		if err != nil {
			skipped = append(skipped, fmt.Sprintf("skipped %s: %v", path, err))
			continue
		}
		found = append(found, entry)
	}
	return found, skipped, nil
}

// scanFolder describes one skill. Its ID is its folder's name, or the slug of a name that is no ID.
func scanFolder(path string, limits skill.Limits) (Entry, error) {
	id := filepath.Base(path)
	if CheckID(id) != nil {
		id = skill.Slug(id)
	}

	s, err := skill.Open(disk.Dir(path), ".", skill.WithFolderName(id), skill.WithLimits(limits))
	if err != nil {
		return Entry{}, err
	}
	if err := CheckID(id); err != nil {
		return Entry{}, err
	}

	name, description := nameAndDescription(s)
	if description == "" {
		return Entry{}, fault.Invalidf("its header has no description")
	}
	return Entry{ID: id, Name: cmp.Or(name, id), Description: description, Path: path, Source: "system"}, nil
}
