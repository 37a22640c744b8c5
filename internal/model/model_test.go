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

// A script is the server's answer to each request, in order.
type script = []http.HandlerFunc

func raw(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}
}

// events answers with a stream of exactly these events.
func events(data ...string) http.HandlerFunc {
	return raw("text/event-stream", "data: "+strings.Join(data, "\n\ndata: ")+"\n\n")
}

func TestLoop(t *testing.T) {
	done := testkit.Says("All done.")
	tests := map[string]struct {
		script      script
		calls       string
		errorHas    string
		lastRequest string
	}{
		"calls in parts": {
			script:      script{testkit.Calls(`a {"x":1}`, `b {"y":2}`), done},
			calls:       `a{"x":1} b{"y":2}`,
			lastRequest: `"tool_call_id":"call1"`,
		},
		"no arguments": {
			script: script{testkit.Calls(`a `), done},
			calls:  `a{}`,
		},
		"broken JSON": {
			script:      script{testkit.Calls(`a {"x":`), done},
			lastRequest: "not valid JSON",
		},
		"429 and 5xx": {
			script: script{testkit.Fails(429, ""), testkit.Fails(500, ""), done},
		},
		"retries end": {
			script:   slices.Repeat(script{testkit.Fails(503, "busy")}, 5),
			errorHas: "503 Service Unavailable: busy; that was the last of 5",
		},
		"400 is final": {
			script:   script{testkit.Fails(400, `{"error":{"message":"no tools"}}`)},
			errorHas: "400 Bad Request: no tools",
		},
		"key stays out": {
			script:   script{testkit.Fails(401, "bad key hunter2")},
			errorHas: "bad key [key]; put its key in KNACK_MODEL_KEY",
		},
		"bounded": {
			script:   slices.Repeat(script{testkit.Calls("a {}")}, 3),
			calls:    "a{} a{} a{}",
			errorHas: "after 3 steps",
		},
		"cut off": {
			script:   script{testkit.Streams("length", `{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}`)},
			errorHas: "cut off",
		},
		"no end": {
			script:   script{events(`{"choices":[{"delta":{"content":"Half"}}]}`)},
			errorHas: "in the middle",
		},
		"only an end mark": {
			script: script{events(`{"choices":[{"delta":{"content":"All done."}}]}`, "[DONE]")},
		},
		"filtered": {
			script:   script{testkit.Streams("content_filter")},
			errorHas: "content filter",
		},
		"a web page": {
			script:   script{raw("text/html", "<html>\n")},
			errorHas: "check that model.url",
		},
		"error in stream": {
			script:   script{events(`{"error":{"message":"overloaded"}}`)},
			errorHas: "overloaded",
		},
		"not streamed": {
			script: script{raw("application/json", "{\"choices\":[\r\n{\"message\":{\"content\":\"All done.\"}}]}")},
		},
		"one index for all": {
			script: script{
				testkit.Streams("stop",
					`{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}]}`,
					`{"tool_calls":[{"index":0,"id":"2","function":{"name":"b","arguments":"{}"}},`+
						`{"function":{"name":"c"}}]}`),
				done,
			},
			calls: "a{} b{} c{}",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			server := testkit.NewModel(t, test.script...)
			var calls []string
			var heard strings.Builder
			loop := model.Loop{
				Client: &model.Client{
					URL:      strings.TrimSuffix(server.URL, "v1"),
					Name:     "m",
					Key:      "hunter2",
					MaxSteps: 3,
					Stall:    time.Minute,
				},
				OnText: func(text string) { heard.WriteString(text) },
				Call: func(_ context.Context, name string, arguments json.RawMessage) (string, error) {
					calls = append(calls, name+string(arguments))
					return "", nil
				},
			}

			messages, err := loop.Run(t.Context(), []model.Message{model.User("Go.")})

			if got := strings.Join(calls, " "); got != test.calls {
				t.Errorf("called %q, want %q", got, test.calls)
			}
			testkit.WantText(t, server.Requests()[len(test.script)-1], "Go.", test.lastRequest)
			if test.errorHas != "" {
				testkit.WantError(t, err, test.errorHas)
				return
			}
			testkit.Must(t, err)
			if model.Reply(messages) != "All done." || heard.String() != "All done." {
				t.Errorf("got %v, and heard %q", messages, &heard)
			}
		})
	}
}

func TestASilentServerIsGivenUp(t *testing.T) {
	server := testkit.NewModel(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	loop := model.Loop{Client: &model.Client{URL: server.URL, Name: "m", MaxSteps: 1, Stall: time.Second}}

	_, err := loop.Run(t.Context(), nil)
	testkit.WantError(t, err, "model.stall_seconds")
}
