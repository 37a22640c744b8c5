//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/knack/knack/internal/testkit"
)

// In these tests each skill has an agent of the same name, so that a page shows only that skill.

func openUpdate(c tour, name string) {
	c.installFromSource(name, name)
	c.writeSource(name, "Second.")
	c.open(name + "/inbox/updates")
}

func openDropped(c tour, name string) {
	c.installFromSource(name, name)
	testkit.Must(c.t, os.RemoveAll(filepath.Join(c.sourceOf(name), name)))
	c.open(name + "/inbox/updates")
}

func editInstalled(c tour, name string) {
	testkit.Write(c.t, c.folderOf(name, name), testkit.Files{"SKILL.md": testkit.Skill(name, "Mine.")})
}

func openUpdateConflict(c tour, name string) {
	c.installFromSource(name, name)
	editInstalled(c, name)
	c.writeSource(name, "Theirs.")
	c.open(name + "/updates/" + name)
}

func publishAgain(c tour, name string) { c.writeSource(name, "Published meanwhile.") }

// takeUpdate updates a skill through the API, and returns the request body that names that version.
func (r *replica) takeUpdate(agent, name string) string {
	update := "POST /api/agents/" + agent + "/updates/" + name + " "
	shown := parse[struct{ Digest string }](r.t, r.admin(update+"{}", 200))
	version := fmt.Sprintf(`{"digest":%q}`, shown.Digest)
	r.admin(update+version, 200)
	return version
}

var updateForms = []formCase{
	{
		pattern:   "updates/{name}/approve",
		open:      openUpdate,
		button:    "#update-NAME",
		done:      "NAME is updated",
		changes:   1,
		meanwhile: publishAgain,
		refused:   "File SKILL.md",
	},
	{
		pattern: "updates/{name}/settle",
		open: func(c tour, name string) {
			openUpdateConflict(c, name)
			c.Click("[value=theirs]")
		},
		button:    "#settle",
		done:      "the conflict is settled",
		changes:   1,
		meanwhile: publishAgain,
		refused:   "has changed since the page was opened",
	},
	{
		pattern:   "updates/{name}/reject",
		open:      openUpdate,
		button:    "#decline-NAME",
		done:      "is rejected",
		changes:   1,
		meanwhile: func(c tour, name string) { c.takeUpdate(name, name) },
		refused:   "Nothing was rejected",
	},
	{
		pattern: "updates/{name}/reconsider",
		open: func(c tour, name string) {
			openUpdate(c, name)
			c.Follow("#decline-" + name)
			c.open(name + "/inbox/updates")
		},
		button:    "#reconsider-NAME",
		done:      "is offered again",
		changes:   1,
		meanwhile: func(c tour, name string) { c.admin("DELETE /api/agents/"+name+"/updates/"+name+"/decline", 200) },
		refused:   "No update of NAME is rejected",
	},
	{
		pattern:   "updates/{name}/keep",
		open:      openDropped,
		button:    "#keep-NAME",
		done:      "NAME is yours now",
		changes:   1,
		meanwhile: publishAgain,
		refused:   "It is a newer version",
	},
	{
		pattern:   "updates/{name}/remove",
		open:      openDropped,
		button:    "#remove-NAME",
		done:      "NAME is removed",
		changes:   1,
		meanwhile: editInstalled,
		refused:   "Checksum of your files",
	},
}

func TestUpdatingInTheConsole(t *testing.T) {
	t.Parallel()
	c := startTour(t, nil)
	tryForms(c, updateForms)
	mergingAnUpdate(c)
	keepingAnUnusedMerge(c)
	returningToAnOutdatedMerge(c)
	choosingSides(c)
	rejectingAnUpdate(c)
	losingASource(c)
	waitingForASource(c)
	movingBeyondARange(c)
}

func (c tour) wantFile(folder, path, want string) {
	c.t.Helper()
	if got := read(folder, path); got != want {
		c.t.Fatalf("%s is %q, and not %q", path, got, want)
	}
}

func mergingAnUpdate(c tour) {
	const name, merge = "merging", `document.querySelector("[name=merged]").value`
	folder := c.folderOf(name, name)
	openUpdateConflict(c, name)
	c.open(name + "/inbox")
	c.stop("update-conflicts", "conflict with the new version in SKILL.md")
	c.namesNoCommand()
	c.Follow("#settle-" + name)
	c.stop("update-conflict", "+description: Mine.", "+description: Theirs.", "-description: First.")

	c.Fill("[name=merged]", c.Eval(merge)+"Typed.\n")
	c.Follow("#settle")
	c.Sees("still has conflict markers")
	c.Until(merge, "<<<<<<< mine", "Typed.")
	c.wantFile(folder, "SKILL.md", testkit.Skill(name, "Mine."))

	c.Fill("[name=merged]", testkit.Skill(name, "Both.")+wipeCommand)
	c.Follow("#settle")
	c.stop("update-conflict-danger", "danger", "rm -rf", "Update anyway")
	c.wantFile(folder, "SKILL.md", testkit.Skill(name, "Mine."))

	c.Follow("#cancel")
	c.Until(merge, "rm -rf") // from its draft
	c.Fill("[name=merged]", testkit.Skill(name, "Both."))
	c.Follow("#settle")
	c.Sees("the conflict is settled", "No installed skill has a newer version")
	c.wantFile(folder, "SKILL.md", testkit.Skill(name, "Both."))
	c.admin("GET /api/agents/merging/library/merging/diff", 200, "-description: Theirs.", `"status":"current"`)

	c.Follow("#undo")
	c.wantFile(folder, "SKILL.md", testkit.Skill(name, "Mine."))
}

func keepingAnUnusedMerge(c tour) {
	const name = "unused"
	openUpdateConflict(c, name)
	c.Fill("[name=merged]", "Typed, and not chosen.")
	c.Click("[value=theirs]")
	c.Follow("#settle")
	c.Sees("the conflict is settled")

	c.open(name + "/")
	c.Until(`document.querySelector("#drafts textarea")?.value`, "Typed, and not chosen.")
}

func returningToAnOutdatedMerge(c tour) {
	const name = "outdated"
	folder := c.folderOf(name, name)
	merge := testkit.Skill(name, "Both.")
	later := testkit.Skill(name, "Mine.") + "A line that the merge has never seen.\n"
	openUpdateConflict(c, name)
	c.Fill("[name=merged]", merge)
	testkit.Write(c.t, folder, testkit.Files{"SKILL.md": later})

	c.Reload()
	c.Sees("This is what you had typed")
	c.Follow("#settle")
	c.Sees("has changed since the page was opened")
	c.wantFile(folder, "SKILL.md", later)

	c.Follow("#settle")
	c.wantFile(folder, "SKILL.md", merge)
	c.open(name + "/")
	c.lacks("#drafts textarea")
}

func choosingSides(c tour) {
	const name = "sides"
	folder := c.installFromSource(name, name)
	source := filepath.Join(c.sourceOf(name), name)
	const png = "\x89PNG\r\n\x1a\n\x00\x00\x00"
	testkit.Write(c.t, folder, testkit.Files{"logo.png": png + "mine", "run.sh": "echo mine\n"})
	testkit.Write(c.t, source, testkit.Files{"logo.png": png + "theirs"})
	testkit.Must(c.t, os.Remove(filepath.Join(source, "run.sh")))

	c.open(name + "/updates/" + name)
	c.stop("update-conflict-sides", "that is not text", "The update deletes this file", "echo mine")
	c.Click("[name=take-0][value=theirs]")
	c.Click("[name=take-1][value=ours]")
	c.Follow("#settle")
	c.Sees("caution", "logo.png") // it is no real picture
	c.Follow("#confirm")
	c.Sees("the conflict is settled")
	c.wantFile(folder, "logo.png", png+"theirs")
	c.wantFile(folder, "run.sh", "echo mine\n")
}

func rejectingAnUpdate(c tour) {
	const name = "rejecting"
	waiting := func(updates int) {
		c.t.Helper()
		c.admin("GET /api/agents/rejecting/waiting", 200, fmt.Sprintf(`"updates":%d`, updates))
	}
	openUpdate(c, name)
	c.stop("updates", "+description: Second.")
	c.open(name + "/history")
	c.Until(`document.querySelector(".tally").innerText`, "2") // the review, and the update

	c.open(name + "/inbox")
	c.Follow("#decline-" + name)
	c.stop("updates-rejected", "has a newer version, which was rejected")
	waiting(0)
	c.Follow("#reconsider-" + name)
	waiting(1)
	c.Follow("#update-" + name)
	c.Sees("is updated")
	waiting(0)

	c.Follow("#trust-" + name)
	c.writeSource(name, "Wanted, from https://new.example.org")
	c.open(name + "/inbox/updates")
	c.Sees("New capabilities", "new.example.org")
	c.Follow("#update-" + name)
	c.stop("inbox-review", "Since it was last trusted", "+description: Wanted")
}

func losingASource(c tour) {
	openDropped(c, "dropped")
	c.stop("updates-dropped", "Its source no longer has it", "Keep it as my own")
	c.namesNoCommand()

	const name = "losing"
	openUpdate(c, name)
	testkit.Must(c.t, os.RemoveAll(c.sourceOf(name)))
	c.Follow("#update-" + name)
	c.Sees("Nothing was changed: cannot fetch")
	c.wantFile(c.folderOf(name, name), "SKILL.md", testkit.Skill(name, "First."))
}

func waitingForASource(c tour) {
	const name = "prompt"
	var hangs atomic.Bool
	release := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		description := "First."
		if hangs.Load() {
			description = "Late."
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		fmt.Fprint(w, testkit.Skill("hanging", description))
	}))
	defer slow.Close()
	defer slow.CloseClientConnections()

	c.admin(`POST /api/agents/prompt/installed/add {"skills":["`+slow.URL+`/hanging.md"]}`, 200, `"installed"`)
	c.installFromSource(name, name)
	c.writeSource(name, "Second.")
	hangs.Store(true)

	c.open(name + "/inbox")
	c.stop("updates-slow", "+description: Second.", "is slow to answer")
	close(release)
	c.Sees("+description: Late.")
}

func TestAYesCoversModesAndWhatIsReplaced(t *testing.T) {
	t.Parallel()
	r := serve(t, t.TempDir(), nil)
	folder := r.installFromSource("ops", "tidy")
	chmod := func(folder string) { testkit.Must(t, os.Chmod(filepath.Join(folder, "run.sh"), 0o755)) }
	type shown struct{ Digest, Fingerprint, Version string }

	r.writeSource("tidy", "Second.")
	update := parse[shown](t, r.admin("POST /api/agents/ops/updates/tidy {}", 200))
	chmod(filepath.Join(r.sourceOf("tidy"), "tidy"))
	yes := fmt.Sprintf(`{"digest":%q,"fingerprint":%q}`, update.Digest, update.Fingerprint)
	r.admin("POST /api/agents/ops/updates/tidy "+yes, 409)

	review := parse[shown](t, r.admin("GET /api/agents/ops/reviews/tidy", 200))
	chmod(folder)
	yes = fmt.Sprintf(`{"digest":%q,"version":%q}`, review.Digest, review.Version)
	r.admin("PUT /api/agents/ops/reviews/tidy "+yes, 409)

	r.writeSource("mine", "Theirs.")
	testkit.Write(t, r.folderOf("ops", "mine"), testkit.Files{"SKILL.md": testkit.Skill("mine", "Shown.")})
	install := fmt.Sprintf(`POST /api/agents/ops/install {"name":"mine","source":%q,"force":true`, r.sourceOf("mine"))
	preview := parse[struct{ Skill shown }](t, r.admin(install+"}", 200)).Skill
	testkit.Write(t, r.folderOf("ops", "mine"), testkit.Files{"SKILL.md": testkit.Skill("mine", "Edited since.")})
	r.admin(fmt.Sprintf(`%s,"digest":%q,"fingerprint":%q}`, install, preview.Digest, preview.Fingerprint), 409)
}

func TestAnUpdateThatWasTakenCannotBeRejected(t *testing.T) {
	t.Parallel()
	r := serve(t, t.TempDir(), nil)
	r.installFromSource("ops", "tidy")
	r.writeSource("tidy", "Second.")
	decline := "POST /api/agents/ops/updates/tidy/decline " + r.takeUpdate("ops", "tidy")

	r.admin(decline, 409)
	r.admin("GET /api/agents/ops/updates", 200)
	r.admin(decline, 409)
}

func TestMergingThroughAGateway(t *testing.T) {
	t.Parallel()
	r := serve(t, t.TempDir(), nil)
	folder := r.installFromSource("ops", "tidy")
	testkit.Write(t, folder, testkit.Files{"SKILL.md": testkit.Skill("tidy", "Mine.")})
	r.writeSource("tidy", "Theirs.")

	laptop := t.TempDir()
	merge := func(args ...string) []byte {
		cmd := command(laptop, "knack", append([]string{"merge", "tidy", "--agent", "ops", "--json"}, args...)...)
		cmd.Env = append(cmd.Env, "KNACK_SERVER="+r.url, "KNACK_TOKEN="+adminToken)
		out, err := cmd.Output()
		testkit.Must(t, err)
		return out
	}

	file := parse[struct{ Files []struct{ Merged string } }](t, string(merge())).Files[0].Merged
	if !strings.HasPrefix(file, laptop) {
		t.Fatalf("the merge is in %s", file)
	}
	testkit.Must(t, os.WriteFile(file, []byte(testkit.Skill("tidy", "Both.")), 0o600))
	merge("--continue")
	testkit.WantText(t, read(folder, "SKILL.md"), "Both.")
	r.knack(adminToken, 0, "outdated", "--agent", "ops")
}

func movingBeyondARange(c tour) {
	const name = "ranged"
	source := c.sourceOf(name)
	for _, tag := range []string{"v1.0.0", "v2.0.0"} {
		testkit.Commit(c.t, source, testkit.Files{name + "/SKILL.md": testkit.Skill(name, "At "+tag+".")})
		testkit.Git(c.t, source, "tag", tag)
	}
	c.admin("PUT /api/admin/agents/"+name, 200)

	// The last listener keeps the browser on the page, as a slow source would.
	c.open(name + "/install")
	c.Fill("#source", "file://"+source+"#^1")
	c.Eval(`addEventListener("submit", (event) => event.preventDefault(), {once: true}), ""`)
	c.Click("#scan")
	c.Until(`document.querySelector("#scan").className`, "busy")
	c.stop("install-busy", "Fetching and scanning")
	c.Follow("#scan")
	c.Follow("#install")

	c.open(name + "/inbox/updates")
	c.stop("update-beyond", "has v2.0.0, but is held to ^1", "knack update ranged --to '^2.0.0' --agent ranged")
	c.Follow("#newer-" + name)
	c.Sees("it follows ^2.0.0")
	c.Follow("#update-" + name)
	c.Sees("ranged is updated")
	c.wantFile(c.folderOf(name, name), "SKILL.md", testkit.Skill(name, "At v2.0.0."))

	// A move that conflicts with an edit is settled like any update.
	editInstalled(c, name)
	c.open(name + "/inbox/updates?names=ranged&to=v1.0.0")
	c.Follow("#settle-" + name)
	c.Click("[value=theirs]")
	c.Follow("#settle")
	c.wantFile(c.folderOf(name, name), "SKILL.md", testkit.Skill(name, "At v1.0.0."))
}
