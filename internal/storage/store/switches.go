package store

import (
	"context"
	"strings"
)

// A SwitchKey names the switch of one of an agent's skills.
type SwitchKey struct {
	Agent   string
	Project string // its root, or "" for everywhere
	Name    string
}

// projectMark stands between the skill's name and the project in the item of a switch. No name has it.
const projectMark = "@"

// Setting returns the key under which history follows the switch.
func (k SwitchKey) Setting() SettingKey {
	item := k.Name
	if k.Project != "" {
		item += projectMark + k.Project
	}
	return SettingKey{Kind: KindSkillSwitch, Agent: k.Agent, Item: item}
}

// Everywhere returns the key of the skill's switch for all projects.
func (k SwitchKey) Everywhere() SwitchKey { return SwitchKey{Agent: k.Agent, Name: k.Name} }

// SwitchKey is the reverse of [SwitchKey.Setting], for a setting of [KindSkillSwitch].
func (k SettingKey) SwitchKey() SwitchKey {
	name, project, _ := strings.Cut(k.Item, projectMark)
	return SwitchKey{Agent: k.Agent, Project: project, Name: name}
}

// A SkillSwitch turns a skill off, or on in one project although it is off everywhere else.
type SkillSwitch struct {
	Enabled bool `json:"enabled"`
	ByAdmin bool `json:"byAdmin,omitempty"` // so an owner cannot turn the skill on
}

// A SwitchRow is a switch with its key.
type SwitchRow struct {
	SwitchKey
	SkillSwitch
}

const selectSwitches = `SELECT agent, project, name, enabled, by_admin FROM skill_switches`

func switchFields(r *SwitchRow) []any {
	return []any{&r.Agent, &r.Project, &r.Name, &r.Enabled, &r.ByAdmin}
}

// SkillSwitches returns an agent's switches, or for "" those of all agents.
func (s *Store) SkillSwitches(ctx context.Context, agent string) ([]SwitchRow, error) {
	return rows(ctx, s, switchFields, selectSwitches+` WHERE $1 = '' OR agent = $1`, agent)
}

// SkillSwitch returns a switch, or nil.
func (s *Settings) SkillSwitch(key SwitchKey) *SkillSwitch {
	const query = selectSwitches + ` WHERE agent = $1 AND project = $2 AND name = $3`
	found := txRows(s.tx, switchFields, query, key.Agent, key.Project, key.Name)
	if len(found) == 0 {
		return nil
	}
	return &found[0].SkillSwitch
}

// SkillSwitches returns all of an agent's switches.
func (s *Settings) SkillSwitches(agent string) []SwitchRow {
	return txRows(s.tx, switchFields, selectSwitches+` WHERE agent = $1`, agent)
}

// PutSkillSwitch sets a switch, or for nil removes it.
func (s *Settings) PutSkillSwitch(key SwitchKey, next *SkillSwitch) {
	const upsert = `INSERT INTO skill_switches (agent, project, name, enabled, by_admin) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (agent, project, name) DO UPDATE SET enabled = excluded.enabled, by_admin = excluded.by_admin`
	const remove = `DELETE FROM skill_switches WHERE agent = $1 AND project = $2 AND name = $3`

	before := EncodeSetting(s.SkillSwitch(key))
	after := EncodeSetting(next)
	if before == after {
		return
	}
	s.note(key.Setting(), before, after)
	s.tx.revise(TopicSwitches, key.Agent)

	if next == nil {
		s.tx.exec(remove, key.Agent, key.Project, key.Name)
		return
	}
	s.tx.exec(upsert, key.Agent, key.Project, key.Name, next.Enabled, next.ByAdmin)
}

// A Profile says of every skill whether it is on.
type Profile struct {
	Skills []string `json:"skills" doc:"The skills that the profile disables. It enables all others."`
	Only   bool     `json:"only,omitempty" doc:"The reverse: it enables these skills, and disables all others."`
}

// Profiles returns an agent's profiles by name.
func (s *Store) Profiles(ctx context.Context, agent string) (map[string]Profile, error) {
	found, err := rows(ctx, s, twoTexts, `SELECT name, content FROM profiles WHERE agent = $1`, agent)
	if err != nil {
		return nil, err
	}

	profiles := make(map[string]Profile, len(found))
	for _, pair := range found {
		if profile := DecodeSetting[Profile](pair[1]); profile != nil {
			profiles[pair[0]] = *profile
		}
	}
	return profiles, nil
}

// Profile returns one of an agent's profiles, or nil.
func (s *Settings) Profile(agent, name string) *Profile {
	found := txRows(s.tx, oneText, `SELECT content FROM profiles WHERE agent = $1 AND name = $2`, agent, name)
	if len(found) == 0 {
		return nil
	}
	return DecodeSetting[Profile](found[0])
}

// PutProfile stores a profile, or for nil removes it.
func (s *Settings) PutProfile(agent, name string, next *Profile) {
	content := EncodeSetting(next)
	s.note(SettingKey{Kind: KindProfile, Agent: agent, Item: name}, EncodeSetting(s.Profile(agent, name)), content)

	if next == nil {
		s.tx.exec(`DELETE FROM profiles WHERE agent = $1 AND name = $2`, agent, name)
		return
	}
	s.tx.exec(`INSERT INTO profiles (agent, name, content) VALUES ($1, $2, $3)
		ON CONFLICT (agent, name) DO UPDATE SET content = excluded.content`, agent, name, content)
}
