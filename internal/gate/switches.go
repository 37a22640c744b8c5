package gate

import (
	"context"
	"fmt"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// What history calls the changes that involve a profile.
const (
	ActionUseProfile    = "use profile"
	ActionSaveProfile   = "save"
	ActionRemoveProfile = "remove"
)

// A Switching turns some of an agent's skills on or off.
type Switching struct {
	Agent   string
	Project string          // its root, or "" for everywhere
	Enabled map[string]bool // by the skill's name
	Action  string          // in history
}

// SwitchSkills makes a switching as one entry of history, and returns that entry. Its ID is 0 if all was so already.
// A switch for everywhere also ends what each project has said of that skill.
func (g *Gate) SwitchSkills(ctx context.Context, actor Actor, s Switching) (store.Operation, error) {
	err := requireOwner(actor, s.Agent, "turn its skills on or off")
	if err != nil {
		return store.Operation{}, err
	}

	detail := fmt.Sprintf("%s for %s", text.Count(len(s.Enabled), "skill"), s.Agent)
	writer := g.audited(ctx, actor, "switch-skills", s.Action+": "+detail)
	return writer.ChangeSettings(ctx, settingsEntry(actor, s.Action), func(tx *store.Settings) error {
		if s.Project == "" {
			err := dropProjectSwitches(tx, actor, s)
			if err != nil {
				return err
			}
		}
		for name, enabled := range s.Enabled {
			key := store.SwitchKey{Agent: s.Agent, Project: s.Project, Name: name}
			err := putSwitch(tx, actor, key, switchFor(tx, key, enabled))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func dropProjectSwitches(tx *store.Settings, actor Actor, s Switching) error {
	for _, row := range tx.SkillSwitches(s.Agent) {
		enabled, isNamed := s.Enabled[row.Name]
		if row.Project == "" || !isNamed {
			continue
		}
		// Were it dropped, the owner could then turn on what an admin has turned off.
		if !enabled && !actor.IsAdmin() && isLocked(&row.SkillSwitch) {
			continue
		}
		err := putSwitch(tx, actor, row.SwitchKey, nil)
		if err != nil {
			return err
		}
	}
	return nil
}

// switchFor returns the switch that gives a skill a state. A skill is on without one, unless it is off everywhere.
func switchFor(tx *store.Settings, key store.SwitchKey, enabled bool) *store.SkillSwitch {
	isException := key.Project != "" && tx.SkillSwitch(key.Everywhere()) != nil
	if enabled && !isException {
		return nil
	}
	return &store.SkillSwitch{Enabled: enabled}
}

func isLocked(s *store.SkillSwitch) bool { return s != nil && !s.Enabled && s.ByAdmin }

// putSwitch sets a switch in an actor's name, or for nil removes it.
// What an admin has turned off stays off for an owner.
func putSwitch(tx *store.Settings, actor Actor, key store.SwitchKey, next *store.SkillSwitch) error {
	if next != nil {
		next.ByAdmin = actor.IsAdmin()
	}
	if actor.IsAdmin() {
		tx.PutSkillSwitch(key, next)
		return nil
	}

	current := tx.SkillSwitch(key)
	staysOff := next != nil && !next.Enabled
	isException := next != nil && next.Enabled
	switch {
	case staysOff && isLocked(current), isException && current != nil && current.Enabled:
		return nil
	case isLocked(current), isException && isLocked(tx.SkillSwitch(key.Everywhere())):
		return mayTurnOn(actor, store.Off, key.Name)
	}
	tx.PutSkillSwitch(key, next)
	return nil
}

// PutProfile stores one of an agent's profiles, or for nil removes it. It returns the entry of history,
// which is 0 if the profile was so already.
func (g *Gate) PutProfile(ctx context.Context, actor Actor, agent, name string, profile *store.Profile) (int64, error) {
	err := requireOwner(actor, agent, "change its profiles")
	if err != nil {
		return 0, err
	}

	action := ActionSaveProfile
	if profile == nil {
		action = ActionRemoveProfile
	}
	writer := g.audited(ctx, actor, action+"-profile", name+" for "+agent)
	op, err := writer.ChangeSettings(ctx, settingsEntry(actor, action), func(tx *store.Settings) error {
		if profile == nil && tx.Profile(agent, name) == nil {
			return fault.NotFoundf("there is no profile named %.80q; 'knack profile list' lists them", name)
		}
		tx.PutProfile(agent, name, profile)
		return nil
	})
	return op.ID, err
}

var skillSwitchRule = settingRule{
	labelOf:  labelSkillSwitch,
	describe: describeSkillSwitch,
	read: func(tx *store.Settings, key store.SettingKey) string {
		return store.EncodeSetting(tx.SkillSwitch(key.SwitchKey()))
	},
	restore: func(tx *store.Settings, actor Actor, key store.SettingKey, value string) error {
		earlier := store.DecodeSetting[store.SkillSwitch](value)
		if !actor.IsAdmin() {
			return putSwitch(tx, actor, key.SwitchKey(), earlier)
		}
		tx.PutSkillSwitch(key.SwitchKey(), earlier)
		return nil
	},
}

func labelSkillSwitch(key store.SettingKey) string {
	switched := key.SwitchKey()
	if switched.Project == "" {
		return switched.Name + " everywhere"
	}
	return switched.Name + " in " + switched.Project
}

func describeSkillSwitch(value string) string {
	s := store.DecodeSetting[store.SkillSwitch](value)
	if s == nil {
		return "not disabled"
	}

	state := "disabled"
	if s.Enabled {
		state = "enabled"
	}
	if !s.ByAdmin {
		state += " (by the owner)"
	}
	return state
}

var profileRule = settingRule{
	labelOf:  func(key store.SettingKey) string { return "the profile " + key.Item },
	describe: func(value string) string { return DescribeProfile(store.DecodeSetting[store.Profile](value)) },
	read: func(tx *store.Settings, key store.SettingKey) string {
		return store.EncodeSetting(tx.Profile(key.Agent, key.Item))
	},
	restore: func(tx *store.Settings, _ Actor, key store.SettingKey, value string) error {
		tx.PutProfile(key.Agent, key.Item, store.DecodeSetting[store.Profile](value))
		return nil
	},
}

// DescribeProfile says which skills a profile, which may be nil, leaves on.
func DescribeProfile(p *store.Profile) string {
	switch {
	case p == nil:
		return "none"
	case p.Only:
		return "only " + text.List(p.Skills, "and")
	case len(p.Skills) == 0:
		return "all skills"
	}
	return "all but " + text.List(p.Skills, "and")
}
