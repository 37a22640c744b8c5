package skill

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Skill is a parsed document, and the way to the files that came with it.
type Skill struct {
	Name        string
	Description string // on one line
	Body        string // the procedure, as UTF-8 with LF line ends
	Summarized  bool   // the header gave no description, so Description is the body's first line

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
	// Slash is the word by which a person runs the skill, without the slash.
	Slash string

	Requires Requirements

	// Warnings are what reading the document had to repair or leave out.
	Warnings []Finding

	origin
	raw    []byte              // the document as it was read
	stray  *text.EncodingError // nil if every byte of raw was decoded
	header *header.Header
	pinned *Tree // set by Pin
}

// Open reads the skill at name: a folder, its SKILL.md, or a loose file.
func Open(fsys fs.FS, name string, opts ...Option) (*Skill, error) {
	o, err := locate(fsys, name)
	if err != nil {
		return nil, err
	}
	o.apply(opts)

	document, err := o.read(o.entry)
	if err != nil {
		return nil, err
	}
	s, err := parse(o, document)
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
	o := origin{entry: layout.Entry, folder: folder}
	o.apply(opts)

	if err := o.checkSize(int64(len(document))); err != nil {
		return nil, err
	}
	return parse(o, append([]byte(nil), document...))
}

// parse reads a document, which the skill then keeps. It reads no other file.
func parse(o origin, document []byte) (*Skill, error) {
	src, err := text.Decode(document)
	if errors.Is(err, text.ErrNotUnicode) {
		return nil, err
	}
	stray, _ := errors.AsType[*text.EncodingError](err)
	if strings.Trim(strings.TrimSpace(src), "\x00") == "" {
		return nil, fault.Invalidf("the file is empty; write the procedure in it, or delete it")
	}

	h, err := header.Parse(src, int(o.limits.HeaderBytes))
	if errors.Is(err, header.ErrTooLarge) {
		return nil, fault.Invalidf("the header is over the limit of %s; "+
			"move the text into the body, or raise limits.header_bytes", text.Size(o.limits.HeaderBytes))
	}
	if err != nil {
		return nil, err
	}

	s := &Skill{origin: o, raw: document, stray: stray, header: h, Body: text.Unix(h.Body)}
	s.warnOfEncoding()
	s.warnOfRepairs()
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
