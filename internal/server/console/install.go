package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

func installRoutes() routes {
	return routes{
		pages: map[string]handler{
			"install":                      showOffers,
			"install/collections/{result}": showCollection,
			"install/plugins/{result}":     showPluginPreview,
			"install/previews/{result}":    showInstallPreview,
		},
		forms: map[string]action{
			"install/scan":       scanSource,
			"install":            installSkill,
			"install/plugin":     installPlugin,
			"taps":               addTap,
			"taps/{name}/remove": removeTap,
		},
	}
}

var installView = view{Template: "install", Title: "Install", Section: sectionInstall}

// An installPage has either a preview, or a list of skills to choose from.
type installPage struct {
	Source  string // as it was typed, or "" for the skills that the taps offer
	Preview *installPreview

	Query       string
	Skills      []offer
	Pager       pager
	Taps        []store.Tap
	Unreachable []string

	// Ambiguous is the name that could mean each of Skills, if the list is of namesakes.
	Ambiguous string
	// Offered and LeftOut count the matches in a source's two lists, of which Skills is a page of one.
	Offered, LeftOut         int
	HasLeftOut, ShowsLeftOut bool
}

// An installPreview is a dry run of an install.
type installPreview struct {
	Skill   *api.Fetched
	Request api.InstallRequest
	Problem string // why it cannot be installed as it is
	State   state
}

func (r *request) searchQuery() string { return text.Shorten(r.param("q"), maxQueryLength) }

// showOffers lists what knack's own list and the taps offer.
func showOffers(r *request) error {
	paging := r.paging("page", api.OffersPerPage)
	in := api.OffersInput{Scoped: r.scope(), Query: r.searchQuery(), Offset: paging.Offset, Recent: true}
	offers, err := call(r, api.ListOffers, in)
	if err != nil {
		return err
	}
	taps, err := call(r, api.ListTaps, api.Paging{})
	if err != nil {
		return err
	}

	return show(r, installView, installPage{
		Query:       in.Query,
		Skills:      offersOf(offers.Skills),
		Pager:       r.pager("page", paging, offers.Total),
		Taps:        taps,
		Unreachable: offers.Unreachable,
	})
}

func showInstallPreview(r *request) error {
	preview, err := kept[installPreview](r)
	if err != nil {
		return err
	}
	return show(r, installView, installPage{Source: preview.Request.Source, Preview: &preview})
}

// tryInstall makes a dry run of the install that the form names.
func (r *request) tryInstall() (api.InstallRequest, api.Installing, error) {
	wanted := api.InstallRequest{Name: r.field("name"), Source: r.trimmedField("source")}
	wanted.Force = r.checked("replace")
	wanted.As = r.trimmedField("as")
	wanted.NoDeps = r.checked("alone")
	result, err := call(r, api.Install, api.InstallInput{Scoped: r.scope(), Body: wanted})
	return wanted, result, err
}

// keepDryRun leads to the preview of a skill, or to the list of a source's skills.
func (r *request) keepDryRun(wanted api.InstallRequest, result api.Installing) (outcome, error) {
	if result.Plugin != nil {
		preview, err := r.tryPlugin(result.Plugin.Name, wanted.Source)
		if err != nil {
			return outcome{}, err
		}
		return r.keepPluginPreview(preview)
	}
	if result.Collection != nil {
		from := collectionOf(cmp.Or(wanted.Source, wanted.Name), *result.Collection)
		return keep(r, r.Base+"install/collections", from)
	}

	return keep(r, r.Base+"install/previews", installPreview{
		Skill:   result.Skill,
		Request: wanted,
		Problem: r.problemOf(result.Skill),
		State:   stateOfChange(result.Skill),
	})
}

// scanSource changes nothing. It is posted all the same, since it fetches what the form names.
func scanSource(r *request) (outcome, error) {
	wanted, result, err := r.tryInstall()
	if ambiguous, ok := errors.AsType[*source.AmbiguousError](err); ok {
		return keep(r, r.Base+"install/collections", namesakesOf(wanted, ambiguous))
	}
	if err != nil {
		return outcome{}, err
	}
	return r.keepDryRun(wanted, result)
}

// installSkill installs what a preview showed. If that has changed, it leads to a new preview.
func installSkill(r *request) (outcome, error) {
	wanted, now, err := r.tryInstall()
	if err != nil {
		return outcome{}, nothingChanged(err)
	}

	stale := install.ErrChanged
	if now.Skill != nil {
		stale = r.expect(stateOfChange(now.Skill))
	}
	if stale != nil {
		fresh, err := r.keepDryRun(wanted, now)
		fresh.Notice = r.refusal(stale).Notice
		fresh.Status = http.StatusConflict
		return fresh, err
	}

	wanted.Consent = r.consent()
	result, err := call(r, api.Install, api.InstallInput{Scoped: r.scope(), Body: wanted})
	if err != nil {
		return outcome{}, err
	}
	if result.Skill == nil || result.Skill.DryRun {
		return outcome{}, install.ErrChanged
	}

	installed := result.Skill
	message := installed.Name + " is installed."
	if len(installed.Brings) > 0 {
		message = installed.Name + " is installed, with " + text.List(installed.Brings, "and") + "."
	}
	n := r.undoable(message, installed.History)
	n.Warnings = slices.Concat(now.Skill.Warnings, linkProblems(installed))
	return outcome{To: r.SkillURL(installed.Name), Notice: n}, nil
}

// linkProblems says for which coding agents a skill could not be linked.
func linkProblems(f *api.Fetched) []string {
	var problems []string
	for _, link := range f.Links {
		if link.Error != "" {
			problems = append(problems, link.Path+": "+link.Error)
		}
	}
	return problems
}
