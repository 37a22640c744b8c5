package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/scan"
)

// This file is the policy: who may write which shelf, who may accept a finding, and for whom
// a review counts.
//
//	admin     writes anything, accepts anything, and reviews for every agent
//	owner     writes one agent's own shelves, and accepts and reviews all but danger for that agent
//	agent     writes its own shelves as far as its switches allow, and otherwise proposes
//	curator   changes only what an agent wrote and no person has touched since

// ManageTool is the tool that an admin turns on to let an agent install, update and remove skills.
const ManageTool = "manage_skill"

// ErrNeedsApproval is an agent's save that may only be proposed.
var ErrNeedsApproval = fault.Mark(fault.Forbidden, errors.New("a person must approve this change"))

// Reaches reports, as an error, whether an actor has any business on a shelf. An agent that
// reaches a shelf may propose changes to it, and may still be refused a direct one.
func (g *Gate) Reaches(actor Actor, ref shelf.Ref) error {
	if ref.Kind() == shelf.Workspace {
		return fault.Forbiddenf("%s mirrors a sandbox; edit the skill in the sandbox", ref.Location())
	}
	if actor.IsAdmin() {
		return nil
	}

	if g.shelves.IsCommons(ref) {
		agentsOwn := actor.role == agentRole && g.shelves.CommonsIsOwn
		if agentsOwn || actor.forAdmin {
			return nil
		}
		return fault.Forbiddenf("every agent reads the commons, so only an admin can change it")
	}
	if ref.Kind() != shelf.Own || !actor.actsFor(ref.Agent()) {
		return fault.Forbiddenf("only an admin can change skills that are not this agent's own")
	}
	return nil
}

// mayAct decides on an action as a whole, whatever it changes.
func (g *Gate) mayAct(ctx context.Context, actor Actor, ref shelf.Ref, action Action) error {
	err := g.Reaches(actor, ref)
	if err != nil {
		return err
	}

	switch actor.role {
	case adminRole, ownerRole:
		return nil
	case curatorRole:
		if action.kind == curating {
			return g.curatorMayRun(ctx, actor)
		}
	case agentRole:
		return g.agentMayAct(ctx, actor.agent, ref, action)
	}
	return fault.Forbiddenf("only a person can %s", action.name)
}

// curatorMayRun keeps an owner from running by hand a curator that an admin has paused.
func (g *Gate) curatorMayRun(ctx context.Context, actor Actor) error {
	if actor.forAdmin {
		return nil
	}
	paused, err := g.store.IsPausedByAdmin(ctx, actor.agent, CuratorName)
	if err != nil {
		return fmt.Errorf("read the curator's schedule for %s: %w", actor.agent, err)
	}
	if paused {
		return fault.Forbiddenf("an admin has paused the curator, so only an admin can run or resume it")
	}
	return nil
}

func (g *Gate) agentMayAct(ctx context.Context, id string, ref shelf.Ref, action Action) error {
	found, err := g.store.Agents(ctx, id)
	if err != nil {
		return fmt.Errorf("read the settings of %s: %w", id, err)
	}
	agent := store.NewAgent(id)
	if len(found) > 0 {
		agent = found[0]
	}

	switch action {
	case Save:
		if agent.Authoring != store.Auto {
			return ErrNeedsApproval
		}
		// An owner can turn the switch on too, but that is no admin's decision about the commons.
		if g.shelves.IsCommons(ref) && agent.Admin.Authoring != store.On {
			return ErrNeedsApproval
		}
		return nil
	case Install, Update, Remove:
		if slices.Contains(agent.Tools, ManageTool) || slices.Contains(g.toolsForAll, ManageTool) {
			return nil
		}
	}
	return fault.Forbiddenf("only a person can %s", action.name)
}

// mayRegroup reports whether a change alters nothing but the plugins that a skill was installed with, as removing
// one of them does, or leaves the skill as a companion of others. An agent may do that only to what it installed.
func mayRegroup(actor Actor, change shelf.Change) bool {
	old, next := change.Old, change.New
	if old.Tree.ID() != next.Tree.ID() {
		return false
	}
	if !actor.IsPerson() && (old.Receipt == nil || old.Receipt.Author != actor.name) {
		return false
	}
	return old.WithPlugins(nil).Equal(next.WithPlugins(nil)) || old.AsCompanion().Equal(next.Origin)
}

// mayChange decides on one path, for an actor who may take the action on that shelf.
func mayChange(actor Actor, action Action, checked *Checked) error {
	change := checked.change
	old := change.Old

	if action.kind == removing && change.New.Tree != nil && !mayRegroup(actor, change) {
		return fault.Forbiddenf("%s cannot write %s", action.name, change.Path)
	}
	if actor.IsPerson() {
		return nil
	}

	switch {
	case actor.role == curatorRole:
		if old.Tree != nil && !old.ByAgent() {
			return fault.Forbiddenf("%s is not an agent's untouched work, so the curator leaves it alone", change.Path)
		}
	case action == Save:
		ownWork := old.ByAgent() && old.Authored.Agent == actor.agent
		if checked.shadows || old.Tree != nil && !ownWork {
			return ErrNeedsApproval
		}
	case change.New.Tree == nil && old.Tree != nil:
		if old.Receipt == nil || old.Receipt.Author != actor.name {
			return fault.Forbiddenf("this agent did not install it, so only a person can remove it")
		}
	case old.Tree != nil:
		if !sameSource(old, change.New) {
			return fault.Forbiddenf("only a person can replace %s", change.Path)
		}
	}
	return nil
}

// sameSource reports whether two states were installed from one source.
func sameSource(a, b shelf.State) bool {
	recordA, recordB := a.Known(), b.Known()
	if recordA == nil || recordB == nil {
		return false
	}
	return recordA.HasSource() && recordA.Kind == recordB.Kind && recordA.Source == recordB.Source
}

// mayAccept reports whether an actor may take content whose scan has a verdict.
func mayAccept(actor Actor, verdict scan.Verdict) bool {
	if verdict == scan.Danger {
		return actor.IsAdmin()
	}
	return actor.IsPerson()
}

// reviewScope returns the agent for which an actor's review counts, or "" if it counts for all.
func reviewScope(actor Actor) string {
	if actor.IsAdmin() {
		return ""
	}
	return actor.agent
}

// requireAdmin refuses everyone else. What is a verb phrase, such as "issue tokens".
func requireAdmin(actor Actor, what string) error {
	if actor.IsAdmin() {
		return nil
	}
	return fault.Forbiddenf("only an admin can %s", what)
}

// requireOwner refuses everyone but an admin and the agent's own owner.
func requireOwner(actor Actor, agent, what string) error {
	if actor.IsPerson() && actor.actsFor(agent) {
		return nil
	}
	return fault.Forbiddenf("only an admin or the owner of %s can %s", agent, what)
}

// mayTurnOn refuses an owner what an admin has turned off.
func mayTurnOn(actor Actor, adminChoice store.Choice, what string) error {
	if actor.IsAdmin() || adminChoice != store.Off {
		return nil
	}
	return fault.Forbiddenf("an admin has turned %s off, so only an admin can turn it on", what)
}
