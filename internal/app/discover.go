package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools"
)

// DefaultAgent is the agent that always exists, and owns the user's folders.
const DefaultAgent = "default"

// CheckAgent refuses an id that could not safely be a folder's name.
func CheckAgent(id string) error {
	invalid := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-_", r) }
	if id == "" || len(id) > 64 || id[0] == '-' || strings.ContainsFunc(id, invalid) {
		return fault.Invalidf("the agent id %.80q is not 1 to 64 lower-case letters, digits, hyphens and underscores", id)
	}
	return nil
}

// UserHomes returns knack's home and the user's, from the environment. Either
// is "" if it cannot be told.
func UserHomes() (home, userHome string) {
	userHome, _ = os.UserHomeDir()
	if home = os.Getenv("KNACK_HOME"); home == "" {
		home = "~/.knack"
	}
	// No shell has expanded a variable that comes from a client's settings.
	if rest, ok := strings.CutPrefix(home, "~/"); ok {
		if userHome == "" {
			return "", ""
		}
		home = filepath.Join(userHome, rest)
	}
	if abs, err := filepath.Abs(home); err == nil {
		home = abs
	}
	return home, userHome
}

// layers stacks an agent's shelves, highest first.
func (a *App) layers(agent string) []catalog.Layer {
	layers := slices.Clone(a.given)
	if a.opts.Discover {
		layers = a.appendDiscovered(layers, agent)
	} else {
		layers = a.appendShelves(layers, catalog.Private, a.ownDirs(agent)...)
	}

	if a.opts.Bundled {
		layers = append(layers, a.bundledLayer(agent))
	}
	return layers
}

func (a *App) appendDiscovered(layers []catalog.Layer, agent string) []catalog.Layer {
	if a.opts.Home != "" {
		layers = append(layers, a.assignedLayer(agent))
	}
	if a.opts.Home != "" && (a.opts.Serving || agent != DefaultAgent) {
		layers = append(layers, a.workspaceOf(agent))
	}
	if !a.opts.Serving || agent == DefaultAgent {
		layers = a.appendShelves(layers, catalog.Project, a.projectDirs()...)
	}
	if a.Config.Skills.Scope != config.Shared {
		layers = a.appendShelves(layers, catalog.Private, a.privateDirs(agent)...)
	}
	if a.Config.Skills.Scope != config.Scoped {
		layers = a.appendShelves(layers, catalog.Commons, a.Config.Commons.Path)
	}
	return layers
}

// appendShelves leaves out a shelf that is in the stack already.
func (a *App) appendShelves(layers []catalog.Layer, tier catalog.Tier, dirs ...string) []catalog.Layer {
	for _, dir := range dirs {
		if dir == "" {
			continue
		}
		layer := a.shelfAt(tier, dir, false)
		if slices.ContainsFunc(layers, func(l catalog.Layer) bool { return l.Shelf == layer.Shelf }) {
			continue
		}

		if !shelf.InRegistry(dir) { // nothing reaches the registry but through the gate
			layer.Screen = a.screenOf(layer.Shelf)
		}
		if tier == catalog.Project {
			layer.Exposure = catalog.Cloned
		}
		layers = append(layers, layer)
	}
	return layers
}

func (a *App) assignedLayer(agent string) catalog.Layer {
	registered := a.Registry.Shelf(registry.System, registry.Live)
	return catalog.Layer{
		Shelf:       registered,
		TrustSource: registered,
		Tier:        catalog.Assigned,
		Trust:       catalog.Local,
		Select:      func() catalog.Selection { return a.Registry.Last().Selection(agent, false) },
		Memo:        &a.assigned,
	}
}

func (a *App) bundledLayer(agent string) catalog.Layer {
	layer := catalog.Layer{
		Shelf:  a.bundled,
		Tier:   catalog.Bundled,
		Trust:  catalog.Official,
		Select: func() catalog.Selection { return a.Registry.Last().Selection(agent, true) },
	}
	if a.opts.Serving { // so that replicas of two versions agree
		builtIn := a.Registry.Shelf(registry.System, registry.BuiltIn)
		layer.Shelf = builtIn
		layer.TrustSource = builtIn
	}
	return layer
}

// projectDirs returns the project's folders of skills. Outside a project they are "".
func (a *App) projectDirs() []string {
	project := a.Project()
	return []string{under(project, ".agents", "skills"), under(project, ".claude", "skills")}
}

// privateDirs returns an agent's own shelves. The first is the one it writes.
func (a *App) privateDirs(agent string) []string {
	if a.Shared() {
		return []string{registry.Private(agent)}
	}
	if agent != DefaultAgent {
		return []string{under(a.opts.Home, "agents", agent, "skills")}
	}
	own := []string{a.Config.Skills.Dir, a.libraryDir(), under(a.opts.UserHome, ".claude", "skills")}
	return append(own, a.Config.Skills.ExtraDirs...)
}

// ownDirs returns the folders in which an agent may save skills, if any. Without discovery
// it has one only if the program that embeds knack has asked for save_skill.
func (a *App) ownDirs(agent string) (dirs []string) {
	switch {
	case a.opts.Home == "":
	case a.opts.Discover:
		for _, to := range []Destination{Private, InLibrary} {
			if dir, err := a.writableDir(agent, to); err == nil {
				dirs = append(dirs, dir)
			}
		}
	case slices.Contains(a.opts.Tools, tools.SaveSkill):
		dirs = []string{under(a.opts.Home, "agents", agent, "skills")}
	}
	return slices.Compact(dirs)
}

// libraryDir returns the private folder that no client reads by itself.
func (a *App) libraryDir() string { return under(a.opts.Home, "library") }

// under is filepath.Join, except that an unknown root stays unknown.
func under(root string, parts ...string) string {
	if root == "" {
		return ""
	}
	return filepath.Join(root, filepath.Join(parts...))
}

// Project returns the nearest folder at or above the working one that has .git
// or knack.lock, short of the user's home. It is "" outside any project.
func (a *App) Project() string {
	if a.opts.WorkDir == "" || a.opts.Serving && a.Shared() { // a replica has nothing of its own
		return ""
	}
	home, _ := os.Stat(a.opts.UserHome)
	for dir := a.opts.WorkDir; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, home) {
			return ""
		}
		for _, marker := range []string{".git", "knack.lock"} {
			if _, err := os.Lstat(filepath.Join(dir, marker)); err == nil {
				return dir
			}
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// A Destination is where a person wants a new skill.
type Destination int

// The destinations.
const (
	Nearest   Destination = iota // the project if there is one, else Private
	Private                      // the agent's own folder
	InLibrary                    // the folder that only knack reads
)

// writableDir returns the folder in which an agent's new skill goes.
func (a *App) writableDir(agent string, to Destination) (string, error) {
	var dir string
	switch {
	case to == Nearest && agent == DefaultAgent && a.Project() != "":
		dir = under(a.Project(), ".agents", "skills")
	case a.Config.Skills.Scope == config.Shared:
		dir = a.Config.Commons.Path
	case to == InLibrary && agent == DefaultAgent && !a.Shared():
		dir = a.libraryDir()
	default:
		dir = a.privateDirs(agent)[0]
	}
	if dir == "" {
		return "", errors.New("there is no home folder to write in; set HOME or KNACK_HOME")
	}
	return dir, nil
}

// FolderFor is writableDir for a skill that a person will edit as files.
func (a *App) FolderFor(agent string, to Destination) (string, error) {
	dir, err := a.writableDir(agent, to)
	if shelf.InRegistry(dir) {
		return "", fault.Invalidf("with KNACK_DATABASE_URL an agent's skills are no files; give a folder with --dir, and then use 'knack fleet register'")
	}
	return dir, err
}

// Places returns the folders from which a client's own are found.
func (a *App) Places() client.Places {
	return client.Places{UserHome: a.opts.UserHome, WorkDir: a.opts.WorkDir, Project: a.Project()}
}

// OmitFor returns a test for the skills that a client lists to its model by
// itself, from disk, or nil for no client. A namesake counts: it would be a
// second row with the same name.
func (a *App) OmitFor(ctx context.Context, c *client.Client) (func(*catalog.Skill) bool, error) {
	if c == nil {
		return nil, nil
	}
	listed, err := a.listedBy(ctx, c)
	return func(s *catalog.Skill) bool { return listed[s.Name] != nil }, err
}

// A diskCopy is a skill in one of a client's own folders.
type diskCopy struct {
	*shelf.Entry
	folder *shelf.Folder
}

// listedBy returns, by name, the skills that a client lists from disk.
func (a *App) listedBy(ctx context.Context, c *client.Client) (map[string][]diskCopy, error) {
	listed := map[string][]diskCopy{}
	for _, dir := range c.SkillDirs(a.Places()) {
		folder := a.folder(dir)
		listing, err := folder.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, e := range listing.Entries {
			if c.Lists(e) {
				listed[e.Name] = append(listed[e.Name], diskCopy{e, folder})
			}
		}
	}
	return listed, nil
}
