package console

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
)

// A handler answers a signed-in person's request. If it returns an error, it has sent nothing.
type handler func(*request) error

// agentRoutes returns the handlers by pattern, relative to an agent's base address.
func agentRoutes() map[string]handler {
	return map[string]handler{
		"GET {$}":                     showLibrary,
		"GET skills/{name}":           showSkill,
		"POST skills/{name}/pin":      action(pinSkill),
		"POST skills/{name}/unpin":    action(unpinSkill),
		"POST skills/{name}/delete":   action(deleteSkill),
		"POST skills/{name}/restore":  action(restoreSkill),
		"POST skills/{name}/register": action(registerSkill),
		"POST skills/{name}/promote":  action(promoteSkill),
		"POST skills/{name}/forget":   action(forgetSkill),

		"GET new":                 showNewSkill,
		"POST new":                submitEditor,
		"GET skills/{name}/edit":  showEditSkill,
		"POST skills/{name}/edit": submitEditor,
		"POST check":              checkDraft,

		"GET inbox":                   showInbox,
		"POST proposals/{id}/approve": action(approveProposal),
		"POST proposals/{id}/reject":  action(rejectProposal),
		"POST skills/{name}/accept":   action(acceptReview),
		"POST skills/{name}/distrust": action(revokeReview),

		"GET install":                 showOffers,
		"POST install":                submitInstall,
		"GET inbox/updates":           showUpdates,
		"POST updates/{name}/approve": action(approveUpdate),
		"POST updates/{name}/reject":  action(rejectUpdate),

		"GET fleet":         showMatrix,
		"POST assign":       action(submitMatrix),
		"GET fleet/agents":  showAgents,
		"POST fleet/agents": addAgent,
		"POST sync":         action(syncSandbox),
		"GET fleet/commons": showCommons,

		"GET settings":  showSettings,
		"POST settings": saveSettings,
		"POST tokens":   submitTokens,

		"GET curator":              showCurator,
		"GET curator/reports/{id}": showReport,
		"POST curator/pause":       action(pauseCurator),
		"POST curator/resume":      action(resumeCurator),
		"POST curator/backup":      action(createSnapshot),
		"POST curator/run":         action(runCurator),
		"POST curator/curate":      action(findDuplicates),
		"POST curator/rollback":    action(rollBack),

		"GET history":      showHistory,
		"GET history/{id}": showEntry,
		"POST undo":        action(undo),

		// These forms may answer with a page, whose address can then be opened.
		"GET tokens":                 redirectTo("settings"),
		"GET curator/{action}":       redirectTo("curator"),
		"GET skills/{name}/register": redirectToSkill,
		"GET skills/{name}/promote":  redirectToSkill,
	}
}

func (c *Console) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, handle := range agentRoutes() {
		method, page, _ := strings.Cut(pattern, " ")
		mux.Handle(method+" "+Path+"agents/{agent}/"+page, c.signedIn(handle))
	}

	mux.Handle("GET "+Path+"{$}", c.signedIn(redirectHome))
	mux.Handle("GET "+Path+"sign-in", c.signedIn(redirectHome))
	mux.Handle("POST "+Path+"sign-out", c.signedIn(signOut))
	mux.Handle(Path, c.signedIn(noSuchPage))

	mux.HandleFunc("POST "+Path+"sign-in", c.signInByToken)
	mux.HandleFunc("GET "+Path+"link/{code}", c.signInByLink)
	mux.HandleFunc("GET "+Path+"static/{file}", serveStatic)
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

func redirectTo(page string) handler {
	return func(r *request) error { return r.redirect(r.Base + page) }
}

func redirectToSkill(r *request) error { return r.redirect(r.SkillURL(r.skillName())) }

func noSuchPage(*request) error { return api.Errorf(http.StatusNotFound, "there is no such page") }

// agentBase returns the address of an agent's library, below which its other pages lie.
func agentBase(agent string) string { return Path + "agents/" + url.PathEscape(agent) + "/" }
