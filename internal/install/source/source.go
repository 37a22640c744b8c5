package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/private"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

// A Fetcher is how sources are reached. It is safe for concurrent use.
type Fetcher struct {
	Cache  string // for repositories
	Hub    string
	Limits skill.Limits
	Stall  time.Duration // how long a source may say nothing
	// Guard keeps to public addresses. It is nil for a person's own sources.
	Guard *Guard
	// Interactive lets git ask for a password.
	Interactive bool
	// Progress hears how a long fetch is going. It may be nil.
	Progress func(message string)
}

func (f *Fetcher) progress(format string, args ...any) {
	if f.Progress != nil {
		f.Progress(fmt.Sprintf(format, args...))
	}
}

// A Source is the skills in one place at one moment.
type Source struct {
	Spec     Spec // with its kind and its commit settled
	Official bool // so marked by the default hub
	Skills   []*Skill
}

// A Skill is one that a source offers.
type Skill struct {
	Name, Description string
	Path              string // in the source
	// Unnamed says that it is a lone file whose header gives no name.
	Unnamed bool
	// Folder is where it lies on this machine, if the source is a folder.
	Folder string

	selection func() (*private.Selection, error) // nil unless it has a Folder
	load      func(context.Context) (*tree.Tree, error)
}

// Load returns the skill's files as a plain tree.
func (s *Skill) Load(ctx context.Context) (*tree.Tree, error) { return s.load(ctx) }

// LeftBehind lists the private files in the skill's Folder, which Load does not take.
func (s *Skill) LeftBehind() []private.Omission {
	if s.selection == nil {
		return nil
	}
	selection, err := s.selection()
	if err != nil {
		return nil // Load fails with it
	}
	return selection.Omitted
}

// Find returns the skill that a name means, by its own name or else its folder's.
func (s *Source) Find(name string) (*Skill, error) {
	slug := skill.Slug(name)
	if i := slices.IndexFunc(s.Skills, func(sk *Skill) bool { return sk.Name == slug }); i >= 0 {
		return s.Skills[i], nil
	}
	if i := slices.IndexFunc(s.Skills, func(sk *Skill) bool { return skill.Slug(path.Base(sk.Path)) == slug }); i >= 0 && slug != "" {
		return s.Skills[i], nil
	}
	if only := *s.Skills[0]; len(s.Skills) == 1 && only.Unnamed && slug != "" {
		only.Name = slug
		return &only, nil
	}
	return nil, &NoSkillError{name, s}
}

// A NoSkillError is a name that a source does not have.
type NoSkillError struct {
	Name   string
	Source *Source
}

func (e *NoSkillError) Error() string {
	names := e.Source.Names()
	hint := text.Suggest(text.Nearest(skill.Slug(e.Name), slices.Values(names), 3))
	if hint == "" {
		hint = "; it has " + text.Shorten(strings.Join(names, ", "), 300)
	}
	return fmt.Sprintf("%s has no skill named %.80q%s", Redact(e.Source.Spec.String()), e.Name, hint)
}

// FaultKind implements [fault.Error].
func (e *NoSkillError) FaultKind() fault.Kind { return fault.NotFound }

// Names lists the skills' names.
func (s *Source) Names() []string {
	names := make([]string, len(s.Skills))
	for i, sk := range s.Skills {
		names[i] = sk.Name
	}
	return names
}

// Fetch returns a source that has at least one skill.
func (f *Fetcher) Fetch(ctx context.Context, spec Spec) (*Source, error) {
	source, err := f.fetch(ctx, spec)
	if err == nil && len(source.Skills) == 0 {
		err = ErrEmpty
	}
	if err != nil {
		return nil, failure(ctx, spec, err)
	}
	return source, nil
}

func failure(ctx context.Context, spec Spec, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	if strings.Contains(spec.Location, "="+redacted) {
		err = fmt.Errorf("%w; its address may have held a credential, which was not stored, so install it again with --source", err)
	}
	message := Redact(fmt.Sprintf("cannot fetch %s: %v", spec, err))
	return &fetchError{message: message, empty: errors.Is(err, ErrEmpty)}
}

// ErrEmpty is a source that was read, and has nothing to install.
var ErrEmpty = errors.New("it holds no skill; a skill is a folder with a " + layout.Entry)

// A fetchError does not wrap its cause, whose text may hold a password.
type fetchError struct {
	message string
	empty   bool
}

func (e *fetchError) Error() string         { return e.message }
func (e *fetchError) Is(target error) bool  { return e.empty && target == ErrEmpty }
func (e *fetchError) FaultKind() fault.Kind { return fault.Invalid }

func (f *Fetcher) fetch(ctx context.Context, spec Spec) (*Source, error) {
	if err := f.admit(spec); err != nil {
		return nil, err
	}
	switch spec.Kind {
	case WellKnown:
		return f.wellKnown(ctx, spec)
	case Hub:
		return f.hub(ctx, spec)
	case site:
		return f.site(ctx, spec)
	}
	files, err := f.open(ctx, &spec)
	if err != nil {
		return nil, err
	}
	return f.find(ctx, spec, files)
}

func (f *Fetcher) admit(spec Spec) error {
	if err := spec.Check(); err != nil {
		return err
	}
	if f.Guard != nil && spec.Kind != Hub && !strings.HasPrefix(spec.Location, "http") {
		return fault.Invalidf("an agent may name only public http and https sources%s", unlessAllowed)
	}
	return nil
}

// files are a source's content. Those of a repository are read only on request.
type files struct {
	fsys fs.FS
	name string // what the top is called
	read func(ctx context.Context, paths []string) ([][]byte, error)
	dir  string // the top on disk, if the source is a folder
}

func (f *Fetcher) inFolder(dir string) *files {
	found := f.inFS(disk.Dir(dir), filepath.Base(dir))
	found.dir = dir
	return found
}

func (f *Fetcher) inFS(fsys fs.FS, name string) *files {
	return &files{fsys: fsys, name: name, read: func(_ context.Context, paths []string) ([][]byte, error) {
		contents := make([][]byte, len(paths))
		for i, p := range paths {
			info, err := fs.Stat(fsys, p)
			if err == nil {
				err = (&tree.Budget{Limits: f.Limits}).Spend(info.Size())
			}
			if err == nil {
				contents[i], err = fs.ReadFile(fsys, p)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p, disk.Cause(err))
			}
		}
		return contents, nil
	}}
}

func (f *Fetcher) open(ctx context.Context, spec *Spec) (*files, error) {
	switch spec.Kind {
	case Git:
		return f.git(ctx, spec)
	case URL:
		data, err := f.get(ctx, spec.address())
		if err != nil {
			return nil, err
		}
		return f.unpack(data, urlPath(spec.Location))
	}
	info, err := os.Stat(spec.Location)
	if err == nil && info.IsDir() {
		return f.inFolder(spec.Location), nil
	}
	data, err := disk.ReadFile(spec.Location, f.Limits.SkillBytes)
	if err != nil {
		return nil, disk.Cause(err)
	}
	// The document of a folder that bears its name stands for that folder; one among downloads does not.
	if dir := filepath.Dir(spec.Location); layout.IsEntry(filepath.Base(spec.Location)) {
		if s, err := skill.Parse("", data); err == nil && s.Name == skill.Slug(filepath.Base(dir)) {
			return f.inFolder(dir), nil
		}
	}
	return f.unpack(data, filepath.ToSlash(spec.Location))
}

// unpack reads an archive or a lone document, as its bytes show it to be.
func (f *Fetcher) unpack(data []byte, from string) (*files, error) {
	name := strings.TrimSuffix(layout.Stem(from, true), ".tar")
	if tree.IsArchive(data) {
		t, err := tree.Unpack(data, f.Limits)
		if err != nil {
			return nil, err
		}
		return f.inFS(t.FS(), name), nil
	}
	src, _ := text.Decode(data[:min(len(data), 2048)])
	start := strings.ToLower(strings.TrimSpace(src))
	switch {
	case pageStart().MatchString(start):
		return nil, errors.New("the answer is a web page, perhaps an error or a login, and not a skill; give the address of the raw file")
	case slices.Contains([]string{".zip", ".gz", ".tgz", ".tar"}, path.Ext(from)), text.IsBinary(src), strings.HasPrefix(start, `{"`), start == "":
		return nil, errors.New("it is neither a zip or tar archive nor Markdown")
	case layout.IsEntry(path.Base(from)):
		name = path.Base(path.Dir(from))
	}
	t, _ := tree.New([]tree.File{tree.Plain(layout.Entry, data, false)}) // the path is valid
	return f.inFS(t.FS(), name), nil
}

var pageStart = pattern(`(?s)^(<!--.*?-->\s*)*<(!doctype|\?xml|html|head|body|title|meta|h[1-3]|div|p|pre|center|script|span|main|br|b|a|error)[\s>/]`)

// Read returns the skill at a path on this machine, as it would be installed.
func (f *Fetcher) Read(ctx context.Context, path string) (*tree.Tree, error) {
	source, err := f.Fetch(ctx, Spec{Kind: Path, Location: path})
	if err != nil {
		return nil, err
	}
	top := slices.IndexFunc(source.Skills, func(s *Skill) bool { return s.Path == "." })
	if top < 0 {
		return nil, fault.Invalidf("%s is a collection; give one of its skills", path)
	}
	return source.Skills[top].Load(ctx)
}
