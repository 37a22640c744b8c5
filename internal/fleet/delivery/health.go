package delivery

import (
	"cmp"
	"context"
)

// A Health sums up a sandbox's [Status] in a word.
type Health string

// The healths.
const (
	InSync    Health = "in-sync"
	Pending   Health = "pending"
	Failing   Health = "failing"
	NoSandbox Health = "none"
)

// Health says whether the sandbox has its skills, and if not, whether its last sync failed.
func (s Status) Health() Health {
	switch {
	case !s.Pending:
		return InSync
	case s.Error != "":
		return Failing
	}
	return Pending
}

// A Tally counts sandboxes by their health.
type Tally struct {
	InSync  int `json:"inSync"`
	Pending int `json:"pending"`
	Failing int `json:"failing"`
}

// Add counts one more sandbox.
func (t *Tally) Add(health Health) {
	switch health {
	case InSync:
		t.InSync++
	case Pending:
		t.Pending++
	case Failing:
		t.Failing++
	case NoSandbox:
	}
}

// Total returns how many sandboxes were counted.
func (t Tally) Total() int { return t.InSync + t.Pending + t.Failing }

// Healths has the health of each sandbox, by agent.
type Healths map[string]Health

// Of returns the health of an agent's sandbox, which may be [NoSandbox].
func (h Healths) Of(agent string) Health { return cmp.Or(h[agent], NoSandbox) }

// Healths returns the health of every sandbox.
func (s *Syncer) Healths(ctx context.Context) (Healths, error) {
	statuses, err := s.Statuses(ctx)
	if err != nil {
		return nil, err
	}

	healths := make(Healths, len(statuses))
	for _, status := range statuses {
		healths[status.Agent] = status.Health()
	}
	return healths, nil
}
