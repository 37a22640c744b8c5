package header

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text/fault"
)

// A Document is a file under a series of edits. It keeps its first error, and does nothing after that error.
type Document struct {
	Text  string
	Limit int // of the header, in bytes
	// Verbatim leaves the header's mistakes as they were typed, where an edit works without their repair.
	Verbatim bool
	Err      error
}

// Change makes one edit, and parses the result to be sure that the edit did what was asked and no more.
func (d *Document) Change(edit func(*Header)) {
	if d.Err != nil {
		return
	}

	edited, err := d.apply(edit)
	if err != nil {
		d.Err = err
		return
	}
	d.Text = edited
}

// apply returns the document's text after an edit.
func (d *Document) apply(edit func(*Header)) (string, error) {
	h, err := Parse(d.Text, d.Limit)
	if err != nil {
		return "", err
	}
	if d.Verbatim && h.Present {
		h.unrepaired = unrepairedOf(d.Text, h)
	}
	edit(h)

	if h.unrepaired != nil {
		verbatim := h.unrepaired.withBody(h.Body, h.eol)
		result, err := Parse(verbatim, d.Limit)
		if err == nil && result.Body == h.Body && h.isFulfilledBy(result) {
			return verbatim, nil
		}
	}

	repaired := h.String()
	if len(h.requests) == 0 {
		return repaired, nil
	}

	key := h.requests[0].key
	result, err := Parse(repaired, d.Limit)
	if errors.Is(err, ErrTooLarge) {
		return "", fmt.Errorf("%w; shorten its %s", err, key)
	}
	if err != nil || !h.isFulfilledBy(result) {
		return "", fault.Invalidf(
			"its header is written in such a way that knack cannot change %s alone; edit it as a file", key)
	}
	return repaired, nil
}

// Has reports whether the header has a key.
func (d *Document) Has(key string) bool {
	h, err := Parse(d.Text, d.Limit)
	return err == nil && h.Root.Get(key).Exists()
}

// Hide hides the skill from the model. It writes both keys for that, since each client honours
// only its own. It also repairs the header, since a client that cannot read a header shows the skill.
func (d *Document) Hide() {
	d.Verbatim = false
	d.Change(func(h *Header) { h.SetSwitch("disable-model-invocation", true) })
	d.Change(func(h *Header) { h.SetSwitch("user_only", true) })
}

// A request is what an edit asked for: a key's new value, or its removal.
type request struct {
	key    string
	value  string
	remove bool
}

func (r request) isMetBy(root yamldoc.Value) bool {
	got := root.Get(r.key)
	if r.remove {
		return !got.Exists()
	}
	return got.Exists() && strings.TrimSpace(got.Text()) == strings.TrimSpace(r.value)
}

// isFulfilledBy reports whether result says what the edits of h asked for,
// and otherwise just what h said, with no new mistake.
func (h *Header) isFulfilledBy(result *Header) bool {
	if !result.Present || len(result.Flaws) > len(h.Flaws) {
		return false
	}
	for _, r := range h.requests {
		if !r.isMetBy(result.Root) {
			return false
		}
	}
	return slices.Equal(otherFields(h.Root, h.requests), otherFields(result.Root, h.requests))
}

// otherFields lists the key, and the value as JSON, of each field that no request names.
func otherFields(root yamldoc.Value, requests []request) []string {
	var others []string
	for _, field := range root.Fields() {
		key := field.Key.Text()
		if slices.ContainsFunc(requests, func(r request) bool { return yamldoc.SameKey(r.key, key) }) {
			continue
		}
		value, _ := field.Value.MarshalJSON() // whatever has parsed can be written
		others = append(others, key, string(value))
	}
	return others
}
