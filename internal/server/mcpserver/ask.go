package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools"
)

// A tool's question, whether to save a skill, goes to the client as an elicitation.

const (
	// firstRoundTripVersion is the first version of the protocol in which an elicitation is the
	// call's result, and the client calls again with the answer.
	firstRoundTripVersion = "2026-07-28"

	// maxQuestionBytes is what a dialog can be expected to show. Nobody should agree to what they
	// were not shown, so a longer proposal waits for 'knack proposals'.
	maxQuestionBytes = 32 << 10

	saveField = "save"
)

// saveForm has a field, since some clients accept a form without fields by themselves.
var saveForm = json.RawMessage(`{"type":"object","properties":{"` + saveField +
	`":{"type":"boolean","title":"Save it","default":true}}}`)

// canAsk reports whether there is a question, and a client with these capabilities can show all of it.
func canAsk(client *mcp.ClientCapabilities, question *tools.Question) bool {
	if question == nil || len(question.Diff) > maxQuestionBytes {
		return false
	}
	if client == nil || client.Elicitation == nil {
		return false
	}
	// A client that names no mode has forms.
	return client.Elicitation.Form != nil || client.Elicitation.URL == nil
}

// ask puts a tool's question to the person, in the way that the client's version of the protocol has.
func (s *Server) ask(ctx context.Context, session *mcp.ServerSession, question *tools.Question) *mcp.CallToolResult {
	form := &mcp.ElicitParams{Mode: "form", Message: question.Text(), RequestedSchema: saveForm}

	initialized := session.InitializeParams()
	if initialized != nil && initialized.ProtocolVersion < firstRoundTripVersion {
		answer, _ := session.Elicit(ctx, form) // a failure counts as no answer
		return s.toolResult(applyAnswer(ctx, question, answer))
	}

	state := rand.Text()
	s.mu.Lock()
	s.openQuestions[state] = question
	s.mu.Unlock()
	return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{saveField: form}}
}

// resume finishes a call that the client repeats with the answer to its question.
func (s *Server) resume(ctx context.Context, params *mcp.CallToolParamsRaw) (tools.Result, error) {
	s.mu.Lock()
	question := s.openQuestions[params.RequestState]
	delete(s.openQuestions, params.RequestState)
	s.mu.Unlock()

	if question == nil {
		const message = "this server has no such question open; the user can answer it with: knack proposals"
		return tools.Result{}, fault.Invalidf(message)
	}
	answer, _ := params.InputResponses[saveField].(*mcp.ElicitResult)
	return applyAnswer(ctx, question, answer)
}

func applyAnswer(ctx context.Context, question *tools.Question, answer *mcp.ElicitResult) (tools.Result, error) {
	yes, answered := readAnswer(answer)
	if !answered {
		return question.Unanswered, nil
	}
	return question.Answer(ctx, yes)
}

// readAnswer takes a field that was left out as its default, as the protocol has it.
func readAnswer(answer *mcp.ElicitResult) (yes, answered bool) {
	if answer == nil {
		return false, false
	}

	switch answer.Action {
	case "accept":
		ticked, given := answer.Content[saveField]
		return !given || ticked == true, true
	case "decline":
		return false, true
	}
	return false, false
}
