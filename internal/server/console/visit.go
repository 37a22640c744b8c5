package console

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// A visit is one request. It keeps its first error, and calls nothing after it.
type visit struct {
	*Console
	frame
	w        http.ResponseWriter
	r        *http.Request
	caller   api.Caller
	session  string
	warnings []string
	status   int
	err      error
}

// A frame is what every page shows around its own part.
type frame struct {
	Title, Section string
	Agent, Base    string
	Here           string // the page's own address
	Admin          bool
	Person         string // whose drafts the browser may keep
	Learns         bool   // the agent may write skills
	Agents         []store.Agent
	Waiting        int
	Token          string // against forged forms
	Notice         *notice
}

func (c *Console) visit(w http.ResponseWriter, r *http.Request) *visit {
	return &visit{Console: c, w: w, r: r, status: http.StatusOK, frame: frame{Here: r.URL.RequestURI()}}
}

func (v *visit) scope() api.Scoped { return api.Scoped{Agent: v.Agent} }

func (v *visit) named(name string) api.NameInput { return api.NameInput{Scoped: v.scope(), Name: name} }

func (v *visit) number(field string) int64 {
	n, _ := strconv.ParseInt(cmp.Or(v.r.PathValue(field), v.r.FormValue(field)), 10, 32) // what is no number is none
	return max(n, 0)
}

func (v *visit) checked(field string) bool { return v.r.PostFormValue(field) != "" }

func (v *visit) client() *api.Client {
	return &api.Client{
		Service: v.Service,
		Caller:  v.caller,
		Changed: func(warnings []string) { v.warnings = append(v.warnings, warnings...) },
	}
}

func try[In, Out any](v *visit, route *api.Route[In, Out], in In) (Out, error) {
	return route.Call(v.r.Context(), v.client(), in)
}

func call[In, Out any](v *visit, route *api.Route[In, Out], in In) (out Out) {
	if v.err == nil {
		out, v.err = try(v, route, in)
	}
	return out
}

func hasStatus(err error, status int) bool { return err != nil && api.ErrorOf(err).Status == status }

// explain words an error for the person, and notes it for the log.
func (v *visit) explain(err error) string {
	v.Note(v.r, v.caller, err.Error())
	refusal := v.caller.PublicError(err)
	v.status = refusal.Status
	return sentence(refusal.Detail.Message)
}

type page[T any] struct {
	frame
	Data T
}

// With returns the frame with other data, for a template that shows one item of a list.
func (f frame) With(item any) page[any] { return page[any]{frame: f, Data: item} }

// show renders a page whole before it sends any of it.
func show[T any](v *visit, name, section, title string, data T) {
	if v.err != nil {
		v.fail(v.err)
		return
	}
	if v.Title, v.Section = title, section; v.session != "" {
		waiting, _ := try(v, api.CountWaiting, v.scope()) // a page can do without these
		v.Waiting = waiting.Proposals + waiting.Reviews
		v.Agents, _ = try(v, api.ListAgents, api.Paging{})
		v.Notice = cmp.Or(v.Notice, v.takeNotice())
	}
	render(v, name, "layout", page[T]{v.frame, data})
}

func render[T any](v *visit, name, part string, data T) {
	var out bytes.Buffer
	if err := pages()[name].ExecuteTemplate(&out, part, data); err != nil {
		http.Error(v.w, v.explain(err), http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = v.w.Write(out.Bytes()) // the browser has gone
}

type failure struct {
	Status  int
	Message string
}

func (v *visit) fail(err error) {
	message := v.explain(err)
	v.err = nil
	show(v, "error", "", http.StatusText(v.status), failure{v.status, message})
}

func (v *visit) redirect(to string) { http.Redirect(v.w, v.r, to, http.StatusSeeOther) }

// back is the page that a form was on, if that is one of the console's.
func (v *visit) back() string {
	if to := v.r.PostFormValue("back"); strings.HasPrefix(to, Path) && !strings.Contains(strings.SplitN(to, "?", 2)[0], "..") {
		return to
	}
	return cmp.Or(v.Base, Path)
}

// A notice tells, on the next page, how a change went.
type notice struct {
	Text     string
	Failed   bool
	Warnings []string
	Saved    string // the key of a draft that the browser can forget
	Button   string
	Action   string
	Fields   map[string]string
}

func (v *visit) undoing(message string, history int64) notice {
	if history == 0 {
		return notice{Text: message}
	}
	return notice{Text: message, Button: "Undo", Action: v.Base + "undo", Fields: map[string]string{"id": strconv.FormatInt(history, 10)}}
}

// done ends a change with a redirect, so that reloading does not repeat it.
func (v *visit) done(to string, n notice) {
	if v.err != nil {
		to, n = v.back(), notice{Text: v.explain(v.err), Failed: true}
	}
	n.Text, n.Warnings = text.Shorten(n.Text, 600), v.warnings[:min(len(v.warnings), 2)]
	data, _ := json.Marshal(n) // plain data
	encoded := base64.RawURLEncoding.EncodeToString(data)
	v.setCookie("notice", encoded+"."+v.sign(encoded), time.Minute)
	v.redirect(to)
}

// takeNotice checks its signature, since any program on the same host can set a cookie.
func (v *visit) takeNotice() (n *notice) {
	encoded, signature, found := strings.Cut(v.cookie("notice"), ".")
	if !found {
		return nil
	}
	if v.setCookie("notice", "", -time.Second); hmac.Equal([]byte(signature), []byte(v.sign(encoded))) {
		data, _ := base64.RawURLEncoding.DecodeString(encoded) // done encoded it
		_ = json.Unmarshal(data, &n)
	}
	return n
}
