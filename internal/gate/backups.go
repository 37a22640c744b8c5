package gate

import (
	"context"
	"time"

	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
)

// RestoreBackup replaces the database with that of a backup, which was taken at a time. It returns how many of
// the backup's tokens stay revoked.
func (g *Gate) RestoreBackup(ctx context.Context, actor Actor, taken time.Time, r store.Restoration) (int64, error) {
	err := requireAdmin(actor, "restore a backup")
	if err != nil {
		return 0, err
	}
	detail := "the backup of " + taken.UTC().Format(time.RFC3339)
	return g.audited(ctx, actor, "restore-backup", detail).Restore(ctx, r)
}

// LogBackup notes in the audit log that a backup leaves the gateway, since it holds every skill and recorded turn.
func (g *Gate) LogBackup(ctx context.Context, actor Actor, size int64) error {
	err := requireAdmin(actor, "make a backup")
	if err != nil {
		return err
	}
	return g.audited(ctx, actor, "create-backup", "a backup of "+text.Size(size)).Apply(ctx, store.Effects{})
}
