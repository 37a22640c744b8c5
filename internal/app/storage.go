package app

import (
	"context"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/usage"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
)

// How stale a gateway's memory may be, and how many seconds of loads a kill may lose it.
const (
	servingFresh = 800 * time.Millisecond
	servingPause = 10 * time.Second
)

func (a *App) openStorage() (err error) {
	a.holds = "history, reviews, taps, agents, tokens, assignments, proposals, snapshots and the registered skills; move the archives folder away with it"
	a.mayCreate = a.checkNewInstallation
	a.Loads = &Database{holds: "usage and recorded turns"}
	if a.connect = a.opts.Connect; a.connect != nil {
		a.Loads, a.Config.Commons.Path = &a.Database, registry.Commons
	} else if a.opts.Home != "" {
		a.path, a.Loads.path = a.Config.Skills.DBPath, a.Config.Skills.DBPath+"-usage"
		if filepath.Dir(a.path) == a.opts.Home {
			a.home = a.opts.Home
		}
	}
	local := blob.Folder(a.archiveDir())
	a.Database.archives = filepath.Join(a.archiveDir(), "v1")
	if a.Archives = local; a.opts.Bucket != nil {
		hold := local.Hold
		if a.Shared() {
			hold = a.holdArchives
		} else {
			a.Warnings = append(a.Warnings, "KNACK_BLOB_URL is set and KNACK_DATABASE_URL is not, so the database is this home's own: "+
				"no replica sees it, and 'knack gc' here would delete their archives; set both, or neither")
		}
		if a.Archives, err = a.opts.Bucket(hold); err != nil {
			return err
		}
	}
	mirror := registry.Options{Database: &a.Database, Archives: a.Archives, Shelves: a.shelves, Lenient: !a.opts.Serving && !a.Shared()}
	if a.usage = usage.New(a.Loads, time.Now); a.opts.Serving {
		mirror.Fresh, a.usage.Pause = servingFresh, servingPause
	}
	a.Registry = registry.New(mirror)
	return nil
}

// Shared reports whether the database is a server, which other machines may use too.
func (a *App) Shared() bool { return a.connect != nil }

func (a *App) holdArchives(exclusive bool) (release func(), err error) {
	ctx := context.Background() // each step has a limit of its own
	db, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.Server().Lock(ctx, "archives", !exclusive, true)
}

// Where names the database for people.
func (a *App) Where() string {
	if a.Shared() {
		return "the database of KNACK_DATABASE_URL"
	}
	return a.path
}

// shelfAt returns the layer for a folder, or for a shelf of the registry.
func (a *App) shelfAt(tier catalog.Tier, dir string, archived bool) catalog.Layer {
	layer := catalog.Layer{Tier: tier, Trust: catalog.Local}
	if shelf.InRegistry(dir) {
		part := registry.Live
		if archived {
			part = registry.Archived
		}
		s := a.Registry.Shelf(dir, part)
		layer.Shelf, layer.TrustSource = s, s
		return layer
	}
	if archived {
		dir = filepath.Join(dir, shelf.Archive)
	}
	layer.Shelf, layer.TrustSource = a.folder(dir), &ledger{app: a, dir: dir}
	return layer
}

// Fleet returns the keeper of registered skills and their assignments.
func (a *App) Fleet(ctx context.Context, actor gate.Actor) (*fleet.Fleet, error) {
	db, err := a.Store(ctx)
	return &fleet.Fleet{Gate: a.gateOver(db, a.CacheDir()), Actor: actor, Store: db, Registry: a.Registry}, err
}

// Seed registers the skills that ship with knack, and those in a directory, which may be "".
// It returns a note for each of the latter that it did not take.
func (a *App) Seed(ctx context.Context, dir string) (notes []string, err error) {
	f, err := a.Fleet(ctx, gate.Server())
	if err == nil {
		_, err = a.Registry.Now(ctx)
	}
	if err == nil {
		err = f.SeedBuiltIns(ctx, a.bundled, builtAt())
	}
	if err == nil {
		notes, err = f.DropPrivateFiles(ctx)
	}
	if err != nil || dir == "" {
		return notes, err
	}
	skipped, err := f.SeedDir(ctx, dir)
	return append(notes, skipped...), err
}

// builtAt is the time of the commit that knack was built from, if that is known.
func builtAt() (at time.Time) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return at
	}
	for _, s := range info.Settings {
		if s.Key == "vcs.time" {
			at, _ = time.Parse(time.RFC3339, s.Value) // or it is not known
		}
	}
	return at
}
