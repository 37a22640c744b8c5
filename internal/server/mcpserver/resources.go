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
	s.mcp.AddResourceTemplate(&mcp.ResourceTemplate{
		Name: "skill", URITemplate: scheme + "{+path}",
		Description: "A file of a skill, as skill://<name>/<path>. The procedure is SKILL.md.",
	}, s.readResource)
}

func (s *Server) readResource(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := req.Params.URI
	sv, name, err := s.locate(ctx, uri)
	if err != nil {
		return nil, err
	}
	if name != layout.Entry && !slices.ContainsFunc(sv.files, func(f skill.File) bool { return f.Path == name }) {
		return nil, notFound(uri)
	}
	data, err := sv.ReadFile(name)
	if err != nil {
		return nil, err
	}
	if name == layout.Entry {
		sv.view.Used(sv.Loaded)
	}
	contents := &mcp.ResourceContents{URI: uri, MIMEType: mimeType(name)}
	// Only text that survives JSON unchanged keeps its digest. The SDK drops an
	// empty text, and keeps an empty blob.
	if content := string(data); content != "" && utf8.ValidString(content) && !text.IsBinary(content) {
		contents.Text = content
	} else {
		contents.Blob = append([]byte{}, data...)
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
}

// mimeTypes is fixed, where the mime package would answer by the machine.
var mimeTypes = map[string]string{
	".md": "text/markdown", ".txt": "text/plain", ".csv": "text/csv", ".html": "text/html", ".css": "text/css",
	".py": "text/x-python", ".sh": "text/x-shellscript", ".js": "text/javascript", ".mjs": "text/javascript",
	".ts": "text/x-typescript", ".json": "application/json", ".yaml": "application/yaml", ".yml": "application/yaml",
	".xml": "application/xml", ".pdf": "application/pdf", ".zip": "application/zip",
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".svg": "image/svg+xml",
}

func mimeType(name string) string { return mimeTypes[strings.ToLower(path.Ext(name))] }

// listResources lists each skill's document. The SDK's own list is of fixed
// resources, and would have to be rebuilt on every change.
func (s *Server) listResources(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		asked, ok := req.(*mcp.ListResourcesRequest)
		if !ok {
			return next(ctx, method, req)
		}
		cursor := ""
		if asked.Params != nil {
			cursor = asked.Params.Cursor
		}
		page, nextCursor, err := s.page(ctx, cursor)
		if err != nil {
			return nil, err
		}
		result := &mcp.ListResourcesResult{Cacheable: uncached, NextCursor: nextCursor, Resources: make([]*mcp.Resource, len(page))}
		for i, sv := range page {
			result.Resources[i] = &mcp.Resource{
				URI: sv.uri(layout.Entry), Name: sv.Name, Description: sv.Description, MIMEType: mimeType(layout.Entry),
			}
		}
		return result, nil
	}
}
