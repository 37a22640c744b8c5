package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/tools"
)

// A question goes to the client as an elicitation, and the client calls again with the
// answer. For a client of an older protocol, the SDK makes that second call.

const (
	saveField = "save"
	// longestQuestion is what a dialog can be expected to show. Nobody should agree to
	// what they were not shown, so a longer proposal waits.
	longestQuestion = 32 << 10
)

// Some clients accept a form without fields by themselves.
var saveForm = json.RawMessage(`{"type":"object","properties":{"` + saveField + `":{"type":"boolean","title":"Save it","default":true}}}`)

func canAsk(req *mcp.CallToolRequest, q *tools.Question) bool {
	c := req.ClientCapabilities()
	return q != nil && len(q.Diff) <= longestQuestion && c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

func (s *Server) ask(q *tools.Question) *mcp.CallToolResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := rand.Text()
	s.asked[state] = q
	return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{
		saveField: &mcp.ElicitParams{Mode: "form", Message: q.Text(), RequestedSchema: saveForm},
	}}
}

func (s *Server) callOrAnswer(ctx context.Context, t tools.Tool, req *mcp.CallToolRequest) (tools.Result, error) {
	if req.Params.RequestState == "" {
		return t.Call(ctx, req.Params.Arguments)
	}
	s.mu.Lock()
	q := s.asked[req.Params.RequestState]
	delete(s.asked, req.Params.RequestState)
	s.mu.Unlock()
	if q == nil {
		return tools.Result{}, errors.New("this server has no such question open; the user can answer it with: knack proposals")
	}
	answer, _ := req.Params.InputResponses[saveField].(*mcp.ElicitResult)
	if answer == nil || answer.Action != "accept" && answer.Action != "decline" {
		return q.Unanswered, nil
	}
	ticked, given := answer.Content[saveField]
	return q.Answer(ctx, answer.Action == "accept" && (!given || ticked == true))
}
