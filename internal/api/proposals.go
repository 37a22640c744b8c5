package api

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// A ProposalsInput chooses proposals.
type ProposalsInput struct {
	Paging
	Agent string `query:"agentId" doc:"For an admin, by default every agent."`
	All   bool   `query:"all" doc:"Include proposals that have been approved or rejected."`
}

func (p *ProposalsInput) agent() string { return p.Agent }

// ListProposals lists the skills that agents propose to save, the earliest first.
var ListProposals = define(&Route[ProposalsInput, []*learn.Proposal]{
	ID:      "list-proposals",
	Method:  "GET",
	Path:    "/api/proposals",
	Role:    Owner,
	Summary: "List the skills that agents propose to save, the earliest first",
	Handle:  listProposals,
})

func listProposals(ctx context.Context, c *Call, in *ProposalsInput) ([]*learn.Proposal, error) {
	ids, err := c.proposalIDs(ctx, in)
	if err != nil {
		return nil, err
	}

	// The IDs are paged first, so that only one page of proposals is read and scanned.
	ids, err = page(c, in.Paging, ids, func(id int64) string { return fmt.Sprintf("%019d", id) })
	if err != nil {
		return nil, err
	}
	return c.App.Learning.Proposals(ctx, func(p store.Proposal) bool { return slices.Contains(ids, p.ID) })
}

func (c *Call) proposalIDs(ctx context.Context, in *ProposalsInput) ([]int64, error) {
	db, err := c.App.Peek(ctx)
	if err != nil {
		return nil, err
	}
	proposals, err := db.Proposals(ctx, 0)
	if err != nil {
		return nil, err
	}

	everyAgent := in.Agent == "" && c.Caller.Role == Admin
	var ids []int64
	for _, proposal := range proposals {
		if !everyAgent && proposal.Agent != c.Agent {
			continue
		}
		if in.All || proposal.Status == store.Pending {
			ids = append(ids, proposal.ID)
		}
	}
	return ids, nil
}

// Waiting counts what waits for a person's decision.
type Waiting struct {
	Proposals int `json:"proposals" doc:"For an admin, the count covers every agent."`
	Reviews   int `json:"reviews"`
	Updates   int `json:"updates" doc:"For an admin: those that the last check of each source found."`
}

// CountWaiting counts what waits for a person. It reads no skill's files, and asks no source.
var CountWaiting = define(&Route[Scoped, Waiting]{
	ID:      "count-waiting",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/waiting",
	Role:    Owner,
	Summary: "Count the proposals, reviews and updates that wait for a decision",
	Handle:  countWaiting,
})

func countWaiting(ctx context.Context, c *Call, _ *Scoped) (Waiting, error) {
	reviews, err := listReviews(ctx, c, &ReviewsInput{})
	if err != nil {
		return Waiting{}, err
	}
	proposals, err := c.proposalIDs(ctx, &ProposalsInput{})
	if err != nil {
		return Waiting{}, err
	}
	updates, err := c.countKnownUpdates(ctx)
	if err != nil {
		return Waiting{}, err
	}
	return Waiting{Proposals: len(proposals), Reviews: len(reviews), Updates: updates}, nil
}

// A ProposalInput names a proposal.
type ProposalInput struct {
	ID int64 `path:"id"`
}

// proposal returns a proposal and its author. To an owner, another agent's proposal does not exist.
func (c *Call) proposal(ctx context.Context, id int64) (*learn.Proposal, *learn.Author, error) {
	proposal, author, err := c.App.Learning.Proposal(ctx, id)
	if errors.Is(err, store.ErrNoProposal) {
		return nil, nil, noProposal(id)
	}
	if err != nil {
		return nil, nil, err
	}
	if c.Caller.Role != Admin && proposal.Agent != c.Agent {
		return nil, nil, noProposal(id)
	}
	return proposal, author, nil
}

func noProposal(id int64) error {
	return fault.Hintf(fault.NotFoundf("there is no proposal %d", id), "'knack proposals' lists them")
}

// GetProposal returns a proposal, with its diff.
var GetProposal = define(&Route[ProposalInput, *learn.Proposal]{
	ID:      "get-proposal",
	Method:  "GET",
	Path:    "/api/proposals/{id}",
	Role:    Owner,
	Summary: "Get a proposal, with its diff",
	Handle:  getProposal,
})

func getProposal(ctx context.Context, c *Call, in *ProposalInput) (*learn.Proposal, error) {
	p, _, err := c.proposal(ctx, in.ID)
	return p, err
}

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

// Approve saves the skill of a proposal.
var Approve = define(&Route[ProposalInput, Decision]{
	ID:      "approve-proposal",
	Method:  "POST",
	Path:    "/api/proposals/{id}/approve",
	Role:    Owner,
	Summary: "Approve a proposal, and save its skill",
	Handle:  approveProposal,
})

func approveProposal(ctx context.Context, c *Call, in *ProposalInput) (Decision, error) {
	proposal, author, err := c.proposal(ctx, in.ID)
	if err != nil {
		return Decision{}, err
	}

	decision := Decision{ID: proposal.ID, Name: proposal.Name, Status: store.Approved}
	outcome, err := author.Approve(ctx, c.Caller.Actor(), proposal.ID)
	if err != nil {
		return decision, err
	}
	decision.Path = outcome.Path
	decision.History = outcome.History
	decision.Notes = proposal.Notes
	return decision, nil
}

// Reject turns a proposal down.
var Reject = define(&Route[ProposalInput, Decision]{
	ID:      "reject-proposal",
	Method:  "POST",
	Path:    "/api/proposals/{id}/reject",
	Role:    Owner,
	Summary: "Reject a proposal",
	Handle:  rejectProposal,
})

func rejectProposal(ctx context.Context, c *Call, in *ProposalInput) (Decision, error) {
	proposal, author, err := c.proposal(ctx, in.ID)
	if err != nil {
		return Decision{}, err
	}

	err = author.Gate.Reject(ctx, c.Caller.Actor(), proposal.ID)
	return Decision{ID: proposal.ID, Name: proposal.Name, Status: store.Rejected}, err
}
