package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/testkit"
)

// A sentRequest is what a command sent to its gateway.
type sentRequest struct{ method, url, body string }

// recordingGateway answers every request with an empty object, and keeps the last request.
func recordingGateway(t *testing.T) (address string, last *atomic.Pointer[sentRequest]) {
	t.Helper()
	last = new(atomic.Pointer[sentRequest])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			t.Error(err)
		}
		last.Store(&sentRequest{method: r.Method, url: r.URL.String(), body: string(body)})
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, "{}")
	}))
	t.Cleanup(server.Close)
	return server.URL, last
}

func TestFlagsBecomeRequests(t *testing.T) {
	isolate(t)
	t.Setenv("KNACK_TOKEN", "a-token-for-the-test-gateway")
	address, last := recordingGateway(t)

	tests := []struct{ line, method, inURL, inBody string }{
		{"agent add a", "PUT", "only=create", "{}"},
		{"agent set a --tools=", "PUT", "only=update", `{"tools":[]}`},
		{"agent set a --skill-learning=false", "PATCH", "/agents/a", `{"skillLearning":false}`},
		{"agent token a --role owner", "POST", "/agents/a/", `"owner"`},
		{"agent token a --revoke=", "DELETE", "/agents/a/", ""},
		{"fleet disable x --agent a", "POST", "/agents/a/", ""},
		{"fleet rollback x --to 7", "POST", "/x/", `"to":7`},
		{"fleet sync x --agent a --adopt", "POST", "sync", `"adopt":true`},
		{"curator run --consolidate=false", "POST", "curator", `"consolidate":false`},
		{"curate --as-of 2030-01-31T10:00:00Z", "POST", "curate", `"asOf":"2030-01-31T10:00:00Z"`},
		{"undo 4 --force", "POST", "undo", `"force":true`},
		{"proposals --all", "GET", "all=true", ""},
		{"proposals list --agent a", "GET", "agentId=a", ""},
	}
	for _, tt := range tests {
		last.Store(&sentRequest{})
		out, _ := testOutput(t)
		s := &session{output: out}
		s.execute(t.Context(), append(strings.Fields(tt.line), "--json", "--server", address))

		got := *last.Load()
		if got.method != tt.method || !strings.Contains(got.url, tt.inURL) || !strings.Contains(got.body, tt.inBody) {
			t.Errorf("knack %s sent %+v", tt.line, got)
		}
	}
}

func TestRunFunctionsOnThisMachine(t *testing.T) {
	isolate(t)
	out, printed := testOutput(t)
	s := &session{output: out, agent: catalog.DefaultAgent}
	t.Cleanup(func() { testkit.Must(t, s.close()) })
	ctx := t.Context()

	request := api.NewSkillRequest{Name: "deploy", Description: "Use when deploying the service."}
	testkit.Must(t, runNew(ctx, &newOptions{backend: s.changer(), request: request}))
	testkit.Must(t, runWhy(ctx, &whyOptions{backend: s.reader(), name: "deploy"}))
	testkit.Must(t, runRemove(ctx, &namesOptions{backend: s.changer(), names: []string{"deploy"}}))

	if err := runWhy(ctx, &whyOptions{backend: s.reader(), name: "deploy"}); !errors.Is(err, errReported) {
		t.Errorf("why, for a removed skill: %v", err)
	}

	testkit.Must(t, runUndo(ctx, &undoOptions{backend: s.backend()}))
	testkit.Must(t, runList(ctx, &listOptions{backend: s.reader()}))
	testkit.WantText(t, printed(), request.Description)
}

func TestAsOf(t *testing.T) {
	tests := map[string]time.Time{
		"":                     {},
		"2030-01-31":           time.Date(2030, 1, 31, 23, 59, 59, 999e6, time.Local),
		"2030-01-31T10:00:00Z": time.Date(2030, 1, 31, 10, 0, 0, 0, time.UTC),
	}
	for value, want := range tests {
		got, err := parseAsOf(value)
		if err != nil || !got.Equal(want) {
			t.Errorf("--as-of %q: got %v, %v; want %v", value, got, err, want)
		}
	}
}
