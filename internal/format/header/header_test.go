package header_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/yamldoc"
)

const limit = 1 << 10

// file puts fields between fences, above a body.
func file(fields string) string { return "---\n" + fields + "\n---\nBody\n" }

func parse(t *testing.T, src string) *header.Header {
	t.Helper()
	h, err := header.Parse(src, limit)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func fieldsOf(t *testing.T, h *header.Header) string {
	t.Helper()
	fields, err := h.Root.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(fields)
}

func TestRepairs(t *testing.T) {
	cases := []struct {
		name, src, fields string
		kind              header.Kind
		line              int
		key               string
	}{
		{"blank line first", "\n" + file("name: x"), `{"name":"x"}`, header.Preamble, 1, ""},
		{"code fence", "```md\n" + file("name: x") + "```", `{"name":"x"}`, header.Preamble, 1, ""},
		{"long fence", "---\nname: x\n-----\nBody\n", `{"name":"x"}`, header.Fence, 3, ""},
		{"no closing fence", "---\nname: x\nBody\n", `{"name":"x"}`, header.Unclosed, 1, ""},
		{"tabs", file("a:\n\tb: c"), `{"a":{"b":"c"}}`, header.Tabs, 3, ""},
		{"indented field", file("a: b\n  on: true"), `{"a":"b","on":true}`, header.Indented, 3, "on"},
		{"colon in a value", file("a: b: c"), `{"a":"b: c"}`, header.Unquoted, 2, "a"},
		{"inner quotes", file(`a: "x "y" z"`), `{"a":"x \"y\" z"}`, header.Unquoted, 2, "a"},
		{"two quotations", file(`a: "x" or "y"`), `{"a":"\"x\" or \"y\""}`, header.Unquoted, 2, "a"},
		{"list item", file("a:\n  - @b"), `{"a":["@b"]}`, header.Unquoted, 2, "a"},
		{"alias", file("a: &v b\nc: *v\nd: @e"), `{"a":"b","c":"b","d":"@e"}`, header.Unquoted, 4, "d"},
		{"wide colon", file("a：b"), `{"a":"b"}`, header.Separator, 2, "a"},
		{"beyond repair", file("a: b\nm:\n    c: 1\n  d: 2"), `{"a":"b"}`, header.Unreadable, 3, "m"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			h := parse(t, c.src)
			want := []header.Flaw{{Kind: c.kind, Line: c.line, Key: c.key}}
			if !slices.Equal(h.Flaws, want) {
				t.Errorf("flaws %v, want %v", h.Flaws, want)
			}
			if got := fieldsOf(t, h); got != c.fields || h.Body != "Body\n" {
				t.Errorf("fields %s and body %q, want %s", got, h.Body, c.fields)
			}

			rewritten := parse(t, h.String())
			if c.kind != header.Unreadable && len(rewritten.Flaws) > 0 {
				t.Errorf("written again, it has the flaws %v", rewritten.Flaws)
			}
			if got := fieldsOf(t, rewritten); got != c.fields {
				t.Errorf("written again, it has the fields %s", got)
			}
		})
	}
}

func TestMarkdownIsNoHeader(t *testing.T) {
	for _, src := range []string{
		"",
		"Text\n" + file("name: x"),
		file("Just prose."),
		"# Title\n" + file("Note: this"),
		"---\nNote: this\n",
	} {
		h := parse(t, src)
		if h.Present || h.Body != src || h.String() != src {
			t.Errorf("%q gives %+v", src, h)
		}
	}
}

func TestRefusals(t *testing.T) {
	long := "name: " + strings.Repeat("x", limit)
	cases := []struct {
		name, src string
		want      error
	}{
		{"too large", file(long), header.ErrTooLarge},
		{"too large and unclosed", "---\n" + long, header.ErrTooLarge},
		{"alias that loops", file("a: &a [*a]"), yamldoc.ErrAliases},
		{"long body below an unclosed header", file("name: x\n\n" + strings.Repeat("word ", limit)), nil},
	}
	for _, c := range cases {
		if _, err := header.Parse(c.src, limit); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, err, c.want)
		}
	}
}

func TestFieldsAsTyped(t *testing.T) {
	h := parse(t, "\n"+file("a: bug #12\nb: [x,\n  y]"))
	a := h.Root.Field("a")
	b := h.Root.Field("b")

	if got := h.TrailingComment(a); got != "#12" {
		t.Errorf("the comment is %q", got)
	}
	if got := h.Source(b); got != "[x, y]" {
		t.Errorf("the source is %q", got)
	}
	if h.Line(b.Key) != 4 || h.BodyLine != 7 {
		t.Errorf("b is on line %d and the body on line %d, want 4 and 7", h.Line(b.Key), h.BodyLine)
	}
}
