package gateway

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/backup"
)

// serveBackup makes the whole backup before it sends any of it, so that a slow client holds up no change, and
// a failure is answered as an error.
func (g *Gateway) serveBackup(resp *response, r *http.Request) {
	dir, err := os.MkdirTemp("", "knack-backup-")
	if err != nil {
		resp.fail(err)
		return
	}
	defer os.RemoveAll(dir)

	file, size, err := g.makeBackup(r, filepath.Join(dir, "knack.tar.gz"))
	if err != nil {
		resp.fail(err)
		return
	}
	defer file.Close()

	call := &api.Call{Service: g.Service, Caller: resp.caller}
	if err := call.LogBackup(r.Context(), size); err != nil {
		resp.fail(err)
		return
	}

	resp.changed = "sent a backup" // which the log then shows at its usual level
	resp.Header().Set("Content-Type", "application/gzip")
	resp.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	resp.Header().Set("Cache-Control", "no-store")
	_, _ = io.Copy(resp, file) // the client notices an answer that is too short
}

func (g *Gateway) makeBackup(r *http.Request, path string) (*os.File, int64, error) {
	draft, err := backup.NewDraft(path, false)
	if err != nil {
		return nil, 0, err
	}
	defer draft.Discard()

	allowMissing := r.URL.Query().Get(api.BackupAllowMissing) == "true"
	summary, err := g.Service.CreateBackup(r.Context(), draft, allowMissing)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(path)
	return file, summary.Bytes, err
}
