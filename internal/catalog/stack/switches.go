package stack

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// SwitchedProject returns the project under which an agent's switches are kept, or "" if it works in none.
// Links are followed, so that every path to a project has the same switches.
func (f *Folders) SwitchedProject(agent string) string {
	root := f.Root()
	if root == "" || f.Serving && agent != catalog.DefaultAgent {
		return ""
	}
	return disk.RealPath(root)
}

// switchesOf returns what tells an agent's catalog of its switches. It is nil where the folders were named,
// since those must give the same skills to everybody.
func (c *Catalogs) switchesOf(agent string) func() catalog.Switches {
	if !c.opts.Folders.Discover {
		return nil
	}
	project := sync.OnceValue(func() string { return c.opts.Folders.SwitchedProject(agent) })
	return func() catalog.Switches {
		state := c.opts.Registry.Last()
		if !state.HasSwitches(agent) {
			return catalog.Switches{}
		}
		return state.Switches(agent, project())
	}
}

// A Reader is a client in use on this machine, with the copies of some skills that it finds on disk.
type Reader struct {
	*client.Client
	Copies map[string][]client.Copy // by the skill's name
}

// ReadersOf returns the clients in use that find any of the named skills on disk, when they work in a place.
func (c *Catalogs) ReadersOf(ctx context.Context, places client.Places, names []string) ([]Reader, error) {
	wanted := make(map[string]bool, len(names))
	for _, name := range names {
		wanted[name] = true
	}

	var readers []Reader
	for _, known := range client.All {
		if !known.HasOwnFolders() && !known.IsInstalled(places) {
			continue
		}
		copies, err := c.copiesFor(ctx, known, places, wanted)
		if err != nil {
			return nil, err
		}
		if len(copies) > 0 {
			readers = append(readers, Reader{Client: known, Copies: copies})
		}
	}
	return readers, nil
}

func (c *Catalogs) copiesFor(
	ctx context.Context, reader *client.Client, places client.Places, wanted map[string]bool,
) (map[string][]client.Copy, error) {
	copies := map[string][]client.Copy{}
	for _, dir := range reader.SkillDirs(places) {
		folder := c.folder(dir)
		listing, err := folder.List(ctx)
		if err != nil {
			return nil, err
		}

		for _, entry := range listing.Entries {
			if !wanted[entry.Name] || !reader.Finds(entry) {
				continue
			}
			found := DiskCopy{Entry: entry, Folder: folder}.ForClient()
			if !slices.Contains(copies[entry.Name], found) {
				copies[entry.Name] = append(copies[entry.Name], found)
			}
		}
	}
	return copies, nil
}

// ForClient returns the copy under the names that clients know it by.
func (d DiskCopy) ForClient() client.Copy {
	found := client.Copy{
		Folder:   filepath.Base(d.Location()),
		Declared: d.Name,
		Document: disk.RealPath(d.Folder.Path(d.Document())),
	}
	opened, err := d.Folder.Open(d.Entry)
	if err != nil {
		return found // a client cannot read it either
	}

	header, _ := yamldoc.Parse(string(opened.Header())) // the header is given as JSON, which is valid YAML
	if declared := header.Field("name").Value.Text(); skill.Slug(declared) == d.Name {
		found.Declared = declared
	}
	return found
}

// otherReadersOf is for the clients of which knack knows only the folders. It returns, by the ID of each that is
// in use, those of the named skills that it finds there.
func (f *Folders) otherReadersOf(names []string) (map[string][]string, error) {
	table, err := client.LoadFolders(f.Home)
	if err != nil {
		return nil, err
	}

	places := f.Places()
	readers := map[string][]string{}
	for _, row := range table {
		if _, err := client.Find(row.ID); err == nil {
			continue
		}
		var dirs []string
		for _, top := range append(f.Packages(), "") {
			if dir := row.SkillDir(places, top); dir != "" && row.Detected(places, top) {
				dirs = append(dirs, dir)
			}
		}
		for _, name := range names {
			has := func(dir string) bool { return disk.Exists(filepath.Join(dir, name, layout.Entry)) }
			if slices.ContainsFunc(dirs, has) {
				readers[row.ID] = append(readers[row.ID], name)
			}
		}
	}
	return readers, nil
}

// A Standing says what one client makes of some skills that it finds on disk.
type Standing struct {
	ID    string
	Title string
	Sees  []string          // the skills that it still offers, sorted
	Hides map[string]string // the settings file that turns off each of the others
}

// Standings returns what each client in use makes of the named skills, in this place.
func (c *Catalogs) Standings(ctx context.Context, names []string) ([]Standing, error) {
	places := c.opts.Folders.Places()
	readers, err := c.ReadersOf(ctx, places, names)
	if err != nil {
		return nil, err
	}

	var standings []Standing
	for _, reader := range readers {
		standings = append(standings, reader.standing(places))
	}
	others, err := c.opts.Folders.otherReadersOf(names)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(others)) {
		standings = append(standings, Standing{ID: id, Title: id, Sees: others[id]})
	}
	return standings, nil
}

func (r Reader) standing(places client.Places) Standing {
	standing := Standing{ID: r.ID, Title: r.Title, Hides: map[string]string{}}
	marks := r.ReadMarks(places)
	for _, name := range slices.Sorted(maps.Keys(r.Copies)) {
		file := marks.TurnOff(r.Copies[name]...)
		if file == "" {
			standing.Sees = append(standing.Sees, name)
		} else {
			standing.Hides[name] = file
		}
	}
	return standing
}
