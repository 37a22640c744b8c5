package author

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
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

// An editing is a skill's files while they change.
type editing struct {
	name   string
	called string // by its header, which a registry may overrule
	files  []tree.File
	doc    header.Document
	was    string // its text
	entry  int    // among the files
	limits skill.Limits
	loose  bool
}

func begin(name string, base *tree.Tree, document *string, limits skill.Limits) (*editing, error) {
	d := &editing{name: name, called: name, files: []tree.File{tree.Plain(layout.Entry, nil, false)}, limits: limits}
	start := "---\nname: " + yamldoc.Scalar(name) + "\n---\n"
	if base != nil {
		d.files, d.loose = slices.Clone(base.AsFolder().Files), !base.IsFolder()
		if d.entry = slices.IndexFunc(d.files, func(f tree.File) bool { return layout.IsEntry(f.Path) && f.Mode.IsRegular() }); d.entry < 0 {
			return nil, fault.Invalidf("the document of %s is a link; edit the file that it leads to", name)
		}
		if s, err := base.Open(name, limits); err == nil {
			d.called = s.Name
		}
		start, _ = text.Decode(d.files[d.entry].Content)
		d.was = text.Unix(start)
	}
	d.doc = header.Document{Text: text.Unix(*cmp.Or(document, &start)), Limit: int(limits.HeaderBytes), Verbatim: true}
	return d, nil
}

// Apply returns base, which is nil for a new skill, with the edit made. OptIn says that
// only skills which ask for a command have one.
func (e Edit) Apply(name string, base *tree.Tree, optIn bool, limits skill.Limits) (*tree.Tree, Parts, error) {
	d, err := begin(name, base, e.Document, limits)
	if err != nil {
		return nil, Parts{}, err
	}
	_, s, err := d.result()
	if err != nil {
		return nil, Parts{}, err
	}
	if e.Description != nil {
		d.setDescription(DescriptionOf(s), *e.Description)
	}
	if e.Body != nil {
		d.setBody(s.Body, *e.Body)
	}
	hidden := *cmp.Or(e.UserOnly, &s.UserOnly)
	if hidden != s.UserOnly {
		d.setHidden(hidden)
	}
	next, s, err := d.result()
	has := func() bool { return hasCommand(s, optIn) }
	if err == nil && e.Command != nil && !hidden && *e.Command != has() {
		d.setCommand(*e.Command, optIn)
		next, s, err = d.result()
	}
	switch {
	case err != nil:
		return nil, Parts{}, err
	case s.Name != d.called:
		return nil, Parts{}, fault.Invalidf("its header would name it %s; to rename a skill, create one with that name and delete this", s.Name)
	case s.UserOnly != hidden || e.Command != nil && !hidden && *e.Command != has():
		return nil, Parts{}, fault.Invalidf("the skill sets that switch in a way that knack cannot rewrite; edit it as a file")
	}
	return next, partsOf(s, optIn), nil
}

func (d *editing) setDescription(old, typed string) {
	if typed = strings.TrimSpace(text.Unix(typed)); !strings.Contains(old, "\n") {
		typed = text.Fold(typed)
	}
	if typed != old {
		d.doc.Change(func(h *header.Header) { h.Set("description", typed) })
	}
}

// setBody keeps the blank lines around it.
func (d *editing) setBody(old, typed string) {
	was := strings.Trim(old, "\n")
	if typed = strings.Trim(text.Unix(typed), "\n"); typed == was {
		return
	}
	before, after := "\n", "\n"
	if was != "" {
		before, after, _ = strings.Cut(old, was)
	}
	d.doc.Change(func(h *header.Header) { h.Body = before + typed + after })
}

func (d *editing) result() (*tree.Tree, *skill.Skill, error) {
	files := slices.Clone(d.files)
	if d.doc.Text != d.was {
		content, err := text.EncodeLike(files[d.entry].Content, d.doc.Text)
		if err != nil {
			return nil, nil, fault.Invalidf("cannot save %s: %w", files[d.entry].Path, err)
		}
		files[d.entry].Content = content
	}
	if d.loose {
		files[0].Path = "."
	}
	t, err := tree.New(files)
	if err = cmp.Or(d.doc.Err, err); err != nil {
		return nil, nil, err
	}
	s, err := t.Open(d.name, d.limits)
	return t, s, err
}

func (d *editing) remove(keys ...string) {
	for _, key := range keys {
		if d.doc.Has(key) {
			d.doc.Change(func(h *header.Header) { h.Delete(key) })
		}
	}
}

func (d *editing) setHidden(hidden bool) {
	if hidden {
		d.doc.Hide()
	} else {
		d.remove("user_only", "disable-model-invocation")
	}
	switch i := slices.IndexFunc(d.files, func(f tree.File) bool { return f.Path == layout.Policy }); {
	case i < 0 && hidden && !d.loose:
		d.files = append(d.files, tree.Plain(layout.Policy, []byte(layout.HidingPolicy), false))
	case i < 0:
	case !hidden && string(d.files[i].Content) == layout.HidingPolicy:
		if d.files = slices.Delete(d.files, i, i+1); i < d.entry {
			d.entry--
		}
	default:
		setting := regexp.MustCompile(`(allow_implicit_invocation: *)\w+`)
		d.files[i].Content = setting.ReplaceAll(d.files[i].Content, fmt.Append(nil, "${1}", !hidden))
	}
}

func (d *editing) setCommand(on, optIn bool) {
	if on {
		d.remove("user_facing", "user-invocable")
	} else {
		d.doc.Change(func(h *header.Header) { h.SetSwitch("user-invocable", false) })
	}
	if on && optIn || d.doc.Has("user_facing") {
		d.doc.Change(func(h *header.Header) { h.SetSwitch("user_facing", on) })
	}
}
