package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/tools"
)

// indexContinues ends the part of an index that fits in a tool's description.
const indexContinues = "<!-- The list continues in the description of the name argument. -->\n" + catalog.IndexClose

// offerIndex is middleware that puts the current index into load_skill's description. A server's
// instructions would not do: some clients drop them, and none reads them twice.
func (s *Server) offerIndex(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		list, isList := result.(*mcp.ListToolsResult)
		listRequest, isListRequest := req.(*mcp.ListToolsRequest)
		if err != nil || !isList || !isListRequest {
			return result, err
		}

		i := slices.IndexFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == tools.LoadSkill })
		if i < 0 {
			return list, nil
		}
		view, omit, err := s.currentView(ctx)
		if err != nil {
			return nil, err
		}

		load, _ := s.findTool(tools.LoadSkill) // the SDK has just listed it
		limit := s.descriptionLimit(listRequest.ClientInfo())
		list.Tools[i] = describeTool(withIndex(load, view.Index(omit).Text, limit))
		return list, nil
	}
}

// descriptionLimit returns how much of a tool's description the client shows, or 0 for all of it.
// A client that was connected by hand is known by the name that it gives.
func (s *Server) descriptionLimit(info *mcp.Implementation) int {
	if s.Client != nil {
		return s.Client.DescriptionLimit
	}
	if info == nil {
		return 0
	}

	named, err := client.Find(info.Name)
	if err != nil {
		return 0
	}
	return named.DescriptionLimit
}

// withIndex appends the index to a tool's description. For a client that cuts descriptions, the rows
// past its limit go to the description of the name argument, which such a client shows whole.
func withIndex(tool tools.Tool, index string, limit int) tools.Tool {
	if index == "" {
		return tool
	}

	tool.Description += "\n\n"
	if limit == 0 || text.Length(tool.Description+index) <= limit {
		tool.Description += index
		return tool
	}

	room := limit - text.Length(tool.Description+indexContinues+catalog.MarkClose)
	first, rest := splitIndex(index, room)
	tool.Description += first + indexContinues

	description := tool.InputSchema.Properties["name"].Description
	description += " More skills:\n" + strings.TrimSuffix(rest, catalog.IndexClose)
	tool.InputSchema = tool.InputSchema.Describe("name", description)
	return tool
}

// splitIndex cuts an index after the last line that fits in so many characters. If the cut falls
// among the unreviewed skills, both parts get the marks that enclose those.
func splitIndex(index string, room int) (first, rest string) {
	cut := 0
	for line := range strings.Lines(index) {
		room -= text.Length(line)
		if room < 0 {
			break
		}
		cut += len(line)
	}

	first, rest = index[:cut], index[cut:]
	if strings.Contains(first, catalog.MarkOpen) && !strings.Contains(first, catalog.MarkClose) {
		return first + catalog.MarkClose, catalog.MarkOpen + rest
	}
	return first, rest
}
