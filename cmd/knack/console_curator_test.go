//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/testkit/corpus"
)

func longAgo() time.Time { return time.Now().AddDate(-1, 0, 0) }

// startCuratorTour starts a tour whose record of use goes back a year, so that a skill can be idle.
func startCuratorTour(t *testing.T) tour {
	c := startTour(t, nil)
	c.admin("POST /api/agents/default/curator/run {}", 200)

	db, err := sql.Open("sqlite", filepath.Join(c.home, ".knack", "knack.db-usage")+"?_pragma=busy_timeout(10000)")
	testkit.Must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `UPDATE loads_since SET at = $1`, longAgo().UnixMilli())
	testkit.Must(t, err)
	return c
}

func agentsFolder(agent string) string { return ".knack/agents/" + agent + "/skills/" }

// writeIdle gives an agent a skill that it wrote long ago, and has not used since.
func (c tour) writeIdle(agent, name, description string) {
	c.admin("PUT /api/admin/agents/"+agent, 200)
	folder := agentsFolder(agent)
	testkit.Write(c.t, c.home, testkit.Files{folder + name + "/SKILL.md": testkit.Skill(name, description)})
	testkit.Must(c.t, corpus.Attribute(filepath.Join(c.home, folder), []string{name}, agent, longAgo()))
}

// archiveIdle runs the curator, and returns the ID of the run's snapshot.
func (c tour) archiveIdle(agent string) int64 {
	answer := c.admin("POST /api/agents/"+agent+`/curator/run {"asOf":"2999-01-01T00:00:00Z"}`, 200, `"archive"`)
	return parse[struct{ Snapshot int64 }](c.t, answer).Snapshot
}

// Each try of these forms has an agent of its own.
var curatorForms = []formCase{
	{
		pattern: "curator/pause",
		open: func(c tour, agent string) {
			c.writeIdle(agent, "idle", "Idle.")
			c.open(agent + "/curator")
		},
		button:    "#pause",
		done:      "Scheduled runs are paused",
		changes:   1,
		meanwhile: func(c tour, agent string) { c.admin("POST /api/agents/"+agent+"/curator/pause", 200) },
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "curator/resume",
		open: func(c tour, agent string) {
			c.writeIdle(agent, "idle", "Idle.")
			c.admin("POST /api/agents/"+agent+"/curator/pause", 200)
			c.open(agent + "/curator")
		},
		button:    "#resume",
		done:      "no longer paused",
		changes:   1,
		meanwhile: func(c tour, agent string) { c.admin("POST /api/agents/"+agent+"/curator/resume", 200) },
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "curator/backup",
		open: func(c tour, agent string) {
			c.writeIdle(agent, "idle", "Idle.")
			c.open(agent + "/curator")
		},
		button:  "#backup",
		done:    "is created",
		changes: 1,
	},
	{
		pattern: "curator/run",
		open: func(c tour, agent string) {
			c.writeIdle(agent, "idle", "Idle.")
			c.open(agent + "/curator/preview/run")
		},
		button:    "#apply",
		done:      "Done: 1 skill archived",
		changes:   1,
		meanwhile: func(c tour, agent string) { c.writeIdle(agent, "unseen", "Not in the preview.") },
		refused:   "unseen\tnothing\tarchive",
	},
	{
		pattern: "curator/duplicates",
		open: func(c tour, agent string) {
			c.writeIdle(agent, "a", "Deploy the billing service to the staging cluster")
			c.writeIdle(agent, "b", "Deploy the billing service to the staging cluster")
			c.writeIdle(agent, "idle", "Bake bread.")
			c.open(agent + "/curator/preview/duplicates")
		},
		button:    "#apply",
		done:      "Done: 1 skill archived",
		changes:   1,
		meanwhile: func(c tour, agent string) { c.admin("PUT /api/agents/"+agent+"/pins/b", 200) },
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "curator/rollback",
		open: func(c tour, agent string) {
			c.writeIdle(agent, "x", "X.")
			c.writeIdle(agent, "y", "Y.")
			c.open(fmt.Sprintf("%s/curator/preview/rollback?snapshot=%d", agent, c.archiveIdle(agent)))
		},
		button:    "#apply",
		done:      "Done: 2 skills restored",
		changes:   1,
		meanwhile: func(c tour, agent string) { c.admin("POST /api/agents/"+agent+"/archive/x/restore", 200) },
		refused:   "has changed since the page was opened",
	},
	{
		pattern: "curator/archive/{name}/restore",
		open: func(c tour, agent string) {
			c.writeIdle(agent, "idle", "As it was shown.")
			c.archiveIdle(agent)
			c.open(agent + "/curator")
		},
		button:  "#restore-idle",
		done:    "idle is restored",
		changes: 1,
		meanwhile: func(c tour, agent string) {
			c.admin("POST /api/agents/"+agent+"/archive/idle/restore", 200)
			c.writeIdle(agent, "idle", "Another under the same ID.")
			c.archiveIdle(agent)
		},
		refused: "description: As it was shown.\tdescription: Another under the same ID.",
	},
}

// openSaved opens a skill that was saved through knack, so that a later change can be shown line by line.
func openSaved(c tour, name string) {
	c.admin(c.saving("default", name, `"description":"As it was.","body":"x"`), 200)
	c.open("default/skills/" + name)
}

func saveAnew(c tour, name string) {
	c.admin(c.saving("default", name, `"description":"Edited."`), 200)
}

const savedAnew = "description: As it was.\tdescription: Edited."

var sharingForms = []formCase{
	{
		pattern:   "skills/{name}/register",
		open:      openSaved,
		button:    `[formaction$="/register"]`,
		done:      "NAME is in the registry",
		changes:   1,
		meanwhile: saveAnew,
		refused:   savedAnew,
	},
	{
		pattern: "skills/{name}/promote",
		open: func(c tour, name string) {
			openSaved(c, name)
			c.Follow(`[formaction$="/promote"]`)
			c.Sees("No agent here reads the commons")
		},
		button:    "#confirm",
		done:      "NAME is in the commons. No agent here reads the commons",
		changes:   1,
		meanwhile: saveAnew,
		refused:   savedAnew,
	},
	{
		pattern: "fleet/commons/{name}/remove",
		open: func(c tour, name string) {
			openSaved(c, name)
			c.admin("PUT /api/agents/default/commons/"+name, 200)
			c.open("default/fleet/commons")
		},
		button:  "#unshare-NAME",
		done:    "NAME is removed from the commons",
		changes: 1,
		meanwhile: func(c tour, name string) {
			saveAnew(c, name)
			c.admin("PUT /api/agents/default/commons/"+name, 200)
		},
		refused: savedAnew,
	},
}

func TestTheFormsOfTheCuratorAndTheCommons(t *testing.T) {
	t.Parallel()
	c := startCuratorTour(t)
	tryForms(c, slices.Concat(curatorForms, sharingForms))
}

func TestThePagesOfTheCuratorAndTheCommons(t *testing.T) {
	t.Parallel()
	c := startCuratorTour(t)
	for _, leg := range []func(tour){takingBackOneRun, restoringANamesake, pinningFromTheCurator, readingTheCommons} {
		leg(c)
	}

	c.admin("POST /api/agents/ops/curator/pause", 200)
	owner := signedInAs(c.replica, c.token("ops", "owner"))
	page := owner.sees(200, "/console/agents/ops/curator", "", "An admin has paused the curator")
	if strings.Contains(page, `id="resume"`) {
		t.Error("the owner is offered Resume")
	}
}

func takingBackOneRun(c tour) {
	c.writeIdle("ops", "x", "The first to go.")
	c.archiveIdle("ops")
	c.writeIdle("ops", "y", "The second to go.")
	c.open("ops/curator")
	c.Follow("#dry-run")
	c.stop("curator-preview", "Nothing has changed yet", "will archive", "Archive 1 skill")
	c.Follow("#apply")
	c.stop("report", "1 skill archived")
	report := c.Eval("location.pathname")
	c.Back()
	c.Sees("There is nothing to change")

	c.open("ops/curator")
	c.Follow("#restore-x")
	c.Go(c.url + report)
	c.Follow("#rollback")
	c.stop("curator-rollback", "that one run", "Restore 1 skill")
	c.Follow("#apply")
	c.admin("GET /api/agents/ops/library/x", 200)
	c.admin("GET /api/agents/ops/library/y", 200)

	c.open("ops/curator")
	c.Follow("#snapshot-2")
	c.stop("curator-snapshot", "Return to snapshot 2", "takes back every later run", "Archive 1 skill")
}

func restoringANamesake(c tour) {
	agent := strings.Repeat("a", 63)
	name := strings.Repeat("deploy", 10)
	for _, description := range []string{"The older.", "The newer."} {
		c.writeIdle(agent, name, description)
		c.archiveIdle(agent)
	}
	c.writeIdle(agent, "unused", "Idle.")
	c.open(agent + "/curator")
	c.stop("curator", "The older.", "The newer.", "no use on record")
	c.Follow("#read-" + name)
	c.stop("curator-archived", "The older.", "Archived")
	c.Follow("aside a")
	c.Sees("description: The older.")

	c.Follow("#restore-" + name)
	c.stop("curator-name-taken", "is restored", "first delete")
	c.admin("GET /api/agents/"+agent+"/library/"+name, 200, "The older.")
}

func pinningFromTheCurator(c tour) {
	c.open("ops/curator")
	c.Follow("#pin-x")
	c.Follow("#pin-y")
	c.stop("curator-pinned", "because it is pinned")
	c.Follow("#unpin-x")
	c.admin("GET /api/agents/ops/library/x", 200, `"pinned":false`)
}

func readingTheCommons(c tour) {
	c.open("ops/fleet/commons")
	c.stop("commons-empty", "The commons is empty", "No agent here reads the commons")

	folder := agentsFolder("ops") + "x/"
	testkit.Write(c.t, c.home, testkit.Files{folder + "notes/a b!.md": "Shared notes.", folder + ".env": "A=1"})
	c.open("ops/skills/x")
	c.Follow(`[formaction$="/promote"]`)
	c.stop("commons-unread", "No agent here reads the commons")
	c.admin("GET /api/agents/ops/commons/x", 404)
	c.Follow("#confirm")

	c.writeIdle("ops", "x", "Only its author has this.")
	c.open("ops/fleet/commons")
	c.stop("commons", "The first to go.")
	c.Follow("#read-x")
	c.stop("commons-skill", "the copy in the commons", "The first to go.")
	c.Follow(`aside [href*="notes"]`)
	c.Sees("Shared notes.")
	c.admin("GET /api/agents/ops/commons/x?file=.env", 404)
	c.Follow("#unshare")
	c.Sees("The commons is empty")
}
