package console

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/scan"
)

func TestAFailedActionLeavesOnlyItsFailure(t *testing.T) {
	c := &Console{Note: func(*http.Request, api.Caller, string) {}}
	recorder := httptest.NewRecorder()
	posted := c.newRequest(recorder, httptest.NewRequest(http.MethodPost, Path, nil))
	testkit.Must(t, action(func(*request) error { return errors.New("failed") })(posted))

	cookie, err := http.ParseSetCookie(recorder.Header().Get("Set-Cookie"))
	testkit.Must(t, err)
	next := c.newRequest(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, Path, nil))
	next.req.AddCookie(cookie)
	if n := next.takeNotice(); n == nil || !n.Failed || n.Button != "" {
		t.Errorf("got %+v", n)
	}

	next.session = "another"
	if n := next.takeNotice(); n != nil {
		t.Errorf("another session got %+v", n)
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

func TestMatrixSwitches(t *testing.T) {
	tests := []struct {
		agent         string
		cell          api.Cell
		admin         bool
		toggle, reset string
		disabled      bool
	}{
		{"ops", api.Cell{}, false, "ops pdf on follow", "", false},
		{"ops", api.Cell{Enabled: true}, false, "ops pdf off follow", "", false},
		{"ops", api.Cell{Enabled: true, Own: true}, false, "ops pdf off on", "ops pdf follow on", false},
		{"ops", api.Cell{Own: true, Locked: true}, false, "ops pdf on off", "", true},
		{"*", api.Cell{Own: true}, false, "* pdf on off", "", true},
		{"*", api.Cell{Own: true}, true, "* pdf on off", "", false},
	}
	for _, test := range tests {
		got := newMatrixSwitch("pdf", test.agent, test.cell, test.admin)
		if got.Toggle != test.toggle || got.Reset != test.reset || got.Disabled != test.disabled {
			t.Errorf("%+v: got %+v", test, got)
		}
	}

	for _, damaged := range []string{"", "ops pdf on", "ops pdf maybe off"} {
		if _, err := parseAssignment(damaged); !hasStatus(err, http.StatusBadRequest) {
			t.Errorf("%q: got %v", damaged, err)
		}
	}
}

func TestADraftSavesOnlyWhatChanged(t *testing.T) {
	d := openDraft(&api.Detail{Version: "1", Document: "file", HeaderDescription: "old", Body: "old"}, false)
	if d.Edited() {
		t.Error("an untouched draft counts as edited")
	}

	d.Body = "mine"
	d.rebase(author.Parts{Document: "their file", Description: "theirs", Body: "theirs", UserOnly: true})
	if d.Description != "theirs" || d.Body != "mine" || !d.UserOnly {
		t.Errorf("after a rebase: %+v", d.Parts)
	}
	if got := d.changed(); got != (changedParts{partBody: true}) {
		t.Errorf("changed: %v", got)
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
