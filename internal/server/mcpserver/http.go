package mcpserver

import (
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Handler serves streamable HTTP with no sessions, so that any replica can take any request.
// Its caller must have checked the request's token, Host and Origin.
func Handler(optionsFor func(*http.Request) Options) http.Handler {
	serverFor := func(r *http.Request) *mcp.Server {
		opts := optionsFor(r)
		opts.Remote = true
		opts.Warn = func(string) {}

		server, err := New(r.Context(), opts)
		if err != nil {
			return nil // the SDK then refuses the request
		}
		return server.sdk
	}

	sdk := mcp.NewStreamableHTTPHandler(serverFor, &mcp.StreamableHTTPOptions{
		Stateless:                  true,
		JSONResponse:               true,
		DisableLocalhostProtection: true,
		MaxRequestBodyBytes:        maxMessageBytes,
	})

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
			serveAnnouncements(w, r, optionsFor(r).Catalog)
			return
		}
		sdk.ServeHTTP(w, r)
	})
}
