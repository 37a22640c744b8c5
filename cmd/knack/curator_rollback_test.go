package main

import (
	"database/sql"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// withTwoRuns has x archived by the run with snapshot 1, and y by the run with snapshot 2.
func withTwoRuns(t *testing.T) library {
	l := newLibrary(t, "x: X", "y: Y")
	l.must("pin", "y")
	l.must("curator", "run", inDays(40))
	l.must("unpin", "y")
	l.must("curator", "run", inDays(40))
	l.want("x:archived y:archived")
	return l
}

func TestARollbackTakesBackOnlyItsRun(t *testing.T) {
	t.Parallel()
	l := withTwoRuns(t)
	l.must("restore", "x")
	l.rollBack("2")
	l.want("x:active y:active")

	l.rollBack("2", "--to-snapshot")
	l.want("y:active x:archived")
}

func TestARollbackLeavesLaterRunsAlone(t *testing.T) {
	t.Parallel()
	l := withTwoRuns(t)
	l.rollBack("1")
	l.want("x:active y:archived")
	l.rollBack() // the later run is still there to take back
	l.want("x:active y:active")

	l.must("curator", "run", inDays(40))
	l.rollBack("1")
	l.want("x:archived y:archived")
}

func TestARunIsTakenBackWithoutItsReport(t *testing.T) {
	t.Parallel()
	l := withTwoRuns(t)
	db, err := sql.Open("sqlite", filepath.Join(l.home, ".knack", "knack.db"))
	testkit.Must(t, err)
	_, err = db.ExecContext(t.Context(), `DELETE FROM reports`)
	testkit.Must(t, err)
	testkit.Must(t, db.Close())

	testkit.WantText(t, l.must("curator", "archive", "x"), "it had gone unused")
	l.rollBack("1")
	l.want("x:active y:archived")
}

func TestARollbackKeepsLaterEditsAndMarks(t *testing.T) {
	t.Parallel()
	l := withTwoRuns(t)
	l.must("restore", "y")
	l.call("save_skill", `{"name":"y","body":"Edited later."}`)
	l.must("restore", "x")
	l.must("curator", "run", inDays(14))

	l.rollBack("2")
	l.want("x:stale y:stale")
	testkit.WantText(t, l.must("show", "y"), "Edited later.")
}

func TestRollbacksGoPastARunThatWasReversedByHand(t *testing.T) {
	t.Parallel()
	l := withTwoRuns(t)
	l.must("restore", "y")
	l.rollBack()
	l.want("y:active x:archived")
	l.rollBack()
	l.want("x:active y:active")
}

func TestADigestAllowsOnlyThePlanThatWasShown(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, "x: X", "y: Y")
	preview := func(days int) string {
		var report struct{ Digest string }
		printed := l.must("curator", "run", "--dry-run", "--json", inDays(days))
		testkit.Must(t, json.Unmarshal([]byte(printed), &report))
		return "--digest=" + report.Digest
	}

	l.must("pin", "y")
	onlyX := preview(40)
	l.must("unpin", "y")
	before := l.must("curator", "status")
	testkit.WantText(t, l.fail("curator", "run", inDays(40), onlyX), "archive x and archive y")
	if after := l.must("curator", "status"); after != before {
		t.Errorf("a refused run changed\n%s\nto\n%s", before, after)
	}

	both := preview(40)
	l.call("save_skill", `{"name":"y","body":"Edited since the preview."}`)
	l.fail("curator", "run", inDays(40), both)
	l.must("curator", "run", inDays(41), preview(40))
	l.want("x:archived y:archived")
}

func TestArchivedNamesakesAreToldApart(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, "x: The older.")
	l.must("curator", "run", inDays(40))
	l.call("save_skill", `{"name":"x","description":"The newer.","body":"Newer steps."}`)
	l.must("curator", "run", inDays(50))

	listed := l.must("curator", "archive")
	testkit.WantText(t, listed, "(ID x)  The older.", "(ID x-2)  The newer.", "idle for 40 days", "idle for 50 days")
	testkit.WantText(t, l.must("curator", "archive", "x", "--id", "x-2"), "Newer steps.")

	testkit.WantText(t, l.must("restore", "x"), "is back:\nx (ID x-2)", "Still archived:\nx (ID x)")
	l.must("undo")
	l.fail("restore", "x", "--id", "x-3")
	l.must("restore", "x", "--id", "x")
	testkit.WantText(t, l.must("show", "x"), "Saved.")
}

func TestLookingForDuplicatesLeavesIdleSkillsAlone(t *testing.T) {
	t.Parallel()
	const deploy = ": Deploy the billing service to the staging cluster"
	l := newLibrary(t, "a"+deploy, "b"+deploy, "idle: Bake bread")
	l.fail("curate", "--duplicates-only", "--prune")
	l.must("curate", "--duplicates-only", inDays(999))
	l.want("a:active idle:active b:archived")
}

func TestAPromotionCanBePreviewed(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, "x: X")
	testkit.WantText(t, l.must("promote", "x", "--dry-run", "--json"), `"unread":true`, `"replaces":"none"`)
	l.fail("forget", "x")

	l.must("promote", "x")
	l.call("save_skill", `{"name":"x","body":"Edited."}`)
	testkit.WantText(t, l.must("promote", "x", "--dry-run"), "-Saved.", "+Edited.")
}
