package delivery

import (
	"cmp"
	"context"
	"time"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// ErrNoSandbox is returned for an agent that has no sandbox.
var ErrNoSandbox = fault.Hintf(fault.NotFoundf("that agent does not exist, or has no sandbox"),
	"an admin gives it one with: knack agent set ID --sandbox BACKEND")

// A Status says how far one sandbox is from what the database wants it to hold.
type Status struct {
	Agent     string    `json:"agentId"`
	Backend   string    `json:"backend"`
	Node      string    `json:"node,omitempty"`
	Path      string    `json:"path" doc:"The skills' folder, as the agent sees it."`
	State     string    `json:"state" enum:"running,starting,paused,cold,unknown" doc:"As last seen or told."`
	Pending   bool      `json:"pending_sync_skills"`
	Wanted    int64     `json:"wantedRevision"`
	Delivered int64     `json:"deliveredRevision"`
	Skills    int       `json:"skills" doc:"How many it should have."`
	Synced    time.Time `json:"syncedAt,omitzero" doc:"When skills last arrived, or a check that was asked for ended."`
	Error     string    `json:"lastError,omitempty"`
	Notes     []string  `json:"notes"`
	Kept      []string  `json:"kept,omitempty" doc:"Where the agent's files are that had to leave a skill, newest first."`
}

// Status returns the status of one agent's sandbox, or [ErrNoSandbox].
func (s *Syncer) Status(ctx context.Context, agent string) (Status, error) {
	found, err := s.Statuses(ctx, agent)
	if err != nil {
		return Status{}, err
	}
	if len(found) == 0 {
		return Status{}, ErrNoSandbox
	}
	return found[0], nil
}

// Statuses returns the status of each of the agents that has a sandbox or has pulled.
// Without agents it covers all of them, in the order of their IDs.
func (s *Syncer) Statuses(ctx context.Context, agents ...string) ([]Status, error) {
	state, err := s.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	statuses := []Status{}
	if !s.Registry.Database.HasStore() {
		return statuses, nil
	}

	db, err := s.store(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := db.DeliveriesOf(ctx, agents)
	if err != nil {
		return nil, err
	}

	if agents == nil {
		agents = state.Known()
	}
	for _, agent := range agents {
		t := s.targetOf(state, agent)
		row, hasRow := rows[agent]
		hasPulled := hasRow && (row.Place == t.place() || row.Place == "")
		if t.exists() || hasPulled {
			statuses = append(statuses, s.statusOf(ctx, state, agent, row))
		}
	}
	return statuses, nil
}

func (s *Syncer) statusOf(ctx context.Context, state *registry.State, agent string, row store.Delivery) Status {
	t := s.targetOf(state, agent)
	request := state.Requests[agent]
	summary, err := s.summarize(ctx, state, agent, t)

	status := Status{
		Agent:     agent,
		Backend:   cmp.Or(t.backend, Pull),
		Node:      t.node,
		Path:      t.skillsDir(),
		State:     cmp.Or(row.State, "unknown"),
		Pending:   needsCheck(row, t, request) || row.Sum != summary.sum,
		Wanted:    wantedRevision(row, summary.sum),
		Delivered: row.Delivered,
		Skills:    summary.count,
		Synced:    row.At,
		Error:     row.Error,
		Notes:     append([]string{}, summary.notes...),
	}
	if err == nil && !status.Pending {
		var missing []string
		missing, err = s.missingFrom(ctx, state, agent, summary.sum)
		status.noteMissing(missing)
	}
	if err != nil {
		status.Pending = true
		status.Error = err.Error()
	}
	if request.Paused {
		status.State = string(sandbox.Paused)
	}

	remark, kept := decodeNote(row.Note)
	if remark != "" {
		status.Notes = append(status.Notes, remark)
	}
	for _, p := range kept {
		status.Kept = append(status.Kept, status.Path+"/"+p)
	}
	if status.Kept != nil {
		status.Notes = append(status.Notes, describeKept(status.Kept, status.Path))
	}
	return status
}

// noteMissing makes a sandbox pending if skills have gone from it.
func (s *Status) noteMissing(paths []string) {
	const mostNamed = 5
	if len(paths) > 0 {
		s.Pending = true
		s.Notes = append(s.Notes, "the sandbox has lost "+text.ShortList(paths, mostNamed)+" since its last sync")
	}
}
