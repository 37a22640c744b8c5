// Package gateway serves the routes of package api over HTTP, and MCP beside them.
//
// A request passes the checks of its Host and Origin, then of its token, then of its role,
// and only then is its body read.
package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/text"
)

// Options are a gateway's.
type Options struct {
	Service *api.Service
	Log     *slog.Logger
	Hosts   []string // the names that it answers to, besides localhost and addresses
}

// A Gateway is an http.Handler.
type Gateway struct {
	Options
	mux      *http.ServeMux
	failures *limiter
	metrics  metrics
	stopping atomic.Bool
}

// New registers every route.
func New(opts Options) *Gateway {
	g := &Gateway{Options: opts, mux: http.NewServeMux(), failures: newLimiter()}
	g.mountAll()
	return g
}

// An exchange is one request's way through the gateway.
type exchange struct {
	http.ResponseWriter
	status  int
	caller  api.Caller
	changed string
	problem string
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

func (x *exchange) WriteHeader(status int) {
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

var (
	jsonType = []string{"application/json"}
	noSniff  = []string{"nosniff"}
)

func (x *exchange) fail(err error) {
	refusal := x.caller.PublicError(err)
	switch x.problem = err.Error(); refusal.Status {
	case http.StatusUnauthorized:
		x.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		x.Header().Set("Retry-After", "1")
	}
	answer, _ := api.Encode(refusal) // strings
	x.send(refusal.Status, answer)
}

func (x *exchange) send(status int, answer *api.Answer) {
	h := x.Header()
	h["Content-Type"], h["X-Content-Type-Options"], h["Content-Length"] = jsonType, noSniff, []string{strconv.Itoa(len(answer.Body))}
	x.WriteHeader(status)
	_, _ = x.Write(answer.Body) // the client has gone
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began, x := time.Now(), &exchange{ResponseWriter: w, status: http.StatusOK}
	r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	defer func() {
		if cause := recover(); cause != nil {
			x.fail(api.Errorf(http.StatusInternalServerError, "the gateway failed: %v", cause))
			x.problem += "\n" + string(debug.Stack())
		}
		g.observe(r, x, time.Since(began))
	}()
	if r.URL.Path != healthPath {
		if err := g.admit(r, x); err != nil {
			x.fail(err)
			return
		}
	}
	g.mux.ServeHTTP(x, r)
}

// observe logs changes and failures. A read that went well is only counted, unless the log asks for more.
func (g *Gateway) observe(r *http.Request, x *exchange, took time.Duration) {
	g.metrics.count(r.Pattern, x.status, took)
	level := slog.LevelDebug
	switch {
	case x.status >= http.StatusInternalServerError:
		level = slog.LevelError
	case x.status == http.StatusUnauthorized || x.status == http.StatusForbidden:
		level = slog.LevelWarn
	case x.changed != "":
		level = slog.LevelInfo
	}
	if g.Log.Enabled(r.Context(), level) {
		g.Log.Log(r.Context(), level, "request", "method", r.Method, "path", text.Shorten(r.URL.Path, 200), "status", x.status, "ms", took.Milliseconds(),
			"from", r.RemoteAddr, "caller", x.caller.Name, "changed", x.changed, "error", x.problem)
	}
}

// Limits on time. A person's call may be long, since it may sync or curate a whole library.
const (
	headerTime    = 10 * time.Second
	bodyTime      = 2 * time.Minute
	agentCallTime = 2 * time.Minute
	deliveryTime  = 2 * time.Second // that a change waits for sandboxes, before it goes on without its caller
	drainTime     = 25 * time.Second
)

// Serve answers until ctx ends, and then lets requests under way finish. Config is nil without TLS.
func (g *Gateway) Serve(ctx context.Context, l net.Listener, config *tls.Config) error {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var following sync.WaitGroup
	defer following.Wait()
	defer end()
	a := g.Service.App
	following.Go(func() {
		a.Registry.Follow(life, func(err error) {
			if err != nil {
				g.Log.Error("the database is away", "error", err.Error())
			} else {
				g.Log.Info("the database is back")
			}
		})
	})
	g.Service.Life, g.Service.SyncTimeout = ctx, deliveryTime
	following.Go(func() {
		a.Syncer.Run(life, func(agent string, err error) {
			if err != nil {
				g.Log.Warn("a sandbox cannot be synced", "agent", agent, "error", err.Error())
			} else {
				g.Log.Info("a sandbox is in sync again", "agent", agent)
			}
		})
	})
	defer a.KeepSchedule(ctx, func() []string { return fleet.AgentIDs(a.Registry.Last()) }, func(what string) { g.Log.Info(what) })()
	server := &http.Server{
		Handler: g, TLSConfig: config, ReadHeaderTimeout: headerTime, ReadTimeout: bodyTime, WriteTimeout: api.LongestCall + time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(g.Log.Handler(), slog.LevelWarn), BaseContext: func(net.Listener) context.Context { return life },
	}
	served := make(chan error, 1)
	go func() {
		if config != nil {
			served <- server.ServeTLS(l, "", "")
		} else {
			served <- server.Serve(l)
		}
	}()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	g.stopping.Store(true)
	g.Log.Info("stopping")
	drain, cancel := context.WithTimeout(life, drainTime)
	defer cancel()
	if server.Shutdown(drain) != nil {
		return errors.Join(fmt.Errorf("some requests were still running after %v, and were cut off", drainTime), server.Close())
	}
	return nil
}
