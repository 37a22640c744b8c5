package testkit

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Model is an OpenAI-compatible server on loopback that follows a script.
type Model struct {
	URL string

	mu       sync.Mutex
	requests []string
}

// NewModel fails the test if it is asked for more replies than it has, or for fewer.
func NewModel(t testing.TB, script ...http.HandlerFunc) *Model {
	m := &Model{}
	unescape := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\"`, `"`, `\n`, "\n")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		n := len(m.requests)
		m.requests = append(m.requests, unescape.Replace(string(body)))
		m.mu.Unlock()
		if n >= len(script) || r.URL.Path != "/v1/chat/completions" {
			t.Errorf("request %d to %s is not in the script", n, r.URL.Path)
			http.NotFound(w, r)
			return
		}
		script[n](w, r)
	}))
	t.Cleanup(func() {
		server.Close()
		if len(m.Requests()) < len(script) {
			t.Errorf("the model was asked for %d of its %d replies", len(m.Requests()), len(script))
		}
	})
	m.URL = server.URL + "/v1"
	return m
}

// Requests returns the bodies of the requests so far, with JSON's escapes undone once.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Streams is a reply of these deltas, each a JSON object, and then a reason to finish.
func Streams(finish string, deltas ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, delta := range deltas {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
		}
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":%q}]}\n\ndata: [DONE]\n\n", finish)
	}
}

// Quote returns a JSON string.
func Quote(s string) string {
	data, _ := json.Marshal(s) // a string
	return string(data)
}

// Says is a reply that comes a word at a time.
func Says(words string) http.HandlerFunc {
	var deltas []string
	for _, word := range strings.SplitAfter(words, " ") {
		deltas = append(deltas, `{"content":`+Quote(word)+`}`)
	}
	return Streams("stop", deltas...)
}

// Calls is a reply of tool calls, each a name, a space and its arguments, which come in two parts.
func Calls(calls ...string) http.HandlerFunc {
	var deltas []string
	for i, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		half := strings.Index(arguments, ":") + 1
		const opening = `{"tool_calls":[{"index":%d,"id":"call%[1]d","function":{"name":%q,"arguments":%s}}]}`
		deltas = append(deltas,
			fmt.Sprintf(opening, i, name, Quote(arguments[:half])),
			fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, Quote(arguments[half:])))
	}
	return Streams("tool_calls", deltas...)
}

// Fails is an error that may be retried at once.
func Fails(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		http.Error(w, body, status)
	}
}
