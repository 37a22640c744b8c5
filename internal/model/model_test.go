package model_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/testkit"
)

type script = []http.HandlerFunc

func raw(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}
}

func TestLoop(t *testing.T) {
	done, busy := testkit.Says("All done."), testkit.Fails(503, "busy")
	for name, c := range map[string]struct {
		script    script
		calls     string
		errorHas  string
		serverGot string
	}{
		"calls in parts":   {script: script{testkit.Calls(`a {"x":1}`, `b {"y":2}`), done}, calls: `a{"x":1} b{"y":2}`, serverGot: `"tool_call_id":"call1"`},
		"no arguments":     {script: script{testkit.Calls(`a `), done}, calls: `a{}`},
		"broken JSON":      {script: script{testkit.Calls(`a {"x":`), done}, serverGot: "not valid JSON"},
		"429 and 5xx":      {script: script{testkit.Fails(429, ""), testkit.Fails(500, ""), done}},
		"retries end":      {script: slices.Repeat(script{busy}, 5), errorHas: "503 Service Unavailable: busy; that was the last of 5"},
		"400 is final":     {script: script{testkit.Fails(400, `{"error":{"message":"no tools"}}`)}, errorHas: "400 Bad Request: no tools"},
		"key stays out":    {script: script{testkit.Fails(401, "bad key hunter2")}, errorHas: "bad key [key]; put its key in KNACK_MODEL_KEY"},
		"bounded":          {script: slices.Repeat(script{testkit.Calls("a {}")}, 3), calls: "a{} a{} a{}", errorHas: "after 3 steps"},
		"cut off":          {script: script{testkit.Streams("length", `{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}`)}, errorHas: "cut off"},
		"no end":           {script: script{raw("text/event-stream", `data: {"choices":[{"delta":{"content":"Half"}}]}`+"\n\n")}, errorHas: "in the middle"},
		"only an end mark": {script: script{raw("text/event-stream", `data: {"choices":[{"delta":{"content":"All done."}}]}`+"\n\ndata: [DONE]\n\n")}},
		"filtered":         {script: script{testkit.Streams("content_filter")}, errorHas: "content filter"},
		"a web page":       {script: script{raw("text/html", "<html>\n")}, errorHas: "check that model.url"},
		"error in stream":  {script: script{raw("text/event-stream", "data: {\"error\":{\"message\":\"overloaded\"}}\n\n")}, errorHas: "overloaded"},
		"not streamed":     {script: script{raw("application/json", "{\"choices\":[\r\n{\"message\":{\"content\":\"All done.\"}}]}")}},
		"one index for all": {script: script{testkit.Streams("stop",
			`{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}]}`,
			`{"tool_calls":[{"index":0,"id":"2","function":{"name":"b","arguments":"{}"}},{"function":{"name":"c"}}]}`), done}, calls: "a{} b{} c{}"},
	} {
		t.Run(name, func(t *testing.T) {
			server := testkit.NewModel(t, c.script...)
			var calls []string
			var heard strings.Builder
			messages, err := model.Loop{
				Client: &model.Client{URL: strings.TrimSuffix(server.URL, "v1"), Name: "m", Key: "hunter2", MaxSteps: 3, Stall: time.Minute},
				Heard:  func(s string) { heard.WriteString(s) },
				Call: func(_ context.Context, name string, arguments json.RawMessage) (string, error) {
					calls = append(calls, name+string(arguments))
					return "", nil
				},
			}.Run(t.Context(), []model.Message{model.User("Go.")})
			if got := strings.Join(calls, " "); got != c.calls {
				t.Errorf("called %q, want %q", got, c.calls)
			}
			testkit.WantText(t, server.Requests()[len(c.script)-1], "Go.", c.serverGot)
			if c.errorHas != "" {
				testkit.WantError(t, err, c.errorHas)
			} else if err != nil || model.Reply(messages) != "All done." || heard.String() != "All done." {
				t.Errorf("got %v, %v, and heard %q", messages, err, &heard)
			}
		})
	}
}

func TestASilentServerIsGivenUp(t *testing.T) {
	server := testkit.NewModel(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, err := model.Loop{Client: &model.Client{URL: server.URL, Name: "m", MaxSteps: 1, Stall: time.Second}}.Run(t.Context(), nil)
	testkit.WantError(t, err, "model.stall_seconds")
}
