// Package console is the gateway's web pages. Each calls the routes of package api as the
// person who is signed in, and has no rule of its own. Every page works without its script.
package console

import (
	"cmp"
	"embed"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/api"
)

// Path is where it is served.
const Path = "/console/"

//go:embed pages/* static
var files embed.FS

// A Limiter counts wrong tokens by the address that they come from.
type Limiter interface {
	// Spent reports whether an address must wait before it tries another.
	Spent(remote string) bool
	Count(remote string)
}

// A Console is an http.Handler, behind the gateway's checks of Host and Origin.
type Console struct {
	Service *api.Service
	Limiter Limiter
	// Note tells the log whose a request was, and what went wrong.
	Note func(r *http.Request, caller api.Caller, problem string)

	once    sync.Once
	mux     *http.ServeMux
	guarded http.Handler // mux, behind the check of a form's origin
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// A form may carry a whole document, with each byte escaped.
const formBytes = 8 << 20

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.once.Do(c.route)
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	r.Body = http.MaxBytesReader(w, r.Body, formBytes)
	c.guarded.ServeHTTP(w, r)
}

func (c *Console) route() {
	c.mux = http.NewServeMux()
	c.guarded = http.NewCrossOriginProtection().Handler(c.mux)
	for pattern, handle := range map[string]func(*visit){
		"GET {$}": library, "GET skills/{name}": skillPage, "POST skills/{name}/{action}": actOnSkill,
		"GET new": newSkill, "POST new": save, "GET skills/{name}/edit": editSkill, "POST skills/{name}/edit": save, "POST check": check,
		"GET inbox": inbox, "GET inbox/updates": updates, "POST proposals/{id}/{action}": decide, "POST updates/{name}/{action}": decideUpdate,
		"GET install": offers, "POST install": installing,
		"GET fleet": matrix, "POST assign": assign, "GET fleet/agents": agents, "POST fleet/agents": addAgent, "POST sync": syncSandboxes,
		"GET fleet/commons": commons, "GET settings": settings, "POST settings": saveSettings, "POST tokens": tokens,
		"GET curator": curatorPage, "GET curator/reports/{id}": report, "POST curator/{action}": curate,
		"GET history": history, "GET history/{id}": entry, "POST undo": undo,
		// These forms may answer with a page, whose address can then be opened.
		"GET tokens": leadTo("settings"), "GET curator/{action}": leadTo("curator"),
		"GET skills/{name}/register": toSkill, "GET skills/{name}/promote": toSkill,
	} {
		method, rest, _ := strings.Cut(pattern, " ")
		c.mux.Handle(method+" "+Path+"agents/{agent}/"+rest, c.signedIn(handle))
	}
	c.mux.Handle("GET "+Path+"{$}", c.signedIn(home))
	c.mux.Handle("GET "+Path+"sign-in", c.signedIn(home))
	c.mux.Handle("POST "+Path+"sign-out", c.signedIn(signOut))
	c.mux.Handle(Path, c.signedIn(func(v *visit) { v.fail(api.Errorf(http.StatusNotFound, "there is no such page")) }))
	c.mux.HandleFunc("POST "+Path+"sign-in", func(w http.ResponseWriter, r *http.Request) { c.visit(w, r).signIn(r.PostFormValue("token"), false) })
	c.mux.HandleFunc("GET "+Path+"link/{code}", func(w http.ResponseWriter, r *http.Request) { c.visit(w, r).signIn(r.PathValue("code"), true) })
	c.mux.HandleFunc("GET "+Path+"static/{file}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=86400") // its address has its hash
		http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
	})
}

// home goes to the caller's agent, or to the one that the switcher names.
func home(v *visit) {
	section := v.r.FormValue("section")
	if !slices.Contains([]string{"inbox", "install", "fleet", "settings", "curator", "history"}, section) {
		section = ""
	}
	v.redirect(baseOf(cmp.Or(v.r.FormValue("agent"), v.Agent)) + section)
}

func leadTo(page string) func(*visit) { return func(v *visit) { v.redirect(v.Base + page) } }

func toSkill(v *visit) { v.redirect(v.skillAt(v.r.PathValue("name"))) }

func (v *visit) skillAt(name string) string { return v.Base + "skills/" + url.PathEscape(name) }

func baseOf(agent string) string { return Path + "agents/" + url.PathEscape(agent) + "/" }
