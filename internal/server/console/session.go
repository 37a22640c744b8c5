package console

import (
	"errors"
	"net/http"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

// signedIn runs a handler for a person who has a session, and shows everyone else the sign-in page.
func (c *Console) signedIn(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		r := c.newRequest(w, req)
		if err := req.ParseForm(); err != nil {
			const format = "the form is damaged, or over the limit of %s; go back, and what you typed is still there"
			r.showError(api.Errorf(http.StatusRequestEntityTooLarge, format, text.Size(maxFormBytes)))
			return
		}

		if problem, ok := r.resumeSession(); !ok {
			r.showSignIn(problem)
			return
		}
		if err := r.selectAgent(); err != nil {
			r.showError(err)
			return
		}
		if err := r.loadOutcome(); err != nil {
			r.showError(err)
			return
		}
		if err := handle(r); err != nil {
			r.showError(err)
		}
	}
}

// resumeSession finds the caller by the session's cookie, and checks that a form is that session's own.
func (r *request) resumeSession() (problem string, ok bool) {
	r.session = r.sessionCookie()
	caller, err := r.console.Service.Session(r.req.Context(), r.session)
	if errors.Is(err, api.ErrSignedOut) {
		r.status = http.StatusUnauthorized
		return r.whySignedOut(), false
	}
	if err != nil {
		return r.report(err), false
	}

	r.caller = caller
	if r.isPost() && !r.hasFormToken() {
		r.status = http.StatusForbidden
		return "That form is not from this session, so nothing was changed.", false
	}

	r.console.Note(r.req, caller, "")
	r.Token = r.formToken()
	r.Admin = caller.Role == api.Admin
	r.Person = caller.Name
	return "", true
}

// whySignedOut returns "" to a browser that had not signed in.
func (r *request) whySignedOut() string {
	const ended = "Your session has ended: it lasts 12 hours, or until its token is revoked or expires."
	switch {
	case r.isPost():
		return ended + " Nothing was changed."
	case r.session != "":
		return ended
	}
	return ""
}

// selectAgent makes the agent in the path the page's agent. If the caller cannot have that agent,
// it selects the caller's own, so that the links on the error page work.
func (r *request) selectAgent() error {
	err := r.openAgent(r.req.PathValue("agent"))
	if err != nil {
		r.Agent, _ = r.caller.May(api.Owner, "") // every session has at least that role
	}

	r.Base = agentBase(r.Agent)
	if r.isPost() {
		r.Here = r.back()
	}
	return err
}

// openAgent fails for an agent that is not the caller's, or is mistyped.
func (r *request) openAgent(id string) error {
	id, err := r.caller.May(api.Owner, id)
	if err != nil {
		return err
	}
	r.Agent = id

	// Any failure but a missing agent is left for the page's own calls to report.
	agent, err := call(r, api.GetAgent, r.scope())
	if hasStatus(err, http.StatusNotFound) && !r.agentHasSkills() {
		return err
	}
	r.Learns = agent.SkillLearning || slices.Contains(agent.Tools, tools.SaveSkill)
	return nil
}

// agentHasSkills reports whether an agent that was never added has assignments, or skills of its own.
func (r *request) agentHasSkills() bool {
	first := api.Paging{Limit: 1}

	matrix, err := call(r, api.GetMatrix, api.MatrixInput{AgentQuery: r.Agent, Paging: first})
	if err == nil && slices.Contains(matrix.Agents, r.Agent) {
		return true
	}

	own := api.LibraryInput{Scoped: r.scope(), Tier: string(catalog.Private), Paging: first}
	library, err := call(r, api.GetLibrary, own)
	return err == nil && library.Matching > 0
}
