package console

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

type editorPage struct {
	draft
	Key     string // under which a browser keeps what is typed
	Target  *author.Destination
	ByAgent bool
	Typed   bool // the form has what was sent, and not what is stored
	Problem string
	Checked *author.Saved
	Waiver  string      // the label of the box that accepts the scan's verdict, if this person may
	Theirs  *api.Detail // that a save ran into
}

// showEditor takes the skill as it is stored, if it is.
func (v *visit) showEditor(p editorPage, s *api.Detail) {
	title := "New skill"
	if p.Key = p.key(v.Agent); p.Version != "" {
		title = "Edit " + p.Name
	}
	if s != nil && p.Version != "" {
		p.Target, p.ByAgent = s.Target, s.Origin.Authored != nil
	}
	p.Waiver = waiverLabel(p.Checked, v.Admin)
	v.Here = v.Base + p.Address()
	show(v, "editor", "library", title, p)
}

func newSkill(v *visit) {
	v.showEditor(editorPage{draft: draft{Parts: author.Parts{Command: true}, ID: cmp.Or(v.r.FormValue("draft"), rand.Text()[:10])}}, nil)
}

func editSkill(v *visit) {
	s := call(v, api.GetDetail, v.named(v.r.PathValue("name")))
	if v.err == nil && s.Target == nil {
		v.err = api.Errorf(http.StatusForbidden, "%s", s.Fixed)
	}
	if v.err != nil {
		v.fail(v.err)
		return
	}
	v.showEditor(editorPage{draft: draftOf(s, v.r.URL.Query().Has("raw"))}, s)
}

func (v *visit) saving(d draft, s author.Save) (*author.Saved, error) {
	saved, err := try(v, api.SaveSkill, api.SaveInput{NameInput: v.named(d.Name), Body: s})
	if saved != nil && !d.Raw {
		countInBox(saved, d.Body)
	}
	return saved, err
}

// countInBox numbers findings by the lines of the procedure's box. Those in the header have none.
func countInBox(saved *author.Saved, box string) {
	parts, box := saved.Parts, text.Unix(box)
	above := strings.Count(parts.Document[:max(strings.LastIndex(parts.Document, parts.Body), 0)], "\n")
	inBox := func(line int) int {
		if line <= above {
			return 0
		}
		return line - above + len(box) - len(strings.TrimLeft(box, "\n"))
	}
	validation, report := *saved.Validation, *saved.Scan
	for _, findings := range []*[]skill.Finding{&validation.Errors, &validation.Advice} {
		*findings = slices.Clone(*findings)
		for i, f := range *findings {
			(*findings)[i].Line = inBox(f.Line)
		}
	}
	report.Findings = slices.Clone(report.Findings)
	for i := range report.Findings {
		if f := &report.Findings[i]; layout.IsEntry(f.File) {
			f.Line = inBox(f.Line)
			f.File = map[bool]string{true: "Procedure", false: "Header"}[f.Line > 0]
		}
	}
	saved.Validation, saved.Scan = &validation, &report
}

// check answers the editor's script with the part of the page that it replaces.
func check(v *visit) {
	p := editorPage{draft: v.draft()}
	var err error
	if p.Checked, err = v.saving(p.draft, p.save(true)); hasStatus(err, http.StatusConflict) && p.Version == "" {
		p.Problem = "That name is taken."
	} else if hasStatus(err, http.StatusConflict) {
		p.Problem = "Someone has changed this skill since you opened it. Saving shows both versions first."
	} else if err != nil {
		p.Problem = sentence(v.caller.PublicError(err).Error())
	}
	render(v, "editor", "report", page[editorPage]{v.frame, p})
}

func save(v *visit) {
	p := editorPage{draft: v.draft(), Typed: true}
	var err error
	if v.checked("switch") {
		err = v.switchView(&p)
	} else if p.Checked, err = v.saving(p.draft, p.save(false)); err == nil {
		saved := p.Checked
		n := v.undoing(map[bool]string{false: saved.Name + " is saved, and live.", true: "Nothing had changed."}[saved.History == 0], saved.History)
		n.Saved = p.key(v.Agent)
		v.done(v.skillAt(saved.Name), n)
		return
	}
	stored, missing := try(v, api.GetDetail, v.named(p.Name))
	if err != nil {
		p.Problem = v.explain(err)
	}
	if err != nil && p.Checked != nil && p.Checked.Blocked {
		p.Problem = explainBlocked(p.Checked.Scan.Verdict, v.Admin)
	}
	if hasStatus(err, http.StatusConflict) {
		v.compare(&p, stored, missing)
	}
	v.showEditor(p, stored)
}

// switchView goes from fields to the file or back, with what has been typed. The switches stay
// apart from the text, since hiding changes another file too.
func (v *visit) switchView(p *editorPage) error {
	next, s := p.draft, p.save(true)
	s.Command, s.UserOnly, next.Raw = nil, nil, !p.Raw
	checked, err := v.saving(next, s)
	if hasStatus(err, http.StatusBadRequest) && s.Description != nil { // the file is the way out of that refusal
		s.Description, p.Problem = nil, "The description could not be put in this header, so write it in yourself: "+p.Description
		checked, err = v.saving(next, s)
	}
	if err != nil {
		return err
	}
	found, is := checked.Parts, p.changed()
	next.Parts = found
	take(&next.Command, p.Command, is[partCommand])
	take(&next.UserOnly, p.UserOnly, is[partUserOnly])
	if checked.Patch != "" {
		found.Document = "" // so that it counts as changed
	} else if !next.Raw {
		next.Document = ""
	}
	next.startFrom(found)
	p.draft, p.Checked = next, checked
	return nil
}

// compare shows the other version, and lets the next save from this page replace it.
func (v *visit) compare(p *editorPage, theirs *api.Detail, err error) {
	switch {
	case hasStatus(err, http.StatusNotFound) && p.Version != "":
		p.Over, p.Problem = deleted, "Someone has deleted this skill, so nothing was saved. Saving again creates it anew, without its other files or any header keys "+
			"that are not on this page. To keep those, first undo the deletion in History."
	case err != nil:
	case p.Version == "":
		p.Theirs, p.Problem = theirs, "That name is taken, so nothing was saved. Choose another."
	default:
		p.Theirs, p.Over = theirs, theirs.Version
		p.Problem = "Someone has changed this skill since you opened it, so nothing was saved. Take what you need from their version, and save again."
		if !p.changed()[partDocument] { // a whole file that was typed stands on its own
			p.rebase(partsOf(theirs))
		}
		p.Checked, _ = v.saving(p.draft, p.save(true)) // the page has both versions without it
	}
}
