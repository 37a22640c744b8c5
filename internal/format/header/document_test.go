package header_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/text/fault"
)

type edit = func(*header.Header)

func set(key, value string) edit {
	return func(h *header.Header) { h.Set(key, value) }
}

func TestEditsKeepTheRest(t *testing.T) {
	earlier := parse(t, file("a: old\nb: c # why"))
	cases := []struct {
		name, fields string
		edit         edit
		want         string
	}{
		{"comments", "# top\na: b # why\n  # more\nc: d", set("a", "x"), "# top\na: x # why\n  # more\nc: d"},
		{"anchor", "a: &v !!str b", set("a", "x"), "a: &v x"},
		{"hash in quotes", `a: "b \" # c" # why`, set("a", "x"), "a: x # why"},
		{"comment meant as text", "a: bug #12", set("a", "bug #12"), `a: "bug #12"`},
		{"value that needs quotes", "a: b", set("a", "yes"), `a: "yes"`},
		{"new key", "a: b\nname: n\nc: d", set("e", "x"), "a: b\nname: n\ne: x\nc: d"},
		{"new block", "a: b\n  # why", set("a", "x\n\ny"), "a: |-\n  x\n\n  y\n# why"},
		{"old block", "a: |\n    b\n  # why", set("a", "x\ny"), "a: |\n    x\n    y\n  # why"},
		{"delete", "a: b # why\nc: d", func(h *header.Header) { h.Delete("a") }, "# why\nc: d"},
		{"rename", "A:  b", func(h *header.Header) { h.Rename(h.Root.Field("a"), "a") }, "a:  b"},
		{"quote", "é: 1.10", func(h *header.Header) { h.Quote(h.Root.Get("é")) }, `é: "1.10"`},
		{"inherit", "a: new", func(h *header.Header) { h.Inherit(earlier) }, "a: new\nb: c # why"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, eol := range []string{"\n", "\r\n"} {
				doc := header.Document{Text: strings.ReplaceAll(file(c.fields), "\n", eol), Limit: limit}
				doc.Change(c.edit)

				want := strings.ReplaceAll(file(c.want), "\n", eol)
				if doc.Err != nil || doc.Text != want {
					t.Errorf("got %q, %v; want %q", doc.Text, doc.Err, want)
				}
			}
		})
	}
}

func TestSetAddsAHeader(t *testing.T) {
	doc := header.Document{Text: "Body\n", Limit: limit}
	doc.Change(set("name", "x"))
	if doc.Text != file("name: x") || !doc.Has("name") {
		t.Errorf("got %q, %v", doc.Text, doc.Err)
	}
}

func TestVerbatimKeepsMistakesUntilTheSkillIsHidden(t *testing.T) {
	doc := header.Document{Text: "\n" + file("name: x\na: b: c"), Limit: limit, Verbatim: true}
	doc.Change(set("name", "z"))
	if doc.Text != "\n"+file("name: z\na: b: c") {
		t.Errorf("edited: %q, %v", doc.Text, doc.Err)
	}

	doc.Hide()
	if doc.Text != file("name: z\nuser_only: true\ndisable-model-invocation: true\na: \"b: c\"") {
		t.Errorf("hidden: %q, %v", doc.Text, doc.Err)
	}
}

func TestAnEditThatWouldChangeMoreIsRefused(t *testing.T) {
	for _, fields := range []string{"{a: b, c: d}", "  a: b", "a: &v b\nc: *v"} {
		doc := header.Document{Text: file(fields), Limit: limit}
		doc.Change(set("a", "x"))
		doc.Change(set("later", "x"))

		if fault.KindOf(doc.Err) != fault.Invalid || doc.Text != file(fields) {
			t.Errorf("%q became %q, %v", fields, doc.Text, doc.Err)
		}
	}
}

func TestAnEditPastTheLimitIsRefused(t *testing.T) {
	doc := header.Document{Text: file("a: b"), Limit: limit}
	doc.Change(set("a", strings.Repeat("x", limit)))
	if !errors.Is(doc.Err, header.ErrTooLarge) || doc.Text != file("a: b") {
		t.Errorf("got %q, %v", doc.Text, doc.Err)
	}
}
