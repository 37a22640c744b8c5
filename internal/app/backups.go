package app

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/fleet/backup"
	"github.com/knack/knack/internal/storage/disk"
)

// Installation returns what a backup is taken of. Version is knack's own.
func (a *App) Installation(version string) backup.Installation {
	return backup.Installation{
		Home:     a.opts.Home,
		Skills:   a.Config.Skills.Dir,
		Commons:  a.Config.Commons.Path,
		Version:  version,
		Database: a.Database,
		Loads:    a.Loads,
		Archives: a.Archives,
		Gates:    a.Gates,
	}
}

// RestoreTarget returns where a backup goes, and a function that releases it. A home that has neither settings
// nor a database takes the backup's settings, and so the places that those name.
func (a *App) RestoreTarget(b *backup.Backup, version string) (backup.Target, func() error, error) {
	target := backup.Target{Installation: a.Installation(version)}
	release := func() error { return nil }
	if a.Shared() || b.SettingsFile() == "" || disk.Exists(filepath.Join(a.opts.Home, config.FileName)) {
		return target, release, nil
	}

	saved, err := a.loadSettingsAsOwn(b.SettingsFile())
	if err != nil {
		return target, release, err
	}
	isAlike := saved.Skills.Dir == target.Skills && saved.Commons.Path == target.Commons &&
		saved.Skills.DBPath == a.Config.Skills.DBPath
	if isAlike || disk.Exists(a.Path()) {
		target.KeepsDefaults = !isAlike
		return target, release, nil
	}

	opts := a.opts
	opts.Tune = func(c *config.Config) {
		c.Skills.Dir = saved.Skills.Dir
		c.Skills.DBPath = saved.Skills.DBPath
		c.Commons.Path = saved.Commons.Path
	}
	moved, err := Open(opts)
	if err != nil {
		return target, release, err
	}
	return backup.Target{Installation: moved.Installation(version)}, moved.Close, nil
}

// loadSettingsAsOwn reads a file of settings, with the places that it would name if it lay in this home.
func (a *App) loadSettingsAsOwn(file string) (*config.Config, error) {
	standIn := file + "-home"
	if err := os.MkdirAll(standIn, 0o700); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(standIn, config.FileName), content, 0o600); err != nil {
		return nil, err
	}
	c, _, err := config.Load(standIn, a.opts.UserHome)
	if err != nil {
		return nil, err
	}

	for _, place := range []*string{&c.Skills.Dir, &c.Skills.DBPath, &c.Commons.Path} {
		if rest, isInHome := strings.CutPrefix(*place, standIn); isInHome {
			*place = a.opts.Home + rest
		}
	}
	return c, nil
}
