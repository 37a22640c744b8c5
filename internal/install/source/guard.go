package source

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
)

// unlessAllowed ends each of the guard's refusals with the way to lift it.
const unlessAllowed = ", unless the operator sets install.allow_private (which a gateway ignores)"

// A Guard keeps a source that an agent names from reaching this machine or its private network.
// Connections go to the very address that was checked, so that a DNS answer cannot change between
// the check and the request.
type Guard struct {
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	Proxy   func(*http.Request) (*url.URL, error) // may be nil
}

// NewGuard returns a guard that uses the system's resolver, network and proxy settings.
func NewGuard() *Guard {
	return &Guard{
		Resolve: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
		Dial:  new(net.Dialer).DialContext,
		Proxy: http.ProxyFromEnvironment,
	}
}

// reservedRanges are not public, although netip calls them global and not private.
var reservedRanges = []string{
	"0.0.0.0/8",     // "this network"
	"100.64.0.0/10", // shared address space
	"192.0.0.0/24",  // protocol assignments
	"198.18.0.0/15", // benchmarks
	"240.0.0.0/4",   // reserved
	"::/96",         // IPv4 inside IPv6: compatible addresses
	"64:ff9b::/32",  // IPv4 inside IPv6: NAT64
	"2002::/16",     // IPv4 inside IPv6: 6to4
	"fec0::/10",     // site-local
}

func isPublic(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if !ip.IsGlobalUnicast() || ip.IsPrivate() {
		return false
	}
	for _, prefix := range reservedRanges {
		if netip.MustParsePrefix(prefix).Contains(ip) {
			return false
		}
	}
	return true
}

// publicAddresses returns a host's addresses, or an error unless it has some and all are public.
func (g *Guard) publicAddresses(ctx context.Context, host string) ([]netip.Addr, error) {
	addresses, err := g.lookUp(ctx, host)
	if err != nil {
		return nil, err
	}

	if len(addresses) == 0 {
		return nil, privateAddressError(host)
	}
	for _, ip := range addresses {
		if !isPublic(ip) {
			return nil, privateAddressError(host)
		}
	}
	return addresses, nil
}

func privateAddressError(host string) error {
	return fmt.Errorf("%s is a loopback or private address, which an agent may not name%s", host, unlessAllowed)
}

func (g *Guard) lookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	return g.Resolve(ctx, host)
}

// A guardedTransport checks the host of every request, and so of every redirect.
type guardedTransport struct {
	guard *Guard
}

func (t guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	addresses, err := t.guard.publicAddresses(req.Context(), req.URL.Hostname())
	if err != nil {
		return nil, err
	}
	var proxy *url.URL
	if t.guard.Proxy != nil {
		proxy, err = t.guard.Proxy(req)
		if err != nil {
			return nil, err
		}
	}

	transport := &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true, DialContext: t.guard.Dial}
	if proxy == nil {
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address) // http.Transport always gives a port
			return t.guard.dialAny(ctx, network, addresses, port)
		}
	}
	return transport.RoundTrip(req)
}

// dialAny connects to the first of the addresses that answers.
func (g *Guard) dialAny(ctx context.Context, network string, addresses []netip.Addr, port string) (net.Conn, error) {
	var failures []error
	for _, ip := range addresses {
		conn, err := g.Dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port))
		if err == nil {
			return conn, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// gitOptions checks the host of an http or https repository. It returns the options that make git
// connect to the checked address, and follow no redirect.
func (g *Guard) gitOptions(ctx context.Context, location string) ([]string, error) {
	u, err := url.Parse(location)
	if err != nil {
		return nil, err
	}
	addresses, err := g.publicAddresses(ctx, u.Hostname())
	if err != nil {
		return nil, err
	}

	pin := fmt.Sprintf("%s:%s:%s", u.Hostname(), portOf(u), curlAddress(addresses))
	return []string{"-c", "http.followRedirects=false", "-c", "http.curloptResolve=" + pin}, nil
}

// portOf returns the port of an http or https URL.
func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	default:
		return "80"
	}
}

// curlAddress picks one address, IPv4 if there is any, and writes it as curl expects.
func curlAddress(addresses []netip.Addr) string {
	for _, ip := range addresses {
		if ip.Unmap().Is4() {
			return ip.Unmap().String()
		}
	}
	return "[" + addresses[0].String() + "]"
}
