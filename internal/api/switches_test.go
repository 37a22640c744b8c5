package api_test

import (
	"testing"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/text/fault"
)

func TestAnOwnerCannotEnableWhatAnAdminHasDisabled(t *testing.T) {
	owner := api.Caller{Role: api.Owner, Agent: thisAgent, Name: "owner:1"}
	w := newWorld(t, config.Scoped)
	defer w.close()
	testkit.Write(t, w.home, testkit.Files{"project/.agents/skills/deploy/SKILL.md": testkit.Skill("deploy", "Ship.")})

	scope := api.Scoped{Agent: thisAgent}
	set := func(caller api.Caller, enabled, everywhere bool) error {
		request := api.SwitchSkillsRequest{Names: []string{"deploy"}, Enabled: enabled, Everywhere: everywhere}
		_, err := api.SwitchSkills.Run(w.ctx, w.as(caller), &api.SwitchSkillsInput{Scoped: scope, Body: request})
		return err
	}

	for _, adminsEverywhere := range []bool{false, true} {
		w.must(set(admin, true, true))
		w.must(set(owner, false, false))
		w.must(set(owner, true, false))
		w.must(set(admin, false, adminsEverywhere))

		for _, everywhere := range []bool{false, true} {
			w.must(set(owner, false, everywhere))
			if err := set(owner, true, everywhere); fault.KindOf(err) != fault.Forbidden {
				t.Errorf("the admin's everywhere is %v, the owner's %v: got %v", adminsEverywhere, everywhere, err)
			}
		}
		for range 4 {
			undo := api.UndoInput{Scoped: scope, Body: &api.UndoRequest{Force: true}}
			_, _ = api.Undo.Run(w.ctx, w.as(owner), &undo) // refused or not, it must leave the skill off
			if !w.find(thisAgent, "deploy").IsDisabled() {
				t.Fatalf("the owner's undo has enabled the skill; the admin's everywhere is %v", adminsEverywhere)
			}
		}
	}
	if w.find(otherAgent, "deploy").IsDisabled() {
		t.Error("another agent has lost the skill")
	}
}
