package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/shelf/registry"
	"github.com/knack/knack/internal/storage/store"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

// A token is 260 random bits, so a plain hash of it is as good as a slow one.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func newSecret() string { return "knack_" + strings.ToLower(rand.Text()+rand.Text()) }

// minTokenLength is the fewest characters that a token can have. Behind a proxy, only a token's
// length stops guessing.
const minTokenLength = 20

// ErrShortToken is a KNACK_ADMIN_TOKEN that could be guessed.
var ErrShortToken = fmt.Errorf("KNACK_ADMIN_TOKEN has under %d characters, so it could be guessed; "+
	"set it to the output of 'openssl rand -hex 32', or unset it", minTokenLength)

func isShort(secret string) bool { return utf8.RuneCountInString(secret) < minTokenLength }

// CheckAdminToken refuses a secret that is too short. It may be "", for none.
func CheckAdminToken(secret string) error {
	if secret != "" && isShort(secret) {
		return ErrShortToken
	}
	return nil
}

// Identify returns the caller whose token a secret is. Only its hash meets what is stored, so
// timing says nothing of any token. A short secret is nobody's, though the first release stored any.
func Identify(state *registry.State, secret string) (Caller, bool) {
	if isShort(secret) {
		return Caller{}, false
	}
	return holder(state, hashOf(secret))
}

func holder(state *registry.State, hash string) (Caller, bool) {
	t := state.Tokens[hash]
	role := Role(slices.Index(roleNames, t.Role))
	return Caller{role, t.Agent, t.Role + ":" + t.ID}, role >= 0 && subtle.ConstantTimeCompare([]byte(hash), []byte(t.Hash)) == 1
}

// firstAdmin is the ID of the token that a gateway starts with.
const firstAdmin = "first"

// EnsureAdmin makes a secret the first admin token, unless that secret was revoked, which gives
// [store.ErrRevoked]. Given none, it makes one if there is no admin token at all, and returns it;
// of replicas that start together, only one does.
func (s *Service) EnsureAdmin(ctx context.Context, secret string) (made string, err error) {
	if err := CheckAdminToken(secret); err != nil {
		return "", err
	}
	g, err := s.App.Gate(ctx)
	if err != nil {
		return "", err
	}

	given := secret != ""
	if !given {
		state, err := s.App.Registry.Now(ctx)
		if err != nil {
			return "", err
		}
		for _, token := range state.Tokens {
			if token.Role == Admin.String() {
				return "", nil
			}
		}
		made = newSecret()
		secret = made
	}

	token := store.Token{ID: firstAdmin, Hash: hashOf(secret), Role: Admin.String(), Created: time.Now()}
	put, err := g.SetFirstToken(ctx, token, given)
	if err != nil || !put {
		return "", err
	}
	return made, nil
}

// An Issued is a new token. Its secret is shown this once.
type Issued struct {
	store.Token
	Secret string `json:"token"`
}

func (c *Call) issue(ctx context.Context, role, agent string) (Issued, error) {
	t := Issued{store.Token{ID: strings.ToLower(rand.Text()[:10]), Role: role, Agent: agent, Created: time.Now().UTC().Truncate(time.Millisecond)}, newSecret()}
	t.Hash = hashOf(t.Secret)

	g, err := c.App.Gate(ctx)
	if err != nil {
		return Issued{}, err
	}
	return t, g.IssueToken(ctx, c.Caller.Actor(), t.Token)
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
	return pageRanked(c, p, own)
}

func (c *Call) revoke(ctx context.Context, agent, id string) (OK, error) {
	g, err := c.App.Gate(ctx)
	if err != nil {
		return OK{}, err
	}
	revoked, err := g.RevokeToken(ctx, c.Caller.Actor(), agent, text.Line(id))
	if err == nil && !revoked {
		err = Errorf(http.StatusNotFound, "there is no such token as %.40q; 'knack agent token ID --list' shows their IDs", id)
	}
	return OK{true}, err
}

// An IssueInput asks for a token.
type IssueInput struct {
	Scoped
	Body TokenRole
}

// A TokenRole is its body.
type TokenRole struct {
	Role string `json:"role" enum:"owner,agent"`
}

// A TokenInput names an admin's token.
type TokenInput struct {
	ID string `path:"tokenId"`
}

// An AgentTokenInput names one of an agent's.
type AgentTokenInput struct {
	Scoped
	TokenInput
}

// The routes of tokens.
var (
	IssueToken = define(&Route[IssueInput, Issued]{
		ID:      "issue-token",
		Method:  "POST",
		Path:    "/api/admin/agents/{agentId}/tokens",
		Role:    Admin,
		Summary: "Make a token for an agent, or for its owner",
		Handle: func(ctx context.Context, c *Call, in *IssueInput) (Issued, error) {
			if in.Body.Role != Owner.String() && in.Body.Role != Agent.String() {
				return Issued{}, fault.Invalidf("role is owner or agent")
			}
			if state, err := c.App.Registry.Now(ctx); err != nil {
				return Issued{}, err
			} else if !slices.Contains(fleet.AgentIDs(state), c.Agent) {
				return Issued{}, noAgent(c.Agent)
			}
			return c.issue(ctx, in.Body.Role, c.Agent)
		},
	})
	ListTokens = define(&Route[ScopedList, []store.Token]{
		ID:      "list-tokens",
		Method:  "GET",
		Path:    "/api/admin/agents/{agentId}/tokens",
		Role:    Admin,
		Summary: "List an agent's tokens",
		Handle: func(ctx context.Context, c *Call, in *ScopedList) ([]store.Token, error) {
			return c.tokens(ctx, c.Agent, in.Paging)
		},
	})
	RevokeToken = define(&Route[AgentTokenInput, OK]{
		ID:      "revoke-token",
		Method:  "DELETE",
		Path:    "/api/admin/agents/{agentId}/tokens/{tokenId}",
		Role:    Admin,
		Summary: "Revoke one",
		Handle: func(ctx context.Context, c *Call, in *AgentTokenInput) (OK, error) {
			return c.revoke(ctx, c.Agent, in.ID)
		},
	})

	IssueAdminToken = define(&Route[struct{}, Issued]{
		ID:      "issue-admin-token",
		Method:  "POST",
		Path:    "/api/admin/tokens",
		Role:    Admin,
		Summary: "Make another admin token",
		Handle: func(ctx context.Context, c *Call, _ *struct{}) (Issued, error) {
			return c.issue(ctx, Admin.String(), "")
		},
	})
	ListAdminTokens = define(&Route[Paging, []store.Token]{
		ID:      "list-admin-tokens",
		Method:  "GET",
		Path:    "/api/admin/tokens",
		Role:    Admin,
		Summary: "List admin tokens",
		Handle: func(ctx context.Context, c *Call, in *Paging) ([]store.Token, error) {
			return c.tokens(ctx, "", *in)
		},
	})
	RevokeAdminToken = define(&Route[TokenInput, OK]{
		ID:      "revoke-admin-token",
		Method:  "DELETE",
		Path:    "/api/admin/tokens/{tokenId}",
		Role:    Admin,
		Summary: "Revoke one",
		Handle:  func(ctx context.Context, c *Call, in *TokenInput) (OK, error) { return c.revoke(ctx, "", in.ID) },
	})
)

// Audit pages by ID, 100 at a time unless asked otherwise.
var Audit = define(&Route[Paging, []store.Event]{
	ID:      "list-audit",
	Method:  "GET",
	Path:    "/api/admin/audit",
	Role:    Admin,
	Summary: "List who changed what, the latest first",
	Handle: func(ctx context.Context, c *Call, in *Paging) ([]store.Event, error) {
		db, err := c.App.Peek(ctx)
		if err != nil {
			return nil, err
		}

		const usual, most = 100, 10_000
		in.Limit = min(cmp.Or(in.Limit, usual), most)
		return pageTable(c, *in, table[store.Event]{
			read:  func(r store.Range) ([]store.Event, error) { return db.Events(ctx, r) },
			count: func() (int, error) { return db.CountEvents(ctx) },
			id:    func(e store.Event) int64 { return e.ID },
		})
	},
})
