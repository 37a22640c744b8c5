package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/text"
)

// Prompts are MCP's slash commands. A person picks one, so user-only skills have prompts too.

var (
	nameArgument  = &mcp.PromptArgument{Name: "name", Description: "The skill's name.", Required: true}
	inputArgument = &mcp.PromptArgument{Name: "arguments", Description: "What to do."}

	anySkillPrompt = &mcp.Prompt{
		Name:        catalog.AnySkill,
		Description: "Start any skill by its name.",
		Arguments:   []*mcp.PromptArgument{nameArgument, inputArgument},
	}
	distillPrompt = &mcp.Prompt{
		Name:        learn.Distill,
		Description: "Propose skills for work that has repeated.",
	}
)

// addPrompts gives the SDK the prompts that belong to no one skill.
func (s *Server) addPrompts() {
	if len(s.tools) > 0 {
		s.sdk.AddPrompt(anySkillPrompt, s.getPrompt)
	}
	if s.offersDistill {
		s.sdk.AddPrompt(distillPrompt, s.getPrompt)
	}
}

// commandHost says which slash commands this server's client may start, and which names are taken.
func (s *Server) commandHost(view *catalog.View) catalog.Host {
	var host catalog.Host
	if s.Remote && !s.Owner {
		host = view.ModelHost()
	}
	if s.offersDistill {
		host.Reserved = []string{learn.Distill}
	}
	return host
}

// offerPrompts is middleware that answers from the catalog as it is now, and not only from the SDK's list.
func (s *Server) offerPrompts(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if len(s.tools) == 0 {
			return next(ctx, method, req)
		}

		switch req := req.(type) {
		case *mcp.GetPromptRequest:
			result, err := s.getPrompt(ctx, req)
			if err != nil {
				return nil, err
			}
			return result, nil
		case *mcp.ListPromptsRequest:
			return s.listPrompts(ctx, next, method, req)
		}
		return next(ctx, method, req)
	}
}

// listPrompts lists the skills' prompts. The first page begins with the prompts that the SDK has.
func (s *Server) listPrompts(
	ctx context.Context, next mcp.MethodHandler, method string, req *mcp.ListPromptsRequest,
) (mcp.Result, error) {
	// The cursor is the catalog's, and the SDK would refuse it.
	cursor := ""
	if req.Params != nil {
		cursor = req.Params.Cursor
		req.Params.Cursor = ""
	}

	result, err := next(ctx, method, req)
	list, isList := result.(*mcp.ListPromptsResult)
	if err != nil || !isList {
		return result, err
	}

	prompts, nextCursor, err := s.skillPrompts(ctx, cursor)
	if err != nil {
		return nil, err
	}
	if cursor != "" {
		list.Prompts = []*mcp.Prompt{}
	}
	list.Prompts = append(list.Prompts, prompts...)
	list.NextCursor = nextCursor
	return list, nil
}

// skillPrompts returns one page of the skills' prompts, and the next cursor.
func (s *Server) skillPrompts(ctx context.Context, cursor string) ([]*mcp.Prompt, string, error) {
	view, omit, err := s.currentView(ctx)
	if err != nil {
		return nil, "", err
	}

	commands, clashes := view.Commands(s.commandHost(view))
	s.mu.Lock()
	for _, clash := range clashes {
		s.warnOnce(clash)
	}
	s.mu.Unlock()

	var skills []*catalog.Skill
	commandNames := map[*catalog.Skill]string{}
	for _, command := range commands {
		if omit != nil && omit(command.Skill) {
			continue
		}
		skills = append(skills, command.Skill)
		commandNames[command.Skill] = command.Word
	}
	slices.SortFunc(skills, func(a, b *catalog.Skill) int { return strings.Compare(a.Name, b.Name) })

	page, next, err := catalog.Page(skills, cursor, pageSize)
	if err != nil {
		return nil, "", invalidParams(err)
	}

	prompts := make([]*mcp.Prompt, len(page))
	for i, skill := range page {
		prompts[i] = &mcp.Prompt{
			Name:        commandNames[skill],
			Description: promptDescription(skill),
			Arguments:   []*mcp.PromptArgument{inputArgument},
		}
	}
	return prompts, next, nil
}

// promptDescription leaves out an unreviewed skill's own words, since some clients show them to their model.
func promptDescription(skill *catalog.Skill) string {
	if skill.Trust() == catalog.Community {
		return "An installed skill that nobody has reviewed."
	}
	return text.Line(text.Shorten(skill.Description, 256))
}

func (s *Server) getPrompt(ctx context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	content, err := s.promptText(ctx, req.Params.Name, req.Params.Arguments)
	if err != nil {
		return nil, invalidParams(err)
	}

	message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: content}}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{message}}, nil
}

func (s *Server) promptText(ctx context.Context, name string, arguments map[string]string) (string, error) {
	if s.offersDistill && name == learn.Distill {
		request, _, err := s.App.Tools.DistillRequest(ctx, s.Agent, s.session)
		return request, err
	}

	invocation, err := s.resolvePrompt(ctx, name, arguments)
	if err != nil {
		return "", err
	}
	content := invocation.Inline()
	if err := s.session.Read(ctx, invocation.Loaded); err != nil {
		return "", err
	}
	return content, nil
}

// resolvePrompt returns the skill that a prompt starts, with the person's input.
func (s *Server) resolvePrompt(
	ctx context.Context, name string, arguments map[string]string,
) (*catalog.Invocation, error) {
	view, err := s.Catalog.View(ctx)
	if err != nil {
		return nil, err
	}

	input := arguments[inputArgument.Name]
	if name == catalog.AnySkill {
		return view.Start(arguments[nameArgument.Name], input, s.commandHost(view))
	}

	invocation, err := view.Resolve("/"+name+" "+input, s.commandHost(view))
	if err != nil {
		return nil, err
	}
	if invocation == nil {
		return nil, &catalog.NotFoundError{Name: name}
	}
	return invocation, nil
}
