package gate

import (
	"context"
	"strings"
	"time"

	"github.com/knack/knack/internal/shelf"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// What history calls the start and the end of a recall.
const (
	ActionRecall     = "recall"
	ActionLiftRecall = "lift recall"
)

// Recall stores a recall, and returns its entry of history. That is 0 if the recall held already, covered
// as much, and is given no other reason.
func (g *Gate) Recall(ctx context.Context, actor Actor, r recall.Recall) (int64, error) {
	err := requireAdmin(actor, "recall a skill")
	if err != nil {
		return 0, err
	}
	r.Format = recall.Format
	r.By = actor.name
	r.At = time.Now().UTC().Truncate(time.Millisecond)

	writer := g.audited(ctx, actor, ActionRecall, r.String())
	op, err := writer.ChangeSettings(ctx, settingsEntry(actor, ActionRecall), func(tx *store.Settings) error {
		next := &r
		if standing := store.DecodeSetting[recall.Recall](tx.Recall(r.Item())); standing != nil {
			next = standing.Widened(r)
		}
		tx.PutRecall(r.Item(), store.EncodeSetting(next))
		return nil
	})
	return op.ID, err
}

// LiftRecall ends a recall, and returns the entry of history, which is 0 if the recall had ended already.
func (g *Gate) LiftRecall(ctx context.Context, actor Actor, r *recall.Recall) (int64, error) {
	err := requireAdmin(actor, "lift a recall")
	if err != nil {
		return 0, err
	}

	writer := g.audited(ctx, actor, "lift-recall", "the recall of "+recall.DescribeItem(r.Item()))
	op, err := writer.ChangeSettings(ctx, settingsEntry(actor, ActionLiftRecall), func(tx *store.Settings) error {
		tx.PutRecall(r.Item(), "")
		return nil
	})
	return op.ID, err
}

// checkRecalls refuses a change that would put recalled content on a shelf. A change that keeps the files
// passes, so that a restart or a sync does not fail on a skill that is there already.
func (op Operation) checkRecalls(ctx context.Context, change shelf.Change) error {
	g := op.gate
	if g.registry == nil || change.New.Tree.ID() == change.Old.Tree.ID() {
		return nil
	}
	state, err := g.registry.State(ctx)
	if err != nil { // a commit meets the failure again, and catalogs hold to the recalls whatever is stored
		state = g.registry.Last()
	}

	id := ""
	if op.shelf.Kind() == shelf.System {
		id = strings.TrimPrefix(change.Path, store.RolloutPrefix)
	}
	found := state.Recalls().OfFiles(id, change.New.Tree, g.limits)
	if found == nil {
		return nil
	}
	return &recall.Error{Recall: found}
}

var recallRule = settingRule{
	labelOf:   func(key store.SettingKey) string { return recall.DescribeItem(key.Item) },
	adminOnly: true,
	describe:  describeRecall,
	read:      func(tx *store.Settings, key store.SettingKey) string { return tx.Recall(key.Item) },
	restore: func(tx *store.Settings, _ Actor, key store.SettingKey, value string) error {
		tx.PutRecall(key.Item, value)
		return nil
	},
}

func describeRecall(value string) string {
	r := store.DecodeSetting[recall.Recall](value)
	if r == nil {
		return "not recalled"
	}

	words := "recalled"
	if r.Version == "" {
		words += ", with " + text.Count(len(r.Contents), "version")
	}
	if r.Reason != "" {
		words += " (" + text.Line(r.Reason) + ")"
	}
	return words
}
