package author_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// edited opens a document as the editor does, and returns it after a change, or else the refusal.
func edited(t *testing.T, document string, change func(author.Parts) author.Edit) string {
	t.Helper()
	base, err := tree.New([]tree.File{tree.Plain("SKILL.md", []byte(document), false)})
	testkit.Must(t, err)
	_, p, err := author.Edit{}.Apply("a", base, false, skill.DefaultLimits())
	testkit.Must(t, err)
	p.Document = author.AsShown(p.Document)
	p.Body = author.AsShown(p.Body)

	next, _, err := change(p).Apply("a", base, false, skill.DefaultLimits())
	if err != nil {
		return err.Error()
	}
	file, _ := next.Find("SKILL.md")
	return string(file.Content)
}

func describing(p author.Parts) author.Edit {
	return author.Edit{Description: new(p.Description + "ZZ")}
}

func appending(p author.Parts) author.Edit { return author.Edit{Body: new(p.Body + "ZZ")} }

func TestAnEditOfTheDescriptionKeepsAllElse(t *testing.T) {
	tests := []struct{ before, after string }{
		{`description: "Do # it." # keep me`, `description: "Do # it.ZZ" # keep me`},
		{`description: 'It''s # so' # keep me`, `description: "It's # soZZ" # keep me`},
		{
			"description: | # why\n   One.\n\n   # two\n # after\nx: 1",
			"description: | # why\n   One.\n\n   # twoZZ\n # after\nx: 1",
		},
		{"description: >- # why\n  One\n  two", "description: One twoZZ # why"},
		{"description: Do it\n  # inner\nx: 1", "description: Do itZZ\n  # inner\nx: 1"},
		{"description: # first\n  Do it # second", "description: Do itZZ # first\n# second"},
		{"description: \"One\\ntwo\"\n  # inner", "description: |-\n  One\n  twoZZ\n# inner"},
		{"description: &d Do it.", "description: &d Do it.ZZ"},
		{
			"title: Dev: Prod\ndescription: Do it.\nlist: [1, 2\nlast: @it",
			"title: Dev: Prod\ndescription: Do it.ZZ\nlist: [1, 2\nlast: @it",
		},
	}
	wrap := func(fields string) string { return "---\nname: a\n" + fields + "\n---\nBody\n" }

	for _, test := range tests {
		got := edited(t, wrap(test.before), describing)
		if got != wrap(test.after) {
			t.Errorf("%q became %q", test.before, got)
		}
	}
}

func TestAnEditThatCannotBeMadeAloneIsRefused(t *testing.T) {
	hiding := func(author.Parts) author.Edit { return author.Edit{UserOnly: new(true)} }
	silencing := func(author.Parts) author.Edit { return author.Edit{Command: new(false)} }
	for _, fields := range []string{"{name: a, description: Do it., x: 1}", "  name: a\n  description: Do it."} {
		for _, change := range []func(author.Parts) author.Edit{describing, hiding, silencing} {
			testkit.WantText(t, edited(t, "---\n"+fields+"\n---\nBody\n", change), "edit it as a file")
		}
	}
	testkit.WantText(t, edited(t, "---\ndescription: &d Do it.\nsummary: *d\n---\n", describing), "edit it as a file")
}

func keepsAllButTheEdit(t *testing.T, document string) {
	t.Helper()
	for _, same := range []func(author.Parts) author.Edit{
		func(p author.Parts) author.Edit { return author.Edit{Document: &p.Document} },
		func(p author.Parts) author.Edit {
			return author.Edit{Description: &p.Description, Body: &p.Body, Command: &p.Command, UserOnly: &p.UserOnly}
		},
	} {
		if got := edited(t, document, same); got != document {
			t.Errorf("with no change, %.200q became %.200q", document, got)
		}
	}
	if _, err := text.Decode([]byte(document)); err != nil {
		return // such a file is not saved
	}

	// Every line takes the file's usual end.
	got := text.Unix(edited(t, document, appending))
	at := strings.LastIndex(got, "ZZ")
	if at < 0 || text.Unix(document) != got[:at]+got[at+2:] {
		t.Errorf("%.200q became %.200q", document, got)
	}
}

func TestASaveKeepsUntouchedLines(t *testing.T) {
	for _, document := range []string{
		"---\r\nname: a\n---\r\n\r\none\n\r\nsame\nsame\r\n\ntwo\r\n",
		"---\nname: a\n---\nTight",
		"---\nname: a\n---\n\n\nLoose\n\n\n",
		"# No header\n\nText.\n",
		"---\nname: Dev: Prod\ndescription: a: b\n---\n\nText.\n",
		"<!-- licence -->\n----\nname: a\n...\nText.\n",
		"```md\n---\nname: a\n---\nText.\n```\n",
		"---\nname: a\n\nUnclosed, and prose.\n",
		"---\nname: a\n---\n\nab c\rd\nlast\n",
		"\xef\xbb\xbf---\rname: a\r---\r\rText.\r",
	} {
		keepsAllButTheEdit(t, document)
	}
}

func TestEditsOfRealSkills(t *testing.T) {
	library, _ := testkit.Corpus(t)
	files, _ := filepath.Glob(filepath.Join(library, "*", "SKILL.md"))
	for _, file := range files {
		document, err := os.ReadFile(file)
		testkit.Must(t, err)
		s, err := skill.Parse("a", document)
		if err != nil || strings.TrimSpace(s.Body) == "" {
			continue
		}
		keepsAllButTheEdit(t, string(document))

		// A file with a stray byte is not saved until that byte has been replaced.
		_, strayErr := text.Decode(document)
		got := edited(t, string(document), describing)
		if strings.Contains(got, "ZZ") != (strayErr == nil) {
			t.Errorf("%s: %.200s", file, got)
		}
	}
}
