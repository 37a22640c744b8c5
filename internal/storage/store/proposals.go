package store

import (
	"context"
	"strings"
	"time"

	"github.com/knack/knack/internal/text/fault"
)

// What has become of a proposal.
const (
	Pending  = "pending"
	Approved = "approved"
	Rejected = "rejected"
)

// A Proposal is a write that waits for a person. Its trees are archives' IDs.
type Proposal struct {
	ID        int64
	Time      time.Time
	Agent     string
	Name      string
	Shelf     string // where the skill goes
	Path      string // in the shelf
	Record    string // the name of its receipt
	Old       string // what that path held
	Base      string // what was edited, on any shelf
	New       string // the result
	BaseTrust string // "" unless the base is a third party's
	Cautions  []string
	Status    string
}

// ErrTooManyProposals refuses a proposal from an agent that has as many pending as it may.
var ErrTooManyProposals = fault.Invalidf("too many proposals")

// Propose returns the ID of a new proposal, or of a pending one that says the same. It fails with
// [ErrTooManyProposals] if the agent has maxPending already.
func (w Writer) Propose(ctx context.Context, p Proposal, maxPending int64) (id int64, err error) {
	err = w.change(ctx, func(tx *transaction) {
		tx.exec(`UPDATE counters SET value = value WHERE name = 'proposals'`) // other proposers wait here

		id = tx.number(`SELECT COALESCE(MAX(id), 0) FROM proposals
			WHERE status = $1 AND agent = $2 AND shelf = $3 AND path = $4 AND base_tree = $5 AND new_tree = $6`,
			Pending, p.Agent, p.Shelf, p.Path, p.Base, p.New)
		if id != 0 {
			return
		}

		pending := tx.number(`SELECT COUNT(*) FROM proposals WHERE status = $1 AND agent = $2`, Pending, p.Agent)
		if pending >= maxPending {
			tx.fail(ErrTooManyProposals)
			return
		}

		id = tx.next("proposals")
		tx.exec(`INSERT INTO proposals (`+proposalColumns+`)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
			id, p.Time.UnixMilli(), p.Agent, p.Name, p.Shelf, p.Path, p.Record,
			p.Old, p.Base, p.New, p.BaseTrust, strings.Join(p.Cautions, "\n"), Pending)
	})
	return id, err
}

const proposalColumns = `id, at, agent, name, shelf, path, record,
	old_tree, base_tree, new_tree, base_trust, cautions, status`

// Proposals returns the proposal with an ID, or for 0 all of them, the earliest first.
func (s *Store) Proposals(ctx context.Context, id int64) ([]Proposal, error) {
	const query = `SELECT ` + proposalColumns + ` FROM proposals WHERE CAST($1 AS BIGINT) = 0 OR id = $1 ORDER BY id`
	type row struct {
		Proposal
		cautions string // one to a line
	}
	fields := func(r *row) []any {
		return []any{
			&r.ID, (*millis)(&r.Time), &r.Agent, &r.Name, &r.Shelf, &r.Path, &r.Record,
			&r.Old, &r.Base, &r.New, &r.BaseTrust, &r.cautions, &r.Status,
		}
	}
	found, err := rows(ctx, s, fields, query, id)
	if err != nil {
		return nil, err
	}

	all := make([]Proposal, len(found))
	for i, r := range found {
		all[i] = r.Proposal
		all[i].Cautions = strings.FieldsFunc(r.cautions, func(c rune) bool { return c == '\n' })
	}
	return all, nil
}

// ErrNoProposal is the error for an ID that no proposal has.
var ErrNoProposal = fault.NotFoundf("there is no such proposal")

// Proposal returns the proposal with an ID, whichever agent made it.
func (s *Store) Proposal(ctx context.Context, id int64) (Proposal, error) {
	if id < 1 {
		return Proposal{}, ErrNoProposal
	}
	found, err := s.Proposals(ctx, id)
	if err != nil {
		return Proposal{}, err
	}
	if len(found) == 0 {
		return Proposal{}, ErrNoProposal
	}
	return found[0], nil
}

// Reject closes a pending proposal.
func (w Writer) Reject(ctx context.Context, id int64) error {
	return w.change(ctx, func(tx *transaction) { tx.decide(id, Rejected) })
}

// decide gives a proposal its final status. It fails the transaction unless the proposal is still pending.
func (t *transaction) decide(id int64, status string) {
	decided := t.exec(`UPDATE proposals SET status = $1 WHERE id = $2 AND status = $3`, status, id, Pending)
	if decided == 0 {
		t.fail(fault.Conflictf("proposal %d has been decided already", id))
	}
}
