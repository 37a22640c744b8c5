package console

import (
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/scan"
)

const (
	linesPerPage   = 5000
	changesPerPage = 10 // each comes with its diff
)

// skillPage shows one skill. Tab is files, checks, history, or "" for the procedure.
type skillPage struct {
	*api.Detail
	URL         string
	Tab         string
	CanPromote  bool
	CanRegister bool
	Chart       chart

	File    *api.File
	Lines   []sourceLine
	Entries []api.EntryDiff
	Pager   pager
}

// A sourceLine is one line of a file, with what the scan found on it.
type sourceLine struct {
	Number   int
	Text     string
	Findings []scan.Finding
}

func showSkill(r *request) error {
	detail, err := call(r, api.GetDetail, r.named(r.skillName()))
	if err != nil {
		return err
	}

	isOwn := detail.Tier == catalog.Private || detail.Tier == catalog.Project
	isRegistered := detail.Tier == catalog.Assigned || detail.Tier == catalog.Bundled
	p := &skillPage{
		Detail:      detail,
		URL:         r.SkillURL(detail.Name),
		CanPromote:  r.Admin && isOwn,
		CanRegister: r.Admin && !isRegistered && detail.Trust != catalog.Community,
		Chart:       newChart(detail.Loads),
	}
	if err := p.loadTab(r); err != nil {
		return err
	}
	return show(r, view{Template: "skill", Title: detail.Name, Section: sectionLibrary}, p)
}

func (p *skillPage) loadTab(r *request) error {
	if file := r.param("file"); file != "" {
		p.Tab = "files"
		return p.loadFile(r, file)
	}

	switch tab := r.param("tab"); tab {
	case "files", "checks":
		p.Tab = tab
	case "history":
		p.Tab = tab
		return p.loadHistory(r)
	}
	return nil
}

func (p *skillPage) loadFile(r *request, path string) error {
	file, err := call(r, api.GetFile, api.FileInput{NameInput: r.named(p.Name), Path: path})
	if err != nil {
		return err
	}

	p.File = &file
	p.Lines, p.Pager = paginate(r, linesPerPage, sourceLines(file, p.Scan.Findings))
	return nil
}

func sourceLines(file api.File, findings []scan.Finding) []sourceLine {
	var lines []sourceLine
	for line := range strings.Lines(text.Unix(file.Text)) {
		line = text.Printable(strings.TrimSuffix(line, "\n"))
		lines = append(lines, sourceLine{Number: len(lines) + 1, Text: line})
	}

	for _, finding := range findings {
		inFile := finding.File == file.Path || layout.IsEntry(finding.File) && layout.IsEntry(file.Path)
		if inFile && finding.Line >= 1 && finding.Line <= len(lines) {
			line := &lines[finding.Line-1]
			line.Findings = append(line.Findings, finding)
		}
	}
	return lines
}
