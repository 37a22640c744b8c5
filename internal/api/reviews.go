package api

import (
	"context"
	"net/http"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/skill"
)

// An admin's review counts for every agent that has the same content, and an owner's for that owner's agent.

// A NameInput names one of an agent's skills.
type NameInput struct {
	Scoped
	Name string `path:"name"`
}

// An Unreviewed is a skill, and whether it needs a review.
type Unreviewed struct {
	Name     string        `json:"name"`
	Trust    catalog.Trust `json:"trust"`
	Withheld string        `json:"withheld,omitempty" doc:"Why the agent does not get it, if it scans as dangerous."`
	Unlisted bool          `json:"unlisted,omitempty" doc:"To the agent, the name means another skill or none."`
}

// A ReviewsInput names skills, or none for all that need a review.
type ReviewsInput struct {
	Scoped
	Paging
	Name string `query:"name"`
}

// ListReviews is what waits for one.
var ListReviews = define(&Route[ReviewsInput, []Unreviewed]{
	ID:      "list-reviews",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/reviews",
	Role:    Owner,
	Summary: "List community and withheld skills, or give the trust of one skill",
	Handle: func(ctx context.Context, c *Call, in *ReviewsInput) ([]Unreviewed, error) {
		if in.Name != "" {
			s, inUse, err := c.findToReview(ctx, in.Name)
			if err != nil {
				return nil, err
			}
			return pageRanked(c, in.Paging, []Unreviewed{unreviewedOf(s, inUse)})
		}

		view, err := c.view(ctx)
		if err != nil {
			return nil, err
		}
		waiting := []Unreviewed{}
		for _, s := range view.Unreviewed() {
			waiting = append(waiting, unreviewedOf(s, s.Danger == nil && s.ShadowedBy == nil))
		}
		return page(c, in.Paging, waiting, func(s Unreviewed) string { return s.Name })
	},
})

func unreviewedOf(s *catalog.Skill, inUse bool) Unreviewed {
	return Unreviewed{Name: s.Name, Trust: s.Trust(), Withheld: s.WhyWithheld(), Unlisted: !inUse}
}

func (c *Call) findToReview(ctx context.Context, name string) (s *catalog.Skill, inUse bool, err error) {
	cat, err := c.catalog(ctx)
	if err != nil {
		return nil, false, err
	}
	return c.App.Catalogs.FindToReview(ctx, cat, name, c.Caller.Role == Admin)
}

func (c *Call) review(ctx context.Context, name string) (*install.Manager, *install.Review, error) {
	s, _, err := c.findToReview(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	m, err := c.manager(ctx)
	if err != nil {
		return nil, nil, err
	}

	r, err := m.Review(ctx, c.Agent, s)
	return m, r, err
}

// GetReview is what a person should see first.
var GetReview = define(&Route[NameInput, *install.Review]{
	ID:      "get-review",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/reviews/{name}",
	Role:    Owner,
	Summary: "Get a skill's files and scan, to review it",
	Handle: func(ctx context.Context, c *Call, in *NameInput) (*install.Review, error) {
		_, r, err := c.review(ctx, in.Name)
		return r, err
	},
})

// An AcceptInput names the content that was shown.
type AcceptInput struct {
	NameInput
	Body Seen
}

// Seen is its body.
type Seen struct {
	Digest string `json:"digest"`
}

// AcceptReview refuses content other than what was shown.
var AcceptReview = define(&Route[AcceptInput, OK]{
	ID:      "accept-review",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/reviews/{name}",
	Role:    Owner,
	Summary: "Trust that content",
	Handle: func(ctx context.Context, c *Call, in *AcceptInput) (OK, error) {
		m, r, err := c.review(ctx, in.Name)
		if err != nil {
			return OK{}, err
		}
		if r.Digest != in.Body.Digest {
			return OK{}, Errorf(http.StatusConflict, "%s has changed since it was shown; review it again", r.Name)
		}
		return OK{true}, m.Accept(ctx, r)
	},
})

// RevokeReview is for every content of the name.
var RevokeReview = define(&Route[NameInput, OK]{
	ID:      "revoke-review",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/reviews/{name}",
	Role:    Owner,
	Summary: "Withdraw that trust",
	Handle: func(ctx context.Context, c *Call, in *NameInput) (OK, error) {
		g, err := c.App.Gate(ctx)
		if err == nil {
			err = g.RevokeReviews(ctx, c.Caller.Actor(), skill.Slug(in.Name))
		}
		return OK{true}, err
	},
})
