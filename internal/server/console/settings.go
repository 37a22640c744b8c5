package console

import (
	"cmp"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/tools"
)

type settingsPage struct {
	store.Agent
	Box      store.Sandbox
	UserOnly bool
	Optional []string
	Backends []string
	Tokens   []store.Token
	Issued   string
	Problem  string
	Locked   lockedSwitches
}

// lockedSwitches are those that an owner cannot turn on, because an admin has turned them off.
type lockedSwitches struct {
	Learning, Recording, Authoring bool
}

func (v *visit) showSettings(p settingsPage) {
	p.Optional, p.Backends, p.Box = tools.Optional, delivery.Backends, *cmp.Or(p.Sandbox, &store.Sandbox{Backend: delivery.None})
	if p.UserOnly = *cmp.Or(p.Box.UserOnly, new(false)); v.Admin {
		p.Tokens = call(v, api.ListTokens, api.ScopedList{Scoped: v.scope()})
	}
	if !v.Admin {
		choices := p.Agent.Admin
		p.Locked = lockedSwitches{
			Learning:  choices.SkillLearning == store.Off,
			Recording: choices.RecordTurns == store.Off,
			Authoring: choices.Authoring == store.Off,
		}
	}
	show(v, "settings", "settings", "Settings", p)
}

func settings(v *visit) { v.showSettings(settingsPage{Agent: call(v, api.GetAgent, v.scope())}) }

func saveSettings(v *visit) {
	field := func(name string) string { return strings.TrimSpace(v.r.PostFormValue(name)) }
	typed := store.Agent{
		ID: v.Agent, Tools: append([]string{}, v.r.PostForm["tools"]...), SkillLearning: v.checked("learning"), Authoring: field("authoring"), RecordTurns: v.checked("record"),
		Sandbox: &store.Sandbox{Backend: field("backend"), Home: field("home"), ID: field("sandbox"), UserOnly: new(v.checked("user-only"))},
	}
	if typed.Sandbox.Backend == delivery.Docker {
		typed.Sandbox.Mount = field("mount")
	}
	present := call(v, api.GetAgent, v.scope())
	typed.Admin = present.Admin
	switches := changedSwitches(present, typed)
	var err error
	if v.Admin {
		_, err = try(v, api.PutAgent, api.PutAgentInput{Scoped: v.scope(), Body: &api.Settings{Switches: switches, Tools: &typed.Tools, Sandbox: typed.Sandbox}})
	} else {
		_, err = try(v, api.SwitchAgent, api.SwitchInput{Scoped: v.scope(), Body: switches})
	}
	if err != nil {
		v.showSettings(settingsPage{Agent: typed, Problem: v.explain(err)})
		return
	}
	v.done(v.Base+"settings", notice{Text: "The settings are saved."})
}

// changedSwitches leaves out the switches that stay as they are. An admin who sets one to off also
// keeps the owner from turning it on, which saving the form for another reason must not do.
func changedSwitches(present, typed store.Agent) api.Switches {
	var switches api.Switches
	if typed.SkillLearning != present.SkillLearning {
		switches.SkillLearning = &typed.SkillLearning
	}
	if typed.Authoring != present.Authoring {
		switches.Authoring = &typed.Authoring
	}
	if typed.RecordTurns != present.RecordTurns {
		switches.RecordTurns = &typed.RecordTurns
	}
	return switches
}

// tokens shows a new one in its own answer, so that it is in no cookie.
func tokens(v *visit) {
	if id := v.r.PostFormValue("revoke"); id != "" {
		call(v, api.RevokeToken, api.AgentTokenInput{Scoped: v.scope(), TokenInput: api.TokenInput{ID: id}})
		v.done(v.back(), notice{Text: "The token is revoked."})
		return
	}
	issued := call(v, api.IssueToken, api.IssueInput{Scoped: v.scope(), Body: api.TokenRole{Role: v.r.PostFormValue("role")}})
	v.showSettings(settingsPage{Agent: call(v, api.GetAgent, v.scope()), Issued: issued.Secret})
}
