package api

import (
	"context"
	"net/http"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// A FileInput names one of a skill's files.
type FileInput struct {
	NameInput
	Path string `query:"path"`
}

// A File is one file of a skill. It only ever travels as text in JSON, so no browser can take it for a page.
type File struct {
	Path   string `json:"path"`
	Size   int    `json:"size"`
	Binary bool   `json:"binary"`
	Text   string `json:"text"`
}

// GetFile returns one file of a skill. It leaves out the content of a file that is not text.
var GetFile = define(&Route[FileInput, File]{
	ID:      "get-file",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library/{name}/file",
	Role:    Owner,
	Summary: "Get one file of a skill",
	Handle:  getFile,
})

func getFile(ctx context.Context, c *Call, in *FileInput) (File, error) {
	view, err := c.view(ctx)
	if err != nil {
		return File{}, err
	}
	loaded, err := view.Load(in.Name, catalog.Person)
	if err != nil {
		return File{}, err
	}
	data, err := loaded.ReadFile(in.Path)
	if disk.IsAbsent(err) {
		return File{}, Errorf(http.StatusNotFound, "%s has no file %.200q", loaded.Name, in.Path)
	}
	if err != nil {
		return File{}, err
	}

	content, notText := text.Read(data)
	return File{Path: in.Path, Size: len(data), Binary: notText != nil, Text: content}, nil
}
