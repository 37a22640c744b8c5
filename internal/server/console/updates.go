package console

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
)

func updateRoutes() routes {
	return routes{
		pages: map[string]handler{
			"inbox/updates":  showUpdates,
			"updates/{name}": showUpdateConflict,
		},
		forms: map[string]action{
			"updates/{name}/approve":    approveUpdate,
			"updates/{name}/settle":     settleUpdate,
			"updates/{name}/reject":     rejectUpdate,
			"updates/{name}/reconsider": reconsiderUpdate,
			"updates/{name}/keep":       keepDropped,
			"updates/{name}/remove":     removeDropped,
		},
	}
}

// sourcePatienceSeconds is how long the list of updates waits for a source, before it goes on without it.
const sourcePatienceSeconds = 3

type updatesPage struct {
	PartID   string // of the element that the script takes from this page
	Names    string // of the skills that were checked, or "" for all
	Updates  []update
	Rejected []update
	Beyond   []update // that have a version beyond their range or pin
	Slow     []slowSource
}

// An update is what a skill's source has answered.
type update struct {
	*api.Fetched
	Problem string
	To      string // the range or pin that the update moves to, or "" to stay
}

// Query returns what the address of a page about this update ends in.
func (u update) Query() string {
	if u.To == "" {
		return ""
	}
	return "?" + url.Values{"to": {u.To}}.Encode()
}

// NewerQuery returns the query of the page that previews the move to the newer version.
func (u update) NewerQuery() string {
	return "?" + url.Values{"names": {u.Name}, "to": {u.Newer.To}}.Encode()
}

// State returns what the update's forms depend on.
func (u update) State() state { return stateOfChange(u.Fetched) }

// A slowSource is one that a request of its own waits for.
type slowSource struct {
	Source string
	Names  []string
	Number int
}

// Query returns the query of the page that waits for this source.
func (s slowSource) Query() string {
	return "?" + url.Values{"names": {strings.Join(s.Names, ",")}, "part": {strconv.Itoa(s.Number)}}.Encode()
}

// UpdateURL returns the address of the page that settles a skill's update, below which its forms lie.
func (f frame) UpdateURL(name string) string { return f.Base + "updates/" + url.PathEscape(name) }

func showUpdates(r *request) error {
	p := updatesPage{PartID: "updates", Names: r.param("names")}
	in := api.UpdatesInput{Scoped: r.scope(), Names: p.Names, To: r.param("to"), Rejected: true}
	if p.Names == "" {
		in.Wait = sourcePatienceSeconds
	} else {
		p.PartID = "slow-" + strconv.FormatInt(r.number("part"), 10)
	}

	answers, err := call(r, api.ListUpdates, in)
	if err != nil {
		return err
	}
	for _, answer := range answers {
		u := update{Fetched: answer, Problem: r.problemOf(answer), To: in.To}
		if u.Newer != nil {
			p.Beyond = append(p.Beyond, u)
		}
		switch {
		case u.Status == install.Current:
		case u.Status == install.Slow:
			p.addSlow(u)
		case u.Rejected && u.To == "":
			p.Rejected = append(p.Rejected, u)
		default:
			p.Updates = append(p.Updates, u)
		}
	}
	return show(r, view{Template: "updates", Title: "Updates", Section: sectionInbox}, p)
}

func (p *updatesPage) addSlow(u update) {
	i := slices.IndexFunc(p.Slow, func(s slowSource) bool { return s.Source == u.Source })
	if i < 0 {
		i = len(p.Slow)
		p.Slow = append(p.Slow, slowSource{Source: u.Source, Number: i + 1})
	}
	p.Slow[i].Names = append(p.Slow[i].Names, u.Name)
}

func (r *request) update(request api.UpdateRequest) (*api.Fetched, error) {
	request.To = r.field("to")
	return call(r, api.Update, api.UpdateInput{NameInput: r.named(r.skillName()), Body: request})
}

// expectUpdate fails, with the cause or the differences, unless an update is still as its page showed it.
func (r *request) expectUpdate(now *api.Fetched) error {
	stale := r.expect(stateOfChange(now))
	hasNoVersion := now.Error != "" && now.Scan == nil && now.Status != install.Conflict
	shown, _ := r.postedState(shownField) // expect has told of a damaged form
	if stale != nil && hasNoVersion && shown.value(statusLabel) != describeStatus(now.Status) {
		return nothingChanged(now.Err())
	}
	return stale
}

// takeUpdate carries out a request, if the update is still as its page showed it. Done ends the notice's sentence.
func (r *request) takeUpdate(request api.UpdateRequest, done string) (outcome, error) {
	now, err := r.update(api.UpdateRequest{})
	if err != nil {
		return outcome{}, err
	}
	if err := r.expectUpdate(now); err != nil {
		return outcome{}, err
	}
	return r.commitUpdate(request, done)
}

func (r *request) commitUpdate(request api.UpdateRequest, done string) (outcome, error) {
	updated, err := r.update(request)
	if err != nil {
		return outcome{}, err
	}
	if updated.DryRun {
		return outcome{}, install.ErrChanged // the form named no version
	}

	n := r.undoable(updated.Name+" "+done, updated.History)
	n.Warnings = linkProblems(updated)
	return outcome{To: r.Base + "inbox", Notice: n}, nil
}

func approveUpdate(r *request) (outcome, error) {
	return r.takeUpdate(api.UpdateRequest{Consent: r.consent()}, "is updated.")
}

func keepDropped(r *request) (outcome, error) {
	request := api.UpdateRequest{Consent: r.consent(), Keep: true}
	return r.takeUpdate(request, "is yours now, and gets no more updates.")
}

func removeDropped(r *request) (outcome, error) {
	request := api.UpdateRequest{Consent: r.consent(), Prune: true}
	request.Force = true // history keeps any edits
	return r.takeUpdate(request, "is removed.")
}

// rejectUpdate asks no source. It turns down the version that was shown, and so cannot hide a later one.
func rejectUpdate(r *request) (outcome, error) {
	name := r.skillName()
	if _, err := call(r, api.DeclineUpdate, api.DeclineInput{NameInput: r.named(name), Body: r.consent()}); err != nil {
		return outcome{}, err
	}

	return outcome{To: r.Base + "inbox", Notice: notice{
		Text:   "That version of " + name + " is rejected for " + r.Agent + ". A later version will be offered.",
		Button: "Undo",
		Action: r.UpdateURL(name) + "/reconsider",
	}}, nil
}

func reconsiderUpdate(r *request) (outcome, error) {
	name := r.skillName()
	if _, err := call(r, api.ReconsiderUpdate, r.named(name)); err != nil {
		return outcome{}, err
	}
	return outcome{To: r.Base + "inbox", Notice: notice{Text: "The update of " + name + " is offered again."}}, nil
}
