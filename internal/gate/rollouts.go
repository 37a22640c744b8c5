package gate

import (
	"context"
	"strings"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/store"
)

// The steps of a rollout. The scan's verdict was accepted at the start, so finishing does not ask again.
var (
	StartRollout  = Action{name: "rollout start", kind: copying}
	WidenRollout  = Action{name: "rollout widen", kind: editing}
	FinishRollout = Action{name: "rollout finish", kind: restoring}
	AbortRollout  = Action{name: "rollout abort", kind: editing}
)

// RolloutRuleName is the name in history of the rule that aborts a rollout by itself. It is not [ServerName],
// whose entries a plain undo passes over.
const RolloutRuleName = "auto-abort"

// CheckRollout judges a new version of a registered skill as if it were to replace the present one. The change
// that it returns puts the new version beside that one instead.
func (op Operation) CheckRollout(ctx context.Context, replacement shelf.Change) (*Checked, error) {
	checked, err := op.Check(ctx, replacement)
	if err != nil {
		return nil, err
	}
	checked.change.Path = store.RolloutPath(replacement.Path)
	checked.change.Old = shelf.State{}
	return checked, nil
}

func rolloutOf(o shelf.Origin) *origin.Rollout {
	if o.Registered == nil {
		return nil
	}
	return o.Registered.Rollout
}

// rolloutBases returns, by the skill's ID, the version that each rollout among some changes started from.
func rolloutBases(changes []shelf.Change) map[string]string {
	bases := map[string]string{}
	for _, change := range changes {
		if rollout := rolloutOf(change.New.Origin); rollout != nil {
			bases[strings.TrimPrefix(change.Path, store.RolloutPrefix)] = rollout.Base
		}
	}
	return bases
}

// wouldReviveRollout reports whether a past change widened a rollout that has ended since.
func wouldReviveRollout(past store.Change, now shelf.State) bool {
	return store.IsRolloutPath(past.Path) && now.Tree == nil && past.Old.Tree != "" && past.New.Tree != ""
}
