package console

import (
	"net/http"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/text/fault"
)

func editorRoutes() routes {
	return routes{
		pages: map[string]handler{
			"new":                              showNewSkill,
			"skills/{name}/edit":               showEditSkill,
			"skills/{name}/conflicts/{result}": showSaveConflict,
		},
		forms: map[string]action{
			"new":                   saveDraft,
			"skills/{name}/edit":    saveDraft,
			"skills/{name}/switch":  switchView,
			"skills/{name}/reopen":  reopenDraft,
			"skills/{name}/discard": discardDraft,
		},
	}
}

type editorPage struct {
	draft
	Subject   string // what a browser keeps the draft as a draft of
	CancelURL string
	Target    *author.Destination
	ByAgent   bool
	Problem   string // why the draft cannot be checked
	Checked   *author.Saved
	Waiver    string // the label of the box that accepts the scan's verdict, if this person may
}

func showNewSkill(r *request) error {
	if r.Typed.Has(openedField) {
		return r.showTypedDraft()
	}
	return r.showEditor(editorPage{draft: newDraft()}, nil)
}

func showEditSkill(r *request) error {
	if r.Typed.Has(openedField) {
		return r.showTypedDraft()
	}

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

// showTypedDraft shows the draft that a form has left. It never fails for want of the stored skill,
// since that would lose what was typed.
func (r *request) showTypedDraft() error {
	d := draftFrom(r.Typed)
	stored, _ := call(r, api.GetDetail, r.named(d.Name))
	return r.showEditor(r.check(d), stored)
}

// showEditor takes the skill as it is stored, or nil.
func (r *request) showEditor(p editorPage, stored *api.Detail) error {
	p.Waiver = waiverLabel(p.Checked, r.Admin)

	title := "New skill"
	p.Subject = r.Agent + "/new"
	p.CancelURL = r.Base
	if !p.IsNew() {
		title = "Edit " + p.Name
		p.Subject = r.Agent + "/skills/" + p.Name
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

// check returns the editor's page for a draft, with what a save would find.
func (r *request) check(d draft) editorPage {
	checked, err := r.save(d, d.toDryRun())

	p := editorPage{draft: d, Checked: checked}
	switch {
	case hasStatus(err, http.StatusConflict) && d.IsNew():
		p.Problem = "That name is taken."
	case hasStatus(err, http.StatusConflict):
		p.Problem = "Someone has changed this skill since you opened it. Save shows both versions, and asks you."
	case err != nil:
		p.Problem = r.describe(err)
	}
	return p
}

// checkDraft answers the editor's script with the part of the page that shows the checks.
func checkDraft(r *request) error {
	return render(r, "editor", "report", r.check(draftFrom(r.req.PostForm)))
}

func saveDraft(r *request) (outcome, error) {
	d := draftFrom(r.req.PostForm)
	saved, err := r.save(d, d.toSave())
	if err != nil {
		return r.refuseDraft(d, saved, err), nil
	}

	n := notice{Text: "Nothing had changed."}
	if saved.History != 0 {
		n = r.undoable(saved.Name+" is saved, and live.", saved.History)
	}
	return outcome{To: r.SkillURL(saved.Name), Notice: n}, nil
}

// refuseDraft leads back to what was typed, with the reason, or to the conflict that it has run into.
// Checked is what the scan found, if it got that far.
func (r *request) refuseDraft(d draft, checked *author.Saved, cause error) outcome {
	isConflict := hasStatus(cause, http.StatusConflict)
	if isConflict && !d.IsNew() {
		settling, err := r.openSaveConflict(d)
		if err == nil {
			return settling
		}
		cause = err
	}

	refused := r.continueEditing(d)
	refused.Notice = notice{Text: r.report(cause), Failed: true}
	refused.Status = r.status
	switch {
	case checked != nil && checked.Blocked:
		refused.Notice.Text = explainBlocked(checked.Scan.Verdict, r.Admin)
	case isConflict && d.IsNew():
		refused.Notice.Text = "That name is taken, so nothing was saved. Choose another."
	}
	return refused
}

// continueEditing is the outcome that opens the editor on a draft.
func (r *request) continueEditing(d draft) outcome {
	typed := d.Fields()
	typed[stampField] = r.req.PostForm[stampField]
	return outcome{To: r.Base + d.Address(), Typed: typed}
}

func reopenDraft(r *request) (outcome, error) {
	return r.continueEditing(draftFrom(r.req.PostForm)), nil
}

// discardDraft gives up an edit for the version that a conflict showed. Its notice has the whole draft, so that
// this too can be undone.
func discardDraft(r *request) (outcome, error) {
	d := draftFrom(r.req.PostForm)
	stored, err := r.storedOrDeleted(d.Name)
	if err != nil {
		return r.refuseDraft(d, nil, err), nil
	}
	if stored.Version != r.field("theirs") {
		return r.keepDraft(d, stored), nil
	}

	n := notice{
		Text:   "Your edit of " + d.Name + " is discarded.",
		Button: "Undo",
		Action: r.SkillURL(d.Name) + "/reopen",
		Fields: map[string]string{},
	}
	fields := d.Fields()
	for name := range fields {
		n.Fields[name] = fields.Get(name)
	}

	if stored.Version == "" {
		return outcome{To: r.Base, Notice: n}, nil
	}
	return outcome{To: r.SkillURL(d.Name), Notice: n}, nil
}

// keepDraft answers a discard in favour of a version that is no longer the stored one.
func (r *request) keepDraft(d draft, stored *api.Detail) outcome {
	next := r.continueEditing(d) // if their change has been taken back, no conflict is left
	if stored.Version != d.Version {
		next = r.refuseDraft(d, nil, fault.Conflictf("%s has changed again", d.Name))
	}

	if next.Notice.isEmpty() {
		next.Notice = notice{Text: "Your edit is kept, because " + d.Name + " has changed again.", Failed: true}
	}
	return next
}

// switchView goes from fields to the file or back, with what has been typed.
func switchView(r *request) (outcome, error) {
	d := draftFrom(r.req.PostForm)
	target := d
	target.Raw = !d.Raw

	// The switches stay apart from the text, since hiding a skill changes another file too.
	edit := d.toDryRun()
	edit.Command = nil
	edit.UserOnly = nil
	preview, err := r.save(target, edit)

	// Editing the file is the way out of a description that does not fit the header.
	var leftOut notice
	if hasStatus(err, http.StatusBadRequest) && edit.Description != nil {
		const message = "The description could not be put in this header, so write it in yourself: "
		leftOut = notice{Text: message + d.Description, Failed: true}
		edit.Description = nil
		preview, err = r.save(target, edit)
	}
	if err != nil {
		return r.refuseDraft(d, nil, err), nil
	}

	switched := r.continueEditing(d.switched(preview))
	switched.Notice = leftOut
	return switched, nil
}
