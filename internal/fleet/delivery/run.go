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

// A run is one sync of one sandbox.
type run struct {
	*Syncer
	site    site
	request store.Request
	row     store.Delivery
	saved   store.Delivery
	want    *want
}

// begin reads the database as it is now. Work out what is wanted next.
func (c *Syncer) begin(ctx context.Context, agent string) (*run, *registry.State, error) {
	state, err := c.Registry.Now(ctx)
	db, dbErr := c.store(ctx)
	if err = cmp.Or(err, dbErr); err != nil {
		return nil, nil, err
	}
	rows, err := db.Deliveries(ctx, agent)
	row := rows[agent]
	row.Agent = agent
	return &run{Syncer: c, site: c.site(state, agent), request: state.Requests[agent], row: row, saved: row}, state, err
}

// isDoubted reports whether a sandbox's content has to be read.
func isDoubted(row store.Delivery, s site, request store.Request) bool {
	return row.Dirty || row.Place != s.place() || row.Answered < request.Asked
}

// wantedRevision counts deliveries and not changes, so a restored database cannot catch up with a sandbox.
func wantedRevision(row store.Delivery, sum string) int64 {
	if row.Sum != sum {
		return row.Delivered + 1
	}
	return row.Delivered
}

func (r *run) plan(ctx context.Context) (*sandbox.Plan, error) {
	db, err := r.store(ctx)
	if err != nil {
		return nil, err
	}
	id, err := db.Installation(ctx)
	return &sandbox.Plan{
		Manifest: sandbox.Manifest{Installation: strconv.FormatInt(id, 36), Agent: r.row.Agent, Revision: wantedRevision(r.row, r.want.sum), Skills: r.want.skills},
		Keep:     r.want.keep, Delivered: r.row.Delivered, Sent: r.row.Sent,
		Check: isDoubted(r.row, r.site, r.request), Adopt: r.request.Adopt > r.row.Answered && r.request.Place == r.site.place(),
	}, err
}

func (r *run) save(ctx context.Context) (err error) {
	if r.row != r.saved {
		err, r.saved = r.record(ctx, r.row), r.row
	}
	return err
}

// fetch is a [sandbox.Fetch].
func (r *run) fetch(ctx context.Context, paths []string) (map[string]*tree.Tree, error) {
	trees, err := r.trees(r.want, paths)
	if err != nil {
		return nil, err
	}
	r.row.Dirty, r.row.Sent = true, max(r.row.Sent, wantedRevision(r.row, r.want.sum))
	return trees, r.save(ctx)
}

const running = "running"

// An Outcome is how a sync of some wanted state ended.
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

func (r *run) succeed(ctx context.Context, o Outcome, changed bool) error {
	row := &r.row
	row.Delivered = wantedRevision(*row, o.Sum)

	// A remark lasts until the next change. Kept files are named for as long as they are there.
	remark, _ := decodeNote(row.Note)
	if changed || row.Sum != o.Sum || isDoubted(*row, r.site, r.request) {
		row.At = time.Now()
		remark = ""
	}
	row.Note = encodeNote(cmp.Or(remarkOn(o), remark), o.Kept)

	row.Sent = max(row.Sent, row.Delivered)
	row.Sum = o.Sum
	row.Place = r.site.place()
	row.Answered = max(row.Answered, o.Asked)
	row.Dirty = false
	row.State = running
	row.Error = ""
	return r.save(ctx)
}

// fail flags a sandbox, unless it only sleeps.
func (r *run) fail(ctx context.Context, cause error) error {
	if state, dormant := errors.AsType[sandbox.Dormant](cause); dormant {
		// One that has gone comes back empty.
		r.row.State, r.row.Error, r.row.Dirty = string(state), "", r.row.Dirty || state == sandbox.Cold
	} else if r.row.Dirty = true; r.life.Err() == nil {
		r.row.Error = text.Shorten(text.Line(cause.Error()), 1000)
	}
	return cmp.Or(r.save(ctx), cause)
}

var errBusy = errors.New("another process is syncing that sandbox")

// A mood is how hard a sync looks at a sandbox that is not pending.
type mood int

const (
	trusting mood = iota
	looking       // at its manifest, since the host says that it runs
	checking      // its content
)

// sync returns the goal that it worked towards, or the zero one if it could not tell.
func (c *Syncer) sync(ctx context.Context, agent string, m mood) (goal, error) {
	db, err := c.store(ctx)
	if err != nil {
		return goal{}, err
	}
	release, err := db.Server().Claim(ctx, "sandbox-"+agent)
	if release == nil {
		return goal{}, cmp.Or(err, errBusy)
	}
	defer release()
	r, state, err := c.begin(ctx, agent)
	if err != nil || !c.reaches(r.site) {
		return goal{}, err
	}
	doubted := isDoubted(r.row, r.site, r.request)
	if r.want, err = c.want(ctx, state, agent, r.site, doubted || m != trusting); err != nil {
		return goal{}, r.fail(ctx, err)
	}
	g := goal{r.want.sum, r.site.place(), r.request}
	if r.request.Paused || m == trusting && !doubted && r.row.Sum == r.want.sum {
		return g, nil
	}
	result, err := r.reconcile(ctx, m)
	if result.Workspace != nil {
		c.mirror(ctx, agent, func() sandbox.Workspace { return result.Workspace })
	}
	if err != nil {
		r.row.Dirty = r.row.Dirty || m == looking // it may be fresh, and has not been seen
		return g, r.fail(ctx, err)
	}
	return g, r.succeed(ctx, OutcomeOf(g.sum, g.Asked, result), len(result.Placed)+len(result.Removed) > 0)
}

func (r *run) reconcile(ctx context.Context, m mood) (sandbox.Result, error) {
	box, err := r.open(ctx, r.site, m == looking || r.row.Place != r.site.place() || r.row.Answered < r.request.Asked)
	if err != nil {
		return sandbox.Result{}, err
	}
	plan, err := r.plan(ctx)
	if err != nil {
		return sandbox.Result{}, err
	}
	r.row.State, plan.Check = running, plan.Check || m == checking
	return sandbox.Reconcile(ctx, box, plan, r.fetch)
}
