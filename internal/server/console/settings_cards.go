package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/tools"
)

// The values of a checkbox.
const (
	checkedValue   = "on"
	uncheckedValue = "off"
)

// A settingField is one control of the Settings page.
type settingField struct {
	name       string
	label      string // in a list of differences
	isCheckbox bool
}

// A settingsCard is the fields of one form of the Settings page.
type settingsCard []settingField

var learningCard = settingsCard{
	{name: "learning", label: "Offer to learn", isCheckbox: true},
	{name: "authoring", label: "Save skills without asking", isCheckbox: true},
	{name: "record", label: "Record turns", isCheckbox: true},
}

var sandboxCard = settingsCard{
	{name: "backend", label: "Runs on"},
	{name: "home", label: "Home"},
	{name: "mount", label: "Mount"},
	{name: "sandbox", label: "Sandbox ID"},
	{name: "dir", label: "Folder for skills"},
	{name: "node", label: "Gateway"},
	{name: "user", label: "User"},
	{name: "userOnly", label: "Deliver user-only skills", isCheckbox: true},
}

func toolsCard() settingsCard {
	var card settingsCard
	for _, name := range tools.Optional {
		card = append(card, settingField{name: name, label: name, isCheckbox: true})
	}
	return card
}

// settingValues are the values of fields, by their names.
type settingValues map[string]string

// IsOn reports whether a checkbox is checked.
func (v settingValues) IsOn(name string) bool { return v[name] == checkedValue }

// choice returns a checkbox's value, or nil if there is no such value.
func (v settingValues) choice(name string) *bool {
	if _, given := v[name]; !given {
		return nil
	}
	return new(v.IsOn(name))
}

func checkboxValue(checked bool) string {
	if checked {
		return checkedValue
	}
	return uncheckedValue
}

// valuesOf returns what every field of the page has for an agent.
func valuesOf(agent store.Agent) settingValues {
	box := cmp.Or(agent.Sandbox, &store.Sandbox{Backend: delivery.None})
	values := settingValues{
		"learning":  checkboxValue(agent.SkillLearning),
		"authoring": checkboxValue(agent.Authoring == store.Auto),
		"record":    checkboxValue(agent.RecordTurns),
		"backend":   box.Backend,
		"home":      box.Home,
		"mount":     box.Mount,
		"sandbox":   box.ID,
		"dir":       box.Dir,
		"node":      box.Node,
		"user":      box.User,
		"userOnly":  checkboxValue(box.UserOnly != nil && *box.UserOnly),
	}
	for _, name := range tools.Optional {
		values[name] = checkboxValue(slices.Contains(agent.Tools, name))
	}
	return values
}

// state returns the facts that the card's form depends on.
func (c settingsCard) state(values settingValues) state {
	var facts state
	for _, field := range c {
		facts = append(facts, fact{Label: field.label, Value: values[field.name]})
	}
	return facts
}

// edits returns the fields in which a form differs from what its page showed. Those of a card that the form
// does not belong to are left out.
func (c settingsCard) edits(form url.Values, shown state) settingValues {
	edits := settingValues{}
	for _, field := range c {
		if !slices.ContainsFunc(shown, func(f fact) bool { return f.Label == field.label }) {
			continue
		}

		typed := strings.TrimSpace(form.Get(field.name))
		if field.isCheckbox {
			typed = checkboxValue(form.Has(field.name))
		}
		if typed != strings.TrimSpace(shown.value(field.label)) {
			edits[field.name] = typed
		}
	}
	return edits
}
