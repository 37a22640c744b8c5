package api

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// PersonMark follows the role in the name of someone who has signed in through OpenID Connect, as in
// "admin:oidc:ana@example.org". No token's ID starts with it.
const PersonMark = "oidc:"

// Claims are what a verified ID token says of a person.
type Claims map[string]json.RawMessage

// values returns a claim's value, or the items of its list, as text. A name with dots may also lead into an
// object, as "realm_access.roles" does.
func (c Claims) values(name string) []string {
	raw, found := c[name]
	if !found {
		outer, inner, _ := strings.Cut(name, ".")
		var nested Claims
		if inner == "" || json.Unmarshal(c[outer], &nested) != nil {
			return nil
		}
		return nested.values(inner)
	}

	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		items = []json.RawMessage{raw}
	}
	values := make([]string, len(items))
	for i, item := range items {
		if json.Unmarshal(item, &values[i]) != nil {
			values[i] = string(item) // such as a number, or true
		}
	}
	return values
}

func (c Claims) first(name string) string { return cmp.Or(c.values(name)...) }

// verifiedEmail is "" unless the provider vouches for the address, since many let people type in any.
func (c Claims) verifiedEmail() string {
	if c.first("email_verified") != "true" {
		return ""
	}
	return c.first("email")
}

func (c Claims) match(rule config.RoleRule) bool {
	if rule.Claim == "email" {
		// Only ASCII letters are folded: the Kelvin sign is not the K of somebody else's address.
		email := c.verifiedEmail()
		return len(email) == len(rule.Value) && strings.EqualFold(email, rule.Value)
	}
	return slices.Contains(c.values(rule.Claim), rule.Value)
}

// personVersion is the version of the JSON of a storedPerson.
const personVersion = 1

// A storedPerson is what a session remembers of someone who has signed in through OpenID Connect.
type storedPerson struct {
	Version  int             `json:"version"`
	Issuer   string          `json:"issuer"`
	Name     string          `json:"name"`
	UserName string          `json:"userName"`
	Rule     config.RoleRule `json:"rule"` // that gave the person a role
}

// SignInPerson starts a session with the role of the first rule that matches a person, and returns its secret.
// The caller must have verified that the claims come from the provider in the settings.
func (s *Service) SignInPerson(ctx context.Context, claims Claims) (string, error) {
	const longestName = 255 // of a subject, by the standard
	settings := s.App.Config.OIDC

	person := storedPerson{Version: personVersion, Issuer: settings.Issuer, Name: claims.verifiedEmail()}
	if person.Name == "" {
		// People may choose their user names, so only the subject tells them apart.
		person.Name = claims.first("sub")
		person.UserName = text.Line(text.Shorten(claims.first("preferred_username"), longestName))
	}
	person.Name = text.Line(text.Shorten(person.Name, longestName))

	rules := settings.Rules()
	matched := slices.IndexFunc(rules, claims.match)
	if matched < 0 || person.Name == "" {
		const format = "you are known as %q, who has no role here; " +
			"ask an admin for a rule in oidc.admins or oidc.owners"
		return "", fault.Forbiddenf(format, person.Name)
	}
	person.Rule = rules[matched]

	encoded, _ := json.Marshal(person) // plain data
	return s.startSession(ctx, store.Session{Person: string(encoded)}, SessionLife)
}

// resumePerson returns the caller of a person's session, which ends when its rule leaves the settings.
func (s *Service) resumePerson(encoded string) (Caller, error) {
	settings := s.App.Config.OIDC

	var person storedPerson
	if json.Unmarshal([]byte(encoded), &person) != nil || person.Version != personVersion {
		return Caller{}, ErrSignedOut
	}
	if person.Issuer != settings.Issuer || !slices.Contains(settings.Rules(), person.Rule) {
		return Caller{}, ErrSignedOut
	}

	role := Owner
	if person.Rule.Agent == "" {
		role = Admin
	}
	name := role.String() + ":" + PersonMark + person.Name
	return Caller{Role: role, Agent: person.Rule.Agent, Name: name, Label: person.UserName}, nil
}
