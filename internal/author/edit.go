package author

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/knack/knack/internal/format/header"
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
		d.setHidden(hidden)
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
func (d *editedFiles) setHidden(hidden bool) {
	if hidden {
		d.doc.Hide()
	} else {
		d.remove("user_only", "disable-model-invocation")
	}

	i := slices.IndexFunc(d.files, func(f tree.File) bool { return f.Path == layout.Policy })
	if i < 0 {
		if hidden && !d.loose {
			d.files = append(d.files, hidingPolicy())
		}
		return
	}

	// A policy file that does nothing but hide the skill is removed.
	if !hidden && string(d.files[i].Content) == layout.HidingPolicy {
		d.files = slices.Delete(d.files, i, i+1)
		if i < d.entry {
			d.entry--
		}
		return
	}

	setting := regexp.MustCompile(`(allow_implicit_invocation: *)\w+`)
	replacement := "${1}" + strconv.FormatBool(!hidden)
	d.files[i].Content = setting.ReplaceAll(d.files[i].Content, []byte(replacement))
}

// hidingPolicy returns the policy file that keeps a skill from the model.
func hidingPolicy() tree.File {
	return tree.Plain(layout.Policy, []byte(layout.HidingPolicy), false)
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
