package store

import (
	"context"
	"time"
)

// A Grant raises the trust in one content of a skill.
type Grant struct {
	// Agent is the only agent for which the grant counts. It is "" if the grant counts for all.
	Agent  string
	Name   string
	Digest string
	Trust  string
	Tree   string // the ID of the content's archive
}

// Grants returns every grant, the latest first.
func (s *Store) Grants(ctx context.Context) ([]Grant, error) {
	const query = `SELECT agent, name, digest, trust, tree FROM (
		SELECT '' AS agent, name, digest, trust, tree, at FROM grants
		UNION ALL
		SELECT agent, name, digest, 'reviewed', tree, at FROM agent_grants) AS all_grants
		ORDER BY at DESC`
	fields := func(g *Grant) []any { return []any{&g.Agent, &g.Name, &g.Digest, &g.Trust, &g.Tree} }
	return rows(ctx, s, fields, query)
}

// IsWaived reports whether an admin has accepted a tree although its scan said danger.
func (s *Store) IsWaived(ctx context.Context, tree string) (bool, error) {
	found, err := rows(ctx, s, oneText, `SELECT tree FROM waivers WHERE tree = $1`, tree)
	return len(found) > 0, err
}

// grant stores grants, each in place of any for the same content.
func (t *transaction) grant(at time.Time, grants []Grant) {
	const forAll = `INSERT INTO grants (name, digest, trust, tree, at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (name, digest) DO UPDATE SET trust = excluded.trust, tree = excluded.tree, at = excluded.at`
	const forAgent = `INSERT INTO agent_grants (agent, name, digest, tree, at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (agent, name, digest) DO UPDATE SET tree = excluded.tree, at = excluded.at`

	for _, g := range grants {
		t.revise(TopicGrants, "")
		if g.Agent == "" {
			t.exec(forAll, g.Name, g.Digest, g.Trust, g.Tree, at.UnixMilli())
		} else {
			t.exec(forAgent, g.Agent, g.Name, g.Digest, g.Tree, at.UnixMilli())
		}
	}
}

// RevokeGrants drops the grants of a name that are for one agent, or for "" all its grants.
func (w Writer) RevokeGrants(ctx context.Context, agent, name string) error {
	return w.change(ctx, func(tx *transaction) {
		tx.revise(TopicGrants, "")
		tx.exec(`DELETE FROM agent_grants WHERE name = $1 AND ($2 = '' OR agent = $2)`, name, agent)
		if agent == "" {
			tx.exec(`DELETE FROM grants WHERE name = $1`, name)
		}
	})
}

// RevokeGrant drops one grant, which is for an agent or for "" all, and reports whether it was there.
func (w Writer) RevokeGrant(ctx context.Context, g Grant) (revoked bool, err error) {
	err = w.write(ctx, func(tx *transaction, _ *Event) bool {
		tx.revise(TopicGrants, "")
		if g.Agent == "" {
			const forAll = `DELETE FROM grants WHERE name = $1 AND digest = $2 AND trust = $3`
			revoked = tx.exec(forAll, g.Name, g.Digest, g.Trust) > 0
		} else {
			const forAgent = `DELETE FROM agent_grants WHERE name = $1 AND digest = $2 AND agent = $3`
			revoked = tx.exec(forAgent, g.Name, g.Digest, g.Agent) > 0
		}
		return revoked
	})
	return revoked, err
}
