package api

import (
	"context"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/teamreview"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// ProjectReviews are the reviews that a project keeps in its own files.
type ProjectReviews struct {
	Root    string          `json:"root"`
	Trusted bool            `json:"trusted" doc:"The reviews count on this machine."`
	Reviews []ProjectReview `json:"reviews"`
	Waiting []string        `json:"waiting" doc:"The project's third-party skills that none of its reviews covers."`
	Damaged []string        `json:"damaged,omitempty" doc:"Why some files do not count."`
}

// A ProjectReview is one content of a skill that somebody on the team has accepted.
type ProjectReview struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	File   string `json:"file"`
}

func (c *Call) team() (teamreview.Project, error) {
	project := c.App.Folders.Team()
	if project.Root == "" {
		return project, fault.Invalidf("there is no project here; a project is a folder with .git or knack.lock")
	}
	return project, nil
}

// isInProject reports whether a skill lies in the project's folders, and not in a sandbox's.
func isInProject(s *catalog.Skill) bool { return s.Exposure == catalog.Cloned }

// GetProjectReviews lists the project's reviews, and says whether they count.
var GetProjectReviews = define(&Route[Scoped, ProjectReviews]{
	ID:      "get-project-reviews",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/project/reviews",
	Role:    Admin,
	Summary: "List the reviews that the project keeps, and say whether they count",
	Handle:  getProjectReviews,
})

func getProjectReviews(ctx context.Context, c *Call, _ *Scoped) (ProjectReviews, error) {
	project, err := c.team()
	if err != nil {
		return ProjectReviews{}, err
	}
	view, err := c.view(ctx)
	if err != nil {
		return ProjectReviews{}, err
	}

	out := ProjectReviews{Root: project.Root, Trusted: project.IsTrusted(), Reviews: []ProjectReview{}}
	reviews, damaged := teamreview.Read(project.Root)
	for _, r := range reviews {
		out.Reviews = append(out.Reviews, ProjectReview{Name: r.Name, Digest: r.Digest.String(), File: r.File})
	}
	for _, err := range damaged {
		out.Damaged = append(out.Damaged, err.Error())
	}

	m, err := c.managerAt(ctx, Placement{})
	if err != nil {
		return ProjectReviews{}, err
	}
	out.Waiting = []string{}
	for _, s := range slices.Concat(view.Withheld, view.Skills) {
		if isInProject(s) && s.IsThirdParty() && !isCoveredInClones(m, s, reviews) {
			out.Waiting = append(out.Waiting, s.Name)
		}
	}
	slices.Sort(out.Waiting)
	out.Waiting = slices.Compact(out.Waiting)
	return out, nil
}

// isCovered reports whether any of some reviews is of a skill's files as they are now.
func isCovered(s *catalog.Skill, reviews []teamreview.Review) bool {
	if !slices.ContainsFunc(reviews, func(r teamreview.Review) bool { return r.Name == s.Name }) {
		return false
	}
	files, err := s.Shelf.Tree(s.Entry)
	return err == nil && hasReview(reviews, s.Name, files.Digest())
}

// isCoveredInClones is [isCovered] for the files that a teammate has of a skill.
func isCoveredInClones(m *install.Manager, s *catalog.Skill, reviews []teamreview.Review) bool {
	files, err := s.Shelf.Tree(s.Entry)
	return err == nil && hasReview(reviews, s.Name, m.TeamFiles(s.Location(), files).Digest())
}

func hasReview(reviews []teamreview.Review, name string, digest skill.Digest) bool {
	covers := func(r teamreview.Review) bool { return r.Name == name && r.Digest == digest }
	return slices.ContainsFunc(reviews, covers)
}

// AcceptProjectReview is [AcceptReview], and also records the review in the project's files for the team.
var AcceptProjectReview = define(&Route[AcceptInput, ProjectReview]{
	ID:      "accept-project-review",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/project/reviews/{name}",
	Role:    Admin,
	Summary: "Mark one of the project's skills as reviewed, and record that in the project",
	Handle:  acceptProjectReview,
})

func acceptProjectReview(ctx context.Context, c *Call, in *AcceptInput) (ProjectReview, error) {
	project, err := c.team()
	if err != nil {
		return ProjectReview{}, err
	}
	m, review, err := c.reviewAsShown(ctx, in)
	if err != nil {
		return ProjectReview{}, err
	}
	if !review.InProject {
		return ProjectReview{}, fault.Invalidf("%s is not one of the project's skills", review.Path)
	}

	digest := m.TeamDigest(review)
	file, err := m.Gate.ReviewInProject(ctx, m.Actor, project, review.Name, digest)
	if err != nil {
		return ProjectReview{}, err
	}
	return ProjectReview{Name: review.Name, Digest: digest.String(), File: file}, m.Accept(ctx, review)
}

// RevokeProjectReview withdraws the project's reviews of a name, and the caller's. The skill need not be there.
var RevokeProjectReview = define(&Route[NameInput, OK]{
	ID:      "revoke-project-review",
	Method:  "DELETE",
	Path:    "/api/agents/{agentId}/project/reviews/{name}",
	Role:    Admin,
	Summary: "Withdraw the reviews of a skill, also from the project",
	Handle:  revokeProjectReview,
})

func revokeProjectReview(ctx context.Context, c *Call, in *NameInput) (OK, error) {
	project, err := c.team()
	if err != nil {
		return OK{}, err
	}
	g, err := c.App.Gate(ctx)
	if err != nil {
		return OK{}, err
	}

	name := skill.Slug(in.Name)
	err = g.RevokeInProject(ctx, c.Caller.Actor(), project, name)
	if err != nil {
		return OK{}, err
	}
	return okUnless(g.RevokeReviews(ctx, c.Caller.Actor(), name))
}

// A ProjectTrustInput says whether the project's reviews are to count.
type ProjectTrustInput struct {
	Scoped
	Body ProjectTrust
}

// ProjectTrust is the request body of [SetProjectTrust].
type ProjectTrust struct {
	Trusted bool `json:"trusted"`
}

// SetProjectTrust makes the project's reviews count like the caller's own, or no longer.
var SetProjectTrust = define(&Route[ProjectTrustInput, OK]{
	ID:      "set-project-trust",
	Method:  "PUT",
	Path:    "/api/agents/{agentId}/project/trust",
	Role:    Admin,
	Summary: "Say whether the reviews that the project keeps count on this machine",
	Handle:  setProjectTrust,
})

func setProjectTrust(ctx context.Context, c *Call, in *ProjectTrustInput) (OK, error) {
	project, err := c.team()
	if err != nil {
		return OK{}, err
	}
	g, err := c.App.Gate(ctx)
	if err != nil {
		return OK{}, err
	}
	return okUnless(g.SetProjectTrust(ctx, c.Caller.Actor(), project, in.Body.Trusted))
}

// offerProjectReviews tells a person who does not trust the project's reviews which unreviewed skills they cover.
func (c *Call) offerProjectReviews(outcomes []*install.Outcome) {
	project := c.App.Folders.Team()
	if c.Caller.Role != Admin || project.Root == "" || project.IsTrusted() {
		return
	}
	reviews, _ := teamreview.Read(project.Root) // 'knack verify' tells of damaged files

	var names []string
	for _, o := range outcomes {
		covers := func(r teamreview.Review) bool { return r.Name == o.Name && r.Digest.String() == o.Digest }
		isWaiting := o.Trust == string(catalog.Community) || o.Status == install.Withheld
		if isWaiting && slices.ContainsFunc(reviews, covers) {
			names = append(names, o.Name)
		}
	}
	if len(names) > 0 {
		c.warnWithHint("the project has a review of "+text.ShortList(names, 5)+", which does not count for you yet",
			"to trust its reviews, run: knack review --trust-project")
	}
}

// checkNoProjectReview fails if a skill stays reviewed through the project, although the caller's reviews are gone.
func (c *Call) checkNoProjectReview(ctx context.Context, name string) error {
	reviews := c.App.Folders.Team().Counting()
	if len(reviews) == 0 {
		return nil
	}
	s, _, _ := c.findToReview(ctx, name) // a skill that is not there is not reviewed
	if s == nil || !isInProject(s) || !isCovered(s, reviews) {
		return nil
	}
	return fault.Hintf(fault.Conflictf("your own reviews of %s are withdrawn, but the project's still counts", s.Name),
		"add --project to withdraw that too, or run: knack review --trust-project --revoke")
}
