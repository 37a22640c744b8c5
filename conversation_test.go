package knack_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/testkit"
)

func TestAHostWithToolsOfItsOwn(t *testing.T) {
	ctx := t.Context()
	lib, err := knack.Open(knack.WithHome(t.TempDir()), knack.WithDir(t.TempDir()), knack.WithLearning())
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, lib.Close()) })
	agent, err := lib.Agent("default")
	testkit.Must(t, err)
	var yes bool
	var unanswered error
	c := agent.Converse(knack.Host{}, func(_ context.Context, p knack.Proposal) (bool, error) {
		testkit.WantText(t, p.Question+p.Patch, "Save the new skill deploy?", "+Run make.")
		return yes, unanswered
	})

	_, err = c.Begin(ctx, "Deploy it.")
	testkit.Must(t, err)
	for _, tool := range []string{"shell", "shell", "fetch", "shell"} {
		c.Observe(tool, nil, false)
	}
	offer, err := c.End(ctx, "Done.")
	if err != nil || offer == nil || offer.Skill != "" {
		t.Fatalf("got %v, %v", offer, err)
	}
	turn, err := c.Begin(ctx, "Yes.")
	testkit.Must(t, err)
	testkit.WantText(t, turn.Message, "Yes.", "save_skill")

	save := func(want string, skills int) {
		t.Helper()
		arguments := json.RawMessage(`{"name":"deploy","description":"Deploy the site.","body":"Run make."}`)
		result, err := c.Call(ctx, "save_skill", arguments)
		if err != nil {
			result.Text = err.Error()
		}
		testkit.WantText(t, result.Text, want)
		if all, err := agent.Skills(ctx); err != nil || len(all) != skills {
			t.Errorf("the agent has %v, %v", all, err)
		}
	}
	save("the user said no", 0)
	yes = true
	unanswered = errors.New("nobody is there")
	save("Not saved yet", 0)
	unanswered = nil
	save("Saved deploy", 1)
}
