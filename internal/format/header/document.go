package header

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A Document is a file under a series of edits. It keeps its first error, and does nothing after it.
type Document struct {
	Text  string
	Limit int
	// Verbatim leaves the header's mistakes as they were typed, where an edit works without their repair.
	Verbatim bool
	Err      error
}

// A request is a key's new value, or nil for its removal.
type request struct {
	key   string
	value *string
}

// typed is a file's text around its body, before any repair.
type typed struct {
	opening, closing, after string
	lines                   []string
}

// typedOf relies on repairs never adding or removing a line.
func typedOf(src string, h *Header) *typed {
	t, rest := &typed{}, src
	for range h.first - 1 {
		_, _, rest = text.CutLine(rest)
	}
	t.opening = src[:len(src)-len(rest)]
	for range h.lines {
		var line string
		line, _, rest = text.CutLine(rest)
		t.lines = append(t.lines, line)
	}
	if h.BodyLine > h.first+len(h.lines) {
		t.closing, _, rest = text.CutLine(rest)
		t.closing += h.eol
	}
	t.after = strings.TrimPrefix(rest, h.Body) // the end of a code fence around it all
	return t
}

func (t *typed) around(body, eol string) string {
	return t.opening + strings.Join(append(slices.Clone(t.lines), ""), eol) + t.closing + body + t.after
}

// Change makes one edit, and reads the result to be sure of it.
func (d *Document) Change(edit func(*Header)) {
	if d.Err != nil {
		return
	}
	h, err := Parse(d.Text, d.Limit)
	if d.Err = err; err != nil {
		return
	}
	if d.Verbatim && h.Present {
		h.typed = typedOf(d.Text, h)
	}
	if edit(h); h.typed != nil {
		kept := h.typed.around(h.Body, h.eol)
		if next, err := Parse(kept, d.Limit); err == nil && next.Body == h.Body && h.became(next) {
			d.Text = kept
			return
		}
	}
	repaired := h.String()
	if len(h.asked) > 0 {
		if next, err := Parse(repaired, d.Limit); errors.Is(err, ErrTooLarge) {
			d.Err = fmt.Errorf("%w; shorten its %s", err, h.asked[0].key)
		} else if err != nil || !h.became(next) {
			d.Err = fault.Invalidf("its header is written in such a way that knack cannot change %s alone; edit it as a file", h.asked[0].key)
		}
	}
	if d.Err == nil {
		d.Text = repaired
	}
}

// became reports whether next says what was asked, and otherwise just what h did, with no new mistake.
func (h *Header) became(next *Header) bool {
	for _, r := range h.asked {
		if got := next.Root.Get(r.key); got.Exists() != (r.value != nil) || r.value != nil && strings.TrimSpace(got.Text()) != strings.TrimSpace(*r.value) {
			return false
		}
	}
	others := func(root yamldoc.Value) (all []string) {
		for _, f := range root.Fields() {
			if !slices.ContainsFunc(h.asked, func(r request) bool { return yamldoc.SameKey(r.key, f.Key.Text()) }) {
				value, _ := f.Value.MarshalJSON() // whatever has parsed can be written
				all = append(all, f.Key.Text(), string(value))
			}
		}
		return all
	}
	return next.Present && len(next.Flaws) <= len(h.Flaws) && slices.Equal(others(h.Root), others(next.Root))
}

// Has reports whether the header has a key.
func (d *Document) Has(key string) bool {
	h, err := Parse(d.Text, d.Limit)
	return err == nil && h.Root.Get(key).Exists()
}

// Hide writes both of the header's spellings, since each client honours only its own. It
// repairs the header, since a client that cannot read it would show the skill.
func (d *Document) Hide() {
	d.Verbatim = false
	d.Change(func(h *Header) { h.SetSwitch("disable-model-invocation", true) })
	d.Change(func(h *Header) { h.SetSwitch("user_only", true) })
}
