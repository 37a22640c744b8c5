package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/skill"
)

// extensionID names the skills extension: https://github.com/modelcontextprotocol/ext-skills
const extensionID = "io.modelcontextprotocol/skills"

func (s *Server) addExtension() error {
	return errors.Join(
		mcp.AddReceivingCustomMethod(s.sdk, "skills/list", s.listSkills),
		mcp.AddReceivingCustomMethod(s.sdk, "skills/get", s.getSkill),
		mcp.AddReceivingCustomMethod(s.sdk, "resources/directory/read", s.readDirectory),
	)
}

// params are the parameters of all three methods of the extension.
type params struct {
	mcp.ParamsBase
	URI    string `json:"uri,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// orEmpty stands in for the nil that the SDK passes if a client sent no parameters.
func (p *params) orEmpty() *params {
	if p == nil {
		return &params{}
	}
	return p
}

// resultFields are the fields that the SDK fills in only for its own results.
type resultFields struct {
	mcp.ResultBase
	mcp.Cacheable
	ResultType string `json:"resultType"`
}

func completeResult() resultFields {
	return resultFields{Cacheable: uncached, ResultType: "complete"}
}

type skillEntry struct {
	URI         string          `json:"uri"`
	Frontmatter json.RawMessage `json:"frontmatter"`
	Resources   []skillResource `json:"resources"`
}

type skillResource struct {
	URI    string       `json:"uri"`
	Digest skill.Digest `json:"digest"`
	Size   int64        `json:"size"`
}

// entry describes the skill with the digest of each file, less its private files.
func (served *servedSkill) entry() (skillEntry, error) {
	shared, err := served.Shared()
	if err != nil {
		return skillEntry{}, err
	}
	tree, err := shared.Tree()
	if err != nil {
		return skillEntry{}, err
	}

	entry := skillEntry{URI: served.uri(layout.Entry), Frontmatter: served.frontmatter}
	for _, file := range tree.Files {
		resource := skillResource{URI: served.uri(file.Path), Digest: file.Digest, Size: file.Size}
		entry.Resources = append(entry.Resources, resource)
	}
	return entry, nil
}

type listSkillsResult struct {
	resultFields
	Skills     []skillEntry `json:"skills"`
	NextCursor string       `json:"nextCursor,omitempty"`
}

func (s *Server) listSkills(ctx context.Context, _ *mcp.ServerSession, p *params) (*listSkillsResult, error) {
	page, next, err := s.servedPage(ctx, p.orEmpty().Cursor)
	if err != nil {
		return nil, err
	}

	entries := []skillEntry{}
	for _, served := range page {
		entry, err := served.entry()
		if err != nil {
			continue // the extension allows a listing to be partial
		}
		entries = append(entries, entry)
	}
	return &listSkillsResult{resultFields: completeResult(), Skills: entries, NextCursor: next}, nil
}

type getSkillResult struct {
	resultFields
	Skill skillEntry `json:"skill"`
}

func (s *Server) getSkill(ctx context.Context, _ *mcp.ServerSession, p *params) (*getSkillResult, error) {
	uri := p.orEmpty().URI
	served, name, err := s.locate(ctx, uri)
	if err != nil {
		return nil, err
	}
	if name != layout.Entry {
		return nil, notFound(uri)
	}

	entry, err := served.entry()
	if err != nil {
		return nil, err
	}
	return &getSkillResult{resultFields: completeResult(), Skill: entry}, nil
}

type readDirectoryResult struct {
	resultFields
	Resources []*mcp.Resource `json:"resources"`
}

// readDirectory needs no paging, since a served skill has at most maxFiles.
func (s *Server) readDirectory(ctx context.Context, _ *mcp.ServerSession, p *params) (*readDirectoryResult, error) {
	uri := p.orEmpty().URI
	served, dir, err := s.locate(ctx, uri)
	if err != nil {
		return nil, err
	}

	children := served.children(dir)
	if len(children) == 0 {
		return nil, notFound(uri)
	}
	return &readDirectoryResult{resultFields: completeResult(), Resources: children}, nil
}

// children returns the files and folders directly inside one of the skill's folders, which is "" for the top.
func (served *servedSkill) children(dir string) []*mcp.Resource {
	prefix := ""
	if dir != "" {
		prefix = dir + "/"
	}

	var children []*mcp.Resource
	listed := map[string]bool{}
	for _, file := range served.files {
		below, inside := strings.CutPrefix(file.Path, prefix)
		name, _, isFolder := strings.Cut(below, "/")
		if !inside || listed[name] {
			continue
		}
		listed[name] = true

		child := &mcp.Resource{URI: served.uri(path.Join(dir, name)), Name: name, MIMEType: mimeType(name)}
		if isFolder {
			child.MIMEType = "inode/directory"
		}
		children = append(children, child)
	}
	return children
}
