package gateway

import (
	"cmp"
	"context"
	"net/http"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/server/mcpserver"
)

// mcpHandler serves MCP for the agent of each request's token.
func (g *Gateway) mcpHandler() plainHandler {
	handler := mcpserver.Handler(g.mcpOptions)

	return func(resp *response, r *http.Request) {
		if mcpserver.IsStream(r) {
			g.serveStream(resp, r, handler)
			return
		}

		ctx, cancel := context.WithTimeout(r.Context(), agentCallTimeout)
		defer cancel()
		handler.ServeHTTP(resp, r.WithContext(ctx))
	}
}

func (g *Gateway) mcpOptions(r *http.Request) mcpserver.Options {
	caller := responseOf(r.Context()).caller
	agent := cmp.Or(caller.Agent, catalog.DefaultAgent)
	skills, _ := g.Service.App.Catalog(agent) // only an invalid ID fails, and a token's is valid

	return mcpserver.Options{
		App:     g.Service.App,
		Catalog: skills,
		Agent:   agent,
		Version: g.Service.Version,
		Owner:   caller.Role >= api.Owner,
		PublicError: func(err error) error {
			if api.ErrorOf(err).Status < http.StatusInternalServerError {
				return err
			}
			g.Log.Error("mcp", "caller", caller.Name, "error", err.Error())
			return caller.PublicError(err)
		},
		Track: func(ctx context.Context, callTool func(context.Context)) {
			call := api.Call{Service: g.Service, Caller: caller}
			call.Track(ctx, "mcp", callTool)
		},
	}
}
