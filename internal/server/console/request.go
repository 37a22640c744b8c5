package console

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text/fault"
)

// A request is one HTTP request to the console, with who made it and what its page will show.
type request struct {
	frame
	console *Console
	w       http.ResponseWriter
	req     *http.Request

	caller   api.Caller
	session  string   // the session's secret, or "" if nobody is signed in
	formID   string   // of the form that is being carried out
	warnings []string // from the calls that changed something
	status   int      // of the page to be sent
}

func (c *Console) newRequest(w http.ResponseWriter, req *http.Request) *request {
	return &request{
		frame:   frame{Here: withoutOutcome(*req.URL).RequestURI(), Once: rand.Text()},
		console: c,
		w:       w,
		req:     req,
		status:  http.StatusOK,
	}
}

// param returns a value from the query or the posted form.
func (r *request) param(name string) string { return r.req.FormValue(name) }

// field returns a value from the posted form only.
func (r *request) field(name string) string { return r.req.PostFormValue(name) }

func (r *request) trimmedField(name string) string { return strings.TrimSpace(r.field(name)) }

func (r *request) checked(name string) bool { return r.field(name) != "" }

// number returns a value from the path, the query or the form. It returns 0 for all but a positive number.
func (r *request) number(name string) int64 {
	value := cmp.Or(r.req.PathValue(name), r.param(name))
	number, _ := strconv.ParseInt(value, 10, 32) // 0 if it is no number
	return max(number, 0)
}

func (r *request) isPost() bool { return r.req.Method == http.MethodPost }

// skillName returns the name in the path of a skill's page.
func (r *request) skillName() string { return r.req.PathValue("name") }

// scope is the input of a route that is about the page's agent.
func (r *request) scope() api.Scoped { return api.Scoped{Agent: r.Agent} }

// named is the input of a route that is about one of the agent's skills.
func (r *request) named(name string) api.NameInput {
	return api.NameInput{Scoped: r.scope(), Name: name}
}

func (r *request) client() *api.Client {
	return &api.Client{
		Service:    r.console.Service,
		Caller:     r.caller,
		OmitsHints: true,
		Changed:    func(warnings []string) { r.warnings = append(r.warnings, warnings...) },
	}
}

// call runs a route of package api as the person who is signed in.
func call[In, Out any](r *request, route *api.Route[In, Out], in In) (Out, error) {
	return route.Call(r.req.Context(), r.client(), in)
}

func hasStatus(err error, status int) bool { return err != nil && api.ErrorOf(err).Status == status }

// describe words as much of an error as the person may know. It leaves out hints for the command line.
func (r *request) describe(err error) string {
	return sentence(r.caller.PublicError(fault.WithoutHint(err)).Error())
}

// report is describe for an error that fails the request. It also logs the error, and sets the page's status.
func (r *request) report(err error) string {
	r.console.Note(r.req, r.caller, err.Error())
	r.status = r.caller.PublicError(err).Status
	return r.describe(err)
}

// redirect always returns nil, so that a handler can end with it.
func (r *request) redirect(to string) error {
	http.Redirect(r.w, r.req, to, http.StatusSeeOther)
	return nil
}

// back returns the page that a form was on, if that is one of the console's.
func (r *request) back() string {
	if to := r.field(backField); isConsolePage(to) {
		return to
	}
	return cmp.Or(r.Base, Path)
}

func isConsolePage(address string) bool {
	path, _, _ := strings.Cut(address, "?")
	return strings.HasPrefix(path, Path) && !strings.Contains(path, "..")
}
