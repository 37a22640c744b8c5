package stack

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/skill"
)

// A Source is a folder or a file system of skills that the caller names.
type Source struct {
	Dir   string
	FS    fs.FS
	Scope skill.Scope
}

// layers stacks an agent's shelves, the highest first.
func (c *Catalogs) layers(agent string) []catalog.Layer {
	layers := slices.Clone(c.given)
	if c.opts.Folders.Discover {
		layers = c.appendDiscovered(layers, agent)
	} else {
		layers = c.appendFolders(layers, catalog.Private, c.opts.Folders.Saving(agent)...)
	}

	if c.opts.Bundled != nil {
		layers = append(layers, c.bundledLayer(agent))
	}
	return layers
}

func (c *Catalogs) appendDiscovered(layers []catalog.Layer, agent string) []catalog.Layer {
	folders := c.opts.Folders
	isUser := agent == catalog.DefaultAgent

	if folders.Home != "" {
		layers = append(layers, c.assignedLayer(agent))
	}
	if folders.Home != "" && (folders.Serving || !isUser) {
		layers = append(layers, c.workspaceLayer(agent))
	}
	if !folders.Serving || isUser {
		layers = c.appendFolders(layers, catalog.Project, folders.projectDirs()...)
	}
	if folders.Scope != Shared {
		layers = c.appendFolders(layers, catalog.Private, folders.Private(agent)...)
	}
	if folders.Scope != Scoped {
		layers = c.appendFolders(layers, catalog.Commons, folders.Commons)
	}
	return layers
}

// appendFolders leaves out a folder that is unknown, or is in the stack already.
func (c *Catalogs) appendFolders(layers []catalog.Layer, tier catalog.Tier, dirs ...string) []catalog.Layer {
	for _, dir := range dirs {
		if dir == "" {
			continue
		}
		layer := c.folderLayer(tier, dir, registry.Live)
		isStacked := slices.ContainsFunc(layers, func(other catalog.Layer) bool { return other.Shelf == layer.Shelf })
		if isStacked {
			continue
		}

		// What lies in the database has been scanned by the gate.
		if !shelf.InRegistry(dir) {
			layer.Screen = c.screen(layer.Shelf)
		}
		if tier == catalog.Project {
			layer.Exposure = catalog.Cloned
			layer.TrustSource = c.projectTrust(dir)
		}
		layers = append(layers, layer)
	}
	return layers
}

// folderLayer returns the layer for the live or the archived skills of a folder, or of a shelf in the database.
func (c *Catalogs) folderLayer(tier catalog.Tier, dir string, part registry.Part) catalog.Layer {
	if shelf.InRegistry(dir) {
		rows := c.opts.Registry.Shelf(dir, part)
		return catalog.Layer{Shelf: rows, TrustSource: rows, Tier: tier, Trust: catalog.Local}
	}

	if part == registry.Archived {
		dir = filepath.Join(dir, shelf.Archive)
	}
	return catalog.Layer{
		Shelf:       c.folder(dir),
		TrustSource: &FolderTrust{catalogs: c, dir: dir},
		Tier:        tier,
		Trust:       catalog.Local,
	}
}

func (c *Catalogs) sourceLayer(source Source) (catalog.Layer, error) {
	tier := catalog.TierOf(source.Scope)
	if tier == "" {
		return catalog.Layer{}, fmt.Errorf("the scope %q is not admin, repo, user or system", source.Scope)
	}
	if source.FS != nil {
		files := shelf.NewBundle("fs", source.FS, false, c.opts.Shelves)
		return catalog.Layer{Shelf: files, Tier: tier, Trust: catalog.Local}, nil
	}

	info, err := os.Stat(source.Dir)
	if err != nil {
		return catalog.Layer{}, fmt.Errorf("cannot read the folder %q: %w", source.Dir, disk.Cause(err))
	}
	if !info.IsDir() {
		return catalog.Layer{}, fmt.Errorf("%s is a file; give the folder that holds the skills", source.Dir)
	}
	dir, err := filepath.Abs(source.Dir)
	if err != nil {
		return catalog.Layer{}, err
	}

	layer := c.folderLayer(tier, dir, registry.Live)
	layer.Screen = c.screen(layer.Shelf)
	if slices.Contains(c.opts.Folders.projectDirs(), dir) {
		layer.Exposure = catalog.Cloned // naming the project's folder is no review of it
		layer.TrustSource = c.projectTrust(dir)
	}
	return layer, nil
}

func (c *Catalogs) assignedLayer(agent string) catalog.Layer {
	layer := c.folderLayer(catalog.Assigned, registry.System, registry.Live)
	layer.Select = func() catalog.Selection { return c.opts.Registry.Last().Selection(agent, false) }
	layer.Memo = &c.assigned
	return layer
}

func (c *Catalogs) bundledLayer(agent string) catalog.Layer {
	layer := catalog.Layer{
		Shelf:  c.opts.Bundled,
		Tier:   catalog.Bundled,
		Trust:  catalog.Official,
		Select: func() catalog.Selection { return c.opts.Registry.Last().Selection(agent, true) },
	}

	// A gateway reads the registered copies, so that replicas of two versions agree.
	if c.opts.Folders.Serving {
		builtIn := c.opts.Registry.Shelf(registry.System, registry.BuiltIn)
		layer.Shelf = builtIn
		layer.TrustSource = builtIn
	}
	return layer
}

// A RefreshFunc brings the mirror of an agent's sandbox up to date, where it can.
type RefreshFunc func(ctx context.Context, agent string)

// A workspace is the mirror of the skills that an agent keeps in its sandbox.
type workspace struct {
	shelf.Shelf
	catalogs *Catalogs
	agent    string
}

func (w workspace) List(ctx context.Context) (*shelf.Listing, error) {
	w.catalogs.opts.RefreshWorkspace(ctx, w.agent)
	return w.Shelf.List(ctx)
}

func (c *Catalogs) workspaceLayer(agent string) catalog.Layer {
	mirror := c.opts.Registry.Shelf(registry.Workspace(agent), registry.Live)
	return catalog.Layer{
		Shelf:       workspace{Shelf: mirror, catalogs: c, agent: agent},
		TrustSource: mirror,
		Screen:      c.screen(mirror),
		Exposure:    catalog.Sandboxed,
		Tier:        catalog.Project,
		Trust:       catalog.Community,
		Select: func() catalog.Selection {
			hasSandbox := c.opts.Registry.Last().Agents[agent].Sandbox != nil
			return catalog.Selection{Otherwise: hasSandbox}
		},
	}
}
