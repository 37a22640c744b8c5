package console

import (
	"cmp"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text/fault"
)

func moveToLibrary(r *request) (outcome, error) {
	return moveSkill(r, api.Placement{Library: true}, "the library folder, so coding agents get it only through knack")
}

func moveToOwnFolder(r *request) (outcome, error) {
	return moveSkill(r, api.Placement{Global: true}, "your own skills folder, which coding agents read everywhere")
}

func moveSkill(r *request, to api.Placement, where string) (outcome, error) {
	name := r.skillName()
	detail, err := call(r, api.GetDetail, r.named(name))
	if err != nil {
		return outcome{}, err
	}
	if err := r.expect(skillState(detail)); err != nil {
		return outcome{}, err
	}

	request := api.MoveSkillsRequest{Placement: to, Names: []string{name}, Version: r.field("version"), DryRun: true}
	preview, err := callMove(r, request)
	if err != nil {
		return outcome{}, err
	}
	if q := moveQuestion(preview, where); len(preview.SelfRunning) > 0 && !r.agreed(q) {
		return r.ask(q)
	}

	request.DryRun = false
	request.Yes = len(preview.SelfRunning) > 0
	moved, err := callMove(r, request)
	if err != nil {
		return outcome{}, err
	}
	return r.done(r.undoable(name+" is now in "+where+".", moved.History)), nil
}

// callMove moves one skill, and returns its failure as an error.
func callMove(r *request, request api.MoveSkillsRequest) (*install.Outcome, error) {
	in := api.MoveSkillsInput{Scoped: r.named(r.skillName()).Scoped, Body: request}
	report, err := call(r, api.MoveSkills, in)
	if err := cmp.Or(err, report.Err()); err != nil {
		return nil, err
	}
	return report.Skills[0], fault.WithoutHint(report.Skills[0].Err())
}

// moveQuestion asks before a skill that runs commands by itself reaches the coding agents.
func moveQuestion(preview *install.Outcome, where string) question {
	q := question{
		Title:  "Move " + preview.Name + "?",
		Text:   []string{"It goes to " + where + ". They will run these commands without asking."},
		Button: consentLabel("Move it", preview.SelfRunning),
	}
	for _, trigger := range preview.SelfRunning {
		q.Facts = append(q.Facts, state{{Label: triggerKind(trigger.Kind), Value: trigger.Detail}}...)
	}
	return q
}
