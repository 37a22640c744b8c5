package console

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
)

// A draft is the editor's form.
type draft struct {
	author.Parts
	Name    string
	ID      string // of a new skill's draft, since its name may change
	Version string // that was opened
	// Over is a later version that the page shows, and so may replace. No browser keeps it with the draft.
	Over string
	// Opened has a mark of each part as the person found it, to tell which they have changed.
	Opened string
	// Raw edits the whole file. Without it, Document is what was typed there, if anything was.
	Raw, Force bool
}

// deleted is the version of a skill that has gone.
const deleted = "deleted"

// The parts, in the order of their marks.
const (
	partDocument = iota
	partDescription
	partBody
	partCommand
	partUserOnly
	partCount
)

func marksOf(p author.Parts) (marks [partCount]string) {
	for i, part := range [partCount]string{p.Document, p.Description, p.Body, strconv.FormatBool(p.Command), strconv.FormatBool(p.UserOnly)} {
		sum := sha256.Sum256([]byte(author.AsShown(part)))
		marks[i] = fmt.Sprintf("%x", sum[:8])
	}
	return marks
}

func partsOf(s *api.Detail) author.Parts {
	return author.Parts{Document: s.Document, Description: s.HeaderDescription, Body: strings.Trim(s.Body, "\n"), Command: s.Slash != "", UserOnly: s.UserOnly}
}

func draftOf(s *api.Detail, raw bool) draft {
	d := draft{Parts: partsOf(s), Name: s.Name, Version: s.Version, Raw: raw}
	if d.startFrom(d.Parts); !raw {
		d.Document = ""
	}
	return d
}

func (v *visit) draft() draft {
	field := v.r.PostFormValue
	return draft{
		author.Parts{Document: field("document"), Description: field("description"), Body: field("body"), Command: v.checked("command"), UserOnly: v.checked("hidden")},
		field("name"), field("draft"), field("version"), field("over"), field("opened"), v.checked("raw"), v.checked("force"),
	}
}

func (d *draft) startFrom(p author.Parts) {
	marks := marksOf(p)
	d.Opened = strings.Join(marks[:], " ")
}

// changed says which of the parts that the form has are not as they were found.
func (d draft) changed() (is [partCount]bool) {
	opened := strings.Fields(d.Opened)
	for i, mark := range marksOf(d.Parts) {
		is[i] = len(opened) != partCount || opened[i] != mark || d.Over == deleted
	}
	is[partDocument] = is[partDocument] && (d.Raw || d.Document != "")
	is[partDescription], is[partBody] = is[partDescription] && !d.Raw, is[partBody] && !d.Raw
	return is
}

// Edited reports whether there is anything to lose.
func (d draft) Edited() bool {
	is := d.changed()
	return slices.Contains(is[:], true)
}

func given[T any](value T, changed bool) *T {
	if !changed {
		return nil
	}
	return &value
}

// save has only what the person changed, so that the rest stays as anyone else left it.
func (d draft) save(dryRun bool) author.Save {
	is := d.changed()
	s := author.Save{Version: d.Version, DryRun: dryRun, Force: d.Force, Edit: author.Edit{
		Document: given(d.Document, is[partDocument]), Description: given(d.Description, is[partDescription]), Body: given(d.Body, is[partBody]),
		Command: given(d.Command, is[partCommand]), UserOnly: given(d.UserOnly, is[partUserOnly]),
	}}
	if d.Over == deleted {
		s.Version = ""
	} else if d.Over != "" {
		s.Version = d.Over
	}
	return s
}

// rebase keeps what the person changed, and takes the rest from other parts.
func (d *draft) rebase(onto author.Parts) {
	is := d.changed()
	take(&d.Document, onto.Document, d.Raw && !is[partDocument])
	take(&d.Description, onto.Description, !is[partDescription])
	take(&d.Body, onto.Body, !is[partBody])
	take(&d.Command, onto.Command, !is[partCommand])
	take(&d.UserOnly, onto.UserOnly, !is[partUserOnly])
	d.startFrom(onto)
}

func take[T any](part *T, value T, wanted bool) {
	if wanted {
		*part = value
	}
}

// Address is the editor's own, from the agent's.
func (d draft) Address() string {
	if d.Version == "" {
		return "new?draft=" + url.QueryEscape(d.ID)
	}
	return "skills/" + url.PathEscape(d.Name) + "/edit" + map[bool]string{true: "?raw"}[d.Raw]
}

// key is where a browser keeps it: one for a skill, in fields or as a file, and one for each that is new.
func (d draft) key(agent string) string {
	if d.Version == "" {
		return agent + "/new/" + d.ID
	}
	return agent + "/skills/" + d.Name
}
