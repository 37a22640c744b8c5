package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/text"
)

// Prompts are slash commands: a person picks one, so user-only skills have theirs.

var inputArgument = &mcp.PromptArgument{Name: "arguments", Description: "What to do."}

var anySkill = &mcp.Prompt{
	Name: catalog.AnySkill, Description: "Start any skill by its name.",
	Arguments: []*mcp.PromptArgument{{Name: "name", Description: "The skill's name.", Required: true}, inputArgument},
}

func (s *Server) addPrompts() {
	if len(s.tools) > 0 {
		s.mcp.AddPrompt(anySkill, s.getPrompt)
	}
	if s.distills {
		s.mcp.AddPrompt(&mcp.Prompt{Name: learn.Distill, Description: "Propose skills for work that has repeated."}, s.getPrompt)
	}
}

func (s *Server) host(view *catalog.View) (h catalog.Host) {
	if s.Remote && !s.Owner {
		h = view.ModelHost()
	}
	if s.distills {
		h.Reserved = []string{learn.Distill}
	}
	return h
}

// offerPrompts answers from the catalog as it is now, and not from the SDK's list.
func (s *Server) offerPrompts(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if len(s.tools) == 0 {
			return next(ctx, method, req)
		}
		switch asked := req.(type) {
		case *mcp.GetPromptRequest:
			result, err := s.getPrompt(ctx, asked)
			if err != nil {
				return nil, err
			}
			return result, nil
		case *mcp.ListPromptsRequest:
			cursor := ""
			if asked.Params != nil {
				cursor, asked.Params.Cursor = asked.Params.Cursor, ""
			}
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListPromptsResult); ok && err == nil {
				err = s.listPrompts(ctx, cursor, list)
			}
			return result, err
		}
		return next(ctx, method, req)
	}
}

func (s *Server) listPrompts(ctx context.Context, cursor string, list *mcp.ListPromptsResult) error {
	view, omit, err := s.current(ctx)
	if err != nil {
		return err
	}
	commands, clashes := view.Commands(s.host(view))
	s.mu.Lock()
	for _, clash := range clashes {
		s.warnOnce(clash)
	}
	s.mu.Unlock()
	words := map[*catalog.Skill]string{}
	var skills []*catalog.Skill
	for _, c := range commands {
		if omit == nil || !omit(c.Skill) {
			words[c.Skill], skills = c.Word, append(skills, c.Skill)
		}
	}
	slices.SortFunc(skills, func(a, b *catalog.Skill) int { return strings.Compare(a.Name, b.Name) })
	page, next, err := catalog.Page(skills, cursor, pageSize)
	if err != nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	if list.NextCursor = next; cursor != "" {
		list.Prompts = []*mcp.Prompt{}
	}
	for _, sk := range page {
		description := text.Line(text.Shorten(sk.Description, 256))
		if sk.Trust() == catalog.Community { // some clients show these to their model
			description = "An installed skill that nobody has reviewed."
		}
		list.Prompts = append(list.Prompts, &mcp.Prompt{Name: words[sk], Description: description, Arguments: []*mcp.PromptArgument{inputArgument}})
	}
	return nil
}

func (s *Server) getPrompt(ctx context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	message, err := s.promptText(ctx, req.Params.Name, req.Params.Arguments)
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: message}}}}, nil
}

func (s *Server) promptText(ctx context.Context, name string, arguments map[string]string) (string, error) {
	if s.distills && name == learn.Distill {
		request, _, err := s.App.Tools.DistillRequest(ctx, s.Agent, s.session)
		return request, err
	}
	view, err := s.Catalog.View(ctx)
	if err != nil {
		return "", err
	}
	var in *catalog.Invocation
	if name == catalog.AnySkill {
		in, err = view.Start(arguments["name"], arguments[inputArgument.Name], s.host(view))
	} else if in, err = view.Resolve("/"+name+" "+arguments[inputArgument.Name], s.host(view)); in == nil && err == nil {
		err = &catalog.NotFoundError{Name: name}
	}
	if err != nil {
		return "", err
	}
	return in.Inline(), s.session.Read(ctx, in.Loaded)
}
