package delivery

import (
	"cmp"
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

// A sandbox that pulls runs the reconciler itself. These are the three steps that it asks a gateway for.

// An Order is the first.
type Order struct {
	Plan  *sandbox.Plan `json:"plan"`
	Home  string        `json:"home,omitempty"`
	Dir   string        `json:"dir"`
	Sum   string        `json:"sum"`
	Asked int64         `json:"asked"`
	Tag   string        `json:"tag" doc:"Changes whenever there is more to do."`
}

// ErrMoved is an order that is out of date.
var ErrMoved = fault.Conflictf("the agent's skills have changed meanwhile")

func (c *Syncer) beginPull(ctx context.Context, agent string, reread bool) (*run, error) {
	r, state, err := c.begin(ctx, agent)
	if err != nil {
		return nil, err
	} else if !r.site.pulls() {
		return nil, fault.Invalidf("the gateway writes to this agent's %s sandbox itself; to pull instead, an admin runs: knack agent set %s --sandbox pull", r.site.backend, agent)
	}
	r.want, err = c.want(ctx, state, agent, r.site, reread)
	return r, err
}

func tagOf(sum string, s site, request store.Request) string {
	return fmt.Sprintf("%s-%d-%08x", sum, request.Asked, crc32.ChecksumIEEE([]byte(s.place())))
}

// Order waits, until wait ends, for one whose tag is not after.
func (c *Syncer) Order(ctx, wait context.Context, agent, after string) (*Order, error) {
	for after != "" && wait.Err() == nil {
		state, err := c.Registry.State(ctx)
		if err != nil {
			return nil, err
		}
		s := c.site(state, agent)
		if summary, err := c.summary(ctx, state, agent, s); err != nil || tagOf(summary.sum, s, state.Requests[agent]) != after {
			break
		}
		time.Sleep(2 * tick)
	}
	r, err := c.beginPull(ctx, agent, true)
	if err != nil {
		return nil, err
	}
	plan, err := r.plan(ctx)
	return &Order{plan, r.site.Home, r.site.Dir, r.want.sum, r.request.Asked, tagOf(r.want.sum, r.site, r.request)}, err
}

// Parcel returns some of an order's skills.
func (c *Syncer) Parcel(ctx context.Context, agent, sum string, paths []string) ([]byte, error) {
	r, err := c.beginPull(ctx, agent, false)
	if err != nil || r.want.sum != sum {
		return nil, cmp.Or(err, ErrMoved)
	}
	trees, err := r.fetch(ctx, paths)
	if err != nil {
		return nil, err
	}
	return sandbox.Pack(trees)
}

// A Report is the last step.
type Report struct {
	Outcome
	Home      string            `json:"home,omitempty" maxLength:"4096"`
	Error     string            `json:"error,omitempty"`
	Workspace sandbox.Workspace `json:"workspace,omitzero" doc:"The SKILL.md of each of the agent's own folders."`
}

// Report takes a sandbox's word, which can mislead only about that sandbox.
func (c *Syncer) Report(ctx context.Context, agent string, report Report) error {
	r, err := c.beginPull(ctx, agent, false)
	if err != nil {
		return err
	}
	if r.row.State = running; report.Workspace != nil && r.site.backend != "" {
		c.mirror(ctx, agent, report.Workspace.Within)
	}
	if report.Error != "" {
		cause := errors.New(report.Error)
		if err := r.fail(ctx, cause); !errors.Is(err, cause) {
			return err
		}
		return nil
	}
	if db, err := c.store(ctx); err == nil && r.site.backend != "" && report.Home != r.request.Home && !strings.ContainsFunc(report.Home, unicode.IsControl) {
		_ = db.SetPulledHome(ctx, agent, report.Home) // or the next report does
	}
	report.Asked, report.Sum = min(report.Asked, r.request.Asked), text.Line(text.Shorten(report.Sum, 64))
	return r.succeed(ctx, report.Outcome, false)
}
