package console

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/knack/knack/internal/api"
)

// A handler answers a signed-in person's request. If it returns an error, it has sent nothing.
type handler func(*request) error

// routes are the pages and the forms of one part of the console, by their patterns below an agent's base address.
type routes struct {
	pages map[string]handler
	forms map[string]action
}

func allRoutes() routes {
	all := routes{pages: map[string]handler{"confirm/{result}": showQuestion}, forms: map[string]action{}}
	parts := []routes{
		libraryRoutes(), editorRoutes(), connectRoutes(), inboxRoutes(), installRoutes(), updateRoutes(),
		fleetRoutes(), settingsRoutes(), sharingRoutes(), curatorRoutes(), historyRoutes(),
		rolloutRoutes(), evidenceRoutes(),
	}
	for _, part := range parts {
		maps.Copy(all.pages, part.pages)
		maps.Copy(all.forms, part.forms)
	}
	return all
}

// FormPatterns returns the pattern of every form below an agent's base address, so that a test can try them all.
func FormPatterns() []string { return slices.Sorted(maps.Keys(allRoutes().forms)) }

func (c *Console) newMux() *http.ServeMux {
	const base = Path + "agents/{agent}/"
	mux := http.NewServeMux()

	all := allRoutes()
	for pattern, handle := range all.pages {
		mux.Handle("GET "+base+pattern, c.signedIn(handle))
	}
	for pattern, act := range all.forms {
		mux.Handle("POST "+base+pattern, c.signedIn(submit(act)))
	}
	mux.Handle("POST "+base+"check", c.signedIn(checkDraft)) // the script asks this, and it changes nothing

	mux.Handle("GET "+Path+"{$}", c.signedIn(redirectHome))
	mux.Handle("GET "+Path+"sign-in", c.signedIn(redirectHome))
	mux.Handle("POST "+Path+"sign-out", c.signedIn(signOut))
	mux.Handle(Path, c.signedIn(noSuchPage))

	mux.HandleFunc("POST "+Path+"sign-in", c.signInByToken)
	mux.HandleFunc("GET "+Path+"link/{code}", c.signInByLink)
	if c.OpenID != nil {
		mux.HandleFunc("GET "+providerStartPath, c.goToProvider)
		mux.HandleFunc("GET "+providerReturnPath, c.returnFromProvider)
	}
	mux.HandleFunc("GET "+Path+"static/{version}/{file}", serveStatic)
	return mux
}

// redirectHome goes to the caller's agent, or to the agent and section that the switcher names.
func redirectHome(r *request) error {
	agent := cmp.Or(r.param("agent"), r.Agent)
	page := ""
	if i := slices.IndexFunc(mainLinks, func(link navLink) bool { return link.ID == r.param("section") }); i >= 0 {
		page = mainLinks[i].Page
	}
	return r.redirect(agentBase(agent) + page)
}

func noSuchPage(*request) error { return api.Errorf(http.StatusNotFound, "there is no such page") }

// agentBase returns the address of an agent's library, below which its other pages lie.
func agentBase(agent string) string { return Path + "agents/" + url.PathEscape(agent) + "/" }
