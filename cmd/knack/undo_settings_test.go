//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/testkit"
)

// changed sends a request that must succeed, and returns the entry of history that it made.
func (r *replica) changed(token, request string) int64 {
	r.t.Helper()
	id := parse[struct{ History int64 }](r.t, r.as(token, request, 200)).History
	if id == 0 {
		r.t.Fatalf("%s made no entry of history", request)
	}
	return id
}

// undoing is the request that undoes an entry, with more fields such as "force":true.
func undoing(agent string, id int64, more ...string) string {
	fields := append([]string{fmt.Sprintf(`"id":%d`, id)}, more...)
	return "POST /api/agents/" + agent + "/undo {" + strings.Join(fields, ",") + "}"
}

// undo returns the undo's own entry.
func (r *replica) undo(token, agent string, id int64, more ...string) int64 {
	r.t.Helper()
	return parse[api.Undone](r.t, r.as(token, undoing(agent, id, more...), 200)).History[0]
}

func (r *replica) history(token, agent, query string) []api.Entry {
	r.t.Helper()
	return parse[[]api.Entry](r.t, r.as(token, "GET /api/agents/"+agent+"/history"+query, 200))
}

func settingsInHistory(t *testing.T, env []string) {
	r := serve(t, t.TempDir(), env)
	for _, part := range []func(*testing.T, *replica){
		undoingAssignments, undoingAsAnOwner, undoingSettings, undoingADeletion, labellingTokens,
	} {
		part(t, r)
	}
}

func undoingAssignments(t *testing.T, r *replica) {
	b := newBox(t, r, nil, "boxed", "host")
	files := version("deploy", 1)
	r.publish("deploy", files)

	enabled := r.changed(adminToken, "POST /api/agents/boxed/skills/deploy/enable")
	b.settles(holding{"deploy": files})
	if again := r.admin("POST /api/agents/boxed/skills/deploy/enable", 200); strings.Contains(again, "history") {
		t.Errorf("a change of nothing entered history: %s", again)
	}

	undone := r.undo(adminToken, "boxed", enabled)
	b.settles(holding{})
	if got := r.history(adminToken, "boxed", "?name=deploy")[1]; got.ID != enabled || got.UndoneBy != undone {
		t.Errorf("entry %d was undone by %d, but history has %+v", enabled, undone, got)
	}
	if again := parse[api.Undone](t, r.admin(undoing("boxed", enabled), 200)); len(again.History) != 0 {
		t.Errorf("a second undo made the entries %v", again.History)
	}
	r.undo(adminToken, "boxed", undone)
	b.settles(holding{"deploy": files})

	r.changed(adminToken, "POST /api/agents/boxed/skills/deploy/disable")
	r.admin(undoing("boxed", enabled), 409, "deploy for boxed was on", "is now off")
	r.undo(adminToken, "boxed", enabled, `"force":true`)

	// Without an ID, an undo takes the caller's own last assignment, for whichever agent, and nobody else's.
	r.publish("deploy", version("deploy", 2))
	r.changed(adminToken, "POST /api/admin/skills/deploy/enable")
	r.changed(adminToken, "POST /api/agents/boxed/skills/deploy/disable")
	r.changed(r.token("third", "owner"), "POST /api/agents/third/skills/deploy/disable")
	testkit.WantText(t, r.knack(adminToken, 0, "undo"), "deploy for boxed: not set")
	b.settles(holding{"deploy": version("deploy", 2)})
	testkit.WantText(t, r.knack(adminToken, 0, "history"), "enable deploy for all agents: on")
	testkit.WantText(t, r.knack(adminToken, 0, "undo"), "deploy for all agents: not set")
	b.settles(holding{})

	for _, entry := range r.history(adminToken, "boxed", "?files=true") {
		if len(entry.Changes) == 0 {
			t.Errorf("entry %d changed no files", entry.ID)
		}
	}
}

func undoingAsAnOwner(t *testing.T, r *replica) {
	owner := r.token("ops", "owner")
	r.publish("locked", version("locked", 1))
	r.changed(adminToken, "POST /api/admin/skills/locked/enable")
	ownOff := r.changed(owner, "POST /api/agents/ops/skills/locked/disable")
	r.undo(owner, "ops", r.undo(owner, "ops", ownOff))

	lock := r.changed(adminToken, "POST /api/agents/ops/skills/locked/disable")
	r.as(owner, undoing("ops", lock, `"force":true`), 403)
	r.as(owner, undoing("ops", ownOff, `"force":true`), 403)

	r.changed(owner, `PATCH /api/agents/ops {"skillLearning":true}`)
	switchedOff := r.changed(owner, `PATCH /api/agents/ops {"skillLearning":false}`)
	switchLock := r.changed(adminToken, `PATCH /api/agents/ops {"skillLearning":false}`)
	r.as(owner, undoing("ops", switchedOff, `"force":true`), 403)
	r.undo(adminToken, "ops", switchLock)
	r.undo(owner, "ops", switchedOff)
	r.admin("GET /api/agents/ops", 200, `"skillLearning":true`)

	others := r.changed(adminToken, `PUT /api/admin/agents/other {"skillLearning":true}`)
	r.as(owner, undoing("ops", others), 404)
	r.as(owner, fmt.Sprint("GET /api/agents/ops/history/", others), 404)
	for _, entry := range r.history(owner, "ops", "?all=true") {
		isOthers := func(setting api.SettingChange) bool { return setting.Agent != "ops" }
		if slices.ContainsFunc(entry.Settings, isOthers) || entry.ID == lock && entry.CannotUndo == "" {
			t.Errorf("the owner of ops gets %+v", entry)
		}
	}

	r.admin("DELETE /api/admin/agents/other", 200)
	r.admin(undoing("default", others), 404)
}

func undoingSettings(t *testing.T, r *replica) {
	const put = "PUT /api/admin/agents/set "
	before := r.admin(put, 200)
	sandbox := fmt.Sprintf(`{"backend":"docker","home":%q,"mount":"/in"}`, filepath.Join(r.home, "set"))
	all := r.changed(adminToken, put+`{"authoring":"auto","tools":["save_skill"],"sandbox":`+sandbox+`}`)
	after := r.admin("GET /api/agents/set", 200)

	r.admin(put+`{"skillLearning":true,"expect":{"authoring":"ask"}}`, 409, "was off", "is now on")
	r.admin(put+`{"skillLearning":true,"expect":{"sandbox":{}}}`, 409)
	r.admin(put+`{"skillLearning":true,"expect":{"tools":[]}}`, 409)
	undone := r.undo(adminToken, "set", all)
	r.admin("GET /api/agents/set", 200, strings.TrimSpace(before))
	r.undo(adminToken, "set", undone)
	r.admin("GET /api/agents/set", 200, after)

	shown := parse[struct{ Sandbox json.RawMessage }](t, after).Sandbox // replicas add the node that has the folder
	recording := r.changed(adminToken, put+`{"recordTurns":true,"expect":{"sandbox":`+string(shown)+`}}`)
	r.admin(undoing("set", recording, `"force":true`), 409)
	r.knack(adminToken, 0, "undo", fmt.Sprint(recording), "--delete-turns")
	r.admin("GET /api/agents/set", 200, `"recordTurns":false`)

	for _, entry := range r.history(adminToken, "default", "?name=web-research") {
		if entry.CannotUndo == "" {
			t.Errorf("a bundled skill's registration can be undone: %+v", entry)
		}
		r.admin(undoing("default", entry.ID), 400)
	}
}

func undoingADeletion(t *testing.T, r *replica) {
	const list = "GET /api/admin/skills/assignments"
	r.publish("gone", version("gone", 1))
	without := r.admin(list, 200)
	r.changed(adminToken, "POST /api/admin/skills/gone/disable")
	r.changed(adminToken, "POST /api/agents/ops/skills/gone/disable")
	with := r.admin(list, 200)

	r.admin("DELETE /api/admin/skills/gone", 200)
	entry := r.history(adminToken, "default", "?limit=1")[0].ID
	for _, want := range []string{with, without, with} {
		entry = r.undo(adminToken, "default", entry)
		if got := r.admin(list, 200); got != want {
			t.Fatalf("after entry %d the assignments are %s, and not %s", entry, got, want)
		}
	}
}

func labellingTokens(t *testing.T, r *replica) {
	r.knack(adminToken, 0, "agent", "token", "ops", "--label", "staging host")
	testkit.WantText(t, r.knack(adminToken, 0, "agent", "token", "ops", "--list"), "staging host")
	r.knack(adminToken, 0, "agent", "token", "--admin", "--label", "CI")
	r.admin("GET /api/admin/tokens", 200, `"label":"CI"`)
	r.admin(`POST /api/admin/tokens {"label":"two\nlines"}`, 400)
}
