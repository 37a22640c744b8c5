package delivery

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"
	"unicode"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A sandbox that pulls runs the reconciler itself, and asks a gateway for three things in turn:
// its plan (Order), the skills that it lacks (Parcel), and to record the result (Report).

const (
	orderPollInterval = 2 * tick
	maxReportedSum    = 64
)

// ErrStaleOrder is returned when skills are requested for an [Order] that is out of date.
var ErrStaleOrder = fault.Conflictf("the agent's skills have changed meanwhile")

// An Order tells a sandbox that pulls what it should hold, and where.
type Order struct {
	Plan  *sandbox.Plan `json:"plan"`
	Home  string        `json:"home,omitempty"`
	Dir   string        `json:"dir"`
	Sum   string        `json:"sum"`
	Asked int64         `json:"asked"`
	Tag   string        `json:"tag" doc:"Changes whenever there is more to do."`
}

// A Report is how a sandbox that pulls says that its sync ended.
type Report struct {
	Outcome
	Home      string            `json:"home,omitempty" maxLength:"4096"`
	Error     string            `json:"error,omitempty"`
	Workspace sandbox.Workspace `json:"workspace,omitzero" doc:"The SKILL.md of each of the agent's own folders."`
}

// Order returns an agent's current order. If after is the tag of an earlier order, it first waits
// until the tag changes or wait ends.
func (s *Syncer) Order(ctx, wait context.Context, agent, after string) (*Order, error) {
	if after != "" {
		err := s.awaitNewTag(ctx, wait, agent, after)
		if err != nil {
			return nil, err
		}
	}

	r, err := s.beginPull(ctx, agent, true)
	if err != nil {
		return nil, err
	}
	plan, err := r.plan(ctx)
	if err != nil {
		return nil, err
	}
	return &Order{
		Plan:  plan,
		Home:  r.target.Home,
		Dir:   r.target.Dir,
		Sum:   r.wanted.sum,
		Asked: r.request.Asked,
		Tag:   tagOf(r.wanted.sum, r.target, r.request),
	}, nil
}

func (s *Syncer) awaitNewTag(ctx, wait context.Context, agent, old string) error {
	for wait.Err() == nil {
		state, err := s.Registry.State(ctx)
		if err != nil {
			return err
		}

		// After an error the sum is empty, so the tag differs, and Order meets the error again.
		t := s.targetOf(state, agent)
		summary, _ := s.summarize(ctx, state, agent, t)
		if tagOf(summary.sum, t, state.Requests[agent]) != old {
			break
		}
		time.Sleep(orderPollInterval)
	}
	return nil
}

func tagOf(sum string, t target, request store.Request) string {
	return fmt.Sprintf("%s-%d-%08x", sum, request.Asked, crc32.ChecksumIEEE([]byte(t.place())))
}

// beginPull starts a run for one of the three steps, and refuses a sandbox that a gateway writes to.
func (s *Syncer) beginPull(ctx context.Context, agent string, reread bool) (*syncRun, error) {
	r, err := s.begin(ctx, agent)
	if err != nil {
		return nil, err
	}
	if !r.target.pulls() {
		return nil, fault.Invalidf("the gateway writes to this agent's %s sandbox itself; "+
			"to pull instead, an admin runs: knack agent set %s --sandbox pull", r.target.backend, agent)
	}

	err = r.loadWanted(ctx, reread)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Parcel returns an archive of the skills at some paths of the order that has a sum.
func (s *Syncer) Parcel(ctx context.Context, agent, sum string, paths []string) ([]byte, error) {
	r, err := s.beginPull(ctx, agent, false)
	if err != nil {
		return nil, err
	}
	if r.wanted.sum != sum {
		return nil, ErrStaleOrder
	}

	trees, err := r.fetch(ctx, paths)
	if err != nil {
		return nil, err
	}
	return sandbox.Pack(trees)
}

// Report records what a sandbox says of its own sync. A false report can mislead only about that sandbox.
func (s *Syncer) Report(ctx context.Context, agent string, report Report) error {
	r, err := s.beginPull(ctx, agent, false)
	if err != nil {
		return err
	}

	r.row.State = stateRunning
	if report.Workspace != nil && r.target.exists() {
		s.mirror(ctx, agent, report.Workspace.WithinLimits)
	}
	if report.Error != "" {
		r.noteFailure(errors.New(report.Error))
		return r.save(ctx)
	}

	r.recordHome(ctx, report.Home)
	report.Asked = min(report.Asked, r.request.Asked)
	report.Sum = text.Line(text.Shorten(report.Sum, maxReportedSum))
	return r.succeed(ctx, report.Outcome, false)
}

// recordHome stores the home that a sandbox reports. If that fails, the next report tries again.
func (r *syncRun) recordHome(ctx context.Context, home string) {
	if !r.target.exists() || home == r.request.Home || strings.ContainsFunc(home, unicode.IsControl) {
		return
	}

	db, err := r.syncer.store(ctx)
	if err != nil {
		return
	}
	_ = db.SetPulledHome(ctx, r.row.Agent, home)
}
