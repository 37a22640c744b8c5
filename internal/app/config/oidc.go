package config

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"

	"github.com/knack/knack/internal/catalog"
)

// OIDC holds the "oidc" section. The client's secret is no setting, so that it lies in no backup.
type OIDC struct {
	Issuer   string   `json:"issuer"`
	ClientID string   `json:"client_id"`
	Scopes   string   `json:"scopes"`
	Admins   []string `json:"admins"`
	Owners   []string `json:"owners"`
}

// A RoleRule gives a role to whoever has a value in a claim.
type RoleRule struct {
	Agent string `json:"agent"` // whose owner the person is; "" for an admin
	Claim string `json:"claim"`
	Value string `json:"value"`
}

// Rules returns the rules in the order in which they are tried: those for admins, and then those for owners.
func (o OIDC) Rules() []RoleRule {
	var rules []RoleRule
	add := func(written []string, forOwners bool) {
		for _, each := range written {
			rule, err := parseRoleRule(each, forOwners)
			if err == nil { // loading the settings has refused any other
				rules = append(rules, rule)
			}
		}
	}
	add(o.Admins, false)
	add(o.Owners, true)
	return rules
}

// Check refuses a section that is filled only in part, or whose provider could be impersonated.
func (o OIDC) Check() error {
	hasRules := len(o.Admins)+len(o.Owners) > 0
	switch {
	case o.Issuer == "" && o.ClientID == "" && !hasRules:
		return nil
	case o.Issuer == "" || o.ClientID == "":
		return errors.New("signing in with OpenID Connect needs both oidc.issuer and oidc.client_id; " +
			"set them, or take the section oidc out of config.yaml")
	case !hasRules:
		return errors.New("nobody could sign in with OpenID Connect; " +
			"set oidc.admins or oidc.owners, as in: knack config set oidc.admins groups=platform")
	case !isPrivateTransport(o.Issuer):
		return errors.New("oidc.issuer must be an https URL, unless the provider is on this machine")
	}
	return nil
}

// isPrivateTransport reports whether a URL is reached over TLS, or on loopback.
func isPrivateTransport(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname()) // a name gives the zero address
	return parsed.Scheme == "https" || parsed.Hostname() == "localhost" || ip.IsLoopback()
}

func parseRoleRule(written string, forOwners bool) (RoleRule, error) {
	var rule RoleRule
	malformed := errors.New("must be CLAIM=VALUE, such as groups=platform")
	if forOwners {
		malformed = errors.New("must be AGENT:CLAIM=VALUE, such as ops:groups=ops-team")
		rule.Agent, written, _ = strings.Cut(written, ":")
		if rule.Agent == "" || catalog.CheckAgent(rule.Agent) != nil {
			return RoleRule{}, malformed
		}
	}

	claim, value, _ := strings.Cut(written, "=")
	rule.Claim = strings.TrimSpace(claim)
	rule.Value = strings.TrimSpace(value)
	if rule.Claim == "" || rule.Value == "" {
		return RoleRule{}, malformed
	}
	return rule, nil
}

// A roleRulesValue is a list of rules. A value may hold a comma, as a group's name from LDAP does.
type roleRulesValue struct {
	target    *[]string
	forOwners bool
}

func (v roleRulesValue) String() string { return strings.Join(*v.target, ", ") }

func (v roleRulesValue) clear() { *v.target = []string{} }

func (v roleRulesValue) Set(s string) error {
	if _, err := parseRoleRule(s, v.forOwners); err != nil {
		return err
	}
	*v.target = append(*v.target, s)
	return nil
}
