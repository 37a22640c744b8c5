package console

import (
	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author/trial"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/skill"
)

const (
	changesPerPage = 10 // each comes with its diff
)

// skillPage shows one skill. Tab is files, checks, tests, history, or "" for the procedure.
type skillPage struct {
	*api.Detail
	URL         string
	Tab         string
	CanPromote  bool
	CanRegister bool
	Chart       chart
	Reasons     []reason
	State       state // what the buttons depend on

	Folder  string // that is listed, with a slash at its end, or "" for all files
	Listed  []skill.File
	File    *api.File
	Lines   []sourceLine
	Entries []api.EntryDiff
	Pager   pager

	Evidence trial.Evidence
}

func showSkill(r *request) error {
	detail, err := call(r, api.GetDetail, r.named(r.skillName()))
	if err != nil {
		return r.showAbsentSkill(r.skillName(), err)
	}

	isOwn := detail.Tier == catalog.Private || detail.Tier == catalog.Project
	isRegistered := detail.Tier == catalog.Assigned || detail.Tier == catalog.Bundled
	p := &skillPage{
		Detail:      detail,
		URL:         r.SkillURL(detail.Name),
		CanPromote:  r.Admin && isOwn,
		CanRegister: r.Admin && !isRegistered && detail.Trust != catalog.Community,
		Chart:       newChart(detail.Loads),
		Reasons:     r.reasons(detail.Name, detail.Checks, detail.Target != nil),
		State:       skillState(detail),
		Listed:      detail.Files,
	}
	if err := p.loadTab(r); err != nil {
		return err
	}
	return show(r, view{Template: "skill", Title: detail.Name, Section: sectionLibrary}, p)
}

func (p *skillPage) loadTab(r *request) error {
	if file := r.param("file"); file != "" {
		p.Tab = "files"
		return p.loadPath(r, file)
	}

	switch tab := r.param("tab"); tab {
	case "files", "checks":
		p.Tab = tab
	case "tests":
		p.Tab = tab
		evidence, err := call(r, api.GetEvidence, r.named(p.Name))
		p.Evidence = evidence
		return err
	case "history":
		p.Tab = tab
		return p.loadHistory(r)
	}
	return nil
}
