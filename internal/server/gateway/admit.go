package gateway

import (
	"cmp"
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
	"github.com/knack/knack/internal/server/console"
	"github.com/knack/knack/internal/storage/lru"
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

	caller, err := g.identify(r, secret)
	x.caller = caller
	return err
}

// identify returns whose token a secret is.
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

	if g.failures.Spent(r.RemoteAddr) {
		const message = "too many wrong tokens have come from this address; wait, and check the token"
		return api.Caller{}, api.Errorf(http.StatusTooManyRequests, message)
	}

	// Another replica may have only just made the token. This costs a query, so it comes after the limiter.
	state, err = mirror.Now(r.Context())
	if caller, known := api.Identify(cmp.Or(state, mirror.Last()), secret); known {
		return caller, nil
	}

	g.failures.Count(r.RemoteAddr)
	if err != nil {
		return api.Caller{}, err
	}
	return api.Caller{}, api.Errorf(http.StatusUnauthorized, "the token is not known, or has been revoked")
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

// Spent reports whether an address must wait before it tries another token.
func (l *limiter) Spent(remote string) bool { return l.bucket(remote).Tokens() < 1 }

// Count notes a wrong token.
func (l *limiter) Count(remote string) { l.bucket(remote).Allow() }

func (l *limiter) bucket(remote string) *rate.Limiter {
	const burst, perSecond = 20, 1
	address, _, _ := net.SplitHostPort(remote)
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, ok := l.addresses.Get(address)
	if !ok {
		bucket = rate.NewLimiter(perSecond, burst)
		l.addresses.Put(address, bucket, 1)
	}
	return bucket
}
