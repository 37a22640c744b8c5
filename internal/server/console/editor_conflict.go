package console

import (
	"net/http"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
)

// A saveConflict is a draft that has run into someone else's change, with a draft for each way out.
type saveConflict struct {
	Name     string
	Deleted  bool // their change was to delete the skill
	Conflict conflict
	Switches []string // the switches that the person changed, in words
	Stamps   []string // of the browser's copy of the draft

	Typed  draft // as the person sent it
	Mine   draft // replaces their text
	Merged draft // has both sides' changes
}

// storedOrDeleted returns a skill as it is stored. One that has been deleted has a name, and no version.
func (r *request) storedOrDeleted(name string) (*api.Detail, error) {
	stored, err := call(r, api.GetDetail, r.named(name))
	if hasStatus(err, http.StatusNotFound) {
		return &api.Detail{Row: api.Row{Name: name}}, nil
	}
	return stored, err
}

// openSaveConflict leads to the page on which the person settles a draft against the stored skill.
func (r *request) openSaveConflict(d draft) (outcome, error) {
	stored, err := r.storedOrDeleted(d.Name)
	if err != nil {
		return outcome{}, err
	}
	isDeleted := stored.Version == ""

	mine, err := r.wholeDocument(d, stored.Version)
	if err != nil {
		return outcome{}, err
	}
	theirs := author.AsShown(stored.Document)
	texts := tree.Texts{Base: []byte(author.AsShown(d.Base)), Ours: []byte(mine), Theirs: []byte(theirs)}
	if isDeleted {
		texts.Theirs = texts.Base
	}
	both, err := newConflict(r.req.Context(), layout.Entry, texts)
	if err != nil {
		return outcome{}, err
	}

	p := saveConflict{
		Name:     d.Name,
		Deleted:  isDeleted,
		Conflict: both,
		Switches: d.describeSwitches(),
		Stamps:   r.req.PostForm[stampField],
		Typed:    d,
		Mine:     d.rebased(stored, mine),
		Merged:   d.rebased(stored, both.Merged),
	}
	if !p.Mine.Edited() {
		return outcome{To: r.SkillURL(d.Name), Notice: notice{Text: d.Name + " has your text already."}}, nil
	}
	return keep(r, r.SkillURL(d.Name)+"/conflicts", p)
}

// wholeDocument returns the SKILL.md that a draft would have made of the one that it was opened on.
// Version is that of the skill as it is stored now, which a dry run has to name.
func (r *request) wholeDocument(d draft, version string) (string, error) {
	if d.Raw {
		return author.AsShown(d.Document), nil
	}

	edit := d.toDryRun()
	edit.Version = version
	edit.Command = nil
	edit.UserOnly = nil
	if edit.Document == nil {
		edit.Document = &d.Base
	}
	preview, err := r.save(d, edit)
	if err != nil {
		return "", err
	}
	return author.AsShown(preview.Parts.Document), nil
}

func showSaveConflict(r *request) error {
	p, err := kept[saveConflict](r)
	if err != nil {
		return err
	}

	r.status = http.StatusConflict
	return show(r, view{Template: "save_conflict", Title: "Not saved: " + p.Name, Section: sectionLibrary}, p)
}
