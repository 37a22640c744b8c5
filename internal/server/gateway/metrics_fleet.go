package gateway

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/fleet/delivery"
)

// No label here names an agent or a skill, so the number of series does not grow with the fleet.

// sandboxCountTimeout keeps the other metrics coming while the database is away.
const sandboxCountTimeout = 2 * time.Second

func (g *Gateway) writeFleetMetrics(ctx context.Context, w io.Writer) {
	a := g.Service.App
	set := metrics.NewSet()
	count := func(name string, value uint64) { set.NewCounter(name).Set(value) }

	tiers := []catalog.Tier{catalog.Assigned, catalog.Project, catalog.Private, catalog.Commons, catalog.Bundled}
	for _, tier := range tiers {
		count(fmt.Sprintf(`knack_loads_total{tier=%q}`, tier), a.Usage.Total(tier))
	}

	pushed, pulled := a.Syncer.Totals()
	count(`knack_deliveries_total{mode="push",result="delivered"}`, pushed.Delivered)
	count(`knack_deliveries_total{mode="push",result="failed"}`, pushed.Failed)
	count(`knack_deliveries_total{mode="pull",result="delivered"}`, pulled.Delivered)
	count(`knack_deliveries_total{mode="pull",result="failed"}`, pulled.Failed)

	rollouts := a.Rollouts.Totals()
	count(`knack_rollout_turns_total{version="old",result="passed"}`, rollouts.OldPassed)
	count(`knack_rollout_turns_total{version="old",result="failed"}`, rollouts.OldFailed)
	count(`knack_rollout_turns_total{version="new",result="passed"}`, rollouts.NewPassed)
	count(`knack_rollout_turns_total{version="new",result="failed"}`, rollouts.NewFailed)
	count(`knack_rollout_auto_aborts_total`, rollouts.AutoAborts)
	set.NewGauge("knack_rollouts", nil).Set(float64(len(a.Registry.Last().Rollouts())))

	g.addSandboxGauges(ctx, set)
	set.WritePrometheus(w)
}

// addSandboxGauges adds nothing if the sandboxes cannot be counted, since a zero would say that none is failing.
func (g *Gateway) addSandboxGauges(ctx context.Context, set *metrics.Set) {
	ctx, cancel := context.WithTimeout(ctx, sandboxCountTimeout)
	defer cancel()

	// The count may be waiting for a check that others share, and which no one caller can cut short.
	counted := make(chan delivery.Healths, 1)
	go func() {
		healths, _ := g.Service.App.Syncer.Healths(ctx) // nil after an error
		counted <- healths
	}()

	var healths delivery.Healths
	select {
	case healths = <-counted:
	case <-ctx.Done():
	}
	if healths == nil || ctx.Err() != nil {
		return
	}

	var tally delivery.Tally
	for _, health := range healths {
		tally.Add(health)
	}
	set.NewGauge(`knack_sandboxes{state="in-sync"}`, nil).Set(float64(tally.InSync))
	set.NewGauge(`knack_sandboxes{state="pending"}`, nil).Set(float64(tally.Pending))
	set.NewGauge(`knack_sandboxes{state="failing"}`, nil).Set(float64(tally.Failing))
}
