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

// A Puller keeps the skills of the sandbox that it runs in up to date with a gateway.
type Puller struct {
	Client *Client
	Scoped
	// Home is the folder to pull into, or "" for the home that the agent's settings name.
	Home string
	// UserHome is used if neither Home nor the agent's settings name a folder.
	UserHome string

	last *delivery.Order // the order of the last pull, if that went well
}

// Pulled is what one pull did.
type Pulled struct {
	Path     string `json:"path"`
	Revision int64  `json:"revision"`
	Skills   int    `json:"skills"`
	sandbox.Result
}

// Pull syncs once. After a pull that went well, it first waits a while for a change. A conflict means that the
// agent's skills changed during the pull, so Pull starts again. It pauses for longer each time, and in the end
// gives up, so that a busy gateway is not made busier.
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

// try makes one attempt at a pull, and reports to the gateway how it ended.
func (p *Puller) try(ctx context.Context) (Pulled, error) {
	last := p.last
	if last == nil {
		last = &delivery.Order{Asked: -1} // no order has this count, so the files are checked
	}
	p.last = nil

	order, err := p.nextOrder(ctx, last.Tag)
	if err != nil {
		return Pulled{}, err
	}
	folder, err := p.prepareFolder(order)
	if err != nil {
		return Pulled{}, err
	}
	if order.Asked != last.Asked {
		// A check was asked for since the last pull, and another copy of the sandbox may have answered first.
		order.Plan.Check = true
	}

	ctx, cancel := context.WithTimeout(ctx, sandbox.SyncTimeout)
	defer cancel()
	result, syncErr := sandbox.Reconcile(ctx, folder, order.Plan, p.fetcher(order))
	pulled := Pulled{
		Path:     filepath.Join(folder.Home, folder.Dir),
		Revision: order.Plan.Revision,
		Skills:   len(order.Plan.Skills),
		Result:   result,
	}

	report := delivery.Report{Outcome: delivery.OutcomeOf(order.Sum, order.Asked, result), Workspace: result.Workspace}
	report.Home, _ = filepath.Abs(folder.Home) // the folder has just been made, so its path resolves
	if syncErr != nil {
		report.Error = syncErr.Error()
	}
	_, err = ReportPull.Call(ctx, p.Client, PullReport{Scoped: p.Scoped, Body: report})
	if syncErr != nil {
		return pulled, syncErr
	}
	if err != nil {
		return pulled, err
	}

	p.last = order
	return pulled, nil
}

// nextOrder asks what the sandbox should hold. Given the last order's tag, the gateway first waits for a change.
func (p *Puller) nextOrder(ctx context.Context, after string) (*delivery.Order, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()

	order, err := GetOrder.Call(ctx, p.Client, OrderInput{Scoped: p.Scoped, After: after})
	if err != nil {
		return nil, err
	}
	if order == nil || order.Plan == nil || order.Plan.Skills == nil || order.Plan.Installation == "" {
		return nil, errors.New("the answer is not a knack gateway's order; check --server")
	}
	return order, nil
}

// prepareFolder returns the folder that an order's skills go to, and creates its home.
func (p *Puller) prepareFolder(order *delivery.Order) (sandbox.Folder, error) {
	folder := sandbox.Folder{Home: cmp.Or(p.Home, order.Home, p.UserHome), Dir: order.Dir}
	if folder.Home == "" {
		return sandbox.Folder{}, errors.New("there is no home to pull into; give --home")
	}
	if err := sandbox.CheckDir(folder.Dir); err != nil {
		return sandbox.Folder{}, err
	}
	return folder, os.MkdirAll(folder.Home, 0o755)
}

// fetcher returns a function that downloads some of an order's skills.
func (p *Puller) fetcher(order *delivery.Order) sandbox.Fetch {
	return func(ctx context.Context, paths []string) (map[string]*tree.Tree, error) {
		in := ParcelInput{Scoped: p.Scoped, Body: ParcelRequest{Sum: order.Sum, Paths: paths}}
		parcel, err := GetParcel.Call(ctx, p.Client, in)
		if err != nil {
			return nil, err
		}
		return sandbox.Unpack(parcel.Archive)
	}
}
