package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/knack/knack/internal/api"
)

// tokenRecheck is how long a stream may outlast its token.
const tokenRecheck = time.Second

// serveStream runs a handler whose answer has no end of its own. It ends when the client leaves, the gateway
// begins to stop, or the token is revoked or expires.
func (g *Gateway) serveStream(resp *response, r *http.Request, handler http.Handler) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	unregister := context.AfterFunc(g.Service.Life, cancel)
	defer unregister()

	secret := bearerToken(r.Header)
	go func() {
		defer cancel()
		g.awaitRevocation(ctx, secret)
	}()

	_ = http.NewResponseController(resp).SetWriteDeadline(time.Time{}) // otherwise the client comes back sooner
	handler.ServeHTTP(resp, r.WithContext(ctx))
}

// awaitRevocation returns when a secret is no longer a token's, or ctx ends.
func (g *Gateway) awaitRevocation(ctx context.Context, secret string) {
	ticker := time.NewTicker(tokenRecheck)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if _, known := api.Identify(g.Service.App.Registry.Last(), secret); !known {
			return
		}
	}
}
