package gate

import (
	"cmp"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// A settingRule is what history needs to know of one kind of setting. Values are as history keeps them.
type settingRule struct {
	label string // "" if the item says it all
	// labelOf takes the place of label where the item needs wording. It may be nil.
	labelOf func(store.SettingKey) string
	// adminOnly says that an owner can never change the setting.
	adminOnly bool
	// describe puts a value in words. Two values with the same words count as the same.
	describe func(value string) string
	read     func(tx *store.Settings, key store.SettingKey) string
	// restore sets a value that the setting has had, if the policy lets the actor set it now.
	restore func(tx *store.Settings, actor Actor, key store.SettingKey, value string) error
}

var settingRules = map[store.SettingKind]settingRule{
	store.KindAssignment:    {describe: describeAssignment, read: readAssignment, restore: restoreAssignment},
	store.KindSkillLearning: switchRule("Offer to learn"),
	store.KindAuthoring:     switchRule("Save skills without asking"),
	store.KindRecordTurns:   switchRule("Record turns"),
	store.KindRecall:        recallRule,
	store.KindSkillSwitch:   skillSwitchRule,
	store.KindApplied:       appliedRule,
	store.KindProfile:       profileRule,
	store.KindTools: {
		label:     "Tools",
		adminOnly: true,
		describe:  describeNames,
		read:      readAgentSetting,
		restore:   restoreTools,
	},
	store.KindGroups: {
		label:     "Groups",
		adminOnly: true,
		describe:  describeNames,
		read:      readAgentSetting,
		restore:   restoreGroups,
	},
	store.KindSandbox: {
		label:     "Sandbox",
		adminOnly: true,
		describe:  describeSandbox,
		read:      readAgentSetting,
		restore:   restoreSandbox,
	},
}

func switchRule(label string) settingRule {
	return settingRule{label: label, describe: describeSwitch, read: readAgentSetting, restore: restoreSwitch}
}

// SettingLabel names a setting for people, such as "Record turns for ops" or "deploy for all agents".
func SettingLabel(key store.SettingKey) string {
	if labelOf := settingRules[key.Kind].labelOf; labelOf != nil {
		if key.Agent == catalog.DefaultAgent || key.Kind == store.KindRecall {
			return labelOf(key)
		}
		return labelOf(key) + " for " + key.Agent
	}

	return cmp.Or(settingRules[key.Kind].label, key.Item, string(key.Kind)) + " for " + Assignee(key.Agent)
}

// DescribeSetting puts a value of history in words.
func DescribeSetting(kind store.SettingKind, value string) string {
	rule, known := settingRules[kind]
	if !known {
		return value
	}
	return rule.describe(value)
}

func describeChoice(on bool, adminChoice store.Choice) string {
	state := string(store.ChoiceOf(on))
	switch {
	case adminChoice == store.Off:
		return state + " (locked by an admin)"
	case adminChoice == store.On && on:
		return state + " (set by an admin)"
	case adminChoice == store.On:
		return state + " (set by the owner)"
	}
	return state
}

func describeAssignment(value string) string {
	assignment := store.DecodeSetting[store.Assignment](value)
	if assignment == nil {
		return Unassigned.describe()
	}
	return describeChoice(assignment.Enabled, assignment.AdminChoice)
}

func readAssignment(tx *store.Settings, key store.SettingKey) string {
	return store.EncodeSetting(tx.Assignment(key.Agent, key.Item))
}

func restoreAssignment(tx *store.Settings, actor Actor, key store.SettingKey, value string) error {
	earlier := store.DecodeSetting[store.Assignment](value)
	if earlier != nil && !tx.IsRegistered(key.Item) {
		return &NotRegisteredError{Skill: key.Item}
	}
	if !actor.IsAdmin() {
		return assign(tx, actor, AssignmentChange{Agent: key.Agent, Skill: key.Item, To: StateOf(earlier)})
	}
	tx.ReplaceAssignment(tx.Assignment(key.Agent, key.Item), earlier)
	return nil
}

func readAgentSetting(tx *store.Settings, key store.SettingKey) string {
	agent, _ := tx.Agent(key.Agent)
	return agent.Setting(key.Kind)
}

func decodeSwitch(value string) store.Switch {
	return *cmp.Or(store.DecodeSetting[store.Switch](value), &store.Switch{})
}

func describeSwitch(value string) string {
	setting := decodeSwitch(value)
	return describeChoice(setting.On, setting.AdminChoice)
}

// restoreSwitch also gives an admin the earlier lock back. An owner's undo leaves locks as they are.
func restoreSwitch(tx *store.Settings, actor Actor, key store.SettingKey, value string) error {
	earlier := decodeSwitch(value)
	agent, _ := tx.Agent(key.Agent)

	var adminChoice *store.Choice
	switch key.Kind {
	case store.KindSkillLearning:
		adminChoice = &agent.Admin.SkillLearning
		agent.SkillLearning = earlier.On
	case store.KindRecordTurns:
		adminChoice = &agent.Admin.RecordTurns
		agent.RecordTurns = earlier.On
	default:
		adminChoice = &agent.Admin.Authoring
		agent.Authoring = store.Ask
		if earlier.On {
			agent.Authoring = store.Auto
		}
	}

	if actor.IsAdmin() {
		*adminChoice = earlier.AdminChoice
	} else if earlier.On {
		err := mayTurnOn(actor, *adminChoice, "this setting")
		if err != nil {
			return err
		}
	}
	tx.PutAgent(agent)
	return nil
}

func decodeNames(value string) []string {
	return *cmp.Or(store.DecodeSetting[[]string](value), &[]string{})
}

func describeNames(value string) string {
	return cmp.Or(text.List(decodeNames(value), "and"), "none")
}

func restoreTools(tx *store.Settings, _ Actor, key store.SettingKey, value string) error {
	agent, _ := tx.Agent(key.Agent)
	agent.Tools = decodeNames(value)
	tx.PutAgent(agent)
	return nil
}

func restoreGroups(tx *store.Settings, _ Actor, key store.SettingKey, value string) error {
	agent, _ := tx.Agent(key.Agent)
	agent.Groups = decodeNames(value)
	tx.PutAgent(agent)
	return nil
}

func describeSandbox(value string) string {
	box := store.DecodeSetting[store.Sandbox](value)
	if box == nil {
		return "none"
	}

	parts := []string{box.Backend}
	add := func(name, field string) {
		if field != "" {
			parts = append(parts, name+" "+field)
		}
	}
	add("home", box.Home)
	add("ID", box.ID)
	add("mount", box.Mount)
	add("node", box.Node)
	add("user", box.User)
	add("folder", box.Dir)
	if box.UserOnly != nil && *box.UserOnly {
		parts = append(parts, "with user-only skills")
	}
	return strings.Join(parts, ", ")
}

func restoreSandbox(tx *store.Settings, _ Actor, key store.SettingKey, value string) error {
	agent, _ := tx.Agent(key.Agent)
	agent.Sandbox = store.DecodeSetting[store.Sandbox](value)
	tx.PutAgent(agent)
	return nil
}
