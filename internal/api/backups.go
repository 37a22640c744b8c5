package api

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"

	"github.com/knack/knack/internal/fleet/backup"
	"github.com/knack/knack/internal/gate"
)

// The route that makes a backup. It is no [Route], since its answer is a file of any size.
const (
	BackupPath         = "/api/admin/backup"
	BackupAllowMissing = "allowMissing" // its query parameter
)

// CreateBackup writes a backup of the service's installation, and finishes the draft. The caller must be an admin.
func (s *Service) CreateBackup(ctx context.Context, to *backup.Draft, allowMissing bool) (backup.Summary, error) {
	s.App.Usage.Flush()
	return backup.Create(ctx, s.App.Installation(s.Version), to, allowMissing)
}

// LogBackup notes in the audit log that the caller is sent a backup.
func (c *Call) LogBackup(ctx context.Context, size int64) error {
	g, _, err := c.App.Gates.Open(ctx)
	if err != nil {
		return err
	}
	request := &gate.Request{Caller: c.Caller.auditName(), Operation: "create-backup"}
	return g.LogBackup(gate.WithRequest(ctx, request), c.Caller.Actor(), size)
}

// CreateBackup writes a backup of the gateway, or else of the client's own service, and finishes the draft.
func (c *Client) CreateBackup(ctx context.Context, to *backup.Draft, allowMissing bool) (backup.Summary, error) {
	if c.URL == "" {
		return c.Service.CreateBackup(ctx, to, allowMissing)
	}

	query := url.Values{BackupAllowMissing: {strconv.FormatBool(allowMissing)}}
	resp, err := c.open(ctx, request{method: "POST", path: BackupPath, query: query}, &Call{})
	if err != nil {
		return backup.Summary{}, err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(to, resp.Body); err != nil {
		return backup.Summary{}, fmt.Errorf("cannot fetch the backup from %s: %w", c.URL, err)
	}

	// A proxy may have cut the answer short, or answered in the gateway's place.
	fetched, err := backup.Open(ctx, to.Name())
	if err != nil {
		return backup.Summary{}, fmt.Errorf("%s did not send a backup that this knack can use: %w", c.URL, err)
	}
	fetched.Close()
	return fetched.Summary, to.Finish()
}
