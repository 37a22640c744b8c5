package api

import (
	"context"
	"time"

	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/shelf/registry"
)

// A RecallStatus is a recall that holds, and how far it has come in sandboxes.
type RecallStatus struct {
	Skill    string    `json:"skillId"`
	Version  string    `json:"version,omitempty" doc:"The digest of the one version. Left out for the whole skill."`
	Versions int       `json:"versions" doc:"How many versions it covers, with their copies."`
	Current  bool      `json:"current" doc:"It covers the version that is registered now."`
	Reason   string    `json:"reason,omitempty"`
	By       string    `json:"by"`
	At       time.Time `json:"at"`
	delivery.Confirmation
}

// Subject names what is recalled, for people.
func (s RecallStatus) Subject() string {
	return recall.DescribeItem((&recall.Recall{Skill: s.Skill, Version: s.Version}).Item())
}

func (c *Call) recallStatuses(ctx context.Context, recalls []*recall.Recall) ([]RecallStatus, error) {
	confirmations, err := c.App.Syncer.Confirmations(ctx, recalls)
	if err != nil {
		return nil, err
	}

	statuses := make([]RecallStatus, len(recalls))
	for i, r := range recalls {
		row := c.App.Registry.Last().Row(registry.System, r.Skill)
		statuses[i] = RecallStatus{
			Skill:        r.Skill,
			Version:      r.Version,
			Versions:     len(r.Contents),
			Current:      row != nil && (r.Version == "" || r.Version == row.Entry.Digest),
			Reason:       r.Reason,
			By:           r.By,
			At:           r.At,
			Confirmation: confirmations[i],
		}
	}
	return statuses, nil
}

// A RecallInput names the skill to recall.
type RecallInput struct {
	SkillInput
	Body *RecallRequest
}

// RecallRequest is the request body of [RecallSkill].
type RecallRequest struct {
	Version string `json:"version,omitempty" doc:"Only this version: current, rollout, an entry of history, or a digest."`
	Reason  string `json:"reason,omitempty" doc:"For the people who find the skill gone."`
}

// A RecallMade is a recall, with the change that made it.
type RecallMade struct {
	RecallStatus
	History int64 `json:"history,omitempty" doc:"Its entry of history. Left out if all was so already."`
}

// RecallSkill takes a skill, or one version of it, from every agent.
var RecallSkill = define(&Route[RecallInput, RecallMade]{
	ID:      "recall-skill",
	Method:  "POST",
	Path:    "/api/admin/skills/{id}/recall",
	Role:    Admin,
	Summary: "Take a skill or one version from every agent, with its copies, whatever the assignments",
	Handle:  recallSkill,
})

func recallSkill(ctx context.Context, c *Call, in *RecallInput) (RecallMade, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return RecallMade{}, err
	}
	body := orZero(in.Body)
	made, history, err := f.Recall(ctx, in.ID, body.Version, body.Reason)
	if err != nil {
		return RecallMade{}, err
	}

	// The answer says which sandboxes have confirmed, so they get their time before it.
	c.App.Syncer.Push(ctx, c.SyncTimeout)
	statuses, err := c.recallStatuses(ctx, []*recall.Recall{made})
	if err != nil {
		return RecallMade{}, err
	}
	return RecallMade{RecallStatus: statuses[0], History: history}, nil
}

// A LiftInput names the recall to end.
type LiftInput struct {
	SkillInput
	Version string `query:"version" doc:"By default the recall of the whole skill."`
}

// A RecallLifted is the end of a recall.
type RecallLifted struct {
	Lifted    bool     `json:"lifted" doc:"False if there was no such recall."`
	Version   string   `json:"version,omitempty" doc:"The digest, if the recall was of one version."`
	Remaining []string `json:"remaining" doc:"The digests of the skill's versions that have recalls of their own."`
	History   int64    `json:"history,omitempty"`
}

// LiftRecall ends a recall, after which the assignments hold again.
var LiftRecall = define(&Route[LiftInput, RecallLifted]{
	ID:      "lift-recall",
	Method:  "DELETE",
	Path:    "/api/admin/skills/{id}/recall",
	Role:    Admin,
	Summary: "Lift the recall of a skill or of one version",
	Handle:  liftRecall,
})

func liftRecall(ctx context.Context, c *Call, in *LiftInput) (RecallLifted, error) {
	f, err := c.fleet(ctx)
	if err != nil {
		return RecallLifted{}, err
	}
	ended, history, err := f.LiftRecall(ctx, in.ID, in.Version)
	if err != nil {
		return RecallLifted{}, err
	}
	state, err := c.App.Registry.State(ctx)
	if err != nil {
		return RecallLifted{}, err
	}

	lifted := RecallLifted{Lifted: history != 0, Remaining: []string{}, History: history}
	if ended != nil {
		lifted.Version = ended.Version
	}
	for _, r := range state.Recalls().OfSkill(in.ID) {
		if r.Version != "" {
			lifted.Remaining = append(lifted.Remaining, r.Version)
		}
	}
	return lifted, nil
}

// A RecallsInput chooses recalls.
type RecallsInput struct {
	Paging
	Skill string `query:"skill" doc:"Only those of the skill with this ID."`
}

// ListRecalls lists the recalls that hold, by skill.
var ListRecalls = define(&Route[RecallsInput, []RecallStatus]{
	ID:      "list-recalls",
	Method:  "GET",
	Path:    "/api/admin/recalls",
	Role:    Admin,
	Summary: "List the recalls, each with the sandboxes that have not confirmed it",
	Handle:  listRecalls,
})

func listRecalls(ctx context.Context, c *Call, in *RecallsInput) ([]RecallStatus, error) {
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return nil, err
	}

	recalls := state.Recalls().All()
	if in.Skill != "" {
		recalls = state.Recalls().OfSkill(in.Skill)
	}
	recalls, err = page(c, in.Paging, append([]*recall.Recall{}, recalls...), (*recall.Recall).Item)
	if err != nil {
		return nil, err
	}
	return c.recallStatuses(ctx, recalls)
}

// whyRecalled says why no agent has a registered skill as it is now, or returns "" if no recall covers it.
func (c *Call) whyRecalled(state *registry.State, row *registry.Row) string {
	found, _ := c.App.Registry.RecallOf(state, row) // in an outage no agent can load it either
	if found == nil {
		return ""
	}
	return found.String()
}

// warnIfRecalled tells someone who has just changed or assigned a skill that no agent gets it.
func (c *Call) warnIfRecalled(ctx context.Context, id string) {
	state, row, err := c.registered(ctx, id)
	if err != nil {
		return
	}
	if why := c.whyRecalled(state, row); why != "" {
		c.warn("no agent gets %s until an admin lifts its recall: %s", id, why)
	}
}
