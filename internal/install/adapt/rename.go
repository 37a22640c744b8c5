package adapt

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// Rename sets the name in the skill's header, which clients go by as often as by its folder.
func (d *Draft) Rename(name string) error {
	file, err := d.Document()
	if err != nil {
		return err
	}
	src, err := text.Decode(file.Content)
	if err != nil {
		return fmt.Errorf("cannot rename it: %w", err)
	}

	document := header.Document{Text: src, Limit: int(d.limits.HeaderBytes), Verbatim: true}
	document.Change(func(h *header.Header) { h.Set("name", name) })
	if document.Err != nil {
		return fmt.Errorf("cannot rename it: %w", document.Err)
	}
	content, err := encodeLike(file.Content, src, document.Text)
	if err != nil {
		return fmt.Errorf("cannot rename it: %w", err)
	}
	return d.Rewrite(origin.ForName, map[string][]byte{file.Path: content})
}

// encodeLike returns edited text in the encoding of old, which decoded to src. UTF-8 keeps each line's own ending.
func encodeLike(old []byte, src, edited string) ([]byte, error) {
	if mark, isUTF8 := bytes.CutSuffix(old, []byte(src)); isUTF8 {
		return slices.Concat(mark, []byte(edited)), nil
	}
	return text.EncodeLike(old, text.Unix(edited))
}

// Document returns the skill's SKILL.md, in whichever letter case it has.
func (d *Draft) Document() (tree.File, error) {
	for _, file := range d.Files.Files { // sorted, so the specification's spelling comes first
		if layout.IsEntry(file.Path) {
			return file, nil
		}
	}
	return tree.File{}, fault.Invalidf("it has no %s", layout.Entry)
}
