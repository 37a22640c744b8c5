package flow

import (
	"net/netip"
	"strings"
)

// services is a set of wellKnown, by index.
type services uint32

// wellKnown are the keys whose owner is not in doubt, and the owner's domains.
var wellKnown = []struct{ variables, domains string }{
	{"AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN SSH_PRIVATE_KEY", "amazonaws.com amazon.com aws"},
	{"GITHUB_TOKEN GH_TOKEN GITHUB_PAT", "github.com githubusercontent.com ghcr.io githubcopilot.com github.ai ghe.com"},
	{"ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN", "anthropic.com claude.ai claude.com"},
	{"OPENAI_API_KEY", "openai.com azure.com"},
	{"NPM_TOKEN", "npmjs.org npmjs.com github.com"},
	{"STRIPE_SECRET_KEY STRIPE_API_KEY", "stripe.com"},
	{"SLACK_TOKEN SLACK_BOT_TOKEN", "slack.com"},
	{"GEMINI_API_KEY GOOGLE_API_KEY", "googleapis.com google.com"},
	{"HF_TOKEN", "huggingface.co hf.co huggingface.cloud hf.space"},
	{"DB_PASSWORD DATABASE_PASSWORD PGPASSWORD WALLET_PRIVATE_KEY", ""},
	{"AZURE_CLIENT_SECRET", "microsoftonline.com microsoft.com azure.com windows.net"},
}

// neverShown are keys that sign requests, and have no place even in a header.
const neverShown services = 1

var keyOwners = func() map[string]services {
	owners := map[string]services{}
	for i, s := range wellKnown {
		for name := range strings.FieldsSeq(s.variables) {
			owners[name] = 1 << i
		}
	}
	return owners
}()

// variable is what reading the environment gives.
func (t *Tracer) variable(name string) value {
	switch name {
	case "HOME", "USERPROFILE":
		return value{text: "~"}
	case "0":
		return value{text: itself}
	case "IFS":
		return value{text: " "}
	}
	if !isVariableName(name) {
		return anything
	}
	t.uses(Variable, name)
	v := value{text: unknown, keys: keyOwners[name]}
	if hasAny(name, "KEY", "TOKEN", "SECRET", "PASSW", "CREDENTIAL", "MNEMONIC") {
		v.taint = secret
	}
	return v
}

var shellsOwn = set(`PWD OLDPWD RANDOM SECONDS LINENO REPLY OPTARG OPTIND BASH_SOURCE BASH_REMATCH FUNCNAME PIPESTATUS EUID UID PPID OSTYPE`)

func isVariableName(name string) bool {
	odd := func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' }
	return len(name) > 1 && len(name) <= 100 && name[0] > '9' && !strings.ContainsFunc(name, odd) && !shellsOwn[name]
}

// strangersTo returns those of some services to which a host does not belong.
func (s services) strangersTo(host string) services {
	for i, known := range wellKnown {
		if s&(1<<i) != 0 && inDomains(host, known.domains) {
			s &^= 1 << i
		}
	}
	return s
}

func inDomains(host, domains string) bool {
	for domain := range strings.FieldsSeq(domains) {
		if rest, ok := strings.CutSuffix(host, domain); ok && (rest == "" || strings.HasSuffix(rest, ".")) {
			return true
		}
	}
	return false
}

// Host returns the host that an address names, or "" if it is not known.
func Host(address string) string {
	address = address[:min(len(address), maxPath)]
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, "/?# \t\n\"'`<>()\\|,;"); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if v6, _, ok := strings.Cut(strings.TrimPrefix(address, "["), "]"); ok {
		if _, err := netip.ParseAddr(v6); err == nil {
			return v6
		}
		address = v6
	}
	host, _, _ := strings.Cut(strings.ToLower(address), ":")
	host = strings.TrimRight(host, ".*_")
	odd := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' && r != '_'
	}
	if strings.ContainsFunc(host, odd) || strings.HasPrefix(host, ".") || !strings.Contains(host, ".") && host != "localhost" {
		return ""
	}
	return host
}

func isThisMachine(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

const dropSites = `webhook.site requestbin.com requestbin.net requestcatcher.com pipedream.net beeceptor.com burpcollaborator.net
	oastify.com interact.sh oast.fun oast.live oast.pro oast.site oast.me dnslog.cn ngrok.io ngrok.app ngrok-free.app trycloudflare.com
	pastebin.com paste.ee hastebin.com termbin.com dpaste.org rentry.co glot.io transfer.sh 0x0.st file.io onion`

// isNameless reports whether anyone can have a host today, without giving a name.
func isNameless(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsGlobalUnicast() && !ip.IsPrivate()
	}
	return host != "" && inDomains(host, dropSites)
}
