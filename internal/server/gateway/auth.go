package gateway

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/server/console"
)

// authenticate checks where a request comes from, and returns whose token it has. A request for the
// console needs no token and has no caller yet, since the console has sessions of its own.
func (g *Gateway) authenticate(r *http.Request) (api.Caller, error) {
	// A web page on a name of its own choosing must not reach a gateway on loopback.
	if !g.answersTo(r.Host) {
		const format = "this gateway does not answer to the name %.100q; start it with --allow-host for that name"
		return api.Caller{}, api.Errorf(http.StatusForbidden, format, r.Host)
	}

	origin := r.Header.Get("Origin")
	if origin != "" && !isSameHost(origin, r.Host) {
		return api.Caller{}, api.Errorf(http.StatusForbidden, "a page at %.100q may not call this gateway", origin)
	}

	if isConsolePath(r.URL.Path) {
		return api.Caller{}, nil
	}

	secret := bearerToken(r.Header)
	if secret == "" {
		const message = "a token is needed, as Authorization: Bearer TOKEN; the command line reads it from KNACK_TOKEN"
		return api.Caller{}, api.Errorf(http.StatusUnauthorized, message)
	}
	return g.identify(r, secret)
}

// answersTo accepts any IP address, since only a name can be pointed at another machine's address.
func (g *Gateway) answersTo(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return true
	}

	host = strings.TrimSuffix(host, ".")
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	return isHost("localhost") || slices.ContainsFunc(g.Hosts, isHost)
}

func isSameHost(origin, host string) bool {
	parsed, err := url.Parse(origin)
	return err == nil && strings.EqualFold(parsed.Host, host)
}

// isConsolePath also counts the root, which redirects to the console.
func isConsolePath(requested string) bool {
	return requested == "/" || strings.HasPrefix(path.Clean(requested)+"/", console.Path)
}

// bearerToken returns the secret in the Authorization header, or "" if there is none.
func bearerToken(header http.Header) string {
	scheme, secret, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

// identify returns the caller whose token has a secret.
func (g *Gateway) identify(r *http.Request, secret string) (api.Caller, error) {
	mirror := g.Service.App.Registry
	state, err := mirror.State(r.Context())
	if err != nil {
		if r.URL.Path != metricsPath {
			return api.Caller{}, err
		}
		state = mirror.Last() // metrics are wanted most in an outage
	}
	if caller, known := api.Identify(state, secret); known {
		return caller, nil
	}
	if api.IsExpired(state, secret) {
		return api.Caller{}, api.ErrExpired
	}

	if g.wrongTokens.Spent(r.RemoteAddr) {
		const message = "too many wrong tokens have come from this address; wait, and check the token"
		return api.Caller{}, api.Errorf(http.StatusTooManyRequests, message)
	}

	// Another replica may have only just made the token. This costs a query, so it comes after the limiter.
	state, err = mirror.Now(r.Context())
	if state == nil {
		state = mirror.Last()
	}
	if caller, known := api.Identify(state, secret); known {
		return caller, nil
	}

	g.wrongTokens.Count(r.RemoteAddr)
	if err != nil {
		return api.Caller{}, err
	}
	return api.Caller{}, api.Errorf(http.StatusUnauthorized, "the token is not known, or has been revoked")
}
