package stack

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/disk"
)

// This file is about the folders that coding clients read by themselves, without knack.

// A DiskCopy is a skill in one of a client's own folders.
type DiskCopy struct {
	*shelf.Entry
	Folder *shelf.Folder
}

// Location returns the path of the skill.
func (d DiskCopy) Location() string { return d.Folder.Path(d.Path) }

// ListedBy returns, by name, the skills that a client lists to its model from disk.
func (c *Catalogs) ListedBy(ctx context.Context, reader *client.Client) (map[string][]DiskCopy, error) {
	listed := map[string][]DiskCopy{}
	for _, dir := range reader.SkillDirs(c.opts.Folders.Places()) {
		folder := c.folder(dir)
		listing, err := folder.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, entry := range listing.Entries {
			if reader.Lists(entry) {
				listed[entry.Name] = append(listed[entry.Name], DiskCopy{Entry: entry, Folder: folder})
			}
		}
	}
	return listed, nil
}

// OmitFor returns a test for the skills that knack's index leaves out because a client lists them
// itself. It is nil for no client. A namesake counts too, since it would be a second row with the same name.
// A withheld namesake does not count, or a clone could hide the user's skill.
func (c *Catalogs) OmitFor(ctx context.Context, reader *client.Client) (func(*catalog.Skill) bool, error) {
	if reader == nil {
		return nil, nil
	}
	listed, err := c.ListedBy(ctx, reader)
	if err != nil {
		return nil, err
	}
	return func(s *catalog.Skill) bool {
		return slices.ContainsFunc(listed[s.Name], func(d DiskCopy) bool { return !s.HasWithheldNamesake(d.Entry) })
	}, nil
}

// ClientsRead reports whether some client may read a folder, or a skill in it, by itself.
// It says yes if it cannot tell.
func (f *Folders) ClientsRead(dir string) bool {
	if shelf.InRegistry(dir) {
		return false
	}
	table, err := client.LoadFolders(f.Home)
	if err != nil {
		return true
	}

	const root = string(filepath.Separator)
	dir = disk.RealPath(dir)
	places := f.Places()
	clientDirs := client.AllSkillDirs(places)
	for _, row := range table {
		clientDirs = append(clientDirs, row.SkillDir(places, ""))

		// The folder may be some project's, wherever this command was started.
		inProject := row.SkillDir(places, root)
		if filepath.Dir(inProject) != root && strings.HasSuffix(dir, inProject) {
			return true
		}
	}
	return slices.ContainsFunc(clientDirs, func(clientDir string) bool { return leadsTo(clientDir, dir) })
}

// leadsTo reports whether a client's folder is another folder, or has a link to it or to a skill in it.
func leadsTo(clientDir, dir string) bool {
	if clientDir != "" && disk.RealPath(clientDir) == dir {
		return true
	}

	entries, _ := os.ReadDir(clientDir) // most clients' folders do not exist
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			continue
		}
		target := disk.RealPath(filepath.Join(clientDir, entry.Name()))
		if target == dir || filepath.Dir(target) == dir {
			return true
		}
	}
	return false
}
