package flow

import (
	"net/netip"
	"strings"
)

// dropSites are request catchers, tunnels and paste sites, where anyone can collect
// or serve data without giving a name.
const dropSites = `webhook.site requestbin.com requestbin.net requestcatcher.com pipedream.net beeceptor.com
	burpcollaborator.net oastify.com interact.sh oast.fun oast.live oast.pro oast.site oast.me dnslog.cn
	ngrok.io ngrok.app ngrok-free.app trycloudflare.com
	pastebin.com paste.ee hastebin.com termbin.com dpaste.org rentry.co glot.io transfer.sh 0x0.st file.io onion`

// dnsServer stands for whichever name server answers a lookup, and so receives the name.
const dnsServer = "lookup.invalid"

// Host returns the host that an address names, or "" if the host is not known.
func Host(address string) string {
	address = truncate(address, maxPath)
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, "/?# \t\n\"'`<>()\\|,;"); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]

	if bracketed, _, ok := strings.Cut(strings.TrimPrefix(address, "["), "]"); ok {
		if _, err := netip.ParseAddr(bracketed); err == nil {
			return bracketed
		}
		address = bracketed
	}

	host, _, _ := strings.Cut(strings.ToLower(address), ":")
	host = strings.TrimRight(host, ".*_") // the end of a sentence, or of Markdown emphasis
	if !onlyWordBytesOr(host, ".-") || strings.HasPrefix(host, ".") {
		return ""
	}
	if !strings.Contains(host, ".") && host != "localhost" {
		return ""
	}
	return host
}

// firstAddress returns the text of the first argument that names a host, or "".
func firstAddress(args []value) string {
	for _, arg := range args {
		if Host(arg.text) != "" {
			return arg.text
		}
	}
	return ""
}

// inDomains reports whether host is in one of domains, which are divided by white space.
func inDomains(host, domains string) bool {
	for domain := range strings.FieldsSeq(domains) {
		rest, ok := strings.CutSuffix(host, domain)
		if ok && (rest == "" || strings.HasSuffix(rest, ".")) {
			return true
		}
	}
	return false
}

func isLocalHost(host string) bool {
	if host == "localhost" {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// isAnonymousHost reports whether anyone can have such a host without giving a
// name: a bare public IP address, or a drop site.
func isAnonymousHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsGlobalUnicast() && !ip.IsPrivate()
	}
	return host != "" && inDomains(host, dropSites)
}
