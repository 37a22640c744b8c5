package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/knack/knack/internal/text/fault"
	"github.com/knack/knack/internal/tools"
)

// A question goes to the client as an elicitation. From this version of the protocol on
// it is the call's result, and the client calls again with the answer.
const roundTrips = "2026-07-28"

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

// call runs a tool. If it returns a request for input, that is all of the answer.
func (s *Server) call(ctx context.Context, t tools.Tool, req *mcp.CallToolRequest) (tools.Result, *mcp.CallToolResult, error) {
	if req.Params.RequestState != "" {
		result, err := s.resume(ctx, req.Params)
		return result, nil, err
	}
	result, err := t.Call(ctx, req.Params.Arguments)
	q := result.Question
	if s.Remote || !canAsk(req, q) {
		return result, nil, err
	}
	form := &mcp.ElicitParams{Mode: "form", Message: q.Text(), RequestedSchema: saveForm}
	if p := req.Session.InitializeParams(); p != nil && p.ProtocolVersion < roundTrips {
		answer, _ := req.Session.Elicit(ctx, form) // a failure is no answer
		result, err = decide(ctx, q, answer)
		return result, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	state := rand.Text()
	s.asked[state] = q
	return result, &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{saveField: form}}, nil
}

func (s *Server) resume(ctx context.Context, params *mcp.CallToolParamsRaw) (tools.Result, error) {
	s.mu.Lock()
	q := s.asked[params.RequestState]
	delete(s.asked, params.RequestState)
	s.mu.Unlock()
	if q == nil {
		return tools.Result{}, fault.Invalidf("this server has no such question open; the user can answer it with: knack proposals")
	}
	answer, _ := params.InputResponses[saveField].(*mcp.ElicitResult)
	return decide(ctx, q, answer)
}

// decide takes a field that was left out as its default, as the protocol has it.
func decide(ctx context.Context, q *tools.Question, answer *mcp.ElicitResult) (tools.Result, error) {
	if answer == nil || answer.Action != "accept" && answer.Action != "decline" {
		return q.Unanswered, nil
	}
	ticked, given := answer.Content[saveField]
	return q.Answer(ctx, answer.Action == "accept" && (!given || ticked == true))
}
