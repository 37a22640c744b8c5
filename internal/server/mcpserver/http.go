package mcpserver

import (
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Handler serves streamable HTTP with no sessions, so that any replica can take any request.
// Its caller has checked the request's token, Host and Origin.
func Handler(options func(*http.Request) Options) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		opts := options(r)
		opts.Remote, opts.Warn = true, func(string) {}
		s, err := New(r.Context(), opts)
		if err != nil {
			return nil
		}
		return s.mcp
	}, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: 16 << 20})
}
