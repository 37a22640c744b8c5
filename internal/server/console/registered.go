package console

import (
	"errors"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A registeredPage shows one registered skill. Tab is groups, text, files, versions, rollout, use, or "" for its agents.
type registeredPage struct {
	api.FleetSkillDetail
	URL     string
	Tab     string
	Who     string
	ForAll  choices
	Shown   state
	Recalls []recallCard

	Agents   agentList
	Groups   []groupRow
	File     *api.File
	Lines    []sourceLine
	Versions []api.PastVersion
	Use      api.FleetUse
	Chart    chart
	Rollout  rolloutTab
	Pager    pager
}

// IsInUse reports whether an assignment turns the skill on, so that it cannot be deleted.
func (p *registeredPage) IsInUse() bool { return p.ByDefault || p.Holders > 0 }

func (r *request) registeredID() api.SkillInput { return api.SkillInput{ID: r.req.PathValue("id")} }

func showRegistered(r *request) error {
	detail, err := call(r, api.GetFleetSkill, r.registeredID())
	if err != nil {
		return err
	}

	p := &registeredPage{
		FleetSkillDetail: detail,
		URL:              r.RegisteredURL(detail.ID),
		Who:              describeReach(detail.Reach),
		ForAll:           choicesForAll(detail.FleetSkill),
		Shown:            registeredState(detail),
	}
	p.Recalls, err = r.recallCards()
	if err != nil {
		return err
	}
	if err := p.loadTab(r); err != nil {
		return err
	}
	return show(r, view{Template: "registered", Title: detail.ID, Section: sectionFleet}, p)
}

func (p *registeredPage) loadTab(r *request) (err error) {
	p.Tab = r.param("tab")
	if path := r.param("file"); path != "" {
		p.Tab = "files"
		return p.loadFile(r, path)
	}

	switch p.Tab {
	case "text", "files":
	case "versions":
		in := api.SkillList{SkillInput: r.registeredID(), Paging: r.paging("page", changesPerPage)}
		p.Versions, p.Pager, err = callPage(r, api.ListVersions, in, in.Paging)
	case "groups":
		err = p.loadGroups(r)
	case "rollout":
		p.Rollout, err = r.loadRollout()
	case "use":
		err = p.loadUse(r)
	default:
		p.Tab = ""
		filter := r.agentFilter()
		filter.Skill = p.ID
		p.Agents, err = r.listAgents(filter)
	}
	return err
}

func (p *registeredPage) loadFile(r *request, path string) error {
	file, err := call(r, api.GetFleetFile, api.FleetFileInput{SkillInput: r.registeredID(), Path: path})
	if err != nil {
		return err
	}

	p.File = &file
	p.Lines, p.Pager = paginate(r, linesPerPage, sourceLines(file, nil))
	return nil
}

func (p *registeredPage) loadUse(r *request) error {
	in := api.SkillList{SkillInput: r.registeredID(), Paging: r.paging("page", pageSize)}
	use, pager, err := callPage(r, api.GetFleetUse, in, in.Paging)
	if err != nil {
		return err
	}

	p.Use = use
	p.Pager = pager
	p.Chart = newChart(use.Daily)
	return nil
}

// registeredState is what deleting a skill, or returning it to a version, depends on.
func registeredState(detail api.FleetSkillDetail) state {
	return state{
		{Label: "Version", Value: shortDigest(detail.Version)},
		{Label: "Description", Value: text.Shorten(detail.Description, 200)},
		{Label: "Who has it", Value: describeReach(detail.Reach)},
	}
}

// expectRegistered returns the skill that the path names, if it is as the form's page showed it.
func (r *request) expectRegistered() (api.FleetSkillDetail, error) {
	detail, err := call(r, api.GetFleetSkill, r.registeredID())
	if err != nil {
		return detail, err
	}
	return detail, r.expect(registeredState(detail))
}

func deleteRegistered(r *request) (outcome, error) {
	detail, err := r.expectRegistered()
	if err != nil {
		return outcome{}, err
	}

	in := api.DeleteSkillInput{SkillInput: r.registeredID(), Version: detail.Version}
	deleted, err := call(r, api.DeleteSkill, in)
	if _, isInUse := errors.AsType[*store.EnabledError](err); isInUse {
		return outcome{}, fault.Conflictf("%s is still on for some agents, so it was not deleted; "+
			"turn it off for them first", detail.ID)
	}
	if err != nil {
		return outcome{}, err
	}
	return outcome{To: r.Base + "fleet", Notice: r.undoable(detail.ID+" is deleted.", deleted.History)}, nil
}

func rollBackRegistered(r *request) (outcome, error) {
	detail, err := r.expectRegistered()
	if err != nil {
		return outcome{}, err
	}
	entry := r.number("entry")
	if entry == 0 {
		return outcome{}, errDamagedForm // the route would take 0 for the previous version
	}

	in := api.RollbackInput{SkillInput: r.registeredID(), Version: detail.Version, Body: &api.SkillVersion{To: entry}}
	written, err := call(r, api.RollbackSkill, in)
	if err != nil {
		return outcome{}, err
	}
	return r.done(r.undoable(detail.ID+" is back at that version, for every agent that has it.", written.History)), nil
}
