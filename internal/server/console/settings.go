package console

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools"
)

func settingsRoutes() routes {
	return routes{
		pages: map[string]handler{
			"settings":        showSettings,
			"tokens/{result}": showIssuedToken,
		},
		forms: map[string]action{
			"settings/learning":  saveLearning,
			"settings/tools":     saveTools,
			"settings/sandbox":   saveSandbox,
			"tokens":             issueToken,
			"tokens/{id}/revoke": revokeToken,
		},
	}
}

const turnsAreDeleted = "The turns that were recorded so far are deleted, and cannot be brought back."

type settingsPage struct {
	Values   settingValues
	Locked   lockedSwitches
	Tools    []optionalTool
	Backends []option
	Tokens   []store.Token

	LearningShown, ToolsShown, SandboxShown state
}

// lockedSwitches are those that an owner cannot turn on, because an admin has turned them off.
type lockedSwitches struct {
	Learning, Recording, Authoring bool
}

type optionalTool struct {
	Name    string
	Purpose string
}

var toolPurposes = map[string]string{
	tools.SaveSkill:   "Write skills of its own",
	tools.ManageSkill: "Find and install public skills",
	tools.RunScript:   "Run scripts, except on a gateway",
}

func showSettings(r *request) error {
	agent, err := call(r, api.GetAgent, r.scope())
	if err != nil {
		return err
	}

	values := valuesOf(agent)
	p := settingsPage{
		Values:        values,
		LearningShown: learningCard.state(values),
		ToolsShown:    toolsCard().state(values),
		SandboxShown:  sandboxCard.state(values),
	}
	maps.Copy(p.Values, r.refusedEdits())
	p.Backends = options(delivery.Backends, p.Values["backend"])
	for _, name := range tools.Optional {
		p.Tools = append(p.Tools, optionalTool{Name: name, Purpose: toolPurposes[name]})
	}

	if r.Admin {
		p.Tokens, err = call(r, api.ListTokens, api.ScopedList{Scoped: r.scope()})
		if err != nil {
			return err
		}
	} else {
		p.Locked = lockedSwitches{
			Learning:  agent.Admin.SkillLearning == store.Off,
			Recording: agent.Admin.RecordTurns == store.Off,
			Authoring: agent.Admin.Authoring == store.Off,
		}
	}
	return show(r, view{Template: "settings", Title: "Settings", Section: sectionSettings}, p)
}

// refusedEdits returns what the person had changed in a form that was refused. The form's other fields must show
// their present values, or the next Save would take back what someone else has changed meanwhile.
func (r *request) refusedEdits() settingValues {
	var shown state
	if json.Unmarshal([]byte(r.Typed.Get(shownField)), &shown) != nil {
		return nil
	}
	return slices.Concat(learningCard, toolsCard(), sandboxCard).edits(r.Typed, shown)
}

// postedEdits returns the agent and what the person has changed on a card. It fails if the card is stale.
func (r *request) postedEdits(card settingsCard) (store.Agent, settingValues, error) {
	agent, err := call(r, api.GetAgent, r.scope())
	if err != nil {
		return store.Agent{}, nil, err
	}
	now := card.state(valuesOf(agent))
	if err := r.expect(now); err != nil {
		return store.Agent{}, nil, err
	}
	return agent, card.edits(r.postedFields(), now), nil
}

func (r *request) unchangedSettings() outcome {
	return r.done(notice{Text: "You changed nothing, so there was nothing to save."})
}

func (r *request) savedSettings(message string, changed gate.ChangedAgent) outcome {
	if changed.History == 0 {
		return r.unchangedSettings()
	}
	return r.done(r.undoable(message, changed.History))
}

// saveLearning sends only the switches that were changed. An admin who sets one to off also keeps the owner
// from turning it on, which saving the form for another reason must not do.
func saveLearning(r *request) (outcome, error) {
	agent, edits, err := r.postedEdits(learningCard)
	if err != nil {
		return outcome{}, err
	}
	if len(edits) == 0 {
		return r.unchangedSettings(), nil
	}

	switches := api.Switches{
		SkillLearning: edits.choice("learning"),
		RecordTurns:   edits.choice("record"),
		Expect: &api.Expected{
			SkillLearning: &agent.SkillLearning,
			Authoring:     &agent.Authoring,
			RecordTurns:   &agent.RecordTurns,
		},
	}
	switch edits["authoring"] {
	case checkedValue:
		switches.Authoring = new(store.Auto)
	case uncheckedValue:
		switches.Authoring = new(store.Ask)
	}

	message := "The learning settings are saved."
	if edits["record"] == uncheckedValue {
		q := question{
			Title:  "Stop recording the turns of " + r.Agent + "?",
			Text:   []string{turnsAreDeleted},
			Button: "Save, and delete the turns",
		}
		if !r.agreed(q) {
			return r.ask(q)
		}
		message += " The recorded turns are deleted, and Undo does not bring them back."
	}

	changed, err := call(r, api.SwitchAgent, api.SwitchInput{Scoped: r.scope(), Body: switches})
	if err != nil {
		return outcome{}, err
	}
	return r.savedSettings(message, changed), nil
}

func saveTools(r *request) (outcome, error) {
	agent, edits, err := r.postedEdits(toolsCard())
	if err != nil {
		return outcome{}, err
	}
	if len(edits) == 0 {
		return r.unchangedSettings(), nil
	}

	names := []string{}
	for _, name := range tools.Optional {
		if r.checked(name) {
			names = append(names, name)
		}
	}
	return r.putSettings("The tools are saved.", api.Settings{Tools: &names}, api.Expected{Tools: &agent.Tools})
}

func saveSandbox(r *request) (outcome, error) {
	agent, edits, err := r.postedEdits(sandboxCard)
	if err != nil {
		return outcome{}, err
	}
	if len(edits) == 0 {
		return r.unchangedSettings(), nil
	}
	box, err := editedSandbox(valuesOf(agent), edits)
	if err != nil {
		return outcome{}, err
	}

	message := "The sandbox is saved."
	if box.Backend == delivery.None {
		message = r.Agent + " no longer has a sandbox. The files in it stay as they are."
	}
	expected := api.Expected{Sandbox: cmp.Or(agent.Sandbox, &store.Sandbox{})}
	return r.putSettings(message, api.Settings{Sandbox: &box, ReplaceSandbox: true}, expected)
}

// editedSandbox returns all the settings of a sandbox. What the person typed is stored or refused, and never
// dropped. A field that they left alone goes if the chosen backend has no use for it.
func editedSandbox(present, edits settingValues) (store.Sandbox, error) {
	backend := cmp.Or(edits["backend"], present["backend"])
	if backend == delivery.None {
		for name, value := range edits {
			if name != "backend" && value != "" && value != uncheckedValue {
				return store.Sandbox{}, fault.Invalidf("nothing was saved, because “Runs on” is none; " +
					"choose what the agent runs on, or empty the sandbox's other fields")
			}
		}
		return store.Sandbox{Backend: delivery.None}, nil
	}

	values := maps.Clone(present)
	if backend != present["backend"] {
		delete(values, "mount")
		delete(values, "user")
		if !delivery.IsLocal(backend) {
			delete(values, "node")
		}
	}
	maps.Copy(values, edits)

	box := store.Sandbox{
		Backend: backend,
		Home:    values["home"],
		ID:      values["sandbox"],
		Mount:   values["mount"],
		Node:    values["node"],
		User:    values["user"],
		Dir:     values["dir"],
	}
	if values.IsOn("userOnly") {
		box.UserOnly = new(true)
	}
	return box, nil
}

func (r *request) putSettings(message string, settings api.Settings, expected api.Expected) (outcome, error) {
	settings.Expect = &expected
	changed, err := call(r, api.PutAgent, api.PutAgentInput{Scoped: r.scope(), Only: "update", Body: &settings})
	if err != nil {
		return outcome{}, err
	}
	return r.savedSettings(message, changed), nil
}
