package console

import (
	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/scan"
)

func inboxRoutes() routes {
	return routes{
		pages: map[string]handler{
			"inbox": showInbox,
		},
		forms: map[string]action{
			"proposals/{id}/approve": approveProposal,
			"proposals/{id}/reject":  rejectProposal,
			"skills/{name}/accept":   acceptReview,
			"skills/{name}/distrust": revokeReview,
		},
	}
}

// Each item of the inbox is read and scanned, so a page has few.
const (
	reviewsPerPage   = 10
	proposalsPerPage = 20
)

// maxOtherFilesBytes is the most of a skill's other files that a review shows in the inbox itself.
const maxOtherFilesBytes = 200_000

type inboxPage struct {
	Proposals []*learn.Proposal
	Later     int // how many proposals come once these are decided
	Reviews   []review
	Pager     pager
}

// A review is a skill that waits for a person to read it. If it cannot be read, Review is nil and Problem says why.
type review struct {
	*install.Review
	Name    string
	Skill   api.Unreviewed
	Problem string
}

// Dangerous reports whether only an admin may approve the skill.
func (r review) Dangerous() bool { return r.Scan.Verdict == scan.Danger }

// OthersTooLong reports whether the files besides SKILL.md would swamp the page.
func (r review) OthersTooLong() bool { return len(r.Others) > maxOtherFilesBytes }

func showInbox(r *request) error {
	proposals, err := call(r, api.ListProposals, api.ProposalsInput{Paging: api.Paging{Limit: proposalsPerPage}})
	if err != nil {
		return err
	}
	waiting, err := call(r, api.CountWaiting, r.scope())
	if err != nil {
		return err
	}

	in := api.ReviewsInput{Scoped: r.scope(), Name: r.param("name"), Paging: r.paging("page", reviewsPerPage)}
	unreviewed, pager, err := callPage(r, api.ListReviews, in, in.Paging)
	if err != nil {
		return err
	}

	return show(r, view{Template: "inbox", Title: "Inbox", Section: sectionInbox}, inboxPage{
		Proposals: proposals,
		Later:     max(waiting.Proposals-len(proposals), 0),
		Reviews:   r.readReviews(unreviewed),
		Pager:     pager,
	})
}

// readReviews leaves out a skill that needs no review, which the address may have named.
func (r *request) readReviews(skills []api.Unreviewed) []review {
	var reviews []review
	for _, skill := range skills {
		content, err := call(r, api.GetReview, r.named(skill.Name))
		switch {
		case err != nil:
			reviews = append(reviews, review{Name: skill.Name, Skill: skill, Problem: r.describe(err)})
		case skill.Trust == catalog.Community || skill.Withheld != "":
			reviews = append(reviews, review{Review: content, Name: skill.Name, Skill: skill})
		}
	}
	return reviews
}

func approveProposal(r *request) (outcome, error) {
	approved, err := call(r, api.Approve, api.ProposalInput{ID: r.number("id")})
	if err != nil {
		return outcome{}, err
	}
	return r.done(r.undoable(approved.Name+" is saved, and live.", approved.History)), nil
}

func rejectProposal(r *request) (outcome, error) {
	rejected, err := call(r, api.Reject, api.ProposalInput{ID: r.number("id")})
	if err != nil {
		return outcome{}, err
	}
	return r.done(notice{Text: "The proposal for " + rejected.Name + " is rejected."}), nil
}

func acceptReview(r *request) (outcome, error) {
	name := r.skillName()
	in := api.AcceptInput{NameInput: r.named(name)}
	in.Body.Digest = r.field("digest")
	if _, err := call(r, api.AcceptReview, in); err != nil {
		return outcome{}, err
	}

	scope := r.Agent
	if r.Admin {
		scope = "every agent"
	}
	return r.done(notice{
		Text:   name + " is trusted for " + scope + ", until it changes.",
		Button: "Undo",
		Action: r.SkillURL(name) + "/distrust",
		Fields: map[string]string{"digest": in.Body.Digest},
	}), nil
}

func revokeReview(r *request) (outcome, error) {
	name := r.skillName()
	in := api.RevokeReviewInput{NameInput: r.named(name), Digest: r.field("digest")}
	if _, err := call(r, api.RevokeReview, in); err != nil {
		return outcome{}, err
	}
	return r.done(notice{Text: "Your review of " + name + " is withdrawn."}), nil
}
