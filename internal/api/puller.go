package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/format/tree"
)

// A Puller keeps the sandbox that it runs in, with a gateway's help.
type Puller struct {
	Client *Client
	Scoped
	// Home is the one that was asked for, or "". UserHome is for an agent whose settings name none either.
	Home, UserHome string

	last *delivery.Order // of a pull that went well
}

// Pulled is what one pull did.
type Pulled struct {
	Path     string `json:"path"`
	Revision int64  `json:"revision"`
	Skills   int    `json:"skills"`
	sandbox.Result
}

// Pull syncs once. After one that went well, it first waits a while for a change.
//
// A conflict means that the agent's skills changed during the pull, so it starts again. It pauses
// for longer each time, and in the end gives up, so that a busy gateway is not made busier.
func (p *Puller) Pull(ctx context.Context) (Pulled, error) {
	const firstPause, longestPause = 50 * time.Millisecond, 4 * time.Second

	for pause := firstPause; ; pause *= 2 {
		pulled, err := p.try(ctx)
		if err == nil || ErrorOf(err).Status != http.StatusConflict || pause > longestPause {
			return pulled, err
		}

		select {
		case <-ctx.Done():
			return pulled, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (p *Puller) try(ctx context.Context) (Pulled, error) {
	last := cmp.Or(p.last, &delivery.Order{Asked: -1})
	p.last = nil
	prompt, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	order, err := GetOrder.Call(prompt, p.Client, OrderInput{p.Scoped, last.Tag})
	if err != nil {
		return Pulled{}, err
	} else if order == nil || order.Plan == nil || order.Plan.Skills == nil || order.Plan.Installation == "" {
		return Pulled{}, errors.New("the answer is not a knack gateway's order; check --server")
	}
	box := sandbox.Folder{Home: cmp.Or(p.Home, order.Home, p.UserHome), Dir: order.Dir}
	if box.Home == "" {
		return Pulled{}, errors.New("there is no home to pull into; give --home")
	} else if err := cmp.Or(sandbox.CheckDir(box.Dir), os.MkdirAll(box.Home, 0o755)); err != nil {
		return Pulled{}, err
	}
	ctx, cancel = context.WithTimeout(ctx, sandbox.SyncTimeout)
	defer cancel()
	order.Plan.Check = order.Plan.Check || order.Asked != last.Asked // another copy of the sandbox may have answered first
	result, err := sandbox.Reconcile(ctx, box, order.Plan, func(ctx context.Context, paths []string) (map[string]*tree.Tree, error) {
		parcel, err := GetParcel.Call(ctx, p.Client, ParcelInput{p.Scoped, ParcelRequest{order.Sum, paths}})
		if err != nil {
			return nil, err
		}
		return sandbox.Unpack(parcel.Archive)
	})
	report := delivery.Report{Outcome: delivery.OutcomeOf(order.Sum, order.Asked, result), Workspace: result.Workspace}
	if report.Home, _ = filepath.Abs(box.Home); err != nil { // it has been made
		report.Error = err.Error()
	}
	_, reportErr := ReportPull.Call(ctx, p.Client, PullReport{p.Scoped, report})
	if err = cmp.Or(err, reportErr); err == nil {
		p.last = order
	}
	return Pulled{filepath.Join(box.Home, box.Dir), order.Plan.Revision, len(order.Plan.Skills), result}, err
}
