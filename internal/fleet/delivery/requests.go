package delivery

import (
	"context"
	"time"

	"github.com/knack/knack/internal/fleet/sandbox"
	"github.com/knack/knack/internal/gate"
)

// How long [Syncer.Ensure] keeps a host waiting for its agent's skills.
const (
	ensureTimeout = time.Minute
	// otherNodeTimeout applies when only another node can reach the sandbox, since that node may be down.
	otherNodeTimeout = ensureTimeout / 10
)

// Recheck makes the next sync of each agent read and repair the content of its sandbox.
func (s *Syncer) Recheck(ctx context.Context, agents ...string) error {
	db, err := s.store(ctx)
	if err != nil {
		return err
	}
	if len(agents) == 0 {
		return nil
	}
	return db.Ask(ctx, agents)
}

// Adopt is like [Syncer.Recheck], and also takes over sandboxes that another database or agent has filled.
func (s *Syncer) Adopt(ctx context.Context, actor gate.Actor, agents ...string) error {
	g, err := s.Gate(ctx)
	if err != nil {
		return err
	}

	places := map[string]string{}
	for _, agent := range agents {
		places[agent] = s.targetOf(s.Registry.Last(), agent).place()
	}
	return g.AdoptSandboxes(ctx, actor, places)
}

// Pause records that the host has paused an agent's sandbox.
// Until [Syncer.Ensure], the provider is not even asked about that sandbox.
func (s *Syncer) Pause(ctx context.Context, agent string) (Status, error) {
	_, err := s.setPaused(ctx, agent, true)
	if err != nil {
		return Status{}, err
	}
	return s.Status(ctx, agent)
}

func (s *Syncer) setPaused(ctx context.Context, agent string, paused bool) (target, error) {
	state, err := s.Registry.Now(ctx)
	if err != nil {
		return target{}, err
	}
	db, err := s.store(ctx)
	if err != nil {
		return target{}, err
	}

	t := s.targetOf(state, agent)
	if !t.exists() {
		return target{}, ErrNoSandbox
	}
	if state.Requests[agent].Paused == paused {
		return t, nil
	}
	return t, db.SetPaused(ctx, agent, paused)
}

// Ensure records that an agent's sandbox is running, and waits for its skills to arrive.
// With fresh, the sandbox's content is read and repaired. A sandbox without knack's manifest
// is treated as fresh whatever the host says.
func (s *Syncer) Ensure(ctx context.Context, agent string, fresh bool) (Status, error) {
	s.reserve(agent, true)
	defer s.reserve(agent, false)

	t, err := s.setPaused(ctx, agent, false)
	if err != nil {
		return Status{}, err
	}

	// Another node hears of this call only through the database.
	onOtherNode := !t.pulls() && !s.writesTo(t)
	if fresh || onOtherNode {
		err = s.Recheck(ctx, agent)
		if err != nil {
			return Status{}, err
		}
	}

	err = s.scan(ctx)
	if err != nil {
		return Status{}, err
	}
	return s.awaitDelivery(ctx, agent, onOtherNode)
}

// awaitDelivery syncs a sandbox, and tries again for as long as waiting can help.
func (s *Syncer) awaitDelivery(ctx context.Context, agent string, onOtherNode bool) (Status, error) {
	began := time.Now()
	for {
		s.syncNow(ctx, agent, began.Add(ensureTimeout))
		status, err := s.Status(ctx, agent)
		if err != nil {
			return Status{}, err
		}

		waited := time.Since(began)
		mayArrive := status.State == string(sandbox.Starting) || onOtherNode && waited <= otherNodeTimeout
		if !status.Pending || !mayArrive || waited > ensureTimeout {
			return status, nil
		}
		time.Sleep(firstRetry)
	}
}
