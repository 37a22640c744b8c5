package app

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/storage/disk"
)

// UserHomes returns knack's home and the user's, from the environment. Either is "" if it cannot be told.
func UserHomes() (home, userHome string) {
	userHome, _ = os.UserHomeDir()
	home = cmp.Or(os.Getenv("KNACK_HOME"), "~/.knack")

	// No shell has expanded a variable that comes from a client's settings.
	if rest, ok := strings.CutPrefix(home, "~/"); ok {
		if userHome == "" {
			return "", ""
		}
		home = filepath.Join(userHome, rest)
	}

	absolute, err := filepath.Abs(home)
	if err != nil {
		return home, userHome
	}
	return absolute, userHome
}

// CacheDir returns the folder of disposable files, or "" if there is none.
func (a *App) CacheDir() string { return a.shelves.Cache }

// chooseCache keeps the caches beside skills.db_path, if that was moved. As in protoAgent, a
// skills.db_path that cannot be written gives way to the standard one in the home.
func (a *App) chooseCache() string {
	if a.opts.Home == "" {
		return ""
	}
	inHome := filepath.Join(a.opts.Home, "cache")
	standard := config.Default(a.opts.Home, "").Skills.DBPath
	chosen := a.Config.Skills.DBPath
	if chosen == standard {
		return inHome
	}

	beside := chosen + "-cache"
	err := disk.EnsureWritable(beside)
	if err != nil {
		warning := fmt.Sprintf("skills.db_path %s cannot be written (%v); using %s", chosen, disk.Cause(err), standard)
		a.Warnings = append(a.Warnings, warning)
		a.Config.Skills.DBPath = standard
		return inHome
	}
	return beside
}

// SweepCache deletes the cached repositories and indexes that have not changed since a time.
func (a *App) SweepCache(before time.Time) {
	for _, kind := range []string{"git", "search", "unpacked"} {
		dir := filepath.Join(a.CacheDir(), kind)
		entries, _ := os.ReadDir(dir) // a cache need not exist
		for _, entry := range entries {
			info, err := entry.Info()
			if err == nil && entry.IsDir() && info.ModTime().Before(before) {
				_ = disk.RemoveAll(filepath.Join(dir, entry.Name())) // one that stays does no harm
			}
		}
	}
}
