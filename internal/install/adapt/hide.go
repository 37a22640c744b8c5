package adapt

import (
	"bytes"
	"slices"

	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/hiding"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/text"
)

// KeepHidden gives a skill that only a person may start the spellings of that which its author left out, since
// each client honours only its own. It writes those that it can, and the caller finds out which are still missing.
func (d *Draft) KeepHidden(name string) error {
	opened, err := d.Files.Open(name, d.limits)
	if err != nil || !opened.UserOnly {
		return nil //nolint:nilerr // the gate tells of a skill that cannot be read
	}

	contents := map[string][]byte{}
	if !client.IsHiddenByHeader(opened) {
		d.hideInHeader(contents)
	}
	if !client.IsHiddenByPolicy(opened) {
		d.hideInPolicy(contents)
	}
	return d.Rewrite(origin.ForHiding, contents)
}

func (d *Draft) hideInHeader(contents map[string][]byte) {
	file, err := d.Document()
	if err != nil || text.IsUTF16(file.Content) {
		return
	}
	src, err := text.Decode(file.Content)
	if err != nil {
		return
	}

	document := header.Document{Text: src, Limit: int(d.limits.HeaderBytes), Verbatim: true}
	document.Change(func(h *header.Header) { h.SetSwitch(client.HidingKey, true) })
	if document.Err == nil {
		byteOrderMark := bytes.TrimSuffix(file.Content, []byte(src))
		contents[file.Path] = slices.Concat(byteOrderMark, []byte(document.Text))
	}
}

func (d *Draft) hideInPolicy(contents map[string][]byte) {
	files, err := hiding.WithPolicy(slices.Clone(d.Files.Files), true)
	if err != nil {
		return
	}
	for _, file := range files {
		if file.Path == layout.Policy && !text.IsUTF16(file.Content) {
			contents[file.Path] = file.Content
		}
	}
}
