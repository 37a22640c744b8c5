package skill

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Skill is a parsed document, and the way to the files that came with it.
type Skill struct {
	Name        string
	Description string // on one line
	Body        string // the procedure, as UTF-8 with LF line ends
	Summarized  bool   // the header gave no description, so it is the body's first line

	// Tools are those that the procedure uses, from tools, metadata.tools or
	// allowed-tools. They are a hint and grant nothing.
	Tools []string

	// UserOnly hides the skill from the model. It is set by user_only, by
	// disable-model-invocation, or by allow_implicit_invocation: false in
	// agents/openai.yaml.
	UserOnly bool
	// UserFacing says whether a person may run the skill as a command. It is
	// nil if the skill says neither user_facing nor user-invocable, and true
	// for every UserOnly skill.
	UserFacing *bool
	// Slash is that command's word, without the slash.
	Slash string

	Requires Requirements

	// Warnings are what reading the document had to repair or leave out.
	Warnings []Finding

	origin
	raw    []byte
	stray  *text.EncodingError // nil if every byte of raw was decoded
	header *header.Header
	pinned *Tree
}

// origin is where a skill was read from.
type origin struct {
	fsys   fs.FS  // nil after Parse
	dir    string // in fsys; no read leaves it
	entry  string // the document, in dir
	loose  bool
	folder string // the name that the folder or file gives
	limits Limits
}

// Limits bound the work that one skill can cause. A zero field is its default.
type Limits struct {
	FileBytes   int64 // one file that is read whole, the document included: 2 MiB
	HeaderBytes int64 // the header: 64 KiB
	SkillBytes  int64 // all files together: 256 MiB
	Files       int   // their number: 50,000
}

// DefaultLimits returns the limits that apply unless others are given.
func DefaultLimits() Limits {
	return Limits{FileBytes: 2 << 20, HeaderBytes: 64 << 10, SkillBytes: 256 << 20, Files: 50_000}
}

// An Option changes how a skill is read.
type Option func(*origin)

// WithLimits replaces the default limits.
func WithLimits(l Limits) Option {
	return func(o *origin) {
		d := DefaultLimits()
		o.limits = Limits{
			FileBytes:   cmp.Or(l.FileBytes, d.FileBytes),
			HeaderBytes: cmp.Or(l.HeaderBytes, d.HeaderBytes),
			SkillBytes:  cmp.Or(l.SkillBytes, d.SkillBytes),
			Files:       cmp.Or(l.Files, d.Files),
		}
	}
}

// WithFolderName names the skill's folder, for one that is opened as ".".
func WithFolderName(name string) Option {
	return func(o *origin) { o.folder = name }
}

func (o origin) with(opts []Option) origin {
	o.limits = DefaultLimits()
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

// Open reads the skill at name: a folder, its SKILL.md, or a loose file.
func Open(fsys fs.FS, name string, opts ...Option) (*Skill, error) {
	o, err := locate(fsys, name)
	if err != nil {
		return nil, err
	}
	o = o.with(opts)
	data, err := o.read(o.entry)
	if err != nil {
		return nil, err
	}
	s, err := parse(o, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.entry, err)
	}
	if !o.loose {
		s.readPolicy()
	}
	return s, nil
}

// Parse reads a document that is on no file system, as a skill of one file.
// The folder's name stands in for a missing name, and may be empty.
func Parse(folder string, document []byte, opts ...Option) (*Skill, error) {
	o := origin{entry: layout.Entry, folder: folder}.with(opts)
	if err := o.checkSize(int64(len(document))); err != nil {
		return nil, err
	}
	return parse(o, append([]byte(nil), document...))
}

func locate(fsys fs.FS, name string) (origin, error) {
	o := origin{fsys: fsys, dir: name}
	info, err := fs.Stat(fsys, name)
	if layout.IsEntry(path.Base(name)) || layout.IsMarkdown(name) && (err != nil || !info.IsDir()) {
		o.dir, o.entry = path.Dir(name), path.Base(name)
		o.loose = !layout.IsEntry(o.entry)
	} else {
		if err == nil && !info.IsDir() {
			return o, fault.Invalidf("%s is neither a folder nor a Markdown file", name)
		}
		files, err := fs.ReadDir(fsys, name)
		if err != nil {
			return o, fmt.Errorf("cannot list %s: %w", name, disk.Cause(err))
		}
		if o.entry = layout.EntryIn(files); o.entry == "" {
			return o, fault.Invalidf("the folder has no %s file: %w", layout.Entry, fs.ErrNotExist)
		}
	}
	if o.loose {
		o.folder = layout.Stem(name, true)
	} else if o.dir != "." {
		o.folder = path.Base(o.dir)
	}
	return o, nil
}

func parse(o origin, data []byte) (*Skill, error) {
	src, err := text.Decode(data)
	if errors.Is(err, text.ErrNotUnicode) {
		return nil, err
	}
	stray, _ := errors.AsType[*text.EncodingError](err)
	if strings.Trim(strings.TrimSpace(src), "\x00") == "" {
		return nil, fault.Invalidf("the file is empty; write the procedure in it, or delete it")
	}

	h, err := header.Parse(src, int(o.limits.HeaderBytes))
	if errors.Is(err, header.ErrTooLarge) {
		return nil, fault.Invalidf("the header is over the limit of %s; move the text into the body, or raise limits.header_bytes",
			text.Size(o.limits.HeaderBytes))
	}
	if err != nil {
		return nil, err
	}

	s := &Skill{origin: o, raw: data, stray: stray, header: h, Body: text.Unix(h.Body)}
	s.noteEncoding()
	s.noteRepairs()
	s.readFields()
	if s.Name == "" {
		return nil, fault.Invalidf(`the skill has no name with a letter or digit in it; add a "name:" to its header`)
	}
	return s, nil
}

// Header returns every field of the header as a JSON object, in the author's
// order and spelling, or nil if the document has no header.
func (s *Skill) Header() json.RawMessage {
	if s.header == nil || !s.header.Root.IsMap() {
		return nil
	}
	data, err := s.header.Root.MarshalJSON()
	if err != nil {
		return nil
	}
	return data
}

// readPolicy applies Codex's spelling of UserOnly.
func (s *Skill) readPolicy() {
	data, err := s.read(layout.Policy)
	if disk.IsAbsent(err) {
		return
	}
	src, _ := text.Decode(data)
	var doc yamldoc.Value
	if err == nil {
		doc, err = yamldoc.ParseIndented(text.Unix(src))
	}
	const key = "allow_implicit_invocation"
	value := doc.Get("policy", key)
	allowed, understood := value.Bool()
	// A policy that may forbid the skill and cannot be read is taken to forbid it.
	mayForbid := data == nil || strings.Contains(src, key) || text.IsBinary(src)
	hide := !allowed && !value.IsNull() || err != nil && mayForbid
	if err == nil && hide && !understood {
		err = fault.Invalidf("%s is neither true nor false", key)
	}
	if err != nil {
		message := fmt.Sprintf("%s cannot be read (%v)", layout.Policy, err)
		if hide {
			message += ", so the skill is hidden from the model"
		}
		s.warn(rulePolicy, 1, message, "correct that file")
	}
	if hide {
		s.hideFromModel()
	}
}

func (s *Skill) hideFromModel() { s.UserOnly, s.UserFacing = true, new(true) }
