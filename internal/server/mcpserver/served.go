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
)

// The most that every host of the skills extension must accept of one skill.
const (
	maxFiles             = 512
	maxBytes             = 16 << 20
	maxNameLength        = 64
	maxDescriptionLength = 1024
)

// A servedSkill is a skill that can be offered as skill:// resources. Hosts check exact bytes
// against the specification, so a skill that knack had to repair or rename is left to the tools,
// as is a skill that would have to be marked as untrusted.
type servedSkill struct {
	*catalog.Loaded
	view        *catalog.View
	frontmatter json.RawMessage
	files       []skill.File
}

// loadServed returns the skill of a name, or nil if there is none that can be served.
func (s *Server) loadServed(view *catalog.View, name string) *servedSkill {
	loaded, err := view.Load(name, catalog.Model)
	if err != nil || loaded.Name != name {
		return nil
	}
	if len(loaded.Warnings) > 0 || loaded.Summarized || loaded.Trust == catalog.Community {
		return nil
	}

	frontmatter := loaded.Header()
	if !isServableHeader(frontmatter, name) {
		return nil
	}

	files, err := loaded.Files()
	if err != nil || !areServableFiles(files, s.App.Limits().FileBytes) {
		return nil
	}
	return &servedSkill{Loaded: loaded, view: view, frontmatter: frontmatter, files: files}
}

func isServableHeader(frontmatter json.RawMessage, name string) bool {
	var header struct{ Name, Description string }
	if err := json.Unmarshal(frontmatter, &header); err != nil {
		return false
	}
	return header.Name == name &&
		utf8.RuneCountInString(name) <= maxNameLength &&
		utf8.RuneCountInString(header.Description) <= maxDescriptionLength
}

func areServableFiles(files []skill.File, maxFileBytes int64) bool {
	var total int64
	for _, file := range files {
		if file.Size > maxFileBytes {
			return false
		}
		total += file.Size
	}
	return len(files) <= maxFiles && total <= maxBytes
}

// uri returns the address of one of the skill's files or folders.
func (served *servedSkill) uri(path string) string {
	if layout.IsEntry(path) && (served.Listed.Loose() || path == served.Listed.Place.Entry) {
		path = layout.Entry
	}

	segments := strings.Split(served.Name+"/"+path, "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return scheme + strings.Join(segments, "/")
}

// parseURI splits a skill:// address into a skill's name and a path in that skill.
func parseURI(uri string) (name, path string, ok bool) {
	escaped, ok := strings.CutPrefix(uri, scheme)
	if !ok {
		return "", "", false
	}
	unescaped, err := url.PathUnescape(escaped)
	if err != nil {
		return "", "", false
	}

	name, path, _ = strings.Cut(unescaped, "/")
	return name, path, true
}

// locate returns the served skill that a URI lies in, and the path in that skill.
func (s *Server) locate(ctx context.Context, uri string) (*servedSkill, string, error) {
	view, err := s.Catalog.View(ctx)
	if err != nil {
		return nil, "", err
	}

	name, path, ok := parseURI(uri)
	if !ok {
		return nil, "", notFound(uri)
	}
	served := s.loadServed(view, name)
	if served == nil {
		return nil, "", notFound(uri)
	}
	return served, path, nil
}

// notFound is the SDK's error for a missing resource. The SDK quotes the URI as Go does, which is not always JSON.
func notFound(uri string) error {
	data, _ := json.Marshal(map[string]string{"uri": uri}) // strings always encode
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "Resource not found", Data: data}
}

// servedPage returns one page of the served skills that the client does not list itself, and the next cursor.
func (s *Server) servedPage(ctx context.Context, cursor string) ([]*servedSkill, string, error) {
	view, omit, err := s.currentView(ctx)
	if err != nil {
		return nil, "", err
	}

	skills := slices.Collect(view.Visible(catalog.Model))
	if omit != nil {
		skills = slices.DeleteFunc(skills, omit)
	}
	skills, next, err := catalog.Page(skills, cursor, pageSize)
	if err != nil {
		return nil, "", invalidParams(err)
	}

	page := make([]*servedSkill, len(skills))
	parallel.Each(len(skills), func(i int) { page[i] = s.loadServed(view, skills[i].Name) })
	page = slices.DeleteFunc(page, func(served *servedSkill) bool { return served == nil })
	return page, next, nil
}
