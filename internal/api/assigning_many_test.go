package api_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/gate"
	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/testkit"
)

func TestManyAssignmentsAreOneEntry(t *testing.T) {
	const agents = 300

	w := newWorld(t, "isolated")
	defer w.close()
	_, err := w.commit(gate.Person(), shelf.SystemRef(), gate.Register, "x", shelf.State{Tree: w.files("x", "")})
	testkit.Must(t, err)

	var changes []gate.AssignmentChange
	for i := range agents {
		change := gate.AssignmentChange{Agent: fmt.Sprint("a", i), Skill: "x", To: gate.Enabled}
		change.Expect = gate.Unassigned
		changes = append(changes, change)
	}
	wantHolder := func(want bool) {
		t.Helper()
		if got := w.find(thisAgent, "x") != nil; got != want {
			t.Fatalf("%s has the skill: %v", thisAgent, got)
		}
	}

	testkit.Must(t, w.assign(gate.Person(), "a299", "x", gate.Disabled))
	_, err = w.gate.Assign(w.ctx, gate.Person(), changes...)
	if stale, ok := errors.AsType[*gate.StaleError](err); !ok || len(stale.Differences) != 1 {
		t.Fatalf("one assignment was not as expected, but got %v", err)
	}
	wantHolder(false)

	changes[agents-1].Expect = gate.Disabled
	id, err := w.gate.Assign(w.ctx, gate.Person(), changes...)
	testkit.Must(t, err)
	wantHolder(true)

	scope := api.Scoped{Agent: thisAgent}
	owner := api.Caller{Role: api.Owner, Agent: thisAgent, Name: "owner:t"}
	for caller, want := range map[api.Caller][2]int{admin: {20, agents}, owner: {1, 1}} {
		entries, err := api.History.Run(w.ctx, w.as(caller), &api.HistoryInput{Scoped: scope})
		testkit.Must(t, err)
		if got := [2]int{len(entries[0].Settings), entries[0].SettingCount}; got != want {
			t.Errorf("%s is shown and told of %v settings, and not %v", caller.Name, got, want)
		}
	}

	_, err = api.Undo.Run(w.ctx, w.as(admin), &api.UndoInput{Scoped: scope, Body: &api.UndoRequest{ID: id}})
	testkit.Must(t, err)
	wantHolder(false)
}
