package gateway

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/server/console"
	"github.com/knack/knack/internal/server/mcpserver"
)

const (
	healthPath  = "/healthz"
	metricsPath = "/metrics"
)

func (g *Gateway) mountAll() {
	h := g.newAPI()
	for _, route := range api.Operations() {
		g.mount(h, route)
	}

	g.mountPlain(h, "get-health", "GET", healthPath, api.Agent, "Say whether this replica can answer; needs no token", g.health)
	g.mountPlain(h, "get-metrics", "GET", metricsPath, api.Admin, "Get metrics in Prometheus's text format", g.writeMetrics)
	g.mountPlain(h, "mcp", "POST", "/mcp", api.Agent, "MCP over streamable HTTP, for the token's agent", g.mcp())
	document := sync.OnceValues(func() (*api.Answer, error) { return api.Encode(h.OpenAPI()) })
	g.mountPlain(h, "get-openapi", "GET", "/openapi.json", api.Agent, "Get this document", func(x *exchange, _ *http.Request) {
		if answer, err := document(); err != nil {
			x.fail(err)
		} else {
			x.send(http.StatusOK, answer)
		}
	})
	g.mux.Handle(console.Path, &console.Console{Service: g.Service, Limiter: g.failures, Note: func(r *http.Request, caller api.Caller, problem string) {
		x := exchangeOf(r.Context())
		x.caller, x.problem = caller, problem
	}})
	g.mux.Handle("GET /{$}", http.RedirectHandler(console.Path, http.StatusFound))
	g.mux.HandleFunc("/", g.noRoute)
}

// noRoute answers in JSON, where the mux would in text.
func (g *Gateway) noRoute(_ http.ResponseWriter, r *http.Request) {
	x, status := exchangeOf(r.Context()), http.StatusNotFound
	for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
		if _, pattern := g.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			status = http.StatusMethodNotAllowed
			x.Header().Add("Allow", method)
		}
	}
	x.fail(api.Errorf(status, "there is no route %s %.200s; /openapi.json lists them", r.Method, r.URL.Path))
}

// mountPlain is for a route whose bodies are not those of package api.
func (g *Gateway) mountPlain(h huma.API, id, method, path string, role api.Role, summary string, handle func(*exchange, *http.Request)) {
	op := operation(id, method, path, role, summary)
	op.Responses = map[string]*huma.Response{"200": {Description: "OK"}}
	h.OpenAPI().AddOperation(&op)
	g.mux.HandleFunc(method+" "+path, func(_ http.ResponseWriter, r *http.Request) {
		x := exchangeOf(r.Context())
		if _, err := x.caller.May(role, ""); err != nil && path != healthPath {
			x.fail(err)
			return
		}
		handle(x, r)
	})
}

var revalidate = []string{"private, no-cache"}

func (x *exchange) answer(hc huma.Context, status int, c *api.Call, err error) {
	if err != nil {
		x.fail(err)
		return
	}
	h := x.Header()
	if x.changed = c.Changed; c.Changed != "" {
		h.Set(api.ChangedHeader, "true")
	}
	for _, warning := range c.Warnings {
		h.Add(api.WarningHeader, url.PathEscape(warning))
	}
	if c.Page != nil {
		h.Set(api.TotalHeader, strconv.Itoa(c.Page.Total))
		if c.Page.Next != "" {
			h.Set(api.NextHeader, c.Page.Next)
		}
	}
	if hc.Method() == http.MethodGet {
		h["Etag"], h["Cache-Control"] = []string{c.Answer.ETag}, revalidate
		if strings.Contains(hc.Header("If-None-Match"), c.Answer.ETag) {
			x.WriteHeader(http.StatusNotModified)
			return
		}
	}
	x.send(status, c.Answer)
}

func (g *Gateway) health(x *exchange, r *http.Request) {
	_, err := g.Service.App.Registry.State(r.Context())
	if err != nil || g.stopping.Load() {
		x.fail(api.Errorf(http.StatusServiceUnavailable, "it is stopping, or the database is away"))
		return
	}
	answer, _ := api.Encode(api.OK{OK: true}) // plain data
	x.send(http.StatusOK, answer)
}

func (g *Gateway) mcp() func(*exchange, *http.Request) {
	a := g.Service.App
	handler := mcpserver.Handler(func(r *http.Request) mcpserver.Options {
		caller := exchangeOf(r.Context()).caller
		agent := cmp.Or(caller.Agent, catalog.DefaultAgent)
		c, _ := a.Catalog(agent) // a token's agent is valid
		return mcpserver.Options{App: a, Catalog: c, Agent: agent, Version: g.Service.Version, Owner: caller.Role >= api.Owner,
			Tell: func(err error) error {
				if api.ErrorOf(err).Status < http.StatusInternalServerError {
					return err
				}
				g.Log.Error("mcp", "caller", caller.Name, "error", err.Error())
				return caller.PublicError(err)
			},
			Track: func(ctx context.Context, callTool func(context.Context)) {
				call := api.Call{Service: g.Service, Caller: caller}
				call.Track(ctx, "mcp", callTool)
			}}
	})
	return func(x *exchange, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), agentCallTime)
		defer cancel()
		handler.ServeHTTP(x, r.WithContext(ctx))
	}
}
