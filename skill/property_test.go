package skill_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/skill"
)

func TestSlugIsStableAndSafe(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		slug := skill.Slug(rapid.String().Draw(t, "name"))
		if again := skill.Slug(slug); again != slug {
			t.Fatalf("%q becomes %q", slug, again)
		}
		if strings.ContainsAny(slug, `/\. <>"&`) || strings.Contains("-"+slug+"-", "--") && slug != "" {
			t.Fatalf("%q is not a slug", slug)
		}
	})
}

// Any mix of the ways to save a file gives its name and description, before
// mending and after.
func TestMixedSavedForms(t *testing.T) {
	word := rapid.StringMatching(`[a-zé漢][a-z"'\[\]{}@&*%!,\\]{0,6}:?`)
	testkit.Property(t, func(t *rapid.T) {
		description := strings.Join(rapid.SliceOfN(word, 1, 8).Draw(t, "words"), " ")
		pick := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }

		lines := []string{
			pick("preamble", "", "\n\n", "<!-- c -->\n", "# c\n") + pick("open", "---", "--- "),
			pick("name", "name", "Name") + ": my-skill",
			pick("key", "description", "Description") + ": " + pick("value", description, strconv.Quote(description)),
			"metadata:",
			pick("indent", "  ", "\t") + "a: b",
			pick("close", "---", "---\t"),
			"Body.\n",
		}
		document := pick("mark", "", "\uFEFF") + strings.Join(lines, "\n")
		document = strings.ReplaceAll(document, "\n", pick("eol", "\n", "\r\n", "\r"))
		if rapid.Bool().Draw(t, "UTF-16") {
			document = inUTF16("\uFEFF"+document, false)
		}

		read := func(data []byte) *skill.Skill {
			s, err := skill.Parse("my-skill", data)
			if err != nil || s.Name != "my-skill" || s.Description != description {
				t.Fatalf("%q gives %+v, %v", data, s, err)
			}
			return s
		}
		s := read([]byte(document))
		if mended := s.Mend(); mended != nil {
			s = read(mended)
		}
		if s.Mend() != nil || len(s.Warnings) > 0 {
			t.Fatalf("%q is still faulty after mending: %v", document, s.Warnings)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, document := range savedForms() {
		f.Add([]byte(document))
	}
	f.Add([]byte("---\nname: &a x\ndescription: *a\nmetadata: {v: 1.0, w: true}\nuser_only: yes\n---\n[a](b.md)"))
	f.Add([]byte("---\ndescription: a #1\n  b\nrequired_commands:\n- jq\n\ntext\n---"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := skill.Parse("folder", data)
		if err != nil {
			return
		}

		isSlug := s.Name != "" && skill.Slug(s.Name) == s.Name
		if !isSlug || strings.ContainsAny(s.Description, "\r\n") || !utf8.ValidString(s.Body) {
			t.Fatalf("got %q, %q, %q", s.Name, s.Description, s.Body)
		}
		if header := s.Header(); header != nil && !json.Valid(header) {
			t.Fatalf("the header is not JSON: %s", header)
		}
		report := s.Validate()
		for _, f := range append(report.Errors, report.Advice...) {
			if f.Rule == "" || f.Line < 1 || f.Message == "" || f.Remedy == "" {
				t.Fatalf("incomplete finding %+v", f)
			}
		}
		if mended := s.Mend(); mended != nil {
			m, err := skill.Parse("folder", mended)
			if err != nil || m.Name != s.Name || m.UserOnly != s.UserOnly || !strings.HasSuffix(m.Body, s.Body) {
				t.Fatalf("mending gave %q: %v", mended, err)
			}
		}
	})
}
