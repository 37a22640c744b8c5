package api

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// An Issued is a new token. Its secret is shown only this once.
type Issued struct {
	store.Token
	Secret string `json:"token"`
}

// issue creates a token. The agent is "" for an admin's token.
func (c *Call) issue(ctx context.Context, role, agent string, terms TokenLabel) (Issued, error) {
	const longestLabel = 100

	label := strings.TrimSpace(terms.Label)
	isPlain := utf8.ValidString(label) && !strings.ContainsFunc(label, unicode.IsControl)
	if !isPlain || utf8.RuneCountInString(label) > longestLabel {
		return Issued{}, fault.Invalidf("a token's label is one line of plain text, of at most 100 characters")
	}
	lifetime, err := ParseLifetime(terms.Expires)
	if err != nil {
		return Issued{}, err
	}
	g, err := c.App.Gate(ctx)
	if err != nil {
		return Issued{}, err
	}

	secret := newSecret()
	token := store.Token{
		ID:      strings.ToLower(rand.Text()[:10]),
		Hash:    hashOf(secret),
		Role:    role,
		Agent:   agent,
		Label:   label,
		Created: time.Now().UTC().Truncate(time.Millisecond),
	}
	if lifetime > 0 {
		token.Expires = token.Created.Add(lifetime)
	}
	if err := g.IssueToken(ctx, c.Caller.Actor(), token); err != nil {
		return Issued{}, err
	}
	return Issued{Token: token, Secret: secret}, nil
}

func (c *Call) tokens(ctx context.Context, agent string, p Paging) ([]store.Token, error) {
	db, err := c.App.Peek(ctx)
	if err != nil {
		return nil, err
	}
	all, err := db.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(all, func(t store.Token) bool { return t.Agent != agent })
	c.addLastUses(ctx, own)
	return pageRanked(c, p, own)
}

// revoke revokes a token. The agent is "" for an admin's token.
func (c *Call) revoke(ctx context.Context, agent, id string) (OK, error) {
	g, err := c.App.Gate(ctx)
	if err != nil {
		return OK{}, err
	}
	revoked, err := g.RevokeToken(ctx, c.Caller.Actor(), agent, text.Line(id))
	if err != nil {
		return OK{}, err
	}
	if !revoked {
		return OK{}, fault.Hintf(fault.NotFoundf("there is no such token as %.40q", id),
			"'knack agent token ID --list' shows their IDs")
	}
	return OK{OK: true}, nil
}

// An IssueInput asks for a token.
type IssueInput struct {
	Scoped
	Body TokenRole
}

// TokenRole is the request body of [IssueToken].
type TokenRole struct {
	Role string `json:"role" enum:"owner,agent"`
	TokenLabel
}

// TokenLabel is the request body of [IssueAdminToken].
type TokenLabel struct {
	Label   string `json:"label,omitempty" doc:"What the token is for, in at most 100 characters."`
	Expires string `json:"expires,omitempty" doc:"How long the token works, such as 90d or 30s. By default, for ever."`
}

// An IssueAdminInput asks for an admin's token.
type IssueAdminInput struct{ Body *TokenLabel }

// A TokenInput names an admin's token.
type TokenInput struct {
	ID string `path:"tokenId"`
}

// An AgentTokenInput names a token of an agent, or of the agent's owner.
type AgentTokenInput struct {
	Scoped
	TokenInput
}

// IssueToken creates a token for an agent, or for the agent's owner.
var IssueToken = define(&Route[IssueInput, Issued]{
	ID:      "issue-token",
	Method:  "POST",
	Path:    "/api/admin/agents/{agentId}/tokens",
	Role:    Admin,
	Summary: "Create a token for an agent, or for its owner",
	Handle:  issueToken,
})

func issueToken(ctx context.Context, c *Call, in *IssueInput) (Issued, error) {
	if in.Body.Role != Owner.String() && in.Body.Role != Agent.String() {
		return Issued{}, fault.Invalidf("role is owner or agent")
	}
	state, err := c.App.Registry.Now(ctx)
	if err != nil {
		return Issued{}, err
	}
	if !slices.Contains(fleet.AgentIDs(state), c.Agent) {
		return Issued{}, noAgent(c.Agent)
	}
	return c.issue(ctx, in.Body.Role, c.Agent, in.Body.TokenLabel)
}

// ListTokens lists the tokens of an agent and of its owner, without their secrets.
var ListTokens = define(&Route[ScopedList, []store.Token]{
	ID:      "list-tokens",
	Method:  "GET",
	Path:    "/api/admin/agents/{agentId}/tokens",
	Role:    Admin,
	Summary: "List an agent's tokens",
	Handle:  listTokens,
})

func listTokens(ctx context.Context, c *Call, in *ScopedList) ([]store.Token, error) {
	return c.tokens(ctx, c.Agent, in.Paging)
}

// RevokeToken revokes a token of an agent, or of the agent's owner.
var RevokeToken = define(&Route[AgentTokenInput, OK]{
	ID:      "revoke-token",
	Method:  "DELETE",
	Path:    "/api/admin/agents/{agentId}/tokens/{tokenId}",
	Role:    Admin,
	Summary: "Revoke a token of an agent, or of its owner",
	Handle:  revokeToken,
})

func revokeToken(ctx context.Context, c *Call, in *AgentTokenInput) (OK, error) {
	return c.revoke(ctx, c.Agent, in.ID)
}

// IssueAdminToken creates another admin token.
var IssueAdminToken = define(&Route[IssueAdminInput, Issued]{
	ID:      "issue-admin-token",
	Method:  "POST",
	Path:    "/api/admin/tokens",
	Role:    Admin,
	Summary: "Create an admin token",
	Handle:  issueAdminToken,
})

func issueAdminToken(ctx context.Context, c *Call, in *IssueAdminInput) (Issued, error) {
	return c.issue(ctx, Admin.String(), "", orZero(in.Body))
}

// ListAdminTokens lists the admin tokens, without their secrets.
var ListAdminTokens = define(&Route[Paging, []store.Token]{
	ID:      "list-admin-tokens",
	Method:  "GET",
	Path:    "/api/admin/tokens",
	Role:    Admin,
	Summary: "List admin tokens",
	Handle:  listAdminTokens,
})

func listAdminTokens(ctx context.Context, c *Call, in *Paging) ([]store.Token, error) {
	return c.tokens(ctx, "", *in)
}

// RevokeAdminToken revokes an admin token.
var RevokeAdminToken = define(&Route[TokenInput, OK]{
	ID:      "revoke-admin-token",
	Method:  "DELETE",
	Path:    "/api/admin/tokens/{tokenId}",
	Role:    Admin,
	Summary: "Revoke an admin token",
	Handle:  revokeAdminToken,
})

func revokeAdminToken(ctx context.Context, c *Call, in *TokenInput) (OK, error) {
	return c.revoke(ctx, "", in.ID)
}
