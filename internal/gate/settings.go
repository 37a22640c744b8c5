package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text/fault"
)

// These changes are in the audit log, and not in history.

// SetPin keeps a skill on a shelf from the curator and first in the index, or ends that.
func (g *Gate) SetPin(ctx context.Context, actor Actor, ref shelf.Ref, name string, pinned bool) error {
	if !actor.IsPerson() {
		return fault.Forbiddenf("only a person can pin a skill")
	}
	err := g.Reaches(actor, ref)
	if err != nil {
		return err
	}

	action := "unpin"
	if pinned {
		action = "pin"
	}
	writer := g.audited(ctx, actor, action, action+" of "+name+" in "+ref.Location())
	if !ref.IsFolder() {
		return writer.SetPin(ctx, ref.Location(), name, pinned)
	}
	return writer.LogFileChange(ctx, func() error { return origin.SetPin(ref.Location(), name, pinned) })
}

// AddTap puts a tap after the others, and reports whether its name was free.
func (g *Gate) AddTap(ctx context.Context, actor Actor, tap store.Tap) (added bool, err error) {
	err = requireAdmin(actor, "add a tap")
	if err != nil {
		return false, err
	}
	return g.audited(ctx, actor, "add-tap", tap.Name+" at "+tap.Source).AddTap(ctx, tap)
}

// RemoveTap takes a tap's name or source, and reports whether there was such a tap.
func (g *Gate) RemoveTap(ctx context.Context, actor Actor, nameOrSource string) (removed bool, err error) {
	err = requireAdmin(actor, "remove a tap")
	if err != nil {
		return false, err
	}
	return g.audited(ctx, actor, "remove-tap", nameOrSource).RemoveTap(ctx, nameOrSource)
}

// DeclineUpdate leaves one version of a skill out of an agent's list of updates.
func (g *Gate) DeclineUpdate(ctx context.Context, actor Actor, agent, name, digest string) error {
	err := requireOwner(actor, agent, "decline its updates")
	if err != nil {
		return err
	}
	detail := fmt.Sprintf("%s at %s, for %s", name, digest, agent)
	return g.audited(ctx, actor, "decline-update", detail).Decline(ctx, agent, name, digest)
}

// ReconsiderUpdates offers an agent the declined versions of a skill again, and reports whether there were any.
func (g *Gate) ReconsiderUpdates(ctx context.Context, actor Actor, agent, name string) (found bool, err error) {
	err = requireOwner(actor, agent, "reconsider its updates")
	if err != nil {
		return false, err
	}
	return g.audited(ctx, actor, "reconsider-update", name+", for "+agent).Reconsider(ctx, agent, name)
}

// AdoptSandboxes has the next sync take over sandboxes that another database or agent has filled.
// Places gives each sandbox's address by agent.
func (g *Gate) AdoptSandboxes(ctx context.Context, actor Actor, places map[string]string) error {
	err := requireAdmin(actor, "adopt a sandbox")
	if err != nil {
		return err
	}
	detail := "adopting the sandbox of " + strings.Join(slices.Sorted(maps.Keys(places)), ", ")
	return g.audited(ctx, actor, "adopt-sandboxes", detail).Adopt(ctx, places)
}
