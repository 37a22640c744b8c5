package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/store"
)

// A ProposalsInput chooses proposals.
type ProposalsInput struct {
	Paging
	Agent string `query:"agentId" doc:"For an admin, by default every agent."`
	All   bool   `query:"all" doc:"With those that have been decided."`
}

func (p *ProposalsInput) agent() string { return p.Agent }

// ListProposals is the earliest first.
var ListProposals = &Route[ProposalsInput, []*learn.Proposal]{"list-proposals", "GET", "/api/proposals", Owner, "List what agents want to save",
	func(ctx context.Context, c *Call, in *ProposalsInput) ([]*learn.Proposal, error) {
		found, err := c.App.Proposals(ctx, func(p store.Proposal) bool {
			return (in.All || p.Status == store.Pending) && (p.Agent == c.Agent || in.Agent == "" && c.Caller.Role == Admin)
		})
		if err != nil {
			return nil, err
		}
		return page(c, in.Paging, found, func(p *learn.Proposal) string { return fmt.Sprintf("%019d", p.ID) })
	}}

// A ProposalInput names one.
type ProposalInput struct {
	ID int64 `path:"id"`
}

// proposal treats another agent's as one that does not exist.
func (c *Call) proposal(ctx context.Context, id int64) (*learn.Proposal, *learn.Author, error) {
	p, author, err := c.App.Proposal(ctx, id)
	if errors.Is(err, learn.ErrNoProposal) || err == nil && c.Caller.Role != Admin && p.Agent != c.Agent {
		return nil, nil, Errorf(http.StatusNotFound, "there is no proposal %d; 'knack proposals' lists them", id)
	}
	return p, author, err
}

// GetProposal has its diff.
var GetProposal = &Route[ProposalInput, *learn.Proposal]{"get-proposal", "GET", "/api/proposals/{id}", Owner, "Get one",
	func(ctx context.Context, c *Call, in *ProposalInput) (*learn.Proposal, error) {
		p, _, err := c.proposal(ctx, in.ID)
		return p, err
	}}

// A Decision is what became of a proposal.
type Decision struct {
	ID      int64    `json:"id"`
	Name    string   `json:"name,omitempty"`
	Status  string   `json:"status"`
	Path    string   `json:"path,omitempty"`
	History int64    `json:"history,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Error   string   `json:"error,omitempty"`
}

// The routes that decide.
var (
	Approve = &Route[ProposalInput, Decision]{"approve-proposal", "POST", "/api/proposals/{id}/approve", Owner, "Save what was proposed", deciding(store.Approved)}
	Reject  = &Route[ProposalInput, Decision]{"reject-proposal", "POST", "/api/proposals/{id}/reject", Owner, "Turn it down", deciding(store.Rejected)}
)

func deciding(status string) func(context.Context, *Call, *ProposalInput) (Decision, error) {
	return func(ctx context.Context, c *Call, in *ProposalInput) (Decision, error) {
		p, author, err := c.proposal(ctx, in.ID)
		if err != nil {
			return Decision{}, err
		}
		d := Decision{ID: p.ID, Name: p.Name, Status: status}
		if c.did("%d, of %s for %s", p.ID, p.Name, p.Agent); status == store.Rejected {
			return d, author.Reject(ctx, p.ID)
		}
		outcome, err := author.Approve(ctx, p.ID)
		if err == nil {
			d.Path, d.History, d.Notes = outcome.Path, outcome.History, p.Notes
		}
		return d, err
	}
}
