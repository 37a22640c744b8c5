package author

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Patch is the change that a model asks for. Whatever it leaves empty stays as it is.
type Patch struct {
	Name        string
	Description string
	Body        string // the procedure, or a whole document with its header
	Files       []PatchFile
	// Old is replaced by New where it stands, once, in File or else in the document.
	Old, New, File string
}

// A PatchFile is a file to add or replace.
type PatchFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// A patching is a skill's files while they are edited.
type patching struct {
	files    []tree.File
	document string // the path of its SKILL.md, in any letter case
	loose    bool
	limits   skill.Limits
}

// Apply returns base, which is nil for a new skill, with the edit made.
func (p Patch) Apply(name string, base *tree.Tree, limits skill.Limits) (*tree.Tree, error) {
	if err := p.checkShape(name, base); err != nil {
		return nil, err
	}
	d := &patching{document: layout.Entry, loose: base != nil && !base.IsFolder(), limits: limits}
	if base != nil {
		d.files = slices.Clone(base.AsFolder().Files)
		if i := slices.IndexFunc(d.files, func(f tree.File) bool { return layout.IsEntry(f.Path) }); i >= 0 {
			d.document = d.files[i].Path
		}
	}
	for _, step := range []func(*patching) error{p.putFiles, p.patch, func(d *patching) error { return p.rewrite(d, name, base == nil) }} {
		if err := step(d); err != nil {
			return nil, err
		}
	}
	if d.loose {
		if len(d.files) > 1 {
			return nil, fault.Invalidf("%s is a single file, and can have no others until the user moves it to %[1]s/SKILL.md", name)
		}
		d.files[0].Path = "."
	}
	next, err := tree.New(d.files)
	if err == nil {
		err = checkResult(name, base, next, limits)
	}
	return next, err
}

func (p Patch) checkShape(name string, base *tree.Tree) error {
	switch {
	case base == nil && (p.Old != "" || strings.TrimSpace(p.Body) == ""):
		return fault.Invalidf("there is no skill named %s to change; a new one needs a description and a body", name)
	case p.Old == "" && (p.New != "" || p.File != ""):
		return fault.Invalidf("new and file go with old, the exact text to replace")
	case p.Old != "" && p.Body != "" && p.File == "":
		return fault.Invalidf("give either body, or old and new")
	case strings.TrimSpace(p.Description+p.Body) == "" && p.Old == "" && len(p.Files) == 0:
		return fault.Invalidf("say what to change: old and new, description, body or files")
	}
	return nil
}

func (d *patching) find(name string) int {
	return slices.IndexFunc(d.files, func(f tree.File) bool { return f.Path == name })
}

// edit changes a file as text with LF line ends, and keeps the ends and encoding that it had.
func (d *patching) edit(name string, change func(string) (string, error)) error {
	i := d.find(name)
	if i < 0 {
		i, d.files = len(d.files), append(d.files, tree.Plain(name, nil, false))
	}
	f := &d.files[i]
	src, err := text.Read(f.Content)
	if err != nil {
		return fault.Invalidf("cannot change %.200q: %w", name, err)
	}
	if !f.Mode.IsRegular() || text.IsBinary(src) {
		return fault.Invalidf("%.200q is not a text file", name)
	}
	out, err := change(text.Unix(src))
	if err != nil || out == text.Unix(src) {
		return err
	}
	if int64(len(out)) > d.limits.FileBytes {
		return fault.Invalidf("%.200q is over the limit of %s", name, text.Size(d.limits.FileBytes))
	}
	if strings.ContainsRune(out, 0) { // no diff would show such a file
		return fault.Invalidf("%.200q would have a NUL character; save_skill writes only text", name)
	}
	if f.Content == nil && strings.HasPrefix(out, "#!") {
		f.Mode = 0o755
	}
	content, err := text.EncodeLike(f.Content, out)
	if err != nil {
		return fault.Invalidf("cannot change %.200q: %w", name, err)
	}
	f.Content = content
	return nil
}

func cleanPath(name string) (string, error) {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	hidden := func(part string) bool { return layout.IsLitter(part) || part == ".knack" }
	if !fs.ValidPath(clean) || clean == "." || strings.Contains(clean, ":") || slices.ContainsFunc(strings.Split(clean, "/"), hidden) {
		return "", fault.Invalidf("%.200q is not a path within a skill, such as scripts/build.sh", name)
	}
	return clean, nil
}

func (p Patch) putFiles(d *patching) error {
	const most = 100
	if len(p.Files) > most {
		return fault.Invalidf("one call takes up to %d files", most)
	}
	for _, f := range p.Files {
		name, err := cleanPath(f.Path)
		if err == nil && layout.IsEntry(path.Base(name)) {
			err = fault.Invalidf("give the text of SKILL.md as body, and not among the files")
		}
		if err == nil {
			err = d.edit(name, func(string) (string, error) { return text.Unix(f.Content), nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p Patch) patch(d *patching) (err error) {
	name := d.document
	if p.File != "" && !layout.IsEntry(p.File) {
		name, err = cleanPath(p.File)
	}
	if err != nil || p.Old == "" {
		return err
	}
	return d.edit(name, func(src string) (string, error) {
		switch n := strings.Count(src, text.Unix(p.Old)); {
		case n == 0:
			return "", fault.Invalidf("old is not in %.200q; load_skill gives the exact text when given that as file", name)
		case n > 1:
			return "", fault.Invalidf("old is in %.200q %d times; give more of the text around it", name, n)
		}
		return strings.Replace(src, text.Unix(p.Old), text.Unix(p.New), 1), nil
	})
}

// rewrite sets the body and the description, and keeps all else in the header.
func (p Patch) rewrite(d *patching, name string, isNew bool) error {
	hide := false
	err := d.edit(d.document, func(src string) (string, error) {
		doc := &header.Document{Text: src, Limit: int(d.limits.HeaderBytes)}
		if strings.TrimSpace(p.Body) != "" {
			setBody(doc, p.Body)
		}
		description := text.Fold(p.Description)
		if isNew || description != "" && !doc.Has("name") {
			doc.Change(func(h *header.Header) { h.Set("name", name) })
		}
		if description != "" {
			doc.Change(func(h *header.Header) { h.Set("description", description) })
		}
		if s, err := skill.Parse(name, []byte(doc.Text)); err == nil && s.UserOnly {
			hide = true
			doc.Hide()
		}
		return doc.Text, doc.Err
	})
	if hide && !d.loose && d.find(layout.Policy) < 0 {
		d.files = append(d.files, tree.Plain(layout.Policy, []byte(layout.HidingPolicy), false))
	}
	return err
}

func setBody(d *header.Document, body string) {
	body = strings.Trim(text.Unix(body), "\n") + "\n"
	if given, err := header.Parse(body, d.Limit); err == nil && given.Present {
		d.Change(func(h *header.Header) {
			given.Inherit(h)
			*h = *given
		})
		return
	}
	d.Change(func(h *header.Header) { h.Body = "\n" + body })
}

// checkResult refuses a skill that would not load under its name, or has a new fault.
func checkResult(name string, base, next *tree.Tree, limits skill.Limits) error {
	if err := next.CheckPortable(); err != nil {
		return err
	}
	budget := tree.Budget{Limits: limits}
	for _, f := range next.Files {
		if err := budget.Spend(int64(len(f.Content))); err != nil {
			return err
		}
	}
	s, err := next.Open(name, limits)
	if err != nil {
		return err
	}
	if s.Name != name {
		return fault.Invalidf("its header would name it %s; save_skill does not rename", s.Name)
	}
	var known []skill.Finding
	if base != nil {
		if before, err := base.Open(name, limits); err == nil {
			known = before.Validate().Errors
		}
	}
	for _, f := range s.Validate().Errors {
		if !slices.ContainsFunc(known, func(k skill.Finding) bool { return k.Rule == f.Rule }) {
			return fault.Invalidf("%s; %s", f.Message, f.Remedy)
		}
	}
	return nil
}
