package console

import (
	"cmp"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
)

// Each item of the inbox is read and scanned, so a page has few.
const inboxSize = 10

type inboxPage struct {
	Proposals []*learn.Proposal
	Later     int // proposals that come once these are decided
	Reviews   []review
	Pager     pager
}

type review struct {
	*install.Review
	Skill   api.Unreviewed
	Problem string
	Name    string
}

// Dangerous reports whether only an admin may approve the skill.
func (r review) Dangerous() bool { return r.Scan.Verdict == scan.Danger }

// OthersTooLong reports whether the files besides SKILL.md would swamp the page.
func (r review) OthersTooLong() bool { return len(r.Others) > 200_000 }

func inbox(v *visit) {
	p := inboxPage{Proposals: call(v, api.ListProposals, api.ProposalsInput{Paging: api.Paging{Limit: 2 * inboxSize}})}
	p.Later = call(v, api.CountWaiting, v.scope()).Proposals - len(p.Proposals)
	var waiting []api.Unreviewed
	in := api.ReviewsInput{Scoped: v.scope(), Name: v.r.FormValue("name"), Paging: v.paging("page", inboxSize)}
	waiting, p.Pager = callPage(v, api.ListReviews, in, in.Paging)
	for _, s := range waiting {
		r, err := try(v, api.GetReview, v.named(s.Name))
		if err != nil {
			p.Reviews = append(p.Reviews, review{Skill: s, Name: s.Name, Problem: sentence(v.caller.PublicError(err).Error())})
		} else if s.Trust == catalog.Community || s.Withheld != "" {
			p.Reviews = append(p.Reviews, review{Review: r, Skill: s, Name: s.Name})
		}
	}
	show(v, "inbox", "inbox", "Inbox", p)
}

func decide(v *visit) {
	in := api.ProposalInput{ID: v.number("id")}

	switch v.r.PathValue("action") {
	case "approve":
		approved := call(v, api.Approve, in)
		v.done(v.back(), v.undoing(approved.Name+" is saved, and live.", approved.History))
	case "reject":
		rejected := call(v, api.Reject, in)
		v.done(v.back(), notice{Text: "The proposal for " + rejected.Name + " is rejected."})
	default:
		v.fail(errNoAction)
	}
}

func updates(v *visit) { show(v, "updates", "inbox", "Updates", call(v, api.ListUpdates, v.scope())) }

func (v *visit) consent() api.Consent {
	return api.Consent{Digest: v.r.PostFormValue("digest"), Force: v.checked("force")}
}

func decideUpdate(v *visit) {
	in := api.UpdateInput{NameInput: v.named(v.r.PathValue("name")), Body: v.consent()}

	switch v.r.PathValue("action") {
	case "approve":
		updated := cmp.Or(call(v, api.Update, in), &api.Fetched{Outcome: &install.Outcome{}})
		v.done(v.Base+"inbox", v.undoing(in.Name+" is updated.", updated.History))
	case "reject":
		call(v, api.DeclineUpdate, in)
		message := "That version of " + in.Name + " will not be offered to " + v.Agent + " again."
		v.done(v.Base+"inbox", notice{Text: message})
	default:
		v.fail(errNoAction)
	}
}

type installPage struct {
	api.Installing
	Request api.InstallRequest
	Problem string
	Query   string
	Offers  *api.Offers
}

func offers(v *visit) {
	query := text.Shorten(v.r.FormValue("q"), 2000)
	show(v, "install", "install", "Install", installPage{Query: query, Offers: new(call(v, api.ListOffers, api.OffersInput{Scoped: v.scope(), Query: query}))})
}

// installing is a form's target even for the scan, since that fetches what the form names.
func installing(v *visit) {
	p := installPage{Request: api.InstallRequest{Name: v.r.PostFormValue("name"), Source: strings.TrimSpace(v.r.PostFormValue("source")), Consent: v.consent()}}
	var err error
	if p.Installing, err = try(v, api.Install, api.InstallInput{Scoped: v.scope(), Body: p.Request}); err != nil {
		p.Problem = v.explain(err)
	} else if p.Skill != nil && p.Request.Digest != "" {
		v.done(v.skillAt(p.Skill.Name), v.undoing(p.Skill.Name+" is installed.", p.Skill.History))
		return
	}
	show(v, "install", "install", "Install", p)
}
