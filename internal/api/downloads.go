package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text/fault"
)

// Bytes are a result that a gateway sends as it is, and not as JSON.
type Bytes []byte

// DownloadFile returns the bytes of one file of a skill. It has the model's rights, whoever's token it is given.
var DownloadFile = define(&Route[FileInput, Bytes]{
	ID:      "download-file",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library/{name}/raw",
	Role:    Agent,
	Summary: "Download one file of a skill that the agent may load, text or binary",
	Handle:  downloadFile,
})

func downloadFile(ctx context.Context, c *Call, in *FileInput) (Bytes, error) {
	if in.Path == "" {
		return nil, fault.Invalidf("name one of the skill's files with ?path=; load_skill lists them")
	}
	cat, err := c.App.Catalog(c.Agent)
	if err != nil {
		return nil, err
	}
	view, err := cat.View(ctx)
	if err != nil {
		return nil, err
	}
	loaded, err := view.Load(in.Name, catalog.Model)
	if err != nil {
		return nil, err
	}

	content, err := loaded.ReadForModel(in.Path)
	if err != nil {
		return nil, downloadError(loaded, in.Path, err)
	}
	// The host may give the file to its model, so this counts as reading the skill.
	err = c.App.Tools.RemoteSession(c.Agent, cat).Read(ctx, loaded)
	if err != nil {
		return nil, err
	}
	return content, nil
}

// downloadError calls whatever is not in the skill's list of files absent, be it a folder or a path that leads out.
func downloadError(loaded *catalog.Loaded, path string, cause error) error {
	if errors.Is(cause, catalog.ErrHoldsCredential) {
		return cause
	}
	files, err := loaded.Files()
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Path == path && !disk.IsAbsent(cause) {
			return cause
		}
	}
	return Errorf(http.StatusNotFound, "%s has no file %.200q", loaded.Name, path)
}
