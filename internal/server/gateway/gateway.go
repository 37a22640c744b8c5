// Package gateway serves the routes of package api over HTTP, with MCP and the console beside them.
//
// A request passes the checks of its Host and Origin, then of its token, then of its role,
// and only then is its body read.
package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/server/openid"
	"github.com/knack/knack/internal/text"
)

// Options configure a [Gateway].
type Options struct {
	Service *api.Service
	Log     *slog.Logger
	// Hosts are the names that the gateway answers to, besides localhost and IP addresses.
	Hosts []string
	// OpenID is where people sign in to the console without a token. It may be nil.
	OpenID *openid.Provider
}

// A Gateway is the http.Handler of 'knack serve'.
type Gateway struct {
	Options
	mux         *http.ServeMux
	wrongTokens *limiter
	requests    *requestMetrics
	stopping    atomic.Bool
}

// New returns a gateway with every route registered.
func New(opts Options) *Gateway {
	g := &Gateway{
		Options:     opts,
		mux:         http.NewServeMux(),
		wrongTokens: newLimiter(),
		requests:    newRequestMetrics(),
	}
	g.mountAll()
	return g
}

// ServeHTTP authenticates a request, routes it, and records how it went.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	resp := &response{ResponseWriter: w, status: http.StatusOK}
	r = r.WithContext(context.WithValue(r.Context(), responseKey{}, resp))

	defer func() {
		if cause := recover(); cause != nil {
			resp.fail(api.Errorf(http.StatusInternalServerError, "the gateway failed: %v", cause))
			resp.problem += "\n" + string(debug.Stack())
		}
		took := time.Since(began)
		g.requests.record(r.Pattern, resp.status, took)
		g.logRequest(r, resp, took)
	}()

	if r.URL.Path != healthPath {
		caller, err := g.authenticate(r)
		if err != nil {
			resp.fail(err)
			return
		}
		resp.caller = caller
		g.Service.NoteUse(caller)

		// A stream or a long wait must not outlive its token.
		if !caller.Expires.IsZero() {
			ctx, cancel := context.WithDeadline(r.Context(), caller.Expires)
			defer cancel()
			r = r.WithContext(ctx)
		}
	}
	g.mux.ServeHTTP(resp, r)
}

// logRequest logs changes and failures. A read that went well is logged only at the debug level.
func (g *Gateway) logRequest(r *http.Request, resp *response, took time.Duration) {
	level := logLevel(resp.status, resp.changed != "")
	if !g.Log.Enabled(r.Context(), level) {
		return
	}

	g.Log.Log(r.Context(), level, "request",
		"method", r.Method,
		"path", text.Shorten(r.URL.Path, 200),
		"status", resp.status,
		"ms", took.Milliseconds(),
		"from", r.RemoteAddr,
		"caller", resp.caller.Name,
		"changed", resp.changed,
		"error", resp.problem,
	)
}

func logLevel(status int, changed bool) slog.Level {
	switch {
	case status >= http.StatusInternalServerError:
		return slog.LevelError
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return slog.LevelWarn
	case changed:
		return slog.LevelInfo
	}
	return slog.LevelDebug
}
