package console

import (
	"net/url"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/tools"
)

func settingsRoutes() routes {
	return routes{
		pages: map[string]handler{
			"settings":        showSettings,
			"tokens/{result}": showIssuedToken,
		},
		forms: map[string]action{
			"settings": saveSettings,
			"tokens":   submitTokens,
		},
	}
}

type settingsPage struct {
	Agent    store.Agent
	Locked   lockedSwitches
	Tools    []toolSwitch
	Sandbox  store.Sandbox
	Backends []option
	UserOnly bool // the sandbox gets user-only skills too
	Tokens   []store.Token
	Issued   string // the secret of a token that was just made
}

// lockedSwitches are those that an owner cannot turn on, because an admin has turned them off.
type lockedSwitches struct {
	Learning, Recording, Authoring bool
}

type toolSwitch struct {
	Name    string
	Purpose string
	On      bool
}

var toolPurposes = map[string]string{
	"save_skill":   "Write skills of its own.",
	"manage_skill": "Find and install public skills.",
	"run_script":   "Run scripts, where knack runs beside it. Never on the gateway.",
}

func showSettings(r *request) error {
	agent, err := call(r, api.GetAgent, r.scope())
	if err != nil {
		return err
	}
	if r.Typed.Has("authoring") {
		typed := settingsFrom(r.Typed)
		typed.Admin = agent.Admin
		agent = typed
	}
	return r.showSettingsPage(settingsPage{Agent: agent})
}

// showSettingsPage fills in the rest of a page from its Agent.
func (r *request) showSettingsPage(p settingsPage) error {
	for _, name := range tools.Optional {
		on := slices.Contains(p.Agent.Tools, name)
		p.Tools = append(p.Tools, toolSwitch{Name: name, Purpose: toolPurposes[name], On: on})
	}

	p.Sandbox = store.Sandbox{Backend: delivery.None}
	if p.Agent.Sandbox != nil {
		p.Sandbox = *p.Agent.Sandbox
	}
	p.Backends = options(delivery.Backends, p.Sandbox.Backend)
	p.UserOnly = p.Sandbox.UserOnly != nil && *p.Sandbox.UserOnly

	if r.Admin {
		tokens, err := call(r, api.ListTokens, api.ScopedList{Scoped: r.scope()})
		if err != nil {
			return err
		}
		p.Tokens = tokens
	} else {
		p.Locked = lockedSwitches{
			Learning:  p.Agent.Admin.SkillLearning == store.Off,
			Recording: p.Agent.Admin.RecordTurns == store.Off,
			Authoring: p.Agent.Admin.Authoring == store.Off,
		}
	}
	return show(r, view{Template: "settings", Title: "Settings", Section: sectionSettings}, p)
}

func saveSettings(r *request) (outcome, error) {
	present, err := call(r, api.GetAgent, r.scope())
	if err != nil {
		return outcome{}, err
	}
	typed := settingsFrom(r.postedFields())
	switches := changedSwitches(present, typed)

	if r.Admin {
		settings := &api.Settings{Switches: switches, Tools: &typed.Tools, Sandbox: typed.Sandbox}
		_, err = call(r, api.PutAgent, api.PutAgentInput{Scoped: r.scope(), Body: settings})
	} else {
		_, err = call(r, api.SwitchAgent, api.SwitchInput{Scoped: r.scope(), Body: switches})
	}
	if err != nil {
		return outcome{}, err
	}
	return outcome{To: r.Base + "settings", Notice: notice{Text: "The settings are saved."}}, nil
}

// settingsFrom reads the settings form.
func settingsFrom(form url.Values) store.Agent {
	sandbox := &store.Sandbox{
		Backend:  strings.TrimSpace(form.Get("backend")),
		Home:     strings.TrimSpace(form.Get("home")),
		ID:       strings.TrimSpace(form.Get("sandbox")),
		UserOnly: new(form.Has("user-only")),
	}
	if sandbox.Backend == delivery.Docker {
		sandbox.Mount = strings.TrimSpace(form.Get("mount"))
	}

	return store.Agent{
		Tools:         append([]string{}, form["tools"]...),
		SkillLearning: form.Has("learning"),
		Authoring:     strings.TrimSpace(form.Get("authoring")),
		RecordTurns:   form.Has("record"),
		Sandbox:       sandbox,
	}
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

func submitTokens(r *request) (outcome, error) {
	if r.checked("revoke") {
		return revokeToken(r)
	}
	return issueToken(r)
}

func revokeToken(r *request) (outcome, error) {
	in := api.AgentTokenInput{Scoped: r.scope(), TokenInput: api.TokenInput{ID: r.field("revoke")}}
	if _, err := call(r, api.RevokeToken, in); err != nil {
		return outcome{}, err
	}
	return r.done(notice{Text: "The token is revoked."}), nil
}

func issueToken(r *request) (outcome, error) {
	in := api.IssueInput{Scoped: r.scope(), Body: api.TokenRole{Role: r.field("role")}}
	issued, err := call(r, api.IssueToken, in)
	if err != nil {
		return outcome{}, err
	}
	return keep(r, r.Base+"tokens", issued.Secret)
}

func showIssuedToken(r *request) error {
	secret, err := kept[string](r)
	if err != nil {
		return err
	}
	agent, err := call(r, api.GetAgent, r.scope())
	if err != nil {
		return err
	}

	r.Here = r.Base + "settings"
	return r.showSettingsPage(settingsPage{Agent: agent, Issued: secret})
}
