package mcpserver

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

func (s *Server) addTools() {
	for _, t := range s.tools {
		s.mcp.AddTool(describe(t), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result, asking, err := s.trackedCall(ctx, t, req)
			if asking != nil {
				return asking, nil
			}
			if err != nil {
				result = tools.Result{Text: s.told(err).Error()}
			}
			answer := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: err != nil}
			if result.Structured != nil {
				answer.StructuredContent = result.Structured
			}
			return answer, nil
		})
	}
}

func (s *Server) trackedCall(ctx context.Context, t tools.Tool, req *mcp.CallToolRequest) (result tools.Result, asking *mcp.CallToolResult, err error) {
	if s.Track == nil {
		return s.call(ctx, t, req)
	}
	s.Track(ctx, func(ctx context.Context) { result, asking, err = s.call(ctx, t, req) })
	return result, asking, err
}

func describe(t tools.Tool) *mcp.Tool {
	tool := &mcp.Tool{
		Name: t.Name, Description: t.Description, InputSchema: t.InputSchema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.ReadOnly, OpenWorldHint: new(!t.ReadOnly)},
		// Otherwise Claude Code shows the model only the tool's name, and so no index.
		Meta: mcp.Meta{"anthropic/alwaysLoad": true},
	}
	if t.OutputSchema != nil {
		tool.OutputSchema = t.OutputSchema
	}
	return tool
}

// offerIndex puts the current index into load_skill's description. A server's
// instructions would not do: some clients drop them, and none reads them twice.
func (s *Server) offerIndex(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		list, isList := result.(*mcp.ListToolsResult)
		asked, isAsked := req.(*mcp.ListToolsRequest)
		if err != nil || !isList || !isAsked {
			return result, err
		}
		i := slices.IndexFunc(list.Tools, func(t *mcp.Tool) bool { return t.Name == tools.LoadSkill })
		if i < 0 {
			return list, nil
		}
		view, omit, err := s.current(ctx)
		if err != nil {
			return nil, err
		}
		load := s.tools[slices.IndexFunc(s.tools, func(t tools.Tool) bool { return t.Name == tools.LoadSkill })]
		list.Tools[i] = describe(withIndex(load, view.Index(omit).Text, s.descriptionLimit(asked.ClientInfo())))
		return list, nil
	}
}

// descriptionLimit also knows a client that was connected by hand, by its name.
func (s *Server) descriptionLimit(info *mcp.Implementation) int {
	if s.Client != nil {
		return s.Client.DescriptionLimit
	}
	if info != nil {
		if c, err := client.Find(info.Name); err == nil {
			return c.DescriptionLimit
		}
	}
	return 0
}

// withIndex appends the index to the tool's description. For a client that cuts
// descriptions, the rows past its limit go to the name argument, which it shows whole.
func withIndex(t tools.Tool, index string, limit int) tools.Tool {
	if index == "" {
		return t
	}
	t.Description += "\n\n"
	if limit == 0 || text.Length(t.Description+index) <= limit {
		t.Description += index
		return t
	}
	const continued = "<!-- The list continues in the description of the name argument. -->\n" + catalog.IndexClose
	room, cut := limit-text.Length(t.Description+continued+catalog.MarkClose), 0
	for line := range strings.Lines(index) {
		if room -= text.Length(line); room < 0 {
			break
		}
		cut += len(line)
	}
	first, rest := index[:cut], index[cut:]
	if strings.Contains(first, catalog.MarkOpen) && !strings.Contains(first, catalog.MarkClose) {
		first, rest = first+catalog.MarkClose, catalog.MarkOpen+rest
	}
	t.Description += first + continued
	name := t.InputSchema.Properties["name"]
	name.Description += " More skills:\n" + strings.TrimSuffix(rest, catalog.IndexClose)
	t.InputSchema.Properties = maps.Clone(t.InputSchema.Properties)
	t.InputSchema.Properties["name"] = name
	return t
}
