package gate

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// MostPending is how many proposals of one agent may wait.
const MostPending = 100

// Propose stores an agent's save for a person to decide, and returns the proposal's ID.
// Base is what was edited, and may be nil.
func (g *Gate) Propose(ctx context.Context, actor Actor, p store.Proposal, base, files *tree.Tree) (int64, error) {
	if actor.role != agentRole || actor.agent != p.Agent {
		return 0, fault.Forbiddenf("only %s can propose its own skills", p.Agent)
	}
	err := g.Reaches(actor, g.Shelf(p.Shelf))
	if err != nil {
		return 0, err
	}

	var id int64
	record := func() (err error) {
		id, err = g.audited(ctx, actor, "propose", p.Agent+": proposed "+p.Name).Propose(ctx, p, MostPending)
		return err
	}
	err = g.archiveAndRecord(ctx, record, base, files)
	return id, err
}

// A ProposalCheck returns the change that carries a proposal out, or nil if the shelf has the
// proposed files already.
type ProposalCheck func(Operation, store.Proposal) (*Checked, error)

// Approve commits a pending proposal. It calls check once no rival can decide the proposal any more.
func (g *Gate) Approve(ctx context.Context, actor Actor, id int64, check ProposalCheck) (int64, error) {
	p, release, err := g.claimProposal(ctx, actor, id)
	if err != nil {
		return 0, err
	}
	defer release()

	op := g.Begin(actor, g.Shelf(p.Shelf), approve)
	err = op.Permit(ctx)
	if err != nil {
		return 0, err
	}
	checked, err := check(op, p)
	if err != nil {
		return 0, err
	}

	effects := store.Effects{Approves: id}
	if checked == nil {
		return 0, g.audited(ctx, actor, "approve", describeProposal(p)).Apply(ctx, effects)
	}
	// History names the model that wrote the text, and the audit log the person who approved it.
	return op.commit(ctx, shelf.Intent{Actor: Agent(p.Agent).name}, effects, []*Checked{checked})
}

// Reject closes a pending proposal.
func (g *Gate) Reject(ctx context.Context, actor Actor, id int64) error {
	p, release, err := g.claimProposal(ctx, actor, id)
	if err != nil {
		return err
	}
	defer release()

	// A crash can cut an approval off after its files were saved.
	now, err := g.Reader(g.Shelf(p.Shelf)).Stat(p.Path, p.Record)
	if err == nil && now.Tree == p.New && now.Authored != nil && now.Authored.Approved {
		saved := fault.Conflictf("%s has been saved as proposal %d says; approve the proposal to close it", p.Name, id)
		return fault.Hintf(saved, "'knack history %s' shows what to undo", p.Name)
	}
	return g.audited(ctx, actor, "reject", describeProposal(p)).Reject(ctx, id)
}

func describeProposal(p store.Proposal) string {
	return fmt.Sprintf("%d, of %s for %s", p.ID, p.Name, p.Agent)
}

// deciding keeps this process's decisions apart. The database's claim only keeps other processes out.
var deciding sync.Mutex

// claimProposal returns a pending proposal, which nobody else can decide until release is called.
// A folder cannot change in one transaction with the proposal's row, so a lock has to order them.
func (g *Gate) claimProposal(ctx context.Context, actor Actor, id int64) (p store.Proposal, release func(), err error) {
	deciding.Lock()
	unclaim, err := g.claim(ctx, "proposals")
	if err != nil {
		deciding.Unlock()
		return p, nil, err
	}
	release = func() {
		unclaim()
		deciding.Unlock()
	}

	p, err = g.pendingProposal(ctx, actor, id)
	if err != nil {
		release()
		return p, nil, err
	}
	return p, release, nil
}

func (g *Gate) pendingProposal(ctx context.Context, actor Actor, id int64) (store.Proposal, error) {
	p, err := g.store.Proposal(ctx, id)
	if err != nil {
		return p, err
	}
	err = requireOwner(actor, p.Agent, "decide its proposals")
	if err != nil {
		return p, err
	}
	if p.Status != store.Pending {
		return p, fault.Conflictf("proposal %d has been %s already", id, p.Status)
	}
	return p, g.Settle(ctx, g.Shelf(p.Shelf))
}

// claim waits for a lock that the database holds among processes.
func (g *Gate) claim(ctx context.Context, name string) (release func(), err error) {
	const pause = 10 * time.Millisecond

	for {
		release, err := g.store.Server().Claim(ctx, name)
		if release != nil || err != nil {
			return release, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}
