package console

import (
	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

func installRoutes() routes {
	return routes{
		pages: map[string]handler{
			"install":                   showOffers,
			"install/previews/{result}": showInstallPreview,
			"inbox/updates":             showUpdates,
		},
		forms: map[string]action{
			"install":                submitInstall,
			"updates/{name}/approve": approveUpdate,
			"updates/{name}/reject":  rejectUpdate,
		},
	}
}

var installView = view{Template: "install", Title: "Install", Section: sectionInstall}

type installPage struct {
	api.Installing
	Request api.InstallRequest
	Query   string
	Offers  *api.Offers
}

// consent returns the person's yes to the preview that the form was part of.
func (r *request) consent() api.Consent {
	return api.Consent{Digest: r.field("digest"), Force: r.checked("force")}
}

// showOffers lists what the taps offer.
func showOffers(r *request) error {
	query := text.Shorten(r.param("q"), maxQueryLength)
	offers, err := call(r, api.ListOffers, api.OffersInput{Scoped: r.scope(), Query: query})
	if err != nil {
		return err
	}
	return show(r, installView, installPage{Query: query, Offers: &offers})
}

// submitInstall previews a skill, or installs it if the form has the preview's digest. A preview is
// posted too, since it fetches what the form names.
func submitInstall(r *request) (outcome, error) {
	wanted := api.InstallRequest{Name: r.field("name"), Source: r.trimmedField("source"), Consent: r.consent()}

	result, err := call(r, api.Install, api.InstallInput{Scoped: r.scope(), Body: wanted})
	if err != nil {
		return outcome{}, err
	}
	if result.Skill == nil || wanted.Digest == "" {
		return keep(r, r.Base+"install/previews", installPage{Installing: result, Request: wanted})
	}

	installed := result.Skill
	n := r.undoable(installed.Name+" is installed.", installed.History)
	return outcome{To: r.SkillURL(installed.Name), Notice: n}, nil
}

func showInstallPreview(r *request) error {
	p, err := kept[installPage](r)
	if err != nil {
		return err
	}
	return show(r, installView, p)
}

func showUpdates(r *request) error {
	updates, err := call(r, api.ListUpdates, r.scope())
	if err != nil {
		return err
	}
	return show(r, view{Template: "updates", Title: "Updates", Section: sectionInbox}, updates)
}

func approveUpdate(r *request) (outcome, error) {
	name := r.skillName()
	updated, err := call(r, api.Update, api.UpdateInput{NameInput: r.named(name), Body: r.consent()})
	if err != nil {
		return outcome{}, err
	}
	if updated.DryRun {
		return outcome{}, fault.Invalidf("the form named no version, so nothing changed")
	}
	return outcome{To: r.Base + "inbox", Notice: r.undoable(name+" is updated.", updated.History)}, nil
}

func rejectUpdate(r *request) (outcome, error) {
	name := r.skillName()
	if _, err := call(r, api.DeclineUpdate, api.UpdateInput{NameInput: r.named(name), Body: r.consent()}); err != nil {
		return outcome{}, err
	}

	message := "That version of " + name + " will not be offered to " + r.Agent + " again."
	return outcome{To: r.Base + "inbox", Notice: notice{Text: message}}, nil
}
