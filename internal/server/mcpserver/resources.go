package mcpserver

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

func (s *Server) addResources() {
	template := &mcp.ResourceTemplate{
		Name:        "skill",
		URITemplate: scheme + "{+path}",
		Description: "A file of a skill, as skill://<name>/<path>. The procedure is SKILL.md.",
	}
	s.sdk.AddResourceTemplate(template, s.readResource)
}

// readResource returns one file of a skill. Reading SKILL.md counts as a use of the skill.
func (s *Server) readResource(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := req.Params.URI
	served, name, err := s.locate(ctx, uri)
	if err != nil {
		return nil, err
	}

	isListed := slices.ContainsFunc(served.files, func(file skill.File) bool { return file.Path == name })
	if !isListed && name != layout.Entry {
		return nil, notFound(uri)
	}
	data, err := served.ReadForModel(name)
	if err != nil {
		return nil, err
	}

	if name == layout.Entry {
		served.view.Used(served.Loaded)
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contentsOf(uri, name, data)}}, nil
}

// contentsOf sends a file as text only if it survives JSON unchanged, and so keeps its digest.
func contentsOf(uri, name string, data []byte) *mcp.ResourceContents {
	contents := &mcp.ResourceContents{URI: uri, MIMEType: mimeType(name)}

	content := string(data)
	switch {
	case content == "":
		contents.Blob = []byte{} // the SDK drops an empty text, and keeps an empty blob
	case utf8.ValidString(content) && !text.IsBinary(content):
		contents.Text = content
	default:
		contents.Blob = data
	}
	return contents
}

// mimeTypes is a fixed table, since package mime answers differently on each machine.
var mimeTypes = map[string]string{
	".css":  "text/css",
	".csv":  "text/csv",
	".gif":  "image/gif",
	".html": "text/html",
	".jpeg": "image/jpeg",
	".jpg":  "image/jpeg",
	".js":   "text/javascript",
	".json": "application/json",
	".md":   "text/markdown",
	".mjs":  "text/javascript",
	".pdf":  "application/pdf",
	".png":  "image/png",
	".py":   "text/x-python",
	".sh":   "text/x-shellscript",
	".svg":  "image/svg+xml",
	".ts":   "text/x-typescript",
	".txt":  "text/plain",
	".xml":  "application/xml",
	".yaml": "application/yaml",
	".yml":  "application/yaml",
	".zip":  "application/zip",
}

func mimeType(name string) string { return mimeTypes[strings.ToLower(path.Ext(name))] }

// offerResources is middleware that answers resources/list from the catalog. The SDK's own list
// is of fixed resources, and would have to be rebuilt on every change.
func (s *Server) offerResources(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		listRequest, ok := req.(*mcp.ListResourcesRequest)
		if !ok {
			return next(ctx, method, req)
		}

		cursor := ""
		if listRequest.Params != nil {
			cursor = listRequest.Params.Cursor
		}
		return s.listResources(ctx, cursor)
	}
}

// listResources lists the SKILL.md of each served skill.
func (s *Server) listResources(ctx context.Context, cursor string) (mcp.Result, error) {
	page, next, err := s.servedPage(ctx, cursor)
	if err != nil {
		return nil, err
	}

	resources := make([]*mcp.Resource, len(page))
	for i, served := range page {
		resources[i] = &mcp.Resource{
			URI:         served.uri(layout.Entry),
			Name:        served.Name,
			Description: served.Description,
			MIMEType:    mimeType(layout.Entry),
		}
	}
	return &mcp.ListResourcesResult{Cacheable: uncached, NextCursor: next, Resources: resources}, nil
}
