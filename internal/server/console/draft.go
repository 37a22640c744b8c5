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

// A draft is the content of the editor's form. The server keeps nothing between requests: the form
// carries a hash of each part as it was opened, and a save sends only the parts that differ.
type draft struct {
	author.Parts
	Name    string
	ID      string // identifies a new skill's draft, whose name may still change
	Version string // the version that was opened, or "" for a new skill
	// Over is a later version that the page shows, and so may replace. No browser keeps it with the draft.
	Over string
	// Opened has the hashes of the parts as the person found them.
	Opened string
	// Raw edits the whole file. Without it, Document is what was typed as a file, if anything was.
	Raw   bool
	Force bool
}

// deletedVersion is a draft's Over when someone has deleted the skill.
const deletedVersion = "deleted"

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

// openDraft returns the form for a stored skill.
func openDraft(skill *api.Detail, raw bool) draft {
	d := draft{Parts: partsOf(skill), Name: skill.Name, Version: skill.Version, Raw: raw}
	d.setOpened(d.Parts)
	if !raw {
		d.Document = ""
	}
	return d
}

// postedDraft reads the editor's form.
func (r *request) postedDraft() draft {
	return draft{
		Parts: author.Parts{
			Document:    r.field("document"),
			Description: r.field("description"),
			Body:        r.field("body"),
			Command:     r.checked("command"),
			UserOnly:    r.checked("hidden"),
		},
		Name:    r.field("name"),
		ID:      r.field("draft"),
		Version: r.field("version"),
		Over:    r.field("over"),
		Opened:  r.field("opened"),
		Raw:     r.checked("raw"),
		Force:   r.checked("force"),
	}
}

// setOpened sets what the person's changes are measured from.
func (d *draft) setOpened(parts author.Parts) { d.Opened = strings.Join(hashParts(parts), " ") }

// IsNew reports whether the draft is of a skill that has never been saved.
func (d draft) IsNew() bool { return d.Version == "" }

// changed says which of the parts that the form shows differ from how they were opened.
func (d draft) changed() changedParts {
	opened := strings.Fields(d.Opened)
	allAreNew := len(opened) != partCount || d.Over == deletedVersion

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
	if d.Over == deletedVersion {
		save.Version = ""
	} else if d.Over != "" {
		save.Version = d.Over
	}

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
	if changed[partCommand] {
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

// rebase keeps what the person changed, and takes the rest from another version.
func (d *draft) rebase(theirs author.Parts) {
	changed := d.changed()
	if d.Raw && !changed[partDocument] {
		d.Document = theirs.Document
	}
	if !changed[partDescription] {
		d.Description = theirs.Description
	}
	if !changed[partBody] {
		d.Body = theirs.Body
	}
	if !changed[partCommand] {
		d.Command = theirs.Command
	}
	if !changed[partUserOnly] {
		d.UserOnly = theirs.UserOnly
	}
	d.setOpened(theirs)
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
		return "new?draft=" + url.QueryEscape(d.ID)
	}

	address := "skills/" + url.PathEscape(d.Name) + "/edit"
	if d.Raw {
		address += "?raw"
	}
	return address
}

// storageKey says where a browser keeps the draft. A stored skill has one key for both views, and
// each new skill has its own.
func (d draft) storageKey(agent string) string {
	if d.IsNew() {
		return agent + "/new/" + d.ID
	}
	return agent + "/skills/" + d.Name
}
