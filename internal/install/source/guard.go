package source

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
)

const unlessAllowed = ", unless the operator sets install.allow_private and this is no gateway"

// A Guard keeps a source that an agent names from reaching this machine or its
// network. It connects to the address that it checked, so a name cannot change
// its meaning in between.
type Guard struct {
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	Proxy   func(*http.Request) (*url.URL, error) // may be nil
}

// NewGuard returns a guard on the real network.
func NewGuard() *Guard {
	resolve := func(ctx context.Context, host string) ([]netip.Addr, error) {
		return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	return &Guard{resolve, new(net.Dialer).DialContext, http.ProxyFromEnvironment}
}

// notPublic are the ranges that netip has no question for: this network, shared
// address space, protocol assignments, benchmarks, reserved, and IPv4 inside IPv6.
var notPublic = []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "::/96", "64:ff9b::/32", "2002::/16", "fec0::/10"}

func isPublic(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !slices.ContainsFunc(notPublic, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) })
}

// addresses returns those of a host, if all are public.
func (g *Guard) addresses(ctx context.Context, host string) (found []netip.Addr, err error) {
	if ip, notIP := netip.ParseAddr(host); notIP == nil {
		found = []netip.Addr{ip}
	} else if found, err = g.Resolve(ctx, host); err != nil {
		return nil, err
	}
	if len(found) == 0 || slices.ContainsFunc(found, func(ip netip.Addr) bool { return !isPublic(ip) }) {
		return nil, fmt.Errorf("%s is a loopback or private address, which an agent may not name%s", host, unlessAllowed)
	}
	return found, nil
}

// transport checks each request, and so each redirect.
func (g *Guard) transport() http.RoundTripper { return guarded{g} }

type guarded struct{ *Guard }

func (g guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	addresses, err := g.addresses(req.Context(), req.URL.Hostname())
	var proxy *url.URL
	if err == nil && g.Proxy != nil {
		proxy, err = g.Proxy(req)
	}
	if err != nil {
		return nil, err
	}
	t := &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true, DialContext: g.Dial}
	if proxy == nil {
		t.DialContext = func(ctx context.Context, network, address string) (conn net.Conn, err error) {
			_, port, _ := net.SplitHostPort(address) // the transport always gives one
			for _, ip := range addresses {
				var failed error
				if conn, failed = g.Dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port)); failed == nil {
					return conn, nil
				}
				err = errors.Join(err, failed)
			}
			return nil, err
		}
	}
	return t.RoundTrip(req)
}

// gitOptions hold git to a checked address, with no redirect and no other protocol.
func (g *Guard) gitOptions(ctx context.Context, location string) ([]string, error) {
	u, err := url.Parse(location)
	if err != nil {
		return nil, err
	}
	addresses, err := g.addresses(ctx, u.Hostname())
	if err != nil {
		return nil, err
	}
	port, ip := u.Port(), addresses[0].Unmap()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	if v4 := slices.IndexFunc(addresses, func(ip netip.Addr) bool { return ip.Unmap().Is4() }); v4 >= 0 {
		ip = addresses[v4].Unmap()
	}
	pinned := ip.String()
	if ip.Is6() {
		pinned = "[" + pinned + "]"
	}
	return []string{"-c", "http.followRedirects=false", "-c", fmt.Sprintf("http.curloptResolve=%s:%s:%s", u.Hostname(), port, pinned)}, nil
}
