package console

import (
	"cmp"
	"crypto/rand"
	"net/http"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/text/fault"
)

func editorRoutes() routes {
	return routes{
		pages: map[string]handler{
			"new":                showNewSkill,
			"skills/{name}/edit": showEditSkill,
			"drafts/{result}":    showReopened,
		},
		forms: map[string]action{
			"new":                submitEditor,
			"skills/{name}/edit": submitEditor,
		},
	}
}

type editorPage struct {
	draft
	Key       string // under which a browser keeps what is typed
	CancelURL string
	Target    *author.Destination
	ByAgent   bool
	Typed     bool // the form has what was posted, and not what is stored
	Problem   string
	Checked   *author.Saved
	Waiver    string      // the label of the box that accepts the scan's verdict, if this person may
	Theirs    *api.Detail // the version that a save ran into
}

func showNewSkill(r *request) error {
	id := cmp.Or(r.param("draft"), rand.Text()[:10])
	return r.showEditor(editorPage{draft: draft{Parts: author.Parts{Command: true}, ID: id}}, nil)
}

func showEditSkill(r *request) error {
	stored, err := call(r, api.GetDetail, r.named(r.skillName()))
	if err != nil {
		return err
	}
	if stored.Target == nil {
		return fault.Forbiddenf("%s", stored.Fixed)
	}

	raw := r.req.URL.Query().Has("raw")
	return r.showEditor(editorPage{draft: openDraft(stored, raw)}, stored)
}

// showEditor takes the skill as it is stored, or nil.
func (r *request) showEditor(p editorPage, stored *api.Detail) error {
	p.Key = p.storageKey(r.Agent)
	p.Waiver = waiverLabel(p.Checked, r.Admin)

	title := "New skill"
	p.CancelURL = r.Base
	if !p.IsNew() {
		title = "Edit " + p.Name
		p.CancelURL = r.SkillURL(p.Name)
	}
	if !p.IsNew() && stored != nil {
		p.Target = stored.Target
		p.ByAgent = stored.Origin.Authored != nil
	}

	r.Here = r.Base + p.Address()
	return show(r, view{Template: "editor", Title: title, Section: sectionLibrary}, p)
}

// save sends a draft's edit. An edit that the scan blocks has both a result and an error.
func (r *request) save(d draft, edit author.Save) (*author.Saved, error) {
	saved, err := call(r, api.SaveSkill, api.SaveInput{NameInput: r.named(d.Name), Body: edit})
	if saved != nil && !d.Raw {
		renumberFindings(saved, d.Body)
	}
	return saved, err
}

// checkDraft answers the editor's script with the part of the page that shows the checks.
func checkDraft(r *request) error {
	d := r.postedDraft()
	checked, err := r.save(d, d.toDryRun())

	p := editorPage{draft: d, Checked: checked}
	switch {
	case hasStatus(err, http.StatusConflict) && d.IsNew():
		p.Problem = "That name is taken."
	case hasStatus(err, http.StatusConflict):
		p.Problem = "Someone has changed this skill since you opened it. Saving shows both versions first."
	case err != nil:
		p.Problem = r.describe(err)
	}
	return render(r, "editor", "report", p)
}

// submitEditor saves the form, or switches it between fields and the file.
func submitEditor(r *request) (outcome, error) {
	p := editorPage{draft: r.postedDraft(), Typed: true}
	if r.checked("switch") {
		err := r.switchView(&p)
		return r.reopenEditor(p, err)
	}

	saved, err := r.save(p.draft, p.toSave())
	if err != nil {
		p.Checked = saved
		return r.reopenEditor(p, err)
	}

	n := notice{Text: "Nothing had changed."}
	if saved.History != 0 {
		n = r.undoable(saved.Name+" is saved, and live.", saved.History)
	}
	n.Saved = &savedDraft{ID: p.storageKey(r.Agent)}
	return outcome{To: r.SkillURL(saved.Name), Notice: n}, nil
}

// reopenEditor shows what was typed again, with the reason why it was refused, if it was.
// It never fails for want of the stored skill, since that would lose what was typed.
func (r *request) reopenEditor(p editorPage, refusal error) (outcome, error) {
	stored, readErr := call(r, api.GetDetail, r.named(p.Name))
	if refusal == nil {
		return keep(r, r.Base+"drafts", reopened{Page: p, Stored: stored, Status: r.status})
	}

	p.Problem = r.report(refusal)
	conflict := hasStatus(refusal, http.StatusConflict)
	switch {
	case p.Checked != nil && p.Checked.Blocked:
		p.Problem = explainBlocked(p.Checked.Scan.Verdict, r.Admin)
	case conflict && readErr == nil:
		r.compare(&p, stored)
	case conflict && hasStatus(readErr, http.StatusNotFound) && !p.IsNew():
		p.Over = deletedVersion
		p.Problem = "Someone has deleted this skill, so nothing was saved. Saving again creates it anew, " +
			"without its other files or any header keys that are not on this page. " +
			"To keep those, first undo the deletion in History."
	}
	return keep(r, r.Base+"drafts", reopened{Page: p, Stored: stored, Status: r.status})
}

// reopened is an editor's page that came of a form.
type reopened struct {
	Page   editorPage
	Stored *api.Detail
	Status int
}

func showReopened(r *request) error {
	p, err := kept[reopened](r)
	if err != nil {
		return err
	}
	r.status = p.Status
	return r.showEditor(p.Page, p.Stored)
}

// compare shows the version that a save ran into, and lets the next save from this page replace it.
func (r *request) compare(p *editorPage, theirs *api.Detail) {
	p.Theirs = theirs
	if p.IsNew() {
		p.Problem = "That name is taken, so nothing was saved. Choose another."
		return
	}

	p.Over = theirs.Version
	p.Problem = "Someone has changed this skill since you opened it, so nothing was saved. " +
		"Take what you need from their version, and save again."

	// A whole file that was typed stands on its own.
	if !p.changed()[partDocument] {
		p.rebase(partsOf(theirs))
	}
	p.Checked, _ = r.save(p.draft, p.toDryRun()) // without the diff, the page still has both versions
}

// switchView goes from fields to the file or back, with what has been typed.
func (r *request) switchView(p *editorPage) error {
	target := p.draft
	target.Raw = !p.Raw

	// The switches stay apart from the text, since hiding a skill changes another file too.
	edit := p.toDryRun()
	edit.Command = nil
	edit.UserOnly = nil
	preview, err := r.save(target, edit)

	// Editing the file is the way out of a description that does not fit the header.
	if hasStatus(err, http.StatusBadRequest) && edit.Description != nil {
		p.Problem = "The description could not be put in this header, so write it in yourself: " + p.Description
		edit.Description = nil
		preview, err = r.save(target, edit)
	}
	if err != nil {
		return err
	}

	p.draft = p.switched(preview)
	p.Checked = preview
	return nil
}
