package app

import (
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/catalog/usage"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/blob"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/storage/disk"
)

const (
	// servingFresh is how old a gateway's copy of the registry may be.
	servingFresh = 800 * time.Millisecond
	// servingPause is how long a gateway gathers loads before it writes them, and so how many a kill may lose.
	servingPause = 10 * time.Second
)

func (a *App) wireStorage() error {
	a.wireDatabases()
	err := a.wireArchives()
	if err != nil {
		return err
	}

	a.ThirdParty = origin.NewContentLog(disk.Under(a.opts.Home, origin.ContentLogName))
	a.Usage = usage.New(a.Loads, time.Now)
	mirror := registry.Options{
		Database: a.Database,
		Archives: a.Archives,
		Shelves:  a.shelves,
		Lenient:  !a.opts.Serving && !a.Shared(),
	}
	if a.opts.Serving {
		mirror.Fresh = servingFresh
		a.Usage.Pause = servingPause
	}
	a.Registry = registry.New(mirror)
	return nil
}

func (a *App) wireDatabases() {
	if a.opts.Connect != nil {
		a.Database = database.New(database.Options{Connect: a.opts.Connect, MayCreate: a.checkNewInstallation})
		a.Loads = a.Database
		a.Config.Commons.Path = registry.Commons
		return
	}

	main := database.Options{
		Holds: "history, reviews, taps, agents, tokens, assignments, proposals, snapshots and the registered skills; " +
			"move the archives folder away with it",
		MayCreate: a.checkNewInstallation,
		Evidence:  filepath.Join(a.archiveDir(), "v1"),
	}
	loads := database.Options{Holds: "usage and recorded turns"}
	if a.opts.Home != "" {
		main.Path = a.Config.Skills.DBPath
		loads.Path = a.Config.Skills.DBPath + "-usage"
	}
	if filepath.Dir(main.Path) == a.opts.Home {
		main.Home = a.opts.Home
	}
	a.Database = database.New(main)
	a.Loads = database.New(loads)
}

// archiveDir is where archives lie if there is no bucket.
func (a *App) archiveDir() string { return filepath.Join(a.opts.Home, "archives") }

func (a *App) wireArchives() error {
	local := blob.Folder(a.archiveDir())
	if a.opts.Bucket == nil {
		a.Archives = local
		return nil
	}

	hold := a.LockArchives
	if !a.Shared() {
		hold = local.Hold
		a.Warnings = append(a.Warnings, "KNACK_BLOB_URL is set and KNACK_DATABASE_URL is not, so the database is "+
			"this home's own: no replica sees it, and 'knack gc' here would delete their archives; set both, "+
			"or neither")
	}
	bucket, err := a.opts.Bucket(hold)
	if err != nil {
		return err
	}
	a.Archives = bucket
	return nil
}

func (a *App) checkNewInstallation() error {
	if a.opts.Bucket != nil {
		return database.CheckNewInstallation(a.Archives, "")
	}
	return database.CheckNewInstallation(a.Archives, a.archiveDir())
}
