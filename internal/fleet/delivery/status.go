package delivery

import (
	"cmp"
	"context"
	"time"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// A Status is how far one sandbox is from the database.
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
	Synced    time.Time `json:"syncedAt,omitzero"`
	Error     string    `json:"lastError,omitempty"`
	Notes     []string  `json:"notes"`
	Kept      []string  `json:"kept,omitempty" doc:"Where the agent's files are that had to leave a skill, newest first."`
}

func (c *Syncer) status(ctx context.Context, state *registry.State, agent string, row store.Delivery) Status {
	s := c.site(state, agent)
	request := state.Requests[agent]
	summary, err := c.summary(ctx, state, agent, s)

	status := Status{
		Agent:     agent,
		Backend:   cmp.Or(s.backend, Pull),
		Node:      s.node,
		Path:      s.inside(),
		State:     cmp.Or(row.State, "unknown"),
		Pending:   isDoubted(row, s, request) || row.Sum != summary.sum,
		Wanted:    wantedRevision(row, summary.sum),
		Delivered: row.Delivered,
		Skills:    summary.count,
		Synced:    row.At,
		Error:     row.Error,
		Notes:     append([]string{}, summary.notes...),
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

// Statuses has each agent that has a sandbox or has pulled, by ID. With agents, it has only those.
func (c *Syncer) Statuses(ctx context.Context, agents ...string) ([]Status, error) {
	state, err := c.Registry.Now(ctx)
	statuses := []Status{}
	if err != nil || !c.Registry.Database.HasStore() {
		return statuses, err
	}
	db, err := c.store(ctx)
	if err != nil {
		return nil, err
	}
	var only string
	if len(agents) == 1 {
		only = agents[0]
	}
	rows, err := db.Deliveries(ctx, only)
	if agents == nil {
		agents = state.Known()
	}
	for _, agent := range agents {
		row, synced := rows[agent]
		if s := c.site(state, agent); s.backend != "" || synced && (row.Place == s.place() || row.Place == "") {
			statuses = append(statuses, c.status(ctx, state, agent, row))
		}
	}
	return statuses, err
}

// ErrNoSandbox is an agent without one.
var ErrNoSandbox = fault.NotFoundf("that agent does not exist, or has no sandbox; an admin gives it one with: knack agent set ID --sandbox BACKEND")

// Status returns one agent's.
func (c *Syncer) Status(ctx context.Context, agent string) (Status, error) {
	found, err := c.Statuses(ctx, agent)
	if err != nil || len(found) == 0 {
		return Status{}, cmp.Or(err, ErrNoSandbox)
	}
	return found[0], nil
}

// Recheck has the content of some agents' sandboxes read and repaired, at their next sync.
func (c *Syncer) Recheck(ctx context.Context, agents ...string) error {
	db, err := c.store(ctx)
	if err != nil || len(agents) == 0 {
		return err
	}
	return db.Ask(ctx, agents)
}

// Adopt is Recheck, and also takes over sandboxes that another database or agent has filled.
func (c *Syncer) Adopt(ctx context.Context, actor gate.Actor, agents ...string) error {
	g, err := c.Gate(ctx)
	if err != nil {
		return err
	}

	places := map[string]string{}
	for _, agent := range agents {
		places[agent] = c.site(c.Registry.Last(), agent).place()
	}
	return g.AdoptSandboxes(ctx, actor, places)
}

// Pause takes a host's word. Until [Syncer.Ensure], its provider is not even asked about the sandbox.
func (c *Syncer) Pause(ctx context.Context, agent string) (Status, error) {
	if _, err := c.setPaused(ctx, agent, true); err != nil {
		return Status{}, err
	}
	return c.Status(ctx, agent)
}

func (c *Syncer) setPaused(ctx context.Context, agent string, paused bool) (site, error) {
	state, err := c.Registry.Now(ctx)
	db, dbErr := c.store(ctx)
	if err = cmp.Or(err, dbErr); err != nil {
		return site{}, err
	}
	s := c.site(state, agent)
	if s.backend == "" {
		return s, ErrNoSandbox
	} else if state.Requests[agent].Paused != paused {
		err = db.SetPaused(ctx, agent, paused)
	}
	return s, err
}

// ensureTime is how long a host is kept waiting for its agent's skills.
const ensureTime = time.Minute

// Ensure is the host's word that a sandbox runs. One without knack's manifest is fresh, whatever the host says.
func (c *Syncer) Ensure(ctx context.Context, agent string, fresh bool) (Status, error) {
	c.expect(agent, true)
	defer c.expect(agent, false)
	s, err := c.setPaused(ctx, agent, false)
	elsewhere := !s.pulls() && !c.reaches(s)
	if err == nil && (fresh || elsewhere) {
		err = c.Recheck(ctx, agent)
	}
	if err == nil {
		err = c.scan(ctx)
	}
	if err != nil {
		return Status{}, err
	}
	for began := time.Now(); ; time.Sleep(firstRetry) {
		c.look(ctx, agent, began.Add(ensureTime))
		status, err := c.Status(ctx, agent)
		waited := time.Since(began)
		if err != nil || !status.Pending || waited > ensureTime || status.State != string(sandbox.Starting) && (!elsewhere || waited > ensureTime/10) {
			return status, err
		}
	}
}

// expect keeps scans from starting a sync that a look is about to repeat.
func (c *Syncer) expect(agent string, look bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.errands[agent]; e != nil {
		e.expected = look
	}
}

// look does nothing for a sandbox that this process does not write to.
func (c *Syncer) look(ctx context.Context, agent string, until time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.errands[agent]; e != nil {
		e.mood, e.failures, e.expected = max(e.mood, looking), 0, false
		c.start(agent, e, time.Now())
		c.await(ctx, e, until)
	}
}
