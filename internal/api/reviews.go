package api

import (
	"context"
	"net/http"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/skill"
)

// An Unreviewed is a skill, and whether it needs a review.
type Unreviewed struct {
	Name     string        `json:"name"`
	Trust    catalog.Trust `json:"trust"`
	Withheld string        `json:"withheld,omitempty" doc:"Why a dangerous skill is kept from the agent."`
	Unlisted bool          `json:"unlisted,omitempty" doc:"To the agent, the name means another skill or none."`
}

// A ReviewsInput names one skill, or none for all the skills that need a review.
type ReviewsInput struct {
	Scoped
	Paging
	Name string `query:"name"`
}

// ListReviews lists the community and withheld skills, which wait for a review. Given a name, it returns that
// skill's trust.
var ListReviews = define(&Route[ReviewsInput, []Unreviewed]{
	ID:      "list-reviews",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/reviews",
	Role:    Owner,
	Summary: "List the skills that wait for a review, or get the trust of one skill",
	Handle:  listReviews,
})

func listReviews(ctx context.Context, c *Call, in *ReviewsInput) ([]Unreviewed, error) {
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
}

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

// GetReview returns what a person should read before they trust a skill.
var GetReview = define(&Route[NameInput, *install.Review]{
	ID:      "get-review",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/reviews/{name}",
	Role:    Owner,
	Summary: "Get a skill's files and scan, for a review",
	Handle:  getReview,
})

func getReview(ctx context.Context, c *Call, in *NameInput) (*install.Review, error) {
	_, r, err := c.review(ctx, in.Name)
	return r, err
}

// An AcceptInput names a skill, and the content of it that was shown.
type AcceptInput struct {
	NameInput
	Body Seen
}

// Seen is the request body of [AcceptReview].
type Seen struct {
	Digest  string `json:"digest"`
	Version string `json:"version,omitempty" doc:"The review's version, which also covers the files' modes."`
}

// AcceptReview marks a skill as reviewed, and refuses content other than what was shown. An admin's review counts
// for every agent that has the same content, and an owner's for that owner's agent.
var AcceptReview = define(&Route[AcceptInput, OK]{
	ID:      "accept-review",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/reviews/{name}",
	Role:    Owner,
	Summary: "Mark a skill as reviewed, if its content is still what was shown",
	Handle:  acceptReview,
})

func acceptReview(ctx context.Context, c *Call, in *AcceptInput) (OK, error) {
	m, review, err := c.reviewAsShown(ctx, in)
	if err != nil {
		return OK{}, err
	}
	return okUnless(m.Accept(ctx, review))
}

// reviewAsShown is review, but fails if the skill is no longer what the caller has seen.
func (c *Call) reviewAsShown(ctx context.Context, in *AcceptInput) (*install.Manager, *install.Review, error) {
	m, review, err := c.review(ctx, in.Name)
	if err != nil {
		return nil, nil, err
	}
	if review.Digest != in.Body.Digest || in.Body.Version != "" && review.Version != in.Body.Version {
		return nil, nil, Errorf(http.StatusConflict, "%s has changed since it was shown; review it again", review.Name)
	}
	return m, review, nil
}

// RejectReview removes the skill that [GetReview] shows, even if that is withheld or shadowed.
var RejectReview = define(&Route[VersionInput, *install.Outcome]{
	ID:      "reject-review",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/reviews/{name}/skill",
	Role:    Owner,
	Summary: "Remove a skill that waits for a review, even if it is withheld or shadowed",
	Handle:  rejectReview,
})

func rejectReview(ctx context.Context, c *Call, in *VersionInput) (*install.Outcome, error) {
	s, _, err := c.findToReview(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	m, err := c.manager(ctx)
	if err != nil {
		return nil, err
	}

	report, err := m.Reject(ctx, s, in.Version)
	out, err := c.outcomes(ctx, report, err, false)
	if err != nil {
		return nil, err
	}
	return out.Skills[0], out.Skills[0].Err()
}

// A RevokeReviewInput names a skill, and perhaps one version of it.
type RevokeReviewInput struct {
	NameInput
	Digest string `query:"digest" doc:"Withdraw only the caller's review of this content."`
}

// RevokeReview withdraws the reviews of every version of a skill, or the caller's review of one.
var RevokeReview = define(&Route[RevokeReviewInput, OK]{
	ID:      "revoke-review",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/reviews/{name}",
	Role:    Owner,
	Summary: "Withdraw the reviews of a skill",
	Handle:  revokeReview,
})

func revokeReview(ctx context.Context, c *Call, in *RevokeReviewInput) (OK, error) {
	g, err := c.App.Gate(ctx)
	if err != nil {
		return OK{}, err
	}
	if in.Digest != "" {
		return okUnless(g.RevokeReview(ctx, c.Caller.Actor(), skill.Slug(in.Name), in.Digest))
	}
	err = g.RevokeReviews(ctx, c.Caller.Actor(), skill.Slug(in.Name))
	if err != nil {
		return OK{}, err
	}
	return okUnless(c.checkNoProjectReview(ctx, in.Name))
}
