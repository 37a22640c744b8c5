package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/author"
)

// A draft is the editor's form. Raw edits the whole file, and not its parts.
type draft struct {
	Name, Version               string
	Description, Body, Document string
	Command, Hidden, Raw, Force bool
}

type editorPage struct {
	draft
	Key     string // under which a browser keeps what is typed
	Target  *app.Target
	Typed   bool // the form has what was sent, and not what is stored
	Problem string
	Checked *app.Saved
	Theirs  *api.Detail // that a save ran into
}

func (v *visit) draftKey(d draft) string {
	return v.Agent + "/" + map[bool]string{true: d.Name}[d.Version != ""] + map[bool]string{true: "/raw"}[d.Raw]
}

func newSkill(v *visit) {
	d := draft{Command: true}
	show(v, "editor", "library", "New skill", editorPage{draft: d, Key: v.draftKey(d)})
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
	d := draft{s.Name, s.Version, s.Said, strings.Trim(s.Body, "\n"), s.Document, s.Slash != "", s.UserOnly, v.r.URL.Query().Has("raw"), false}
	show(v, "editor", "library", "Edit "+s.Name, editorPage{draft: d, Key: v.draftKey(d), Target: s.Target})
}

func (v *visit) draft() draft {
	field := v.r.PostFormValue
	return draft{
		field("name"), field("version"), field("description"), field("body"), field("document"),
		v.checked("command"), v.checked("hidden"), v.checked("raw"), v.checked("force"),
	}
}

func (v *visit) saving(d draft, dryRun bool) (*app.Saved, error) {
	edit := author.Edit{Description: &d.Description, Body: &d.Body, Command: &d.Command, Hidden: &d.Hidden}
	if d.Raw {
		edit = author.Edit{Document: &d.Document}
	}
	return try(v, api.SaveSkill, api.SaveInput{NameInput: v.named(d.Name), Body: app.Save{Edit: edit, Version: d.Version, DryRun: dryRun, Force: d.Force}})
}

func isConflict(err error) bool { return err != nil && api.ErrorOf(err).Status == http.StatusConflict }

// check answers the editor's script with the part of the page that it replaces.
func check(v *visit) {
	p := editorPage{draft: v.draft()}
	var err error
	if p.Checked, err = v.saving(p.draft, true); isConflict(err) && p.Version == "" {
		p.Problem = "That name is taken."
	} else if isConflict(err) {
		p.Problem = "Someone has changed this skill since you opened it. Saving shows both versions first."
	} else if err != nil {
		p.Problem = sentence(v.caller.Told(err).Error())
	}
	render(v, "editor", "report", page[editorPage]{v.frame, p})
}

func save(v *visit) {
	p := editorPage{draft: v.draft(), Typed: true}
	p.Key = v.draftKey(p.draft)
	saved, err := v.saving(p.draft, false)
	if err == nil {
		n := v.undoing(map[bool]string{false: saved.Name + " is saved, and live.", true: "Nothing had changed."}[saved.History == 0], saved.History)
		n.Saved = p.Key
		v.done(v.Base+"skills/"+url.PathEscape(saved.Name), n)
		return
	}
	if p.Checked, p.Problem = saved, v.explain(err); isConflict(err) {
		v.compare(&p)
	}
	show(v, "editor", "library", cmp.Or(p.Name, "New skill"), p)
}

// compare shows the other version, and lets the next save replace it.
func (v *visit) compare(p *editorPage) {
	theirs, err := try(v, api.GetDetail, v.named(p.Name))
	switch {
	case err != nil && api.ErrorOf(err).Status == http.StatusNotFound:
		p.Version, p.Problem = "", "Someone has deleted this skill, so nothing was saved. Save again to create it anew."
	case err != nil:
	case p.Version == "":
		p.Theirs, p.Problem = theirs, "That name is taken, so nothing was saved. Choose another."
	default:
		p.Theirs, p.Version = theirs, theirs.Version
		p.Problem = "Someone has changed this skill since you opened it, so nothing was saved. Take what you need from their version, and save again."
		p.Checked, _ = v.saving(p.draft, true) // the page has both versions without it
	}
}
