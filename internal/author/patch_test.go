package author

import (
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/skill"
)

func TestPatchApply(t *testing.T) {
	const document = "---\r\nname: pdf\r\ndescription: Reads PDFs.\r\n---\r\n\r\nOpen it. Read it.\r\n"
	base, err := tree.New([]tree.File{tree.Plain("SKILL.md", []byte(document), false)})
	testkit.Must(t, err)
	withFile := func(path string) Patch { return Patch{Files: []PatchFile{{Path: path, Content: "text"}}} }

	tests := []struct {
		name  string
		patch Patch
		want  string // the document; "" if the patch is invalid
	}{
		{"replacement", Patch{Old: "Open", New: "Find"}, strings.Replace(document, "Open", "Find", 1)},
		{"description", Patch{Description: "Reads files."}, strings.Replace(document, "PDFs", "files", 1)},
		{"another file", withFile("notes/a.txt"), document},
		{"nothing", Patch{}, ""},
		{"new without old", Patch{New: "Find"}, ""},
		{"old is absent", Patch{Old: "Close"}, ""},
		{"old is ambiguous", Patch{Old: " it."}, ""},
		{"rename", Patch{Old: "name: pdf", New: "name: other"}, ""},
		{"NUL", Patch{Old: "Open", New: "\x00"}, ""},
		{"file outside", withFile("../a.txt"), ""},
		{"file among the records", withFile(".knack/a.txt"), ""},
		{"document as a file", withFile("SKILL.md"), ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			next, err := test.patch.Apply("pdf", base, skill.DefaultLimits())
			if test.want == "" {
				if err == nil || fault.KindOf(err) != fault.Invalid {
					t.Errorf("got %v, want an invalid-input error", err)
				}
				return
			}
			testkit.Must(t, err)

			got := next.Files[slices.IndexFunc(next.Files, isDocument)].Content
			if string(got) != test.want {
				t.Errorf("the document is %q, want %q", got, test.want)
			}
		})
	}
}
