package gate

import (
	"context"
	"slices"
	"time"

	"github.com/knack/knack/internal/storage/store"
)

// IssueToken stores a new token.
func (g *Gate) IssueToken(ctx context.Context, actor Actor, token store.Token) error {
	err := requireAdmin(actor, "issue a token")
	if err != nil {
		return err
	}
	detail := token.Role + ":" + token.ID + " " + token.Agent
	if token.Label != "" {
		detail += " (" + token.Label + ")"
	}
	if !token.Expires.IsZero() {
		detail += ", until " + token.Expires.UTC().Format(time.RFC3339)
	}
	_, err = g.audited(ctx, actor, "issue-token", detail).PutToken(ctx, token, false)
	return err
}

// SetFirstToken stores the admin token that a gateway starts with, and reports whether it did. A token
// from the environment replaces the stored one, unless its secret was revoked. A generated one never does.
func (g *Gate) SetFirstToken(ctx context.Context, token store.Token, fromEnvironment bool) (bool, error) {
	const action = "issue-admin-token"

	if !fromEnvironment {
		return g.audited(ctx, Server(), action, token.ID+", generated").PutToken(ctx, token, false)
	}

	detail := token.ID + ", from KNACK_ADMIN_TOKEN"
	err := g.store.RevokeIfForgotten(ctx, token, store.Event{Action: action, Detail: detail})
	if err != nil {
		return false, err
	}
	return g.audited(ctx, Server(), action, detail).PutToken(ctx, token, true)
}

// RevokeToken takes the token's agent, which is "" for an admin's, and reports whether there was such a token.
func (g *Gate) RevokeToken(ctx context.Context, actor Actor, agent, id string) (bool, error) {
	err := requireAdmin(actor, "revoke a token")
	if err != nil {
		return false, err
	}
	tokens, err := g.store.Tokens(ctx)
	if err != nil {
		return false, err
	}

	detail := id + " " + agent
	i := slices.IndexFunc(tokens, func(token store.Token) bool { return token.ID == id })
	if i >= 0 && tokens[i].Label != "" {
		detail += " (" + tokens[i].Label + ")"
	}
	return g.audited(ctx, actor, "revoke-token", detail).RevokeToken(ctx, agent, id)
}
