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
	ID                  int64
	Time                time.Time
	Agent, Name         string
	Shelf, Path, Record string // where it goes, and the name of its receipt
	Old                 string // what that path held
	Base, New           string // what was edited, on any shelf, and the result
	BaseTrust           string // "" unless the base is a stranger's
	Cautions            []string
	Status              string
}

// ErrTooManyProposals is an agent that has its fill of pending ones.
var ErrTooManyProposals = fault.Invalidf("too many proposals")

// Propose returns the ID of a new proposal, or of a pending one that says the same.
func (w Writer) Propose(ctx context.Context, p Proposal, most int64) (id int64, err error) {
	err = w.change(ctx, func(tx *transaction) {
		tx.exec(`UPDATE counters SET value = value WHERE name = 'proposals'`) // rivals wait here
		if id = tx.number(`SELECT COALESCE(MAX(id), 0) FROM proposals WHERE status = $1 AND agent = $2 AND shelf = $3 AND path = $4
			AND base_tree = $5 AND new_tree = $6`, Pending, p.Agent, p.Shelf, p.Path, p.Base, p.New); id != 0 {
			return
		}
		if tx.number(`SELECT COUNT(*) FROM proposals WHERE status = $1 AND agent = $2`, Pending, p.Agent) >= most {
			tx.err = ErrTooManyProposals
		}
		id = tx.next("proposals")
		tx.exec(`INSERT INTO proposals (id, at, agent, name, shelf, path, record, old_tree, base_tree, new_tree, base_trust, cautions, status)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`, id, p.Time.UnixMilli(), p.Agent, p.Name,
			p.Shelf, p.Path, p.Record, p.Old, p.Base, p.New, p.BaseTrust, strings.Join(p.Cautions, "\n"), Pending)
	})
	return id, err
}

// Proposals returns the one with an ID, or for 0 all, the earliest first.
func (s *Store) Proposals(ctx context.Context, id int64) ([]Proposal, error) {
	type row struct {
		Proposal
		cautions string
	}
	found, err := rows(ctx, s, func(r *row) []any {
		return []any{&r.ID, (*millis)(&r.Time), &r.Agent, &r.Name, &r.Shelf, &r.Path, &r.Record, &r.Old, &r.Base, &r.New, &r.BaseTrust, &r.cautions, &r.Status}
	}, `SELECT id, at, agent, name, shelf, path, record, old_tree, base_tree, new_tree, base_trust, cautions, status
		FROM proposals WHERE CAST($1 AS BIGINT) = 0 OR id = $1 ORDER BY id`, id)
	all := make([]Proposal, len(found))
	for i, r := range found {
		r.Cautions = strings.FieldsFunc(r.cautions, func(r rune) bool { return r == '\n' })
		all[i] = r.Proposal
	}
	return all, err
}

// ErrNoProposal is an ID that no proposal has.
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

// decide fails the transaction unless the proposal is still pending.
func (t *transaction) decide(id int64, status string) {
	decided := t.exec(`UPDATE proposals SET status = $1 WHERE id = $2 AND status = $3`, status, id, Pending)
	if t.err == nil && decided == 0 {
		t.err = fault.Conflictf("proposal %d has been decided already", id)
	}
}
