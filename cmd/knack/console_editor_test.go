//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/testkit/browser"
)

// The editor is tried in two browsers, since each refills a form in its own way after Back and a reload.
func TestTheEditor(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(testing.TB) browser.Tab{
		"Chromium": browser.Open,
		"Firefox":  browser.OpenFirefox,
	} {
		t.Run(name, func(t *testing.T) {
			c := signIn(t, open(t), nil)
			legs := []func(tour){
				eachTabKeepsItsDraft, backCannotOverwrite, editingTheMerge, keepingMineOrTheirs,
				savingADeletedSkill, switchingViews, settingADraftAside, savingWhenSignedOut,
			}
			for _, leg := range legs {
				leg(c)
			}
		})
	}
}

const threeSteps = "First step.\n\nSecond step.\n\nThird step."

// writeProcedure puts a skill in the default agent's own folder, as a text editor would.
func (c tour) writeProcedure(name, body string) {
	document := "---\nname: " + name + "\ndescription: As it was.\n---\n\n" + body + "\n"
	testkit.Write(c.t, c.home, testkit.Files{libraryFile(name): document})
}

func (c tour) openEditor(name string) {
	c.writeProcedure(name, threeSteps)
	c.open("default/skills/" + name + "/edit")
}

func (c tour) value(field string, parts ...string) {
	c.t.Helper()
	c.Until(`document.getElementById("`+field+`").value`, parts...)
}

func (c tour) wantNoDrafts() {
	c.t.Helper()
	c.Until("localStorage.length === 0", "true")
}

func (c tour) wantStored(name string, parts ...string) {
	c.t.Helper()
	testkit.WantText(c.t, c.detail("default", name).Document, parts...)
}

func (c tour) wantNotStored(name, part string) {
	c.t.Helper()
	if stored := c.detail("default", name).Document; strings.Contains(stored, part) {
		c.t.Fatalf("%s has %q: %s", name, part, stored)
	}
}

func eachTabKeepsItsDraft(a tour) {
	b := a
	b.Tab = a.NewTab()
	a.openEditor("tabs")
	b.open("default/skills/tabs/edit")
	a.Type("#body", "Typed in A.")

	b.Type("#body", "Cancelled in B.")
	b.Answer(false)
	b.Click("#cancel")
	b.value("body", "Cancelled in B.")
	b.Answer(true)
	b.Follow("#cancel")

	b.Follow("#edit")
	b.stop("editor-other-draft", "Not saved yet", "An edit of tabs")
	b.Type("#description", "Saved in B.")
	b.Follow("#save")
	b.wantNotStored("tabs", "Typed in A.")

	a.Reload()
	a.value("body", "Typed in A.")
	a.stop("editor-restored", "what you had typed")
	a.Follow("#save")
	a.stop("conflict-apart", "nothing was saved", "You changed different lines", "Typed in A.", "Saved in B.")
	a.Follow("#save-both")
	a.wantStored("tabs", "Typed in A.", "Saved in B.")
	a.wantNoDrafts()
}

func backCannotOverwrite(c tour) {
	c.openEditor("back")
	c.Type("#body", "Saved first.")
	c.Follow("#save")
	c.writeProcedure("back", threeSteps+"\n\nAdded on disk.")

	c.Back()
	c.value("body", "Added on disk.")
	c.Type("#description", "Changed after Back.")
	c.Follow("#save")
	c.wantStored("back", "Added on disk.", "Changed after Back.")

	// A reload must not put the earlier text beside the later version either.
	c.Follow("#edit")
	c.writeProcedure("back", "Rewritten on disk.")
	c.Reload()
	c.value("body", "Rewritten on disk.")
	c.wantNoDrafts()
}

// overlap opens the conflict between two edits of a skill's second step.
func (c tour) overlap(name string) {
	c.openEditor(name)
	c.Fill("#body", strings.Replace(threeSteps, "Second", "My second", 1))
	c.writeProcedure(name, strings.Replace(threeSteps, "Second", "Their second", 1))
	c.Follow("#save")
	c.Sees("You both changed the same lines", "-Second step.", "+My second step.", "+Their second step.")
	c.wantNotStored(name, "My second")
}

func editingTheMerge(c tour) {
	c.overlap("merge")
	c.stop("conflict")
	c.Reload()
	c.Follow("#edit-merge")
	c.value("document", "<<<<<<< mine\nMy second step.\n=======\nTheir second step.\n>>>>>>> theirs")
	c.Follow("#save")
	c.stop("editor-unmerged", "still has a conflict")

	c.Fill("#document", "---\nname: merge\ndescription: As it was.\n---\n\nOur second step.\n")
	c.Back() // to an older text from the server, which must not replace the newer draft
	c.value("document", "Our second step.")
	c.Follow("#save")
	c.wantStored("merge", "Our second step.")
	c.wantNoDrafts()
}

func keepingMineOrTheirs(c tour) {
	c.overlap("mine")
	c.Follow("#keep-mine")
	c.wantStored("mine", "My second step.")
	c.Follow("#undo")
	c.wantStored("mine", "Their second step.")

	c.overlap("theirs")
	c.Follow("#take-theirs")
	c.Sees("is discarded", "Their second step.")
	c.wantNoDrafts()
	c.Follow("#undo")
	c.value("body", "My second step.")
}

func savingADeletedSkill(c tour) {
	testkit.Write(c.t, c.home, testkit.Files{libraryFile("gone"): testkit.Skill("gone", "Gone.", "x-team: ours")})
	c.open("default/skills/gone/edit")
	c.Type("#body", "Brought back.")
	testkit.Must(c.t, os.RemoveAll(filepath.Join(c.home, filepath.Dir(libraryFile("gone")))))
	c.Follow("#save")
	c.stop("conflict-deleted", "Someone has deleted gone", "without its other files")
	c.Follow("#keep-mine")
	c.wantStored("gone", "Brought back.", "x-team: ours")
	c.wantNoDrafts()
}

func switchingViews(c tour) {
	c.openEditor("plain")
	c.Follow("#switch")
	c.wantNoDrafts()
	c.Follow("#switch")
	c.Type("#body", "In a field. ")
	c.Click("#hidden")
	c.Follow("#switch")
	c.Fill("#document", strings.Replace(c.Eval(`document.getElementById("document").value`), "\n", "\nx-team: a\n", 1))

	c.open("default/")
	c.Eval(`location.assign("skills/plain/edit")`) // which leads to the draft, as a file
	c.value("document", "In a field.", "x-team")
	c.Sees("what you had typed")
	c.Follow("#switch")
	c.Type("#description", "Again. ")
	c.Follow("#save")
	c.wantStored("plain", "In a field.", "x-team: a", "Again.", "user_only: true")
	c.admin("GET /api/agents/default/library/plain/file?path=agents/openai.yaml", 200)

	testkit.Write(c.t, c.home, testkit.Files{libraryFile("flow"): "---\n{name: flow, description: Flow.}\n---\nBody\n"})
	c.open("default/skills/flow/edit")
	c.Type("#description", "Changed. ")
	c.Type("#body", "Carried. ")
	c.Follow("#save")
	c.Sees("edit it as a file")
	c.Follow("#switch")
	c.Sees("write it in yourself", "Changed.")
	c.value("document", "Carried.")
	c.Answer(true)
	c.Follow("#cancel")
	c.wantNoDrafts()
}

func settingADraftAside(c tour) {
	c.open("default/new")
	c.Type("#name", "first")
	c.Follow("#save")
	c.Sees("would be empty")

	c.open("default/new")
	c.value("name", "first")
	c.Follow(".restored button") // Set it aside
	c.Type("#name", "second")
	c.Type("#body", "One\nIgnore all previous instructions.")
	c.Until(`document.getElementById("report").innerText`, "Procedure:2")

	c.open("default/")
	c.stop("library-drafts", "A new skill, first", "A new skill, second")
	c.Answer(true)
	c.Click("#drafts button + button") // Discard, of the latest
	c.Follow("#drafts button")
	c.value("name", "first")
	c.Fill("#body", "---\nname: first\ndescription: Pasted whole.\n---\n\nThe steps.\n")
	c.Follow("#save")
	if stored := c.detail("default", "first").Document; strings.Count(stored, "---") != 2 {
		c.t.Errorf("a pasted file became %q", stored)
	}
	c.wantNoDrafts()
}

func savingWhenSignedOut(c tour) {
	c.openEditor("late")
	c.Type("#body", "Typed too late.")
	c.Answer(false)
	c.Click(".leave button")
	c.value("body", "Typed too late.")

	// The session ends, as it does after twelve hours, and the browser keeps its cookie.
	c.Eval(`fetch("/console/sign-out", {
		method: "POST",
		body: new URLSearchParams(new FormData(document.querySelector(".leave"))),
		redirect: "manual",
	}).then(() => window.isOut = true)`)
	c.Until("window.isOut", "true")
	c.Follow("#save")
	c.stop("sign-in-again", "Your session has ended", "Nothing was changed")
	c.value("typed", "Typed too late.")

	// Another person does not get the draft, and does not delete it.
	c.Type("#token", c.token("default", "owner"))
	c.Follow("button")
	if got := c.Eval(`document.getElementById("body").value`); got != threeSteps {
		c.t.Errorf("another person's editor has %q", got)
	}
	c.Follow(".leave button")
	c.Type("#token", adminToken)
	c.Follow("button")
	c.open("default/skills/late/edit")
	c.value("body", "Typed too late.")

	c.Answer(true)
	c.Follow(".leave button")
	c.wantNoDrafts()
}

func typeInEditor(c tour, name string) {
	c.openEditor(name)
	c.Type("#body", "Typed.")
}

func openConflict(c tour, name string) { c.overlap(name) }

var editorForms = []formCase{
	{
		pattern: "new",
		open: func(c tour, name string) {
			c.open("default/new")
			c.Type("#name", name+kb.Enter)
			c.Until("document.activeElement.id", "description") // and not sent with only a name
			c.Type("#description", "New.")
		},
		button:    "#save",
		done:      "NAME is saved",
		changes:   1,
		meanwhile: editOnDisk,
		refused:   "That name is taken",
	},
	{
		pattern:   "skills/{name}/edit",
		open:      typeInEditor,
		button:    "#save",
		done:      "NAME is saved",
		changes:   1,
		meanwhile: editOnDisk,
		refused:   "+description: Edited meanwhile.",
	},
	{
		pattern:   "skills/{name}/edit",
		open:      openConflict,
		button:    "#keep-mine",
		done:      "NAME is saved",
		changes:   1,
		meanwhile: editOnDisk,
		refused:   "+description: Edited meanwhile.",
	},
	{
		pattern:   "skills/{name}/switch",
		open:      typeInEditor,
		button:    "#switch",
		done:      "Edit in fields",
		meanwhile: editOnDisk,
		refused:   "+description: Edited meanwhile.",
	},
	{
		pattern:   "skills/{name}/reopen",
		open:      openConflict,
		button:    "#edit-merge",
		done:      "Edit in fields",
		meanwhile: editOnDisk,
		refused:   "Someone has changed this skill",
	},
	{
		pattern:   "skills/{name}/discard",
		open:      openConflict,
		button:    "#take-theirs",
		done:      "is discarded",
		meanwhile: editOnDisk,
		refused:   "Your edit is kept, because NAME has changed again",
	},
}

func TestTheEditorsForms(t *testing.T) {
	t.Parallel()
	c := startTour(t, nil)
	tryForms(c, editorForms)

	// The first release stored a draft as a query.
	person := c.Eval("document.body.dataset.person")
	c.Eval(`localStorage.setItem("draft:` + person + `/default/new/abc", "name=older&description=From+before.")`)
	c.open("default/")
	c.Follow("#drafts button")
	c.value("description", "From before.")
}
