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

// The skills extension: https://github.com/modelcontextprotocol/ext-skills
const extensionID = "io.modelcontextprotocol/skills"

func (s *Server) addExtension() error {
	return errors.Join(
		mcp.AddReceivingCustomMethod(s.mcp, "skills/list", s.listSkills),
		mcp.AddReceivingCustomMethod(s.mcp, "skills/get", s.getSkill),
		mcp.AddReceivingCustomMethod(s.mcp, "resources/directory/read", s.readDirectory),
	)
}

// params are those of all three methods. The SDK passes nil if none were sent.
type params struct {
	mcp.ParamsBase
	URI    string `json:"uri,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

func (p *params) orEmpty() *params {
	if p == nil {
		return &params{}
	}
	return p
}

// complete has the fields that the SDK fills in only for its own results.
type complete struct {
	mcp.ResultBase
	mcp.Cacheable
	ResultType string `json:"resultType"`
}

func completed() complete { return complete{Cacheable: uncached, ResultType: "complete"} }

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

func (sv *served) entry() (skillEntry, error) {
	shared, err := sv.Shared()
	if err != nil {
		return skillEntry{}, err
	}
	tree, err := shared.Tree()
	if err != nil {
		return skillEntry{}, err
	}
	entry := skillEntry{URI: sv.uri(layout.Entry), Frontmatter: sv.frontmatter}
	for _, f := range tree.Files {
		entry.Resources = append(entry.Resources, skillResource{URI: sv.uri(f.Path), Digest: f.Digest, Size: f.Size})
	}
	return entry, nil
}

type listSkillsResult struct {
	complete
	Skills     []skillEntry `json:"skills"`
	NextCursor string       `json:"nextCursor,omitempty"`
}

func (s *Server) listSkills(ctx context.Context, _ *mcp.ServerSession, p *params) (*listSkillsResult, error) {
	page, next, err := s.page(ctx, p.orEmpty().Cursor)
	if err != nil {
		return nil, err
	}
	result := &listSkillsResult{complete: completed(), Skills: []skillEntry{}, NextCursor: next}
	for _, sv := range page {
		if entry, err := sv.entry(); err == nil { // a listing may be partial
			result.Skills = append(result.Skills, entry)
		}
	}
	return result, nil
}

type getSkillResult struct {
	complete
	Skill skillEntry `json:"skill"`
}

func (s *Server) getSkill(ctx context.Context, _ *mcp.ServerSession, p *params) (*getSkillResult, error) {
	sv, name, err := s.locate(ctx, p.orEmpty().URI)
	if err != nil {
		return nil, err
	}
	if name != layout.Entry {
		return nil, notFound(p.URI)
	}
	entry, err := sv.entry()
	if err != nil {
		return nil, err
	}
	return &getSkillResult{completed(), entry}, nil
}

type readDirectoryResult struct {
	complete
	Resources []*mcp.Resource `json:"resources"`
}

// readDirectory needs no paging: a served skill has at most maxFiles.
func (s *Server) readDirectory(ctx context.Context, _ *mcp.ServerSession, p *params) (*readDirectoryResult, error) {
	sv, dir, err := s.locate(ctx, p.orEmpty().URI)
	if err != nil {
		return nil, err
	}
	if dir != "" {
		dir += "/"
	}
	result := &readDirectoryResult{complete: completed()}
	listed := map[string]bool{}
	for _, f := range sv.files {
		below, inside := strings.CutPrefix(f.Path, dir)
		name, _, isFolder := strings.Cut(below, "/")
		if !inside || listed[name] {
			continue
		}
		child := &mcp.Resource{URI: sv.uri(path.Join(dir, name)), Name: name, MIMEType: mimeType(name)}
		if listed[name] = true; isFolder {
			child.MIMEType = "inode/directory"
		}
		result.Resources = append(result.Resources, child)
	}
	if result.Resources == nil {
		return nil, notFound(p.URI)
	}
	return result, nil
}
