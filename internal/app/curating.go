package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/text/fault"
)

// curatedDirs returns the shelves that a curator may look after for an agent: its own,
// if it has one, and the commons, if it reads that.
func (a *App) curatedDirs(agent string) []string {
	own := a.ownDirs(agent)
	dirs := slices.Clone(own[:min(len(own), 1)])
	if a.opts.Discover && a.Config.Skills.Scope == config.Layered && a.Config.Commons.Path != "" {
		dirs = append(dirs, a.Config.Commons.Path)
	}
	return slices.Compact(dirs)
}

// Curator returns the curator that an actor starts for an agent's own shelf, or for the commons.
// One that only reads makes no database and no cache.
func (a *App) Curator(ctx context.Context, actor gate.Actor, agent string, commons, onlyReads bool) (*curator.Curator, error) {
	dirs := a.curatedDirs(agent)
	if len(dirs) == 0 {
		return nil, errors.New("there is no home folder to curate; set HOME or KNACK_HOME")
	}
	dir := dirs[0]
	if commons {
		dir = a.Config.Commons.Path
	}

	open, cache := a.Store, a.CacheDir()
	if onlyReads {
		open, cache = a.Peek, ""
	}
	db, err := open(ctx)
	if err != nil {
		return nil, err
	}

	ref := a.locations().At(dir)
	c := &curator.Curator{
		Gate:        a.gateOver(db, cache),
		Store:       db,
		Actor:       actor,
		Agent:       agent,
		Shelf:       ref,
		Commons:     a.locations().IsCommons(ref),
		PinShelves:  a.refs(dirs[0], dir),
		StaleDays:   a.Config.Curator.StaleAfterDays,
		ArchiveDays: a.Config.Curator.ArchiveAfterDays,
	}

	usedBy := agent
	if c.Commons {
		usedBy = "" // any agent's use counts
	}
	c.Usage = func(ctx context.Context) (curator.Usage, error) {
		usage, err := a.usageOf(ctx, usedBy)
		if !onlyReads {
			a.beginUsage(ctx)
		}
		return usage, err
	}
	return c, nil
}

// beginUsage starts the record of loads, so that an empty one can be told from a lost one.
func (a *App) beginUsage(ctx context.Context) {
	if db, err := a.Loads.Store(ctx); err == nil {
		_ = db.BeginLoads(ctx, time.Now()) // without it, nothing counts as idle
	}
}

func (a *App) usageOf(ctx context.Context, agent string) (curator.Usage, error) {
	u := curator.Usage{ByName: map[string]curator.Use{}}
	if a.usage.Flush(); !a.Loads.HasStore() {
		return u, nil
	}
	db, err := a.Loads.Store(ctx)
	if err != nil {
		return u, err
	}
	loads, err := db.Loads(ctx, agent, 0, math.MaxInt64)
	for _, l := range slices.Backward(loads) {
		u.ByName[l.Name] = curator.Use{Loads: u.ByName[l.Name].Loads + l.Times, Last: l.Last}
	}
	since, sinceErr := db.LoadsSince(ctx)
	if u.Since = since; !since.IsZero() && a.Loads.lastMissed().After(since) {
		u.Since = a.Loads.lastMissed()
	}
	return u, cmp.Or(err, sinceErr)
}

// Promote copies one of an agent's own skills, or of the project's, into the commons.
func (a *App) Promote(ctx context.Context, actor gate.Actor, agent string, view *catalog.View, name string, force bool) (*curator.Change, error) {
	winner, err := view.Find(name, catalog.Person)
	if err != nil {
		return nil, err
	}
	copies := append([]*catalog.Skill{winner}, winner.Shadows...)
	s := copies[max(0, slices.IndexFunc(copies, func(s *catalog.Skill) bool { return s.Tier == catalog.Private }))]
	if s.Tier != catalog.Private && s.Tier != catalog.Project {
		return nil, fault.Invalidf("%s is in the %s tier, so there is nothing to promote", s.Name, s.Tier)
	}
	c, err := a.Curator(ctx, actor, agent, true, false)
	if err != nil {
		return nil, err
	}
	a.beginUsage(ctx)
	return c.Promote(ctx, s, force)
}

// Recover concludes a run of the curator that was cut off on one of an agent's shelves.
func (a *App) Recover(ctx context.Context, agent string) error {
	for i, dir := range a.curatedDirs(agent) {
		if !curator.Unfinished(dir) {
			continue
		}
		c, err := a.Curator(ctx, gate.Agent(agent), agent, i > 0, false)
		if err == nil {
			err = c.Recover(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// clientsRead reports whether some client may read a shelf, or part of it, by itself.
func (a *App) clientsRead(dir string) bool {
	if shelf.InRegistry(dir) {
		return false
	}
	places, dir := a.Places(), realPath(dir)
	dirs := client.AllSkillDirs(places)
	table, err := client.LoadFolders(a.opts.Home)
	for _, row := range table {
		dirs = append(dirs, row.SkillDir(places, ""))
		// It may be some project's folder, wherever this command was started.
		if own := row.SkillDir(places, string(filepath.Separator)); filepath.Dir(own) != string(filepath.Separator) && strings.HasSuffix(dir, own) {
			return true
		}
	}
	return err != nil || slices.ContainsFunc(dirs, func(theirs string) bool {
		entries, _ := os.ReadDir(theirs) // most do not exist
		return theirs != "" && realPath(theirs) == dir || slices.ContainsFunc(entries, func(e os.DirEntry) bool {
			target := filepath.Join(theirs, e.Name())
			return e.Type() == os.ModeSymlink && (realPath(target) == dir || filepath.Dir(realPath(target)) == dir)
		})
	})
}

// TierNote says where an agent's skills are written, and whether it reads the commons.
func (a *App) TierNote(agent string) string {
	scope, dirs := a.Config.Skills.Scope, a.curatedDirs(agent)
	if len(dirs) == 0 {
		return ""
	}
	line := fmt.Sprintf("[skills] tier=%s into %s", scope, dirs[0])
	if len(dirs) > 1 {
		line += ", with the commons at " + dirs[1]
	}
	return line
}
