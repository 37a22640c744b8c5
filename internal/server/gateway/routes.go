package gateway

import (
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/server/console"
)

const (
	healthPath  = "/healthz"
	metricsPath = "/metrics"
)

// A plainHandler serves a route whose bodies are not those of package api.
type plainHandler func(*response, *http.Request)

// mountAll registers the routes of package api, the gateway's own routes, and the console.
func (g *Gateway) mountAll() {
	router := g.newRouter()
	for _, route := range api.Operations() {
		g.mount(router, route)
	}

	g.mountPlain(router, g.serveHealth, api.Spec{
		ID:      "get-health",
		Method:  http.MethodGet,
		Path:    healthPath,
		Role:    api.Agent,
		Summary: "Say whether this replica can answer; needs no token",
	})
	g.mountPlain(router, g.serveMetrics, api.Spec{
		ID:      "get-metrics",
		Method:  http.MethodGet,
		Path:    metricsPath,
		Role:    api.Admin,
		Summary: "Get metrics in Prometheus's text format",
	})
	g.mountPlain(router, g.mcpHandler(), api.Spec{
		ID:      "mcp",
		Method:  http.MethodPost,
		Path:    "/mcp",
		Role:    api.Agent,
		Summary: "MCP over streamable HTTP, for the token's agent",
	})
	g.mountPlain(router, g.mcpHandler(), api.Spec{
		ID:      "mcp-announcements",
		Method:  http.MethodGet,
		Path:    "/mcp",
		Role:    api.Agent,
		Summary: "Hear MCP's announcements of changed lists, as server-sent events",
	})
	g.mountPlain(router, g.serveBackup, api.Spec{
		ID:      "create-backup",
		Method:  http.MethodPost,
		Path:    api.BackupPath,
		Role:    api.Admin,
		Summary: "Make a backup, and get it as a tar.gz; with ?allowMissing=true, also if an archive is lost",
	})
	g.mountPlain(router, documentHandler(router), api.Spec{
		ID:      "get-openapi",
		Method:  http.MethodGet,
		Path:    "/openapi.json",
		Role:    api.Agent,
		Summary: "Get this document",
	})

	pages := &console.Console{Service: g.Service, Limiter: g.wrongTokens, OpenID: g.OpenID, Note: noteForLog}
	g.mux.Handle(console.Path, pages)
	g.mux.Handle("GET /{$}", http.RedirectHandler(console.Path, http.StatusFound))
	g.mux.HandleFunc("/", g.serveNoRoute)
}

// mountPlain serves one of the gateway's own routes, and adds it to the OpenAPI document.
func (g *Gateway) mountPlain(router huma.API, handle plainHandler, spec api.Spec) {
	op := newOperation(spec)
	op.Responses = map[string]*huma.Response{"200": {Description: "OK"}}
	router.OpenAPI().AddOperation(&op)

	g.mux.HandleFunc(spec.Method+" "+spec.Path, func(_ http.ResponseWriter, r *http.Request) {
		resp := responseOf(r.Context())
		if spec.Path != healthPath {
			if _, err := resp.caller.May(spec.Role, ""); err != nil {
				resp.fail(err)
				return
			}
		}
		handle(resp, r)
	})
}

// noteForLog takes from the console whose a request was, and what went wrong with it.
func noteForLog(r *http.Request, caller api.Caller, problem string) {
	resp := responseOf(r.Context())
	resp.caller = caller
	resp.problem = problem
}

// serveNoRoute answers 404 or 405 in JSON, where the mux would answer in text.
func (g *Gateway) serveNoRoute(_ http.ResponseWriter, r *http.Request) {
	resp := responseOf(r.Context())

	status := http.StatusNotFound
	for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
		_, pattern := g.mux.Handler(&http.Request{Method: method, URL: r.URL})
		if pattern != "/" {
			status = http.StatusMethodNotAllowed
			resp.Header().Add("Allow", method)
		}
	}
	resp.fail(api.Errorf(status, "there is no route %s %.200s; /openapi.json lists them", r.Method, r.URL.Path))
}

func (g *Gateway) serveHealth(resp *response, r *http.Request) {
	_, err := g.Service.App.Registry.State(r.Context())
	if err != nil || g.stopping.Load() {
		resp.fail(api.Errorf(http.StatusServiceUnavailable, "the gateway is stopping, or the database is away"))
		return
	}

	answer, _ := api.Encode(api.OK{OK: true}) // a boolean always encodes
	resp.sendJSON(http.StatusOK, answer)
}

// documentHandler serves the OpenAPI document, which it encodes at the first request.
func documentHandler(router huma.API) plainHandler {
	encode := sync.OnceValues(func() (*api.Answer, error) { return api.Encode(router.OpenAPI()) })

	return func(resp *response, _ *http.Request) {
		document, err := encode()
		if err != nil {
			resp.fail(err)
			return
		}
		resp.sendJSON(http.StatusOK, document)
	}
}
