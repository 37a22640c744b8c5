package console

import (
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

// mostUnconfirmed is how many of the sandboxes that have not confirmed a recall a page names.
const mostUnconfirmed = 20

// A recallCard is one recall on the page of its skill.
type recallCard struct {
	api.RecallStatus
	Sandboxes int
	Unnamed   int // of the unconfirmed sandboxes
	Shown     state
}

func (r *request) recallCards() ([]recallCard, error) {
	statuses, err := call(r, api.ListRecalls, api.RecallsInput{Skill: r.registeredID().ID})
	if err != nil {
		return nil, err
	}

	cards := make([]recallCard, len(statuses))
	for i, status := range statuses {
		waiting := len(status.Unconfirmed)
		status.Unconfirmed = status.Unconfirmed[:min(waiting, mostUnconfirmed)]
		cards[i] = recallCard{
			RecallStatus: status,
			Sandboxes:    status.Confirmed + waiting,
			Unnamed:      waiting - len(status.Unconfirmed),
			Shown:        recallState(status),
		}
	}
	return cards, nil
}

// recallState is what lifting a recall depends on.
func recallState(status api.RecallStatus) state {
	return state{
		{Label: "Recalled", Value: status.Subject()},
		{Label: "Versions", Value: text.Number(status.Versions)},
		{Label: "Reason", Value: status.Reason},
	}
}

// recallRegistered takes a version by its archive's ID, so whatever has changed since the page was opened, it
// recalls what the page showed. It is not refused as stale, since that would only leave a bad skill in use longer.
func recallRegistered(r *request) (outcome, error) {
	body := &api.RecallRequest{Version: r.field("version"), Reason: strings.TrimSpace(r.field("reason"))}
	made, err := call(r, api.RecallSkill, api.RecallInput{SkillInput: r.registeredID(), Body: body})
	if err != nil {
		return outcome{}, err
	}
	return r.done(r.undoable("No agent has "+made.Subject()+" now.", made.History)), nil
}

func liftRecall(r *request) (outcome, error) {
	cards, err := r.recallCards()
	if err != nil {
		return outcome{}, err
	}

	in := api.LiftInput{SkillInput: r.registeredID(), Version: r.field("version")}
	now := state{}
	for _, card := range cards {
		if card.Version == in.Version {
			now = card.Shown
		}
	}
	if err := r.expect(now); err != nil {
		return outcome{}, err
	}

	lifted, err := call(r, api.LiftRecall, in)
	if err != nil {
		return outcome{}, err
	}
	return r.done(r.undoable("The recall is lifted.", lifted.History)), nil
}
