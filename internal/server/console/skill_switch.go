package console

import "github.com/knack/knack/internal/api"

func disableSkill(r *request) (outcome, error) { return switchSkill(r, false) }

func enableSkill(r *request) (outcome, error) { return switchSkill(r, true) }

func switchSkill(r *request, enabled bool) (outcome, error) {
	detail, err := call(r, api.GetDetail, r.named(r.skillName()))
	if err != nil {
		return outcome{}, err
	}

	request := api.SwitchSkillsRequest{
		Names:      []string{detail.Name},
		NoSets:     true, // a plugin may have the name too, and the page has shown one skill
		Enabled:    enabled,
		Everywhere: r.field("where") != "project",
	}
	switched, err := call(r, api.SwitchSkills, api.SwitchSkillsInput{Scoped: r.scope(), Body: request})
	if err != nil {
		return outcome{}, err
	}

	message := detail.Name + " is disabled"
	if enabled {
		message = detail.Name + " is enabled"
	}
	if switched.Project != "" {
		message += " in this project"
	}
	return r.done(r.undoable(message+".", switched.History)), nil
}
