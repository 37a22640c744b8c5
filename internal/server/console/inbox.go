package console

import (
	"net/http"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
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
			"skills/{name}/reject":   rejectReview,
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
	Proposals []waitingProposal
	Later     int // how many proposals come once these are decided
	Reviews   []review
	Only      string // the one skill to review that the address names, or ""
	Pager     pager
}

type waitingProposal struct {
	*learn.Proposal
	Evidence trial.Evidence
}

// A review is a skill that waits for a person to read it. If it cannot be read, Review is nil and Problem says why.
type review struct {
	*install.Review
	Name    string
	Skill   api.Unreviewed
	Problem string
	IsAlone bool // the page is about this skill only, and shows all of it

	Evidence trial.Evidence
}

// State returns what a decision on the skill depends on.
func (r review) State() state {
	return state{
		{Label: "Place", Value: r.Path},
		{Label: "Files", Value: text.ShortList(r.Files, mostFileFacts)},
		{Label: "Executable files", Value: strings.Join(r.Executables, ", ")},
		{Label: "Scan", Value: string(r.Scan.Verdict)},
		{Label: "Checksum of its content", Value: shortDigest(r.Digest)},
	}
}

// ApproveLabel returns the words on the button that trusts the skill.
func (r review) ApproveLabel() string {
	if r.Dangerous() {
		return consentLabel("Approve anyway", r.SelfRunning)
	}
	return consentLabel("Approve", r.SelfRunning)
}

// Dangerous reports whether only an admin may approve the skill.
func (r review) Dangerous() bool { return r.Scan.Verdict == scan.Danger }

// OthersTooLong reports whether the files besides SKILL.md would swamp the page.
func (r review) OthersTooLong() bool { return !r.IsAlone && len(r.Others) > maxOtherFilesBytes }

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
	if err != nil && !hasStatus(err, http.StatusNotFound) { // Back may lead to a skill that has been removed
		return err
	}

	var shown []waitingProposal
	for _, proposal := range proposals {
		shown = append(shown, waitingProposal{Proposal: proposal, Evidence: r.evidenceOfProposal(proposal.ID)})
	}

	return show(r, view{Template: "inbox", Title: "Inbox", Section: sectionInbox}, inboxPage{
		Proposals: shown,
		Later:     max(waiting.Proposals-len(proposals), 0),
		Reviews:   r.readReviews(unreviewed, in.Name != ""),
		Only:      text.Shorten(in.Name, maxQueryLength),
		Pager:     pager,
	})
}

// readReviews leaves out a skill that needs no review, which the address may have named.
func (r *request) readReviews(skills []api.Unreviewed, isAlone bool) []review {
	var reviews []review
	for _, skill := range skills {
		content, err := call(r, api.GetReview, r.named(skill.Name))
		switch {
		case err != nil:
			reviews = append(reviews, review{Name: skill.Name, Skill: skill, Problem: r.describe(err)})
		case skill.Trust == catalog.Community || skill.Withheld != "":
			waiting := review{Review: content, Name: skill.Name, Skill: skill, IsAlone: isAlone}
			if !skill.Unlisted && skill.Withheld == "" { // or else the name may mean another skill
				waiting.Evidence = r.evidenceOfSkill(skill.Name)
			}
			reviews = append(reviews, waiting)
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
	in := api.ProposalInput{ID: r.number("id")}
	proposal, err := call(r, api.GetProposal, in)
	if err != nil {
		return outcome{}, err
	}
	if proposal.Status != store.Pending {
		return outcome{}, fault.Conflictf("the proposal for %s has been %s already", proposal.Name, proposal.Status)
	}

	q := question{
		Title:  "Reject the proposal for " + proposal.Name + "?",
		Text:   []string{"This cannot be undone. " + proposal.Agent + " would have to propose the skill again."},
		Patch:  proposal.Diff,
		Button: "Reject proposal",
	}
	if !r.agreed(q) {
		return r.ask(q)
	}

	rejected, err := call(r, api.Reject, in)
	if err != nil {
		return outcome{}, err
	}
	return r.done(notice{Text: "The proposal for " + rejected.Name + " is rejected."}), nil
}

// expectReview fails, with the differences, unless a skill is still as the inbox showed it.
func (r *request) expectReview(name string) error {
	now, err := call(r, api.GetReview, r.named(name))
	if err != nil {
		return nothingChanged(err)
	}
	return r.expect(review{Review: now}.State())
}

func rejectReview(r *request) (outcome, error) {
	name := r.skillName()
	if err := r.expectReview(name); err != nil {
		return outcome{}, err
	}

	removed, err := call(r, api.RejectReview, api.VersionInput{NameInput: r.named(name), Version: r.field("version")})
	if err != nil {
		return outcome{}, err
	}
	return outcome{To: r.Base + "inbox", Notice: r.undoable(name+" is removed.", removed.History)}, nil
}

func acceptReview(r *request) (outcome, error) {
	name := r.skillName()
	if err := r.expectReview(name); err != nil {
		return outcome{}, err
	}

	in := api.AcceptInput{NameInput: r.named(name)}
	in.Body.Digest = r.field("digest")
	in.Body.Version = r.field("version")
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
