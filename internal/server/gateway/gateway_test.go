package gateway

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/testkit"
)

// These requests are all decided before a token is looked up, so the gateway needs no service.
func TestAuthenticateChecksHostOriginAndToken(t *testing.T) {
	g := &Gateway{Options: Options{Hosts: []string{"skills.example"}}}
	tests := []struct {
		host, origin, path, authorization string
		want                              int
	}{
		{"localhost:7455", "", "/console/", "", http.StatusOK},
		{"LOCALHOST.", "", "/", "", http.StatusOK},
		{"[::1]:7455", "", "/console", "", http.StatusOK},
		{"Skills.Example", "https://skills.example", "/console/", "", http.StatusOK},
		{"other.example", "", "/console/", "", http.StatusForbidden},
		{"localhost.other.example", "", "/console/", "", http.StatusForbidden},
		{"localhost:7455", "http://localhost:8000", "/console/", "", http.StatusForbidden},
		{"localhost", "null", "/console/", "", http.StatusForbidden},
		{"localhost", "", "/api/status", "", http.StatusUnauthorized},
		{"localhost", "", "/api/status", "Basic secret", http.StatusUnauthorized},
		{"localhost", "", "/api/status", "Bearer  ", http.StatusUnauthorized},
		{"localhost", "", "/console/../api/status", "", http.StatusUnauthorized},
		{"localhost", "", "/consoles", "", http.StatusUnauthorized},
	}
	for _, test := range tests {
		r := httptest.NewRequest(http.MethodGet, test.path, nil)
		r.Host = test.host
		r.Header.Set("Origin", test.origin)
		r.Header.Set("Authorization", test.authorization)

		got := http.StatusOK
		if _, err := g.authenticate(r); err != nil {
			got = api.ErrorOf(err).Status
		}
		if got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestTheLimiterCountsByAddress(t *testing.T) {
	l := newLimiter()
	if l.Spent("127.0.0.1:1") {
		t.Error("an address is spent before its first wrong token")
	}

	for range 2 * wrongTokenBurst {
		l.Count("127.0.0.1:1")
	}
	if !l.Spent("127.0.0.1:2") {
		t.Error("another port escapes the limit")
	}
	if l.Spent("127.0.0.2:1") {
		t.Error("another address shares the limit")
	}
}

func TestHasOnlyText(t *testing.T) {
	tests := map[string]bool{
		"/skills/%C3%A9?q=a&q=b": true,
		"/skills/a%00":           false,
		"/skills/%FF":            false,
		"/skills?q=a&q=%00":      false,
		"/skills?q=%C3":          false,
	}
	for address, want := range tests {
		parsed, err := url.Parse(address)
		testkit.Must(t, err)
		if got := hasOnlyText(parsed); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func TestOnlyAnAdminSeesTheCauseOfAFailure(t *testing.T) {
	const cause = "/srv/knack.db is damaged"
	for _, role := range []api.Role{api.Agent, api.Owner, api.Admin} {
		recorder := httptest.NewRecorder()
		resp := &response{ResponseWriter: recorder, caller: api.Caller{Role: role}}
		resp.fail(errors.New(cause))

		told := strings.Contains(recorder.Body.String(), cause)
		if recorder.Code != http.StatusInternalServerError || told != (role == api.Admin) {
			t.Errorf("an %s gets %d %s", role, recorder.Code, recorder.Body)
		}
		if resp.problem != cause {
			t.Errorf("the log gets %q", resp.problem)
		}
	}
}

func TestAValidationErrorLeavesOutTheValue(t *testing.T) {
	detail := &huma.ErrorDetail{Location: "body.id", Message: "too long", Value: "the value"}
	err := newHumaError(http.StatusUnprocessableEntity, "invalid", detail)
	if err.GetStatus() != http.StatusBadRequest || err.Error() != "invalid; body.id: too long" {
		t.Errorf("got %d %v", err.GetStatus(), err)
	}
}

func TestLogLevel(t *testing.T) {
	tests := []struct {
		status  int
		changed bool
		want    slog.Level
	}{
		{http.StatusOK, false, slog.LevelDebug},
		{http.StatusNotFound, false, slog.LevelDebug},
		{http.StatusOK, true, slog.LevelInfo},
		{http.StatusUnauthorized, false, slog.LevelWarn},
		{http.StatusForbidden, false, slog.LevelWarn},
		{http.StatusServiceUnavailable, true, slog.LevelError},
	}
	for _, test := range tests {
		if got := logLevel(test.status, test.changed); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestRequestMetricsKeepTheirNamesAndLabels(t *testing.T) {
	m := newRequestMetrics()
	m.record("GET /api/agents/{agentId}", http.StatusOK, 2*time.Millisecond)
	m.record("GET /api/agents/{agentId}", http.StatusOK, time.Minute)
	m.record("GET /{$}", http.StatusFound, time.Second)
	m.record("", http.StatusUnauthorized, time.Second)

	var out strings.Builder
	m.set.WritePrometheus(&out)

	const name, labels = "knack_request_duration_seconds", `route="GET /api/agents/{agentId}",status="200"`
	testkit.WantText(t, out.String(),
		"# TYPE "+name+" histogram\n",
		name+"_bucket{"+labels+`,le="0.001"} 0`,
		name+"_bucket{"+labels+`,le="0.005"} 1`,
		name+"_bucket{"+labels+`,le="10"} 1`,
		name+"_bucket{"+labels+`,le="+Inf"} 2`,
		name+"_count{"+labels+"} 2",
		name+`_count{route="GET /{$}",status="302"} 1`,
		name+`_sum{route="",status="401"} 1`,
	)
}
