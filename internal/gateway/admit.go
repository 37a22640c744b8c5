package gateway

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/console"
	"github.com/knack/knack/internal/lru"
)

// admit checks where a request comes from, and whose it is.
func (g *Gateway) admit(r *http.Request, x *exchange) error {
	// A page on a name of its own choosing must not reach a gateway on loopback.
	if !g.answersTo(r.Host) {
		return api.Errorf(http.StatusForbidden, "this gateway does not answer to the name %.100q; start it with --allow-host for that name", r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Host, r.Host) {
			return api.Errorf(http.StatusForbidden, "a page at %.100q may not call this gateway", origin)
		}
	}
	if r.URL.Path == "/" || strings.HasPrefix(path.Clean(r.URL.Path)+"/", console.Path) { // which has sessions of its own
		return nil
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return api.Errorf(http.StatusUnauthorized, "a token is needed, as Authorization: Bearer TOKEN; the command line reads it from KNACK_TOKEN")
	}
	mirror := g.Service.App.Registry
	state, err := mirror.State(r.Context())
	if err != nil && r.URL.Path == metricsPath { // which are wanted most in an outage
		state = mirror.Last()
	} else if err != nil {
		return err
	}
	caller, known := api.Identify(state, secret)
	if !known { // another replica may have only just made it
		if state, err = mirror.Now(r.Context()); err != nil {
			return err
		}
		caller, known = api.Identify(state, secret)
	}
	if !known && !g.failures.allow(r.RemoteAddr) {
		return api.Errorf(http.StatusTooManyRequests, "too many wrong tokens have come from this address; wait, and check the token")
	} else if !known {
		return api.Errorf(http.StatusUnauthorized, "the token is not known, or has been revoked")
	}
	x.caller = caller
	return nil
}

// answersTo takes any address, since only a name can be pointed at another machine's.
func (g *Gateway) answersTo(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return true
	}
	host = strings.TrimSuffix(host, ".")
	return strings.EqualFold(host, "localhost") || slices.ContainsFunc(g.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
}

// A limiter counts wrong tokens by address. A right one is never turned away, since behind
// a proxy every caller has the same address.
type limiter struct {
	mu        sync.Mutex
	addresses *lru.Cache[string, *rate.Limiter]
}

func newLimiter() *limiter { return &limiter{addresses: lru.New[string, *rate.Limiter](10_000)} }

func (l *limiter) allow(remote string) bool {
	const burst, perSecond = 20, 1
	address, _, _ := net.SplitHostPort(remote)
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, ok := l.addresses.Get(address)
	if !ok {
		bucket = rate.NewLimiter(perSecond, burst)
		l.addresses.Put(address, bucket, 1)
	}
	return bucket.Allow()
}
