package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/tools"
)

func (s *Server) addTools() {
	for _, tool := range s.tools {
		s.sdk.AddTool(describeTool(tool), s.toolHandler(tool))
	}
}

func describeTool(tool tools.Tool) *mcp.Tool {
	described := &mcp.Tool{
		Name:        tool.Name,
		Description: tool.Description,
		InputSchema: tool.InputSchema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly, OpenWorldHint: new(!tool.ReadOnly)},
		// Otherwise Claude Code shows the model only the tool's name, and so no index.
		Meta: mcp.Meta{"anthropic/alwaysLoad": true},
	}
	if tool.OutputSchema != nil {
		described.OutputSchema = tool.OutputSchema
	}
	return described
}

func (s *Server) toolHandler(tool tools.Tool) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if s.Track == nil {
			return s.callTool(ctx, tool, req), nil
		}

		var result *mcp.CallToolResult
		s.Track(ctx, func(ctx context.Context) { result = s.callTool(ctx, tool, req) })
		return result, nil
	}
}

// callTool runs a tool, and asks the person if the tool has a question that the client can show.
func (s *Server) callTool(ctx context.Context, tool tools.Tool, req *mcp.CallToolRequest) *mcp.CallToolResult {
	if req.Params.RequestState != "" {
		return s.toolResult(s.resume(ctx, req.Params))
	}

	result, err := tool.Call(ctx, req.Params.Arguments)
	if s.Remote || !canAsk(req.ClientCapabilities(), result.Question) {
		return s.toolResult(result, err)
	}
	return s.ask(ctx, req.Session, result.Question)
}

// toolResult reports a tool's failure as a result and not as an error of the protocol, so that the model reads it.
func (s *Server) toolResult(result tools.Result, err error) *mcp.CallToolResult {
	if err != nil {
		message := s.publicError(err).Error()
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: message}}, IsError: true}
	}

	answer := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}}
	if result.Structured != nil {
		answer.StructuredContent = result.Structured
	}
	return answer
}
