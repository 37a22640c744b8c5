package console

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
)

// openedField is in every draft's form.
const openedField = "opened"

// A draft is the content of the editor's form. The form carries a hash of each part as it was opened,
// and a save sends only the parts that differ.
type draft struct {
	author.Parts
	Name    string
	Version string // the version that was opened, or "" for a new skill
	Base    string // that version's SKILL.md, from which a conflict is merged
	// Opened has the hashes of the parts as the person found them.
	Opened string
	// Raw edits the whole file. Without it, Document is what was typed as a file, if anything was.
	Raw   bool
	Force bool
}

// The parts, in the order of their hashes.
const (
	partDocument = iota
	partDescription
	partBody
	partCommand
	partUserOnly
	partCount
)

// changedParts says, by part, whether the person has changed it.
type changedParts [partCount]bool

func hashParts(parts author.Parts) []string {
	values := [partCount]string{
		partDocument:    parts.Document,
		partDescription: parts.Description,
		partBody:        parts.Body,
		partCommand:     strconv.FormatBool(parts.Command),
		partUserOnly:    strconv.FormatBool(parts.UserOnly),
	}

	hashes := make([]string, partCount)
	for i, value := range values {
		sum := sha256.Sum256([]byte(author.AsShown(value)))
		hashes[i] = hex.EncodeToString(sum[:8])
	}
	return hashes
}

func partsOf(skill *api.Detail) author.Parts {
	return author.Parts{
		Document:    skill.Document,
		Description: skill.HeaderDescription,
		Body:        strings.Trim(skill.Body, "\n"),
		Command:     skill.Slash != "",
		UserOnly:    skill.UserOnly,
	}
}

func newDraft() draft {
	d := draft{Parts: author.Parts{Command: true}}
	d.setOpened(d.Parts)
	return d
}

// openDraft returns the form for a stored skill.
func openDraft(skill *api.Detail, raw bool) draft {
	d := draft{Parts: partsOf(skill), Name: skill.Name, Version: skill.Version, Base: skill.Document, Raw: raw}
	d.setOpened(d.Parts)
	if !raw {
		d.Document = ""
	}
	return d
}

// draftFrom reads the editor's form.
func draftFrom(form url.Values) draft {
	return draft{
		Parts: author.Parts{
			Document:    form.Get("document"),
			Description: form.Get("description"),
			Body:        form.Get("body"),
			Command:     form.Has("command"),
			UserOnly:    form.Has("hidden"),
		},
		Name:    form.Get("name"),
		Version: form.Get("version"),
		Base:    form.Get("base"),
		Opened:  form.Get(openedField),
		Raw:     form.Has("raw"),
		Force:   form.Has("force"),
	}
}

// Fields is the reverse of draftFrom. It leaves out Force, which holds only for the findings that a page showed.
func (d draft) Fields() url.Values {
	form := url.Values{
		"name":      {d.Name},
		"version":   {d.Version},
		"base":      {d.Base},
		openedField: {d.Opened},
		"document":  {d.Document},
	}
	if d.Raw {
		form.Set("raw", "yes")
	} else {
		form.Set("description", d.Description)
		form.Set("body", d.Body)
	}
	if d.Command {
		form.Set("command", "on")
	}
	if d.UserOnly {
		form.Set("hidden", "on")
	}
	return form
}

// setOpened sets what the person's changes are measured from.
func (d *draft) setOpened(parts author.Parts) { d.Opened = strings.Join(hashParts(parts), " ") }

// IsNew reports whether the draft is of a skill that has never been saved.
func (d draft) IsNew() bool { return d.Version == "" }

// changed says which of the parts that the form shows differ from how they were opened.
func (d draft) changed() changedParts {
	opened := strings.Fields(d.Opened)
	allAreNew := len(opened) != partCount

	var changed changedParts
	for i, hash := range hashParts(d.Parts) {
		changed[i] = allAreNew || opened[i] != hash
	}

	if d.Raw {
		changed[partDescription] = false
		changed[partBody] = false
	} else if d.Document == "" {
		changed[partDocument] = false
	}
	return changed
}

// Edited reports whether the draft has anything to lose.
func (d draft) Edited() bool { return d.changed() != changedParts{} }

// toSave has only what the person changed, so that the rest stays as anyone else left it.
func (d draft) toSave() author.Save {
	save := author.Save{Version: d.Version, Force: d.Force}

	changed := d.changed()
	if changed[partDocument] {
		save.Document = &d.Document
	}
	if changed[partDescription] {
		save.Description = &d.Description
	}
	if changed[partBody] {
		save.Body = &d.Body
	}
	// Whether a new skill has a command unasked depends on the settings, so its switch is always sent.
	if changed[partCommand] || d.IsNew() {
		save.Command = &d.Command
	}
	if changed[partUserOnly] {
		save.UserOnly = &d.UserOnly
	}
	return save
}

// toDryRun is toSave for a check that writes nothing.
func (d draft) toDryRun() author.Save {
	save := d.toSave()
	save.DryRun = true
	return save
}

// rebased returns a draft of a later version, as a file with the given text. A switch is as the person
// set it, or if they left it, as the text or the later version has it.
func (d draft) rebased(later *api.Detail, document string) draft {
	next := openDraft(later, true)
	if later.Version == "" {
		next.Command = d.Command
		next.UserOnly = d.UserOnly
	}
	next.Document = document

	changed := d.changed()
	if changed[partCommand] {
		next.Command = d.Command
	}
	if changed[partUserOnly] {
		next.UserOnly = d.UserOnly
	}
	return next
}

// describeSwitches says which switches the person has changed.
func (d draft) describeSwitches() []string {
	turned := func(on bool, label string) string {
		if on {
			return "You also turned on “" + label + "”."
		}
		return "You also turned off “" + label + "”."
	}

	var sentences []string
	changed := d.changed()
	if changed[partCommand] {
		sentences = append(sentences, turned(d.Command, "Slash command"))
	}
	if changed[partUserOnly] {
		sentences = append(sentences, turned(d.UserOnly, "Hide from the agent"))
	}
	return sentences
}

// switched returns the draft in the other view: as a file if it was in fields, and the reverse.
// Preview is the result of a dry run of the draft's text.
func (d draft) switched(preview *author.Saved) draft {
	next := d
	next.Raw = !d.Raw
	next.Parts = preview.Parts

	changed := d.changed()
	if changed[partCommand] {
		next.Command = d.Command
	}
	if changed[partUserOnly] {
		next.UserOnly = d.UserOnly
	}

	opened := preview.Parts
	if preview.Patch != "" {
		opened.Document = "" // the document holds what was typed, and so must count as changed
	} else if !next.Raw {
		next.Document = ""
	}
	next.setOpened(opened)
	return next
}

// Address returns the editor's address for the draft, relative to the agent's base address.
func (d draft) Address() string {
	if d.IsNew() {
		return "new"
	}

	address := "skills/" + url.PathEscape(d.Name) + "/edit"
	if d.Raw {
		address += "?raw"
	}
	return address
}
