package learn

import (
	"context"
	"slices"
	"time"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/stack"
	"github.com/knack/knack/internal/storage/database"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// Settings are those under "learning" in config.yaml, and the switches that count for every agent.
type Settings struct {
	KeepDays      int
	KeepTurns     int
	DistillBudget int // in characters

	SkillsEnabled bool
	OffersForAll  bool // every agent has skill_learning on
}

// A Service is learning for all agents of one installation: their turns, offers and proposals.
type Service struct {
	Settings Settings
	Folders  *stack.Folders
	Database *database.Database
	Loads    *database.Database // has the recorded turns too
	Activity *Activity
	CacheDir string

	// Agent returns an agent's settings, with nothing turned on after an error.
	Agent func(ctx context.Context, id string) (agent store.Agent, exists bool, err error)
	// Editor returns the editor with which an agent saves, with its skills as they are now.
	Editor func(ctx context.Context, agent string) (*author.Editor, error)
}

// Switches says whether an agent's turns earn offers, and whether they are recorded.
func (s *Service) Switches(ctx context.Context, id string) (offers, record bool) {
	agent, _, _ := s.Agent(ctx, id) // settings that cannot be read are off
	offers = s.Settings.SkillsEnabled && (agent.SkillLearning || s.Settings.OffersForAll)
	return offers, agent.RecordTurns
}

// Author returns what saves an agent's own writing.
func (s *Service) Author(ctx context.Context, agent string) (*Author, error) {
	editor, err := s.Editor(ctx, agent)
	if err != nil {
		return nil, err
	}
	s.BeginUsage(ctx)
	return &Author{Editor: editor}, nil
}

// BeginUsage starts the record of loads, so that the curator can tell an empty record from a lost one.
// It drops any error, since without the record no skill counts as idle.
func (s *Service) BeginUsage(ctx context.Context) {
	db, err := s.Loads.Store(ctx)
	if err != nil {
		return
	}
	_ = db.BeginLoads(ctx, time.Now())
}

// Proposals returns the proposals that keep chooses, the earliest first.
func (s *Service) Proposals(ctx context.Context, keep func(store.Proposal) bool) ([]*Proposal, error) {
	shown := []*Proposal{}
	if !s.Database.HasStore() {
		return shown, nil
	}
	all, err := s.storedProposals(ctx)
	if err != nil {
		return nil, err
	}

	authors := map[string]*Author{}
	for _, stored := range all {
		if !keep(stored) {
			continue
		}
		if authors[stored.Agent] == nil {
			authors[stored.Agent], err = s.Author(ctx, stored.Agent)
			if err != nil {
				return nil, err
			}
		}
		shown = append(shown, authors[stored.Agent].Show(ctx, stored))
	}
	return shown, nil
}

func (s *Service) storedProposals(ctx context.Context) ([]store.Proposal, error) {
	db, err := s.Database.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.Proposals(ctx, 0)
}

// Proposal returns one proposal, and the author through which it can be approved.
func (s *Service) Proposal(ctx context.Context, id int64) (*Proposal, *Author, error) {
	db, err := s.Database.Store(ctx)
	if err != nil {
		return nil, nil, err
	}
	stored, err := db.Proposal(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	proposer, err := s.Author(ctx, stored.Agent)
	if err != nil {
		return nil, nil, err
	}
	return proposer.Show(ctx, stored), proposer, nil
}

// DistillRequest returns the message that has a model propose skills from an agent's recorded turns,
// and how many turns it holds. The catalog is the one that the model will have.
func (s *Service) DistillRequest(
	ctx context.Context, id string, c *catalog.Catalog,
) (request string, read int, err error) {
	agent, _, err := s.Agent(ctx, id)
	if err != nil {
		return "", 0, err
	}
	if !agent.RecordTurns {
		return "", 0, fault.Invalidf("the agent %s records no turns to learn from; "+
			"turn that on with: knack agent set %[1]s --record-turns", id)
	}
	if s.Folders.Saving(id) == nil || c.Pinned() || !s.Settings.SkillsEnabled {
		return "", 0, fault.Invalidf("this agent has no folder to save skills in, or skills.enabled is false")
	}

	turns, err := s.Turns(ctx, id)
	if err != nil {
		return "", 0, err
	}
	earlier, err := s.storedProposals(ctx)
	if err != nil {
		return "", 0, err
	}
	earlier = slices.DeleteFunc(earlier, func(p store.Proposal) bool { return p.Agent != id })
	return DistillRequest(turns, earlier, s.Settings.DistillBudget)
}
