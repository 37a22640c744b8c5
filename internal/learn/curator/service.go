package curator

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// Settings are those under "curator" in config.yaml.
type Settings struct {
	Enabled          bool
	IntervalHours    int
	MinIdleHours     int
	StaleAfterDays   int
	ArchiveAfterDays int
	Consolidate      bool
}

// A Service curates the shelves of all agents of one installation.
type Service struct {
	Settings Settings
	// Invalid says why the settings allow no run. It is usually nil.
	Invalid error

	Folders  *stack.Folders
	Catalogs *stack.Catalogs
	Gates    *gate.Factory
	Learning *learn.Service
	// FlushUsage returns once the loads so far are on record.
	FlushUsage func()
}

// A Choice says which of an agent's shelves a curator is for, and what it will do there.
type Choice struct {
	Commons   bool // in place of the agent's own shelf
	OnlyReads bool // so no database and no cache is made for it
}

// For returns the curator that an actor starts for an agent.
func (s *Service) For(ctx context.Context, actor gate.Actor, agent string, choice Choice) (*Curator, error) {
	dirs := s.Folders.Curated(agent)
	if len(dirs) == 0 {
		return nil, errors.New("there is no home folder to curate; set HOME or KNACK_HOME")
	}
	dir := dirs[0]
	if choice.Commons {
		dir = s.Folders.Commons
	}

	open := s.Gates.Open
	if choice.OnlyReads {
		open = s.Gates.Peek
	}
	g, db, err := open(ctx)
	if err != nil {
		return nil, err
	}

	ref := g.Shelf(dir)
	c := &Curator{
		Gate:        g,
		Store:       db,
		Actor:       actor,
		Agent:       agent,
		Shelf:       ref,
		Commons:     s.Folders.Locations().IsCommons(ref),
		PinShelves:  s.Folders.Refs(dirs[0], dir),
		StaleDays:   s.Settings.StaleAfterDays,
		ArchiveDays: s.Settings.ArchiveAfterDays,
	}

	usedBy := agent
	if c.Commons {
		usedBy = "" // any agent's use counts
	}
	c.Usage = func(ctx context.Context) (Usage, error) {
		usage, err := s.usageOf(ctx, usedBy)
		if !choice.OnlyReads {
			s.Learning.BeginUsage(ctx)
		}
		return usage, err
	}
	return c, nil
}

// usageOf sums an agent's loads, or for "" those of all agents.
func (s *Service) usageOf(ctx context.Context, agent string) (Usage, error) {
	s.FlushUsage()
	usage := Usage{ByName: map[string]Use{}}
	record := s.Learning.Loads
	if !record.HasStore() {
		return usage, nil
	}
	db, err := record.Store(ctx)
	if err != nil {
		return usage, err
	}

	loads, err := db.Loads(ctx, agent, 0, math.MaxInt64)
	if err != nil {
		return usage, err
	}
	for _, load := range slices.Backward(loads) { // so that the latest comes last
		usage.ByName[load.Name] = Use{Loads: usage.ByName[load.Name].Loads + load.Times, Last: load.Last}
	}

	since, err := db.LoadsSince(ctx)
	if err != nil || since.IsZero() {
		return usage, err
	}
	usage.Since = latest(since, record.LastMissed())
	return usage, nil
}

// States returns a function that gives the state of each of an agent's skills.
// Whatever cannot be read is not shown as stale.
func (s *Service) States(ctx context.Context, agent string) func(*catalog.Skill) State {
	dir, marks := s.staleMarks(ctx, agent)
	if len(marks) == 0 {
		return func(*catalog.Skill) State { return Active }
	}

	usage, _ := s.usageOf(ctx, agent)
	for name := range s.Pins(agent) {
		delete(marks, name)
	}
	return func(listed *catalog.Skill) State {
		marked, isMarked := marks[listed.Name]
		if !isMarked || listed.Shelf.Path(".") != dir {
			return Active
		}
		return StateOf(listed.Entry, marked, usage.ByName[listed.Name].Last)
	}
}

// staleMarks returns an agent's own folder, and when each stale skill in it was marked.
func (s *Service) staleMarks(ctx context.Context, agent string) (string, store.Marks) {
	dirs := s.Folders.Curated(agent)
	if len(dirs) == 0 || !s.Gates.Database.HasStore() || !s.hasAuthored(dirs[0]) {
		return "", nil
	}
	db, err := s.Gates.Database.Store(ctx)
	if err != nil {
		return "", nil
	}
	marks, _ := db.Stale(ctx, dirs[0])
	return dirs[0], marks
}

// hasAuthored reports whether an agent has ever saved a skill in a folder.
func (s *Service) hasAuthored(dir string) bool {
	if !shelf.InRegistry(dir) {
		return disk.Exists(origin.AuthorshipDir(dir))
	}
	g := s.Gates.WithoutStore()
	return len(g.Reader(g.Shelf(dir)).Authored()) > 0
}

// Promote copies one of an agent's own skills, or of the project's, into the commons.
func (s *Service) Promote(
	ctx context.Context, actor gate.Actor, agent string, view *catalog.View, name string, how Promotion,
) (*Change, error) {
	chosen, err := view.Find(name, catalog.Person)
	if err != nil {
		return nil, err
	}

	// The agent's own copy is meant, even where another shadows it, unless the caller saw the project's.
	copies := append([]*catalog.Skill{chosen}, chosen.Shadows...)
	own := slices.IndexFunc(copies, func(listed *catalog.Skill) bool { return listed.Tier == catalog.Private })
	if own >= 0 && !isProjectsVersion(chosen, how.Version) {
		chosen = copies[own]
	} else if chosen.Tier != catalog.Project {
		return nil, fault.Invalidf("%s is in the %s tier, so there is nothing to promote", chosen.Name, chosen.Tier)
	}

	commons, err := s.For(ctx, actor, agent, Choice{Commons: true})
	if err != nil {
		return nil, err
	}
	if !how.DryRun {
		s.Learning.BeginUsage(ctx)
	}
	change, err := commons.Promote(ctx, chosen, how)
	if change != nil {
		change.Unread = !s.CommonsIsRead()
	}
	return change, err
}

func isProjectsVersion(s *catalog.Skill, version string) bool {
	if s.Tier != catalog.Project || version == "" {
		return false
	}
	files, err := s.Shelf.Tree(s.Entry)
	return err == nil && files.ID() == version
}

// CommonsIsRead reports whether the agents of this installation read the commons. Either all do, or none.
func (s *Service) CommonsIsRead() bool { return s.Folders.Discover && s.Folders.Scope != stack.Scoped }

// Recover concludes any run that was cut off on one of an agent's shelves.
func (s *Service) Recover(ctx context.Context, agent string) error {
	for i, dir := range s.Folders.Curated(agent) {
		if !Unfinished(dir) {
			continue
		}
		c, err := s.For(ctx, gate.Agent(agent), agent, Choice{Commons: i > 0})
		if err != nil {
			return err
		}
		err = c.Recover(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}
