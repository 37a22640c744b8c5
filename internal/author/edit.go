package author

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/hiding"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// An Edit is a person's change to a skill's document. What is nil, or is so already, stays
// to the byte, as do the header's other keys and its comments.
type Edit struct {
	Document    *string `json:"document,omitempty" doc:"All of SKILL.md. The other fields then apply to that."`
	Description *string `json:"description,omitempty"`
	Body        *string `json:"body,omitempty"`
	Command     *bool   `json:"command,omitempty" doc:"It has a slash command, as a user-only skill always does."`
	UserOnly    *bool   `json:"userOnly,omitempty" doc:"It is hidden from the agent."`
}

// ErrUnmerged refuses a document that still has the markers of a merge.
var ErrUnmerged = fault.Invalidf(`the text still has a conflict, between the lines "<<<<<<< mine" and ` +
	`">>>>>>> theirs"; keep the lines that you want there, and delete the three marker lines`)

// editedFiles are a skill's files while a person's edit changes them.
type editedFiles struct {
	name       string
	headerName string // a registry may overrule it
	files      []tree.File
	entry      int // the index of the document among the files
	doc        header.Document
	original   string // the document's text before the edit
	limits     skill.Limits
	loose      bool
}

// startEditing opens base, which is nil for a new skill. A document that is given replaces the skill's own.
func startEditing(name string, base *tree.Tree, document *string, limits skill.Limits) (*editedFiles, error) {
	d := &editedFiles{name: name, headerName: name, limits: limits}

	var start string
	if base == nil {
		d.files = []tree.File{tree.Plain(layout.Entry, nil, false)}
		start = "---\nname: " + yamldoc.Scalar(name) + "\n---\n"
	} else {
		d.files = slices.Clone(base.AsFolder().Files)
		d.loose = !base.IsFolder()
		d.entry = slices.IndexFunc(d.files, isDocument)
		if d.entry < 0 {
			return nil, fault.Invalidf("the document of %s is a link; edit the file that it leads to", name)
		}
		if s, err := base.Open(name, limits); err == nil {
			d.headerName = s.Name
		}
		start, _ = text.Decode(d.files[d.entry].Content)
		d.original = text.Unix(start)
	}

	if document != nil {
		start = *document
	}
	d.doc = header.Document{Text: text.Unix(start), Limit: int(limits.HeaderBytes), Verbatim: true}
	return d, nil
}

func isDocument(f tree.File) bool {
	return layout.IsEntry(f.Path) && f.Mode.IsRegular()
}

// Apply returns base, which is nil for a new skill, with the edit made. OptIn says that
// only skills which ask for a command have one.
func (e Edit) Apply(name string, base *tree.Tree, optIn bool, limits skill.Limits) (*tree.Tree, Parts, error) {
	d, err := startEditing(name, base, e.Document, limits)
	if err != nil {
		return nil, Parts{}, err
	}
	if e.Body != nil && d.takeWholeDocument(*e.Body) {
		e.Body = nil
		if e.Description != nil && strings.TrimSpace(*e.Description) == "" {
			e.Description = nil // it was left for the pasted header to fill in
		}
	}
	if tree.HasConflictMarkers([]byte(d.doc.Text)) && !tree.HasConflictMarkers([]byte(d.original)) {
		return nil, Parts{}, ErrUnmerged
	}
	err = d.matchPolicyToHeader()
	if err != nil {
		return nil, Parts{}, err
	}
	_, before, err := d.result()
	if err != nil {
		return nil, Parts{}, err
	}

	if e.Description != nil {
		d.setDescription(DescriptionOf(before), *e.Description)
	}
	if e.Body != nil {
		d.setBody(before.Body, *e.Body)
	}
	hidden := before.UserOnly
	if e.UserOnly != nil && *e.UserOnly != hidden {
		hidden = *e.UserOnly
		err = d.setHidden(hidden)
		if err != nil {
			return nil, Parts{}, err
		}
	}
	next, after, err := d.result()
	if err != nil {
		return nil, Parts{}, err
	}

	// A user-only skill always has a command, so the switch counts only for other skills.
	commandDiffers := func(s *skill.Skill) bool {
		return e.Command != nil && !hidden && *e.Command != hasCommand(s, optIn)
	}
	if commandDiffers(after) {
		d.setCommand(*e.Command, optIn)
		next, after, err = d.result()
		if err != nil {
			return nil, Parts{}, err
		}
	}

	if after.Name != d.headerName && base == nil {
		return nil, Parts{}, fault.Invalidf("its header names it %s, and not %s; "+
			"give it the same name in both places", after.Name, name)
	}
	if after.Name != d.headerName {
		return nil, Parts{}, fault.Invalidf("its header would name it %s; "+
			"to rename a skill, create one with that name and delete this", after.Name)
	}
	if after.UserOnly != hidden || commandDiffers(after) {
		return nil, Parts{}, fault.Invalidf("the skill sets that switch in a way that knack cannot rewrite; " +
			"edit it as a file")
	}
	return next, partsOf(after, optIn), nil
}

// takeWholeDocument reports whether a body is a whole SKILL.md, as someone pastes it. That then replaces the
// document, and inherits the keys that its header leaves out.
func (d *editedFiles) takeWholeDocument(body string) bool {
	current, err := header.Parse(d.doc.Text, d.doc.Limit)
	if err != nil || startsWithSkillHeader(current.Body, d.doc.Limit) {
		return false // the stored body starts with a header too, so the person is editing that
	}
	if !startsWithSkillHeader(body, d.doc.Limit) {
		return false
	}

	setBody(&d.doc, body)
	return true
}

// startsWithSkillHeader tells a skill's header from text that only starts with a horizontal rule.
func startsWithSkillHeader(body string, limit int) bool {
	parsed, err := header.Parse(strings.Trim(text.Unix(body), "\n")+"\n", limit)
	if err != nil || !parsed.Present {
		return false
	}
	return parsed.Root.Get("name").Exists() || parsed.Root.Get("description").Exists()
}

// setDescription keeps line breaks only in a description that had some.
func (d *editedFiles) setDescription(old, typed string) {
	typed = strings.TrimSpace(text.Unix(typed))
	if !strings.Contains(old, "\n") {
		typed = text.Fold(typed)
	}
	if typed != old {
		d.doc.Change(func(h *header.Header) { h.Set("description", typed) })
	}
}

// setBody replaces the body, and keeps the blank lines around it.
func (d *editedFiles) setBody(old, typed string) {
	trimmed := strings.Trim(old, "\n")
	typed = strings.Trim(text.Unix(typed), "\n")
	if typed == trimmed {
		return
	}

	before, after := "\n", "\n"
	if trimmed != "" {
		before, after, _ = strings.Cut(old, trimmed)
	}
	d.doc.Change(func(h *header.Header) { h.Body = before + typed + after })
}

// result returns the files as they are now, and the skill that they make.
func (d *editedFiles) result() (*tree.Tree, *skill.Skill, error) {
	files := slices.Clone(d.files)
	if d.doc.Text != d.original {
		content, err := text.EncodeLike(files[d.entry].Content, d.doc.Text)
		if err != nil {
			return nil, nil, fault.Invalidf("cannot save %s: %w", files[d.entry].Path, err)
		}
		files[d.entry].Content = content
	}
	if d.doc.Err != nil {
		return nil, nil, d.doc.Err
	}
	if d.loose {
		files[0].Path = "."
	}

	t, err := tree.New(files)
	if err != nil {
		return nil, nil, err
	}
	s, err := t.Open(d.name, d.limits)
	return t, s, err
}

func (d *editedFiles) remove(keys ...string) {
	for _, key := range keys {
		if d.doc.Has(key) {
			d.doc.Change(func(h *header.Header) { h.Delete(key) })
		}
	}
}

// setHidden makes a skill user-only or not, in the header and in the policy file that some clients read.
func (d *editedFiles) setHidden(hidden bool) error {
	if hidden {
		d.doc.Hide()
	} else {
		d.remove("user_only", "disable-model-invocation")
	}
	return d.setPolicy(hidden)
}

func (d *editedFiles) setPolicy(hidden bool) error {
	if d.loose {
		return nil
	}
	files, err := hiding.WithPolicy(d.files, hidden)
	if err != nil {
		return err
	}

	d.files = files
	d.entry = slices.IndexFunc(files, isDocument)
	return nil
}

// matchPolicyToHeader lets the policy file follow a typed header that hides the skill, or no longer does.
func (d *editedFiles) matchPolicyToHeader() error {
	if d.original == "" || d.doc.Text == d.original {
		return nil
	}
	hides := func(document string) bool {
		parsed, err := skill.Parse(d.name, []byte(document))
		return err == nil && parsed.UserOnly
	}

	hidden := hides(d.doc.Text)
	if hidden == hides(d.original) {
		return nil
	}
	return d.setPolicy(hidden)
}

func (d *editedFiles) setCommand(on, optIn bool) {
	if on {
		d.remove("user_facing", "user-invocable")
	} else {
		d.doc.Change(func(h *header.Header) { h.SetSwitch("user-invocable", false) })
	}
	if on && optIn || d.doc.Has("user_facing") {
		d.doc.Change(func(h *header.Header) { h.SetSwitch("user_facing", on) })
	}
}
