package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/store"
)

// A ProposalsInput chooses proposals.
type ProposalsInput struct {
	Paging
	Agent string `query:"agentId" doc:"For an admin, by default every agent."`
	All   bool   `query:"all" doc:"With those that have been decided."`
}

func (p *ProposalsInput) agent() string { return p.Agent }

// ListProposals is the earliest first.
var ListProposals = define(&Route[ProposalsInput, []*learn.Proposal]{
	ID:      "list-proposals",
	Method:  "GET",
	Path:    "/api/proposals",
	Role:    Owner,
	Summary: "List what agents want to save",
	Handle: func(ctx context.Context, c *Call, in *ProposalsInput) ([]*learn.Proposal, error) {
		ids, err := c.proposalIDs(ctx, in)
		// Only a page of them is read and scanned.
		ids, pageErr := page(c, in.Paging, ids, func(id int64) string { return fmt.Sprintf("%019d", id) })
		if err = cmp.Or(err, pageErr); err != nil {
			return nil, err
		}
		return c.App.Learning.Proposals(ctx, func(p store.Proposal) bool { return slices.Contains(ids, p.ID) })
	},
})

func (c *Call) proposalIDs(ctx context.Context, in *ProposalsInput) (ids []int64, err error) {
	db, err := c.App.Peek(ctx)
	if err != nil {
		return nil, err
	}
	all, err := db.Proposals(ctx, 0)
	for _, p := range all {
		if (in.All || p.Status == store.Pending) && (p.Agent == c.Agent || in.Agent == "" && c.Caller.Role == Admin) {
			ids = append(ids, p.ID)
		}
	}
	return ids, err
}

// Waiting is how much wants a person's decision.
type Waiting struct {
	Proposals int `json:"proposals" doc:"For an admin, of every agent."`
	Reviews   int `json:"reviews"`
}

// CountWaiting reads no skill.
var CountWaiting = define(&Route[Scoped, Waiting]{
	ID:      "count-waiting",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/waiting",
	Role:    Owner,
	Summary: "Count the proposals and reviews that wait",
	Handle: func(ctx context.Context, c *Call, _ *Scoped) (w Waiting, err error) {
		reviews, err := ListReviews.Handle(ctx, c, &ReviewsInput{})
		ids, listErr := c.proposalIDs(ctx, &ProposalsInput{})
		return Waiting{len(ids), len(reviews)}, cmp.Or(err, listErr)
	},
})

// A ProposalInput names one.
type ProposalInput struct {
	ID int64 `path:"id"`
}

// proposal treats another agent's as one that does not exist.
func (c *Call) proposal(ctx context.Context, id int64) (*learn.Proposal, *learn.Author, error) {
	p, author, err := c.App.Learning.Proposal(ctx, id)
	if errors.Is(err, store.ErrNoProposal) || err == nil && c.Caller.Role != Admin && p.Agent != c.Agent {
		return nil, nil, Errorf(http.StatusNotFound, "there is no proposal %d; 'knack proposals' lists them", id)
	}
	return p, author, err
}

// GetProposal has its diff.
var GetProposal = define(&Route[ProposalInput, *learn.Proposal]{
	ID:      "get-proposal",
	Method:  "GET",
	Path:    "/api/proposals/{id}",
	Role:    Owner,
	Summary: "Get one",
	Handle: func(ctx context.Context, c *Call, in *ProposalInput) (*learn.Proposal, error) {
		p, _, err := c.proposal(ctx, in.ID)
		return p, err
	},
})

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
	Approve = define(&Route[ProposalInput, Decision]{
		ID:      "approve-proposal",
		Method:  "POST",
		Path:    "/api/proposals/{id}/approve",
		Role:    Owner,
		Summary: "Save what was proposed",
		Handle:  deciding(store.Approved),
	})
	Reject = define(&Route[ProposalInput, Decision]{
		ID:      "reject-proposal",
		Method:  "POST",
		Path:    "/api/proposals/{id}/reject",
		Role:    Owner,
		Summary: "Turn it down",
		Handle:  deciding(store.Rejected),
	})
)

func deciding(status string) func(context.Context, *Call, *ProposalInput) (Decision, error) {
	return func(ctx context.Context, c *Call, in *ProposalInput) (Decision, error) {
		p, author, err := c.proposal(ctx, in.ID)
		if err != nil {
			return Decision{}, err
		}
		d := Decision{ID: p.ID, Name: p.Name, Status: status}
		if status == store.Rejected {
			return d, author.Gate.Reject(ctx, c.Caller.Actor(), p.ID)
		}
		outcome, err := author.Approve(ctx, c.Caller.Actor(), p.ID)
		if err == nil {
			d.Path, d.History, d.Notes = outcome.Path, outcome.History, p.Notes
		}
		return d, err
	}
}
