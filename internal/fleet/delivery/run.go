package delivery

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

const (
	stateRunning   = "running"
	maxStoredError = 1000
)

var errBusy = errors.New("another process is syncing that sandbox")

// A depth says how closely a sync inspects a sandbox that is not pending.
type depth int

const (
	skipIfCurrent depth = iota // believe the database, and do not contact the sandbox
	readManifest               // the host says that the sandbox runs, so it may be a new one
	readContent                // hash every delivered file
)

// An Outcome is how a sync towards one wanted state ended.
type Outcome struct {
	Sum      string   `json:"sum"`
	Asked    int64    `json:"asked"`
	SetAside []string `json:"setAside,omitempty"`
	Unknown  []string `json:"unknown,omitempty"`
	Kept     []string `json:"kept,omitempty" doc:"The agent's files in .knack-sync/kept, from the skills' folder."`
}

// OutcomeOf returns the outcome of a sync towards the state with some sum.
func OutcomeOf(sum string, asked int64, result sandbox.Result) Outcome {
	return Outcome{Sum: sum, Asked: asked, SetAside: result.SetAside, Unknown: result.Unknown, Kept: result.AllKept}
}

// needsCheck reports whether a sandbox's row cannot be believed, so that its content has to be read:
// the last sync did not finish, the agent has moved, or somebody has asked for a check.
func needsCheck(row store.Delivery, t target, request store.Request) bool {
	return row.Dirty || row.Place != t.place() || row.Answered < request.Asked
}

// wantedRevision returns the revision that a sandbox has once it holds the state with some sum.
// Revisions count deliveries and not changes, so a restored database cannot catch up with a sandbox.
func wantedRevision(row store.Delivery, sum string) int64 {
	if row.Sum != sum {
		return row.Delivered + 1
	}
	return row.Delivered
}

// A syncRun is one sync of one sandbox.
type syncRun struct {
	syncer  *Syncer
	state   *registry.State
	target  target
	request store.Request
	wanted  *wantedSet // nil until loadWanted

	row   store.Delivery
	saved store.Delivery // the row as the database has it
}

// sync brings one sandbox up to date. It returns the goal that it worked towards,
// or the zero goal if it could not work that out.
func (s *Syncer) sync(ctx context.Context, agent string, how depth) (goal, error) {
	db, err := s.store(ctx)
	if err != nil {
		return goal{}, err
	}
	release, err := db.Server().Claim(ctx, "sandbox-"+agent)
	if err != nil {
		return goal{}, err
	}
	if release == nil {
		return goal{}, errBusy
	}
	defer release()

	r, err := s.begin(ctx, agent)
	if err != nil {
		return goal{}, err
	}
	if !s.writesTo(r.target) {
		return goal{}, nil
	}

	mustInspect := how != skipIfCurrent || r.needsCheck()
	err = r.loadWanted(ctx, mustInspect)
	if err != nil {
		return goal{}, r.fail(ctx, err)
	}

	g := goal{sum: r.wanted.sum, place: r.target.place(), request: r.request}
	isCurrent := !mustInspect && r.row.Sum == r.wanted.sum
	if r.request.Paused {
		return g, nil
	}
	if isCurrent {
		missing, err := s.missingFrom(ctx, r.state, agent, r.wanted.sum)
		if err == nil && len(missing) == 0 {
			return g, nil
		}
		how = readContent // which meets any error again, and records it
	}
	return g, r.deliver(ctx, how)
}

// begin reads what the database has on an agent's sandbox now.
func (s *Syncer) begin(ctx context.Context, agent string) (*syncRun, error) {
	state, err := s.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}
	db, err := s.store(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := db.Deliveries(ctx, agent)
	if err != nil {
		return nil, err
	}

	row := rows[agent]
	row.Agent = agent
	return &syncRun{
		syncer:  s,
		state:   state,
		target:  s.targetOf(state, agent),
		request: state.Requests[agent],
		row:     row,
		saved:   row,
	}, nil
}

func (r *syncRun) needsCheck() bool {
	return needsCheck(r.row, r.target, r.request)
}

func (r *syncRun) loadWanted(ctx context.Context, reread bool) error {
	wanted, err := r.syncer.wantedBy(ctx, r.state, r.row.Agent, r.target, reread)
	if err != nil {
		return err
	}
	r.wanted = wanted
	return nil
}

// deliver changes the sandbox, and records how that ended.
func (r *syncRun) deliver(ctx context.Context, how depth) error {
	result, err := r.reconcile(ctx, how)
	if result.Workspace != nil {
		r.syncer.mirror(ctx, r.row.Agent, func() sandbox.Workspace { return result.Workspace })
	}
	if err != nil {
		if how == readManifest {
			r.row.Dirty = true // the sandbox may be a new one, and has not been seen
		}
		return r.fail(ctx, err)
	}

	changed := len(result.Placed) > 0 || len(result.Removed) > 0
	return r.succeed(ctx, OutcomeOf(r.wanted.sum, r.request.Asked, result), changed)
}

func (r *syncRun) reconcile(ctx context.Context, how depth) (sandbox.Result, error) {
	// A missing home is made only when somebody has just said that the sandbox is there.
	create := how == readManifest || r.row.Place != r.target.place() || r.row.Answered < r.request.Asked
	box, err := r.syncer.open(ctx, r.target, create)
	if err != nil {
		return sandbox.Result{}, err
	}

	plan, err := r.plan(ctx)
	if err != nil {
		return sandbox.Result{}, err
	}
	if how == readContent {
		plan.Check = true
	}

	r.row.State = stateRunning
	return sandbox.Reconcile(ctx, box, plan, r.fetch)
}

func (r *syncRun) plan(ctx context.Context) (*sandbox.Plan, error) {
	db, err := r.syncer.store(ctx)
	if err != nil {
		return nil, err
	}
	installation, err := db.Installation(ctx)
	if err != nil {
		return nil, err
	}

	return &sandbox.Plan{
		Manifest: sandbox.Manifest{
			Installation: strconv.FormatInt(installation, 36),
			Agent:        r.row.Agent,
			Revision:     wantedRevision(r.row, r.wanted.sum),
			Skills:       r.wanted.skills,
		},
		Keep:      r.wanted.keep,
		Delivered: r.row.Delivered,
		Sent:      r.row.Sent,
		Check:     r.needsCheck(),
		Adopt:     r.request.Adopt > r.row.Answered && r.request.Place == r.target.place(),
	}, nil
}

// fetch is the run's [sandbox.Fetch]. It records the sync as unfinished before the sandbox is changed.
func (r *syncRun) fetch(ctx context.Context, paths []string) (map[string]*tree.Tree, error) {
	trees, err := r.syncer.readWanted(r.wanted, paths)
	if err != nil {
		return nil, err
	}

	r.row.Dirty = true
	r.row.Sent = max(r.row.Sent, wantedRevision(r.row, r.wanted.sum))
	err = r.save(ctx)
	if err != nil {
		return nil, err
	}
	return trees, nil
}

// succeed records that the sandbox has reached an outcome.
func (r *syncRun) succeed(ctx context.Context, outcome Outcome, changed bool) error {
	row := &r.row
	if changed || row.Sum != outcome.Sum {
		r.counters().delivered.Add(1)
	}
	row.Delivered = wantedRevision(*row, outcome.Sum)

	// A remark lasts until the next change. Kept files are named for as long as they are there.
	remark, _ := decodeNote(row.Note)
	if changed || row.Sum != outcome.Sum || r.needsCheck() {
		row.At = time.Now()
		remark = ""
	}
	row.Note = encodeNote(cmp.Or(remarkOn(outcome), remark), outcome.Kept)

	row.Sent = max(row.Sent, row.Delivered)
	row.Sum = outcome.Sum
	row.Place = r.target.place()
	row.Answered = max(row.Answered, outcome.Asked)
	row.Dirty = false
	row.State = stateRunning
	row.Error = ""
	return r.save(ctx)
}

// fail records why a sync failed. It returns that cause, unless the recording fails too.
func (r *syncRun) fail(ctx context.Context, cause error) error {
	r.noteFailure(cause)
	err := r.save(ctx)
	if err != nil {
		return err
	}
	return cause
}

// noteFailure puts a failure into the row. A sandbox that is not running has a state, and no error.
func (r *syncRun) noteFailure(cause error) {
	if state, ok := errors.AsType[sandbox.Dormant](cause); ok {
		r.row.State = string(state)
		r.row.Error = ""
		if state == sandbox.Cold {
			r.row.Dirty = true // a sandbox that has gone comes back empty
		}
		return
	}

	r.row.Dirty = true
	if !r.syncer.isClosed() { // being cut off by Close is not the sandbox's fault
		r.counters().failed.Add(1)
		r.row.Error = text.Shorten(text.Line(cause.Error()), maxStoredError)
	}
}

// save writes the row, if it has changed.
func (r *syncRun) save(ctx context.Context) error {
	if r.row == r.saved {
		return nil
	}
	r.saved = r.row
	return r.syncer.record(ctx, r.row)
}
