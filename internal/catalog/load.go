package catalog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// maxListedFiles bounds the file list that a model is given at once.
const maxListedFiles = 100

// A Loaded is a skill just read from its shelf. Its Files and ReadFile leave out what is private.
type Loaded struct {
	*skill.Skill
	Listed  *Skill
	Missing Needs
	Trust   Trust // of the files as they are now
	remote  bool
	inside  string
	sharing func() (sharing, error)
}

// Load finds a skill and reads it afresh. If its files have turned dangerous since the view was made, the
// name means what it would in a new view.
func (v *View) Load(name string, who Audience) (*Loaded, error) {
	listed, err := v.Find(name, who)
	if err != nil {
		return nil, err
	}
	loaded, err := v.read(listed, who)
	if !isWithheld(err) {
		return loaded, err
	}

	fresh := v.successor()
	switch {
	case fresh != nil:
		return fresh.Load(name, who)
	case who == Model:
		return nil, &NotFoundError{Name: name}
	}
	return nil, err
}

func isWithheld(err error) bool {
	_, ok := errors.AsType[*WithheldError](err)
	return ok
}

// successor returns the catalog's view as it is now, or nil if there is no other than v.
func (v *View) successor() *View {
	fresh, err := v.catalog.View(context.Background())
	if err != nil || fresh == v {
		return nil
	}
	return fresh
}

func (v *View) read(listed *Skill, who Audience) (*Loaded, error) {
	s, err := listed.open()
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", listed.Name, err)
	}
	if s.UserOnly && who == Model { // since it was listed
		return nil, &NotFoundError{Name: listed.Name}
	}

	// After the reading, so that the scan is of text that is at least as new. The limits bound its time.
	err = listed.checkNow(context.Background())
	if err != nil {
		return nil, err
	}
	return &Loaded{
		Skill:   s,
		Listed:  listed,
		Missing: v.Checker().Missing(&s.Requires),
		Trust:   listed.trustOf(s),
		remote:  v.catalog.settings.Remote,
		inside:  v.Inside(listed),
		sharing: sync.OnceValues(func() (sharing, error) { return share(listed, s, v.Limits()) }),
	}, nil
}

// Inside returns a skill's folder in the agent's sandbox, or "" if it has none there.
func (v *View) Inside(s *Skill) string {
	if inside := v.catalog.settings.Inside; inside != nil {
		return inside(s)
	}
	return ""
}

// Reusable returns the skill that the model means by a name, if loading it gives every agent
// on another machine the same text, but for its folder, and is only counted. Otherwise it is nil.
func (v *View) Reusable(name string) *Skill {
	s := v.named(name)
	if s == nil || !v.catalog.settings.Remote || !s.visibleTo(Model) || s.Tree == "" || s.Trust() == Community || s.Requires != nil && len(s.Requires.Skills) > 0 {
		return nil
	}
	return s
}

// Used records that a skill's procedure has gone to the model, or one of its
// scripts is run. Load does not, since listings and people read skills too.
func (v *View) Used(l *Loaded) {
	if usage := v.catalog.settings.Usage; usage != nil {
		usage.Record(l)
	}
}

func (s *Skill) open() (*skill.Skill, error) {
	opened, err := s.Shelf.Open(s.Entry)
	if err == nil && s.pin != nil {
		err = opened.Pin(*s.pin)
	}
	return opened, err
}

// Folder returns a real folder with the skill's files, or "" if there is none.
func (l *Loaded) Folder() string {
	if l.remote {
		return ""
	}
	shared, err := l.Shared()
	if err != nil {
		return ""
	}
	return l.Listed.Shelf.Folder(l.Listed.Entry, shared)
}

func (l *Loaded) toldFolder() string {
	if l.inside != "" {
		return l.inside
	}
	return l.Folder()
}

// Text is what an agent is given when it loads the skill.
func (l *Loaded) Text() string {
	var b strings.Builder
	if !l.Summarized {
		fmt.Fprintf(&b, "%s\n\n", text.Line(l.Description))
	}
	facts := b.Len()
	if len(l.Tools) > 0 {
		fmt.Fprintf(&b, "Relevant tools: %s\n", text.Line(strings.Join(l.Tools, ", ")))
	}
	l.writeNeeds(&b)
	body := strings.Trim(l.Body, "\n")
	if folder := l.toldFolder(); folder != "" {
		fmt.Fprintf(&b, "Folder: %s\n", text.Line(folder))
		body = strings.NewReplacer("${CLAUDE_SKILL_DIR}", folder, "{baseDir}", folder).Replace(body)
	}
	if files, err := l.filesBelow("."); err != nil {
		fmt.Fprintf(&b, "Its files cannot be listed: %s\n", text.Line(err.Error()))
	} else if len(files) > 0 {
		b.WriteString("Files, which load_skill reads when given file:\n")
		writeFiles(&b, files)
	}
	if b.Len() > facts {
		b.WriteByte('\n')
	}
	fmt.Fprintf(&b, "## Procedure\n\n%s\n", body)
	return "# Skill: " + l.Name + "\n\n" + l.Marked(b.String())
}

func (l *Loaded) writeNeeds(b *strings.Builder) {
	if len(l.Missing) == 0 {
		return
	}
	fmt.Fprintf(b, "Missing on this machine: %s. Tell the user before a step that needs it.\n", text.Line(l.Missing.String()))
	for _, n := range l.Missing {
		if n.Help != "" {
			fmt.Fprintf(b, "- %s: %s\n", n.Name, escapeText.Replace(text.Line(text.Shorten(n.Help, 200))))
		}
	}
}

// filesBelow returns the paths in one of the skill's folders, less the document.
func (l *Loaded) filesBelow(dir string) ([]string, error) {
	files, err := l.Files()
	var paths []string
	for _, f := range files {
		if !layout.IsEntry(f.Path) && (dir == "." || strings.HasPrefix(f.Path, dir+"/")) {
			paths = append(paths, f.Path)
		}
	}
	return paths, err
}

// writeFiles lists paths. Of too many it keeps the shallowest, so that one
// deep folder of data does not push out the scripts.
func writeFiles(b *strings.Builder, paths []string) {
	more := len(paths) - maxListedFiles
	if more > 0 {
		slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		paths = paths[:maxListedFiles]
		slices.Sort(paths)
	}
	for _, p := range paths {
		fmt.Fprintf(b, "- %s\n", text.Line(p))
	}
	if more > 0 {
		fmt.Fprintf(b, "- and %d more; give a folder as file to list it\n", more)
	}
}

// FileText returns one of the skill's files as text, or lists a folder of them.
func (l *Loaded) FileText(name string) (string, error) {
	data, err := l.ReadFile(name)
	if err == nil {
		return l.decodeFile(name, data)
	}
	if errors.Is(err, skill.ErrChanged) {
		return "", err
	}
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if files, _ := l.filesBelow(clean); len(files) > 0 {
		var b strings.Builder
		writeFiles(&b, files)
		return b.String(), nil
	}
	if disk.IsAbsent(err) {
		all, _ := l.filesBelow(".")
		return "", fault.NotFoundf("%s has no file %q%s; load the skill itself to see its files",
			l.Name, text.Shorten(name, 200), text.Suggest(text.Nearest(clean, slices.Values(all), 3)))
	}
	return "", fmt.Errorf("cannot read from %s: %w", l.Name, err)
}

// decodeFile refuses a file that is not Unicode text, and says where a program can still read it.
func (l *Loaded) decodeFile(name string, data []byte) (string, error) {
	content, err := text.Read(data)
	if err == nil {
		return content, nil
	}

	size := text.Size(int64(len(data)))
	folder := l.toldFolder()
	if folder == "" {
		return "", fmt.Errorf("%s is not text that knack can show (%s): %w", name, size, err)
	}
	return "", fmt.Errorf("%s is not text that knack can show (%s): %w; or use it where it lies, in %s", name, size, err, folder)
}
