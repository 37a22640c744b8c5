package gate

import "context"

// EditClientSettings runs an edit of a coding agent's settings on this machine. Only an admin may,
// since the settings name a program that the coding agent starts.
func (g *Gate) EditClientSettings(ctx context.Context, actor Actor, path string, edit func() error) error {
	err := requireAdmin(actor, "change a coding agent's settings")
	if err != nil {
		return err
	}
	return g.audited(ctx, actor, "edit-client", path).LogFileChange(ctx, edit)
}
