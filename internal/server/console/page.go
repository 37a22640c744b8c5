package console

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/knack/knack/internal/api"
)

// A view names a page's template, its title and its place in the navigation.
type view struct {
	Template string
	Title    string
	Section  string // the ID of one of mainLinks
	FleetTab string // the ID of one of fleetLinks
}

// A frame is what every page shows around its own content.
type frame struct {
	view
	Agent    string
	Base     string // the address of the agent's library
	Here     string // the page's own address
	Admin    bool
	Person   string // whose drafts the browser may keep
	Learns   bool   // the agent may write skills
	Switcher switcher
	Waiting  int    // how many items the inbox has
	Token    string // against forged forms
	Once     string // identifies this showing of the page to its forms
	Notice   *shownNotice
	Typed    url.Values // the fields of a form that was refused, for the page to fill in again
}

// A page is what a template is executed with.
type page[T any] struct {
	frame
	Data T
}

// With returns the frame with other data, for a template that shows one item of a list.
func (f frame) With(item any) page[any] { return page[any]{frame: f, Data: item} }

// SkillURL returns the address of the page of one of the agent's skills.
func (f frame) SkillURL(name string) string { return f.Base + "skills/" + url.PathEscape(name) }

// show sends a whole page.
func show[T any](r *request, v view, data T) error {
	r.view = v
	if r.session != "" {
		r.loadSidebar()
	}
	return render(r, v.Template, "layout", data)
}

// loadSidebar leaves out what it cannot read, since the page itself may be the one that explains the failure.
func (r *request) loadSidebar() {
	if waiting, err := call(r, api.CountWaiting, r.scope()); err == nil {
		r.Waiting = waiting.Proposals + waiting.Reviews + waiting.Updates
	}
	r.Switcher = r.loadSwitcher()
}

// render executes one definition in a template to the end, and only then sends any of it.
func render[T any](r *request, template, definition string, data T) error {
	var out bytes.Buffer
	err := templates()[template].ExecuteTemplate(&out, definition, page[T]{frame: r.frame, Data: data})
	if err != nil {
		return fmt.Errorf("render the page: %w", err)
	}

	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(r.status)
	_, _ = r.w.Write(out.Bytes()) // this fails only if the browser has gone
	return nil
}

type errorPage struct {
	Heading  string
	Message  string
	NotFound bool
	Unsaved  string // see unsavedText
}

// unsavedText returns the prose in a form that cannot be shown again, so that the person can copy it.
func (r *request) unsavedText() string {
	form := r.Typed
	if r.isPost() {
		form = r.req.PostForm
	}

	var parts []string
	for _, name := range []string{"description", "body", "document", "merged"} {
		parts = append(parts, form[name]...)
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// showError answers with a page that explains an error.
func (r *request) showError(err error) {
	data := errorPage{Heading: "That cannot be done", Message: r.report(err), Unsaved: r.unsavedText()}
	switch {
	case r.status == http.StatusNotFound:
		data.Heading = "Not found"
		data.NotFound = true
	case r.status >= http.StatusInternalServerError:
		data.Heading = "Something failed"
	}

	if err := show(r, view{Template: "error", Title: http.StatusText(r.status)}, data); err != nil {
		http.Error(r.w, r.report(err), http.StatusInternalServerError)
	}
}
