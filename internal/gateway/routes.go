package gateway

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/console"
	"github.com/knack/knack/internal/mcpserver"
	"github.com/knack/knack/internal/text"
)

const (
	healthPath  = "/healthz"
	metricsPath = "/metrics"
	nextHeader  = "X-Next-Cursor"
)

func (g *Gateway) mountAll() {
	h := g.newAPI()
	mount(g, h, api.ListSkills)
	mount(g, h, api.ScanSkills)
	mount(g, h, api.ListAssignments)
	mount(g, h, api.GetSkill)
	mount(g, h, api.Register)
	mount(g, h, api.Sync)
	mount(g, h, api.MigrateBlob)
	mount(g, h, api.DeleteSkill)
	mount(g, h, api.RollbackSkill)
	mount(g, h, api.Enable)
	mount(g, h, api.Disable)
	mount(g, h, api.Unassign)
	mount(g, h, api.UnassignOwn)
	mount(g, h, api.GetMatrix)

	mount(g, h, api.ListAgents)
	mount(g, h, api.PutAgent)
	mount(g, h, api.DeleteAgent)
	mount(g, h, api.IssueToken)
	mount(g, h, api.ListTokens)
	mount(g, h, api.RevokeToken)
	mount(g, h, api.IssueAdminToken)
	mount(g, h, api.ListAdminTokens)
	mount(g, h, api.RevokeAdminToken)
	mount(g, h, api.Audit)

	mount(g, h, api.ListSandboxes)
	mount(g, h, api.GetSandbox)
	mount(g, h, api.EnsureSandbox)
	mount(g, h, api.PauseSandbox)
	mount(g, h, api.GetOrder)
	mount(g, h, api.GetParcel)
	mount(g, h, api.ReportPull)

	mount(g, h, api.GetStatus)
	mount(g, h, api.GetIndex)
	mount(g, h, api.ListTools)
	mount(g, h, api.CallTool)
	mount(g, h, api.ListCommands)
	mount(g, h, api.Resolve)
	mount(g, h, api.ReportTurn)

	mount(g, h, api.GetAgent)
	mount(g, h, api.SwitchAgent)
	mount(g, h, api.AgentSkills)
	mount(g, h, api.EnableOwn)
	mount(g, h, api.DisableOwn)
	mount(g, h, api.GetUsage)
	mount(g, h, api.History)
	mount(g, h, api.GetEntry)
	mount(g, h, api.Undo)
	mount(g, h, api.ListReviews)
	mount(g, h, api.GetReview)
	mount(g, h, api.AcceptReview)
	mount(g, h, api.RevokeReview)

	mount(g, h, api.GetLibrary)
	mount(g, h, api.GetIndexCost)
	mount(g, h, api.GetDetail)
	mount(g, h, api.GetFile)
	mount(g, h, api.SaveSkill)
	mount(g, h, api.RemoveSkill)
	mount(g, h, api.Publish)
	mount(g, h, api.Install)
	mount(g, h, api.ListOffers)
	mount(g, h, api.ListUpdates)
	mount(g, h, api.Update)
	mount(g, h, api.DeclineUpdate)

	mount(g, h, api.CountWaiting)
	mount(g, h, api.ListProposals)
	mount(g, h, api.GetProposal)
	mount(g, h, api.Approve)
	mount(g, h, api.Reject)

	mount(g, h, api.GetCurator)
	mount(g, h, api.GetCuratorSettings)
	mount(g, h, api.Pause)
	mount(g, h, api.Resume)
	mount(g, h, api.RunCurator)
	mount(g, h, api.Curate)
	mount(g, h, api.RollbackShelf)
	mount(g, h, api.GetReport)
	mount(g, h, api.ListReports)
	mount(g, h, api.TakeBackup)
	mount(g, h, api.Restore)
	mount(g, h, api.Promote)
	mount(g, h, api.Forget)
	mount(g, h, api.Pin)
	mount(g, h, api.Unpin)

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
	g.mux.Handle(console.Path, &console.Console{Service: g.Service, Allow: g.failures.allow, Note: func(r *http.Request, caller api.Caller, problem string) {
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

// Limits on bodies. An upload is base64, so its archive may have three quarters of that.
const (
	bodyBytes   = 16 << 20
	uploadBytes = 128 << 20
)

// A written is a response that the gateway writes itself, to give it an ETag and reuse its bytes.
type written struct{ Body func(huma.Context) }

func mount[In, Out any](g *Gateway, h huma.API, route *api.Route[In, Out]) {
	op := operation(route.ID, route.Method, route.Path, route.Role, route.Summary)
	op.DefaultStatus, op.MaxBodyBytes, op.BodyReadTimeout = http.StatusOK, bodyBytes, -1
	limit := api.LongestCall
	if route.Role == api.Agent {
		limit = agentCallTime
	} else if route.ID == api.Register.ID || route.ID == api.Sync.ID {
		op.MaxBodyBytes = uploadBytes
	}
	if route.ID == api.Register.ID {
		op.DefaultStatus = http.StatusCreated
	}
	op.RejectUnknownQueryParameters = route.Method != http.MethodGet // a change must not ignore what was meant to narrow it
	op.SkipValidateBody = route.ID == api.CallTool.ID                // the tool checks its own arguments
	schemas := h.OpenAPI().Components.Schemas
	content := func(t reflect.Type, hint string) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(t, true, hint)}}
	}
	op.Responses = map[string]*huma.Response{
		strconv.Itoa(op.DefaultStatus): {Description: http.StatusText(op.DefaultStatus), Content: content(reflect.TypeFor[Out](), route.ID)},
		"default":                      {Description: "An error", Content: content(reflect.TypeFor[api.Error](), "")},
	}
	declareHeaders(op.Responses, op.DefaultStatus, route.Method, reflect.TypeFor[In]())
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		x := exchangeOf(ctx.Context())
		if _, err := x.caller.May(route.Role, ctx.Param("agentId")); err != nil {
			x.fail(err)
			return
		}
		if r, _ := humago.Unwrap(ctx); r.ContentLength > op.MaxBodyBytes {
			x.fail(api.Errorf(http.StatusRequestEntityTooLarge, "the body is over the limit of %s", text.Size(op.MaxBodyBytes)))
			return
		} else if r.Method != http.MethodGet { // whatever curl -d calls it, a body is JSON
			r.Header["Content-Type"] = jsonType
		}
		next(ctx)
	}}
	huma.Register(h, op, func(ctx context.Context, in *In) (*written, error) {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		x := exchangeOf(ctx)
		c := &api.Call{Service: g.Service, Caller: x.caller}
		out, err := route.Run(ctx, c, in)
		if err == nil && c.Answer == nil {
			c.Answer, err = api.Encode(out)
		}
		return &written{func(hc huma.Context) { x.answer(hc, op.DefaultStatus, c, err) }}, nil
	})
	if body := h.OpenAPI().Paths[route.Path].Post; route.ID == api.CallTool.ID { // which huma takes for bytes
		body.RequestBody.Required, body.RequestBody.Content["application/json"].Schema = false, &huma.Schema{Type: "object"}
	}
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
	if c.Next != "" {
		h.Set(nextHeader, c.Next)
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
		agent := cmp.Or(caller.Agent, app.DefaultAgent)
		c, _ := a.Catalog(agent) // a token's agent is valid
		return mcpserver.Options{App: a, Catalog: c, Agent: agent, Version: g.Service.Version, Owner: caller.Role >= api.Owner,
			Tell: func(err error) error {
				if api.ErrorOf(err).Status < http.StatusInternalServerError {
					return err
				}
				g.Log.Error("mcp", "caller", caller.Name, "error", err.Error())
				return caller.Told(err)
			},
			Changed: func(ctx context.Context, what string) {
				call := api.Call{Service: g.Service, Caller: caller, Changed: agent + ": " + what}
				if err := call.Record(ctx, "mcp"); err != nil {
					g.Log.Error(err.Error())
				}
			}}
	})
	return func(x *exchange, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), agentCallTime)
		defer cancel()
		handler.ServeHTTP(x, r.WithContext(ctx))
	}
}
