// Package console is the gateway's web pages. Each page calls the routes of package api as the
// person who is signed in, and has no rule of its own. Every page works without its script.
//
// A page is a [handler], which only reads. A form is an [action], which runs once however often the form
// arrives, and ends in an [outcome] that has an address. A form that depends on what its page showed
// carries that as a [state], and one that cannot be undone asks a [question] first.
//
// Both return the first error of any call that they need, so that no page or notice is built
// from the result of a call that failed.
package console

import (
	"embed"
	"net/http"
	"sync"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/server/openid"
)

// Path is the prefix of every address of the console.
const Path = "/console/"

// maxFormBytes lets a form carry a whole document as it was opened and as it is now, with each byte escaped.
const maxFormBytes = 16 << 20

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed pages/* static
var files embed.FS

// A Limiter counts wrong tokens by the address that they come from.
type Limiter interface {
	// Spent reports whether an address must wait before it tries another token.
	Spent(remote string) bool
	// Count records a wrong token from an address.
	Count(remote string)
}

// A Console is an http.Handler. It relies on the gateway's checks of Host and Origin.
type Console struct {
	Service *api.Service
	Limiter Limiter
	// OpenID is where people sign in without a token. It may be nil.
	OpenID *openid.Provider
	// Note tells the log whose a request was, and what went wrong.
	Note func(r *http.Request, caller api.Caller, problem string)

	once    sync.Once
	handler http.Handler
}

// ServeHTTP sets the headers that protect every page, and routes the request.
func (c *Console) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	c.once.Do(func() { c.handler = http.NewCrossOriginProtection().Handler(c.newMux()) })

	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")

	req.Body = http.MaxBytesReader(w, req.Body, maxFormBytes)
	c.handler.ServeHTTP(w, req)
}
