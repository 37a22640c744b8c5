package console

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/scan"
)

func TestNoBrowserMayRefillAForm(t *testing.T) {
	paths, err := fs.Glob(files, "pages/*.html")
	testkit.Must(t, err)

	posting := regexp.MustCompile(`<form[^>]*method="post"[^>]*>`)
	for _, path := range paths {
		content, err := files.ReadFile(path)
		testkit.Must(t, err)

		for _, form := range posting.FindAllString(string(content), -1) {
			if !strings.Contains(form, `autocomplete="off"`) && !strings.Contains(form, "/sign-in") {
				t.Errorf("%s: %s", path, form)
			}
		}
	}
}

func TestDifferencesNameWhatChangedCameOrWent(t *testing.T) {
	shown := state{{Label: "Same", Value: "a"}, {Label: "Changed", Value: "on"}, {Label: "Gone", Value: "x"}}
	now := state{{Label: "Changed", Value: "off"}, {Label: "Same", Value: "a"}, {Label: "New", Value: "y"}}

	want := []difference{
		{Label: "Changed", Shown: "on", Now: "off"},
		{Label: "New", Now: "y"},
		{Label: "Gone", Shown: "x"},
	}
	if got := shown.differences(now); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestADiffsTextCannotPassForItsHeadings(t *testing.T) {
	from, err := tree.New([]tree.File{tree.Plain("a", []byte("-- a/hidden\nsame\n"), false)})
	testkit.Must(t, err)
	to, err := tree.New([]tree.File{
		tree.Plain("a", []byte("++ b/hidden\nsame\n"), false),
		tree.Plain("b", []byte("x"), false),
	})
	testkit.Must(t, err)

	want := []diffLine{
		{"file", "a"},
		{"hunk", "@@ -1,2 +1,2 @@"},
		{"removed", "--- a/hidden"},
		{"added", "+++ b/hidden"},
		{"same", " same"},
		{"file", "b"},
		{"hunk", "@@ -0,0 +1,1 @@"},
		{"added", "+x"},
		{"hunk", `\ No newline at end of file`},
	}
	if got := parseDiff(tree.Patch(from, to)); !slices.Equal(got, want) {
		t.Error(got)
	}
}

func TestADraftSavesOnlyWhatChanged(t *testing.T) {
	d := openDraft(&api.Detail{Version: "1", Document: "file", HeaderDescription: "old", Body: "old"}, false)
	if d.Edited() {
		t.Error("an untouched draft counts as edited")
	}

	d.Body = "mine"
	if save := d.toSave(); save.Body == nil || save.Edit != (author.Edit{Body: save.Body}) {
		t.Errorf("it saves %+v", save)
	}
	if again := draftFrom(d.Fields()); again != d {
		t.Errorf("%+v came back from its form as %+v", d, again)
	}
}

func TestARebasedDraftKeepsOnlyThePersonsOwnSwitches(t *testing.T) {
	d := openDraft(&api.Detail{Version: "1", Row: api.Row{Slash: "a"}}, false)
	d.Command = false

	later := &api.Detail{Version: "2", Document: "theirs", Row: api.Row{Slash: "a", UserOnly: true}}
	save := d.rebased(later, "mine").toSave()
	if save.Version != "2" || *save.Document != "mine" || *save.Command || save.UserOnly != nil {
		t.Errorf("it saves %+v", save)
	}
}

func TestWhoIsOfferedToAcceptAVerdict(t *testing.T) {
	tests := []struct {
		verdict              scan.Verdict
		blocked, admin, want bool
	}{
		{scan.Incomplete, true, false, true},
		{scan.Danger, true, false, false},
		{scan.Danger, true, true, true},
		{scan.Danger, false, true, false},
	}
	for _, test := range tests {
		saved := &author.Saved{Blocked: test.blocked, Scan: &scan.Report{Verdict: test.verdict}}
		if got := waiverLabel(saved, test.admin) != ""; got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
