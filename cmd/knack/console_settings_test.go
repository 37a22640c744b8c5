//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/testkit/browser"
)

func (c tour) openSettings(agent, settings string) {
	c.admin("PUT /api/admin/agents/"+agent+" "+settings, 200)
	c.open(agent + "/settings")
}

// settingMeanwhile changes an agent's settings behind the open page.
func settingMeanwhile(settings string) func(tour, string) {
	return func(c tour, name string) { c.admin("PUT /api/admin/agents/"+name+" "+settings, 200) }
}

func (c tour) choose(selector, value string) {
	c.Eval(browser.Element(selector) + `.value = "` + value + `"`)
}

var settingsForms = []formCase{
	{
		pattern: "settings/learning",
		open: func(c tour, name string) {
			c.openSettings(name, "{}")
			c.Click("#learning")
		},
		button:    "#save-learning",
		done:      "The learning settings are saved",
		changes:   1,
		meanwhile: settingMeanwhile(`{"recordTurns":true}`),
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "settings/learning",
		open: func(c tour, name string) {
			c.openSettings(name, `{"recordTurns":true}`)
			c.Click("#record")
			c.Follow("#save-learning")
			c.Sees("cannot be brought back")
		},
		button:    "#confirm",
		done:      "The recorded turns are deleted",
		changes:   1,
		meanwhile: settingMeanwhile(`{"skillLearning":true}`),
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "settings/tools",
		open: func(c tour, name string) {
			c.openSettings(name, "{}")
			c.Click("#save_skill")
		},
		button:    "#save-tools",
		done:      "The tools are saved",
		changes:   1,
		meanwhile: settingMeanwhile(`{"tools":["manage_skill"]}`),
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "settings/sandbox",
		open: func(c tour, name string) {
			c.openSettings(name, "{}")
			c.choose("#backend", "host")
			c.Fill("#home", c.t.TempDir())
		},
		button:    "#save-sandbox",
		done:      "The sandbox is saved",
		changes:   1,
		meanwhile: settingMeanwhile(`{"sandbox":{"backend":"pull"}}`),
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "tokens",
		open: func(c tour, name string) {
			c.openSettings(name, "{}")
			c.Fill("#label", name)
		},
		button:  "#new-token",
		done:    "New token: NAME",
		changes: 1,
	},
	{
		pattern: "tokens/{id}/revoke",
		open: func(c tour, name string) {
			c.token(name, "agent")
			c.open(name + "/settings")
			c.Follow(".token button")
			c.Sees("never works again")
		},
		button:  "#confirm",
		done:    "is revoked",
		changes: 1,
		meanwhile: func(c tour, name string) {
			tokens := "/api/admin/agents/" + name + "/tokens"
			c.admin("DELETE "+tokens+"/"+parse[[]api.Issued](c.t, c.admin("GET "+tokens, 200))[0].ID, 200)
		},
		refused: "had already been revoked",
	},
}

func TestTheSettingsPage(t *testing.T) {
	t.Parallel()
	c := startTour(t, nil)
	savingBesideAnOwner(c)
	savingASandbox(c)
	makingAToken(c)
	tryForms(c, settingsForms)
}

func savingBesideAnOwner(c tour) {
	agent := strings.Repeat("a", 63)
	owner := c.token(agent, "owner")
	c.open(agent + "/settings")
	c.as(owner, "PATCH /api/agents/"+agent+` {"recordTurns":true}`, 200)

	// Another card is not stale, and leaves the owner's switch alone.
	c.Click("#save_skill")
	c.Follow("#save-tools")
	c.Sees("The tools are saved")

	c.as(owner, "PATCH /api/agents/"+agent+` {"authoring":"auto"}`, 200)
	c.Click("#learning")
	c.Follow("#save-learning")
	c.stop("settings-stale", "has changed since", "You saw")
	c.admin("GET /api/agents/"+agent, 200, `"skillLearning":false`)

	c.Follow("#save-learning")
	c.Sees("The learning settings are saved")
	c.admin("GET /api/agents/"+agent, 200,
		`"skillLearning":true,"authoring":"auto","recordTurns":true`, `"adminChoices":{"skillLearning":"on"}`)
	c.Follow("#undo")
	c.admin("GET /api/agents/"+agent, 200, `"skillLearning":false,"authoring":"auto","recordTurns":true`)

	c.Click("#record")
	c.Follow("#save-learning")
	c.stop("settings-stop-recording", "cannot be brought back")
	c.Follow("#cancel")
	c.admin("GET /api/agents/"+agent, 200, `"recordTurns":true`)
}

func savingASandbox(c tour) {
	home := filepath.Join(c.home, "box")
	c.openSettings("boxed", "{}")
	c.Follow("#save-sandbox")
	c.Sees("nothing to save")

	c.Fill("#home", home)
	c.Follow("#save-sandbox")
	c.Sees("Nothing was saved")
	c.choose("#backend", "host")
	c.Follow("#save-sandbox")
	c.stop("settings", "The sandbox is saved")

	c.Fill("#home", "")
	c.Follow("#save-sandbox")
	c.Sees("needs a home")
	c.admin("GET /api/agents/boxed", 200, home)
}

func makingAToken(c tour) {
	c.openSettings("keyed", "{}")
	c.Fill("#label", "<b>Ana</b>")
	c.choose("#role", "owner")
	c.Follow("#new-token")
	c.stop("token", "New token: <b>Ana</b>")
	secret := c.Eval(`document.getElementById("issued").innerText`)
	c.as(secret, "GET /api/agents/keyed", 200)

	c.Follow("#done")
	c.stop("settings-tokens", "<b>Ana</b>")
	c.Follow(".token button")
	c.stop("token-revoke", "Revoke the token <b>Ana</b>?")
	c.as(secret, "GET /api/agents/keyed", 200)
	c.Follow("#confirm")
	c.as(secret, "GET /api/agents/keyed", 401)
}
