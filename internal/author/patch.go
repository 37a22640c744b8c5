package author

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/hiding"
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

// patchedFiles are a skill's files while a model's patch changes them.
type patchedFiles struct {
	files    []tree.File
	document string // the path of its SKILL.md, in any letter case
	loose    bool
	limits   skill.Limits
}

func startPatching(base *tree.Tree, limits skill.Limits) *patchedFiles {
	d := &patchedFiles{document: layout.Entry, limits: limits}
	if base == nil {
		return d
	}

	d.loose = !base.IsFolder()
	d.files = slices.Clone(base.AsFolder().Files)
	i := slices.IndexFunc(d.files, func(f tree.File) bool { return layout.IsEntry(f.Path) })
	if i >= 0 {
		d.document = d.files[i].Path
	}
	return d
}

// Apply returns base, which is nil for a new skill, with the edit made.
func (p Patch) Apply(name string, base *tree.Tree, limits skill.Limits) (*tree.Tree, error) {
	if err := p.checkShape(name, base); err != nil {
		return nil, err
	}

	d := startPatching(base, limits)
	if err := p.putFiles(d); err != nil {
		return nil, err
	}
	if err := p.replaceText(d); err != nil {
		return nil, err
	}
	if err := p.rewrite(d, name, base == nil); err != nil {
		return nil, err
	}

	if d.loose {
		if len(d.files) > 1 {
			return nil, fault.Invalidf("%s is a single file, and can have no others "+
				"until the user moves it to %[1]s/SKILL.md", name)
		}
		d.files[0].Path = "."
	}
	next, err := tree.New(d.files)
	if err != nil {
		return nil, err
	}
	return next, checkResult(name, base, next, limits)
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

func (d *patchedFiles) find(name string) int {
	return slices.IndexFunc(d.files, func(f tree.File) bool { return f.Path == name })
}

// edit changes a file as text with LF line ends, and keeps the ends and encoding that it had.
func (d *patchedFiles) edit(name string, change func(string) (string, error)) error {
	i := d.find(name)
	if i < 0 {
		i = len(d.files)
		d.files = append(d.files, tree.Plain(name, nil, false))
	}
	f := &d.files[i]

	src, err := text.Read(f.Content)
	if err != nil {
		return fault.Invalidf("cannot change %.200q: %w", name, err)
	}
	if !f.Mode.IsRegular() || text.IsBinary(src) {
		return fault.Invalidf("%.200q is not a text file", name)
	}

	before := text.Unix(src)
	after, err := change(before)
	if err != nil || after == before {
		return err
	}
	if int64(len(after)) > d.limits.FileBytes {
		return fault.Invalidf("%.200q is over the limit of %s", name, text.Size(d.limits.FileBytes))
	}
	if strings.ContainsRune(after, 0) { // no diff would show such a file
		return fault.Invalidf("%.200q would have a NUL character; save_skill writes only text", name)
	}

	if f.Content == nil && strings.HasPrefix(after, "#!") {
		f.Mode = 0o755
	}
	content, err := text.EncodeLike(f.Content, after)
	if err != nil {
		return fault.Invalidf("cannot change %.200q: %w", name, err)
	}
	f.Content = content
	return nil
}

// cleanPath returns a model's path in the form that trees use, if it names a place where a skill may have a file.
func cleanPath(name string) (string, error) {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	isReserved := func(part string) bool { return layout.IsLitter(part) || part == ".knack" }

	inside := fs.ValidPath(clean) && clean != "." && !strings.Contains(clean, ":")
	if !inside || slices.ContainsFunc(strings.Split(clean, "/"), isReserved) {
		return "", fault.Invalidf("%.200q is not a path within a skill, such as scripts/build.sh", name)
	}
	return clean, nil
}

func (p Patch) putFiles(d *patchedFiles) error {
	const maxFiles = 100
	if len(p.Files) > maxFiles {
		return fault.Invalidf("one call takes up to %d files", maxFiles)
	}

	for _, f := range p.Files {
		name, err := cleanPath(f.Path)
		if err != nil {
			return err
		}
		if layout.IsEntry(path.Base(name)) {
			return fault.Invalidf("give the text of SKILL.md as body, and not among the files")
		}

		err = d.edit(name, func(string) (string, error) { return text.Unix(f.Content), nil })
		if err != nil {
			return err
		}
	}
	return nil
}

// replaceText replaces Old, which must occur exactly once, with New.
func (p Patch) replaceText(d *patchedFiles) error {
	if p.Old == "" {
		return nil
	}
	name := d.document
	if p.File != "" && !layout.IsEntry(p.File) {
		clean, err := cleanPath(p.File)
		if err != nil {
			return err
		}
		name = clean
	}

	old := text.Unix(p.Old)
	return d.edit(name, func(src string) (string, error) {
		count := strings.Count(src, old)
		if count == 0 {
			return "", fault.Invalidf("old is not in %.200q; "+
				"load_skill gives the exact text when given that as file", name)
		}
		if count > 1 {
			return "", fault.Invalidf("old is in %.200q %d times; give more of the text around it", name, count)
		}
		return strings.Replace(src, old, text.Unix(p.New), 1), nil
	})
}

// rewrite sets the body and the description, and keeps all else in the header.
func (p Patch) rewrite(d *patchedFiles, name string, isNew bool) error {
	description := text.Fold(p.Description)
	userOnly := false

	err := d.edit(d.document, func(src string) (string, error) {
		doc := &header.Document{Text: src, Limit: int(d.limits.HeaderBytes)}
		if strings.TrimSpace(p.Body) != "" {
			setBody(doc, p.Body)
		}
		if isNew || (description != "" && !doc.Has("name")) {
			doc.Change(func(h *header.Header) { h.Set("name", name) })
		}
		if description != "" {
			doc.Change(func(h *header.Header) { h.Set("description", description) })
		}

		parsed, err := skill.Parse(name, []byte(doc.Text))
		userOnly = err == nil && parsed.UserOnly
		if userOnly {
			doc.Hide()
		}
		return doc.Text, doc.Err
	})
	if err != nil {
		return err
	}

	if userOnly && !d.loose {
		d.files, err = hiding.WithPolicy(d.files, true)
	}
	return err
}

// setBody replaces the body. A body with a header of its own replaces the whole document, and
// inherits what it leaves out of the old header.
func setBody(d *header.Document, body string) {
	body = strings.Trim(text.Unix(body), "\n") + "\n"
	given, err := header.Parse(body, d.Limit)
	if err != nil || !given.Present {
		d.Change(func(h *header.Header) { h.Body = "\n" + body })
		return
	}

	d.Change(func(h *header.Header) {
		given.Inherit(h)
		*h = *given
	})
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
