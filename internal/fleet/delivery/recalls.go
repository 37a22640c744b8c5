package delivery

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/shelf/registry"
)

// An Unconfirmed is a sandbox in which a recalled skill may still lie.
type Unconfirmed struct {
	Agent  string   `json:"agentId"`
	Health Health   `json:"health" enum:"in-sync,pending,failing"`
	State  string   `json:"state" enum:"running,starting,paused,cold,unknown" doc:"As last seen or told."`
	Error  string   `json:"lastError,omitempty"`
	Copies []string `json:"copies,omitempty" doc:"The agent's own folders that hold a copy, which knack only reads."`
}

// A Confirmation says how far a recall has come in sandboxes.
type Confirmation struct {
	Confirmed   int           `json:"confirmed" doc:"How many sandboxes are known to be without the skill."`
	Unconfirmed []Unconfirmed `json:"unconfirmed" doc:"The others, by agent."`
}

// Confirmations returns how far each of some recalls has come. Only a sandbox that is in sync is known to be
// without a skill, since the database does not keep what any other holds.
func (s *Syncer) Confirmations(ctx context.Context, recalls []*recall.Recall) ([]Confirmation, error) {
	if len(recalls) == 0 {
		return nil, nil
	}
	statuses, err := s.Statuses(ctx)
	if err != nil {
		return nil, err
	}
	for _, status := range statuses {
		s.RefreshWorkspace(ctx, status.Agent)
	}
	state := s.Registry.Last()

	confirmations := make([]Confirmation, len(recalls))
	for i, r := range recalls {
		alone := recall.NewSet([]*recall.Recall{r})
		c := Confirmation{Unconfirmed: []Unconfirmed{}}
		for _, status := range statuses {
			copies, err := s.workspaceCopies(state, alone, status)
			if err != nil {
				return nil, err
			}
			if !status.Pending && len(copies) == 0 {
				c.Confirmed++
				continue
			}
			c.Unconfirmed = append(c.Unconfirmed, Unconfirmed{
				Agent:  status.Agent,
				Health: status.Health(),
				State:  status.State,
				Error:  status.Error,
				Copies: copies,
			})
		}
		confirmations[i] = c
	}
	return confirmations, nil
}

// workspaceCopies returns the folders of a sandbox's workspace that some recalls cover.
func (s *Syncer) workspaceCopies(state *registry.State, recalls *recall.Set, status Status) ([]string, error) {
	name := registry.Workspace(status.Agent)

	var copies []string
	for _, row := range state.Rows(name) {
		found, err := recalls.Find(recall.Candidate{
			Shelf:        s.Registry.Shelf(name, registry.Live),
			Entry:        row.Entry,
			Limits:       s.Registry.Shelves.Limits,
			OnlyDocument: true,
		})
		if err != nil {
			return nil, err
		}
		if found != nil {
			copies = append(copies, status.Path+"/"+row.Path)
		}
	}
	slices.Sort(copies)
	return copies, nil
}
