package mcpserver

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/storage/parallel"
	"github.com/knack/knack/skill"
)

const (
	scheme   = "skill://"
	pageSize = 100
	// What every host of the skills extension must accept of one skill.
	maxFiles = 512
	maxBytes = 16 << 20
)

// A served skill is one that can be offered as skill:// resources. Hosts check
// exact bytes against the specification, so a skill that knack had to repair or
// rename is left to the tools, as is one that would have to be marked as untrusted.
type served struct {
	*catalog.Loaded
	view        *catalog.View
	frontmatter json.RawMessage
	files       []skill.File
}

func (s *Server) serve(view *catalog.View, name string) *served {
	loaded, err := view.Load(name, catalog.Model)
	if err != nil || loaded.Name != name || len(loaded.Warnings) > 0 || loaded.Summarized || loaded.Trust == catalog.Community {
		return nil
	}
	frontmatter := loaded.Header()
	var header struct{ Name, Description string }
	if json.Unmarshal(frontmatter, &header) != nil || header.Name != name ||
		utf8.RuneCountInString(name) > 64 || utf8.RuneCountInString(header.Description) > 1024 {
		return nil
	}
	files, err := loaded.Files()
	var total, largest int64
	for _, f := range files {
		total, largest = total+f.Size, max(largest, f.Size)
	}
	if err != nil || len(files) > maxFiles || total > maxBytes || largest > s.App.Limits().FileBytes {
		return nil
	}
	return &served{loaded, view, frontmatter, files}
}

// uri returns the address of one of the skill's files or folders.
func (sv *served) uri(path string) string {
	if layout.IsEntry(path) && (sv.Listed.Loose() || path == sv.Listed.Place.Entry) {
		path = layout.Entry
	}
	steps := strings.Split(sv.Name+"/"+path, "/")
	for i, step := range steps {
		steps[i] = url.PathEscape(step)
	}
	return scheme + strings.Join(steps, "/")
}

// locate returns the served skill that a URI lies in, and the path in it.
func (s *Server) locate(ctx context.Context, uri string) (*served, string, error) {
	view, err := s.Catalog.View(ctx)
	if err != nil {
		return nil, "", err
	}
	escaped, ok := strings.CutPrefix(uri, scheme)
	if rest, err := url.PathUnescape(escaped); ok && err == nil {
		name, path, _ := strings.Cut(rest, "/")
		if sv := s.serve(view, name); sv != nil {
			return sv, path, nil
		}
	}
	return nil, "", notFound(uri)
}

// notFound is the SDK's error, but for a URI that its quoting would not make JSON.
func notFound(uri string) error {
	data, _ := json.Marshal(struct { // a struct of one string
		URI string `json:"uri"`
	}{uri})
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "Resource not found", Data: data}
}

// page returns one page of the served skills that the client does not list itself.
func (s *Server) page(ctx context.Context, cursor string) ([]*served, string, error) {
	view, omit, err := s.current(ctx)
	if err != nil {
		return nil, "", err
	}
	skills := slices.Collect(view.Visible(catalog.Model))
	if omit != nil {
		skills = slices.DeleteFunc(skills, omit)
	}
	skills, next, err := catalog.Page(skills, cursor, pageSize)
	if err != nil {
		return nil, "", &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	page := make([]*served, len(skills))
	parallel.Each(len(skills), func(i int) { page[i] = s.serve(view, skills[i].Name) })
	return slices.DeleteFunc(page, func(sv *served) bool { return sv == nil }), next, nil
}
