//go:build unix

package main

import (
	"strings"
	"testing"
	"time"

	"github.com/knack/knack/internal/testkit"
)

type listedToken struct {
	ID, Token, Label                 string
	CreatedAt, ExpiresAt, LastUsedAt time.Time
}

func TestTokensExpireAndShowTheirUse(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	r := serve(t, home, nil)
	tokensExpire(t, r, r)

	r.knack(adminToken, 2, "agent", "token", "--admin", "--expires", "")
	r.knack(adminToken, 2, "agent", "token", "--admin", "--expires", "90")
	r.admin(`POST /api/admin/tokens {"expires":"-1d"}`, 400)

	secret := r.knack(adminToken, 0, "agent", "token", "--admin", "--label", "deploy job", "--expires", "90d")
	secret = strings.Fields(secret[strings.Index(secret, "knack_"):])[0]
	newest := func() listedToken {
		all := parse[[]listedToken](t, mustRun(t, home, "agent", "token", "--admin", "--list", "--json"))
		return all[len(all)-1]
	}
	if token := newest(); !token.LastUsedAt.IsZero() || token.ExpiresAt.Sub(token.CreatedAt) != 90*24*time.Hour {
		t.Errorf("a new token is %+v", token)
	}

	r.as(secret, "PUT /api/admin/agents/web", 200)
	r.admin("GET /api/admin/audit", 200, `"actor":"admin:`+newest().ID+` (deploy job)","action":"put-agent"`)
	r.stop()
	if token := newest(); token.LastUsedAt.IsZero() {
		t.Errorf("the use is not stored: %+v", token)
	}
}

// tokensExpire has one replica issue a token, and another serve its requests and its session.
func tokensExpire(t *testing.T, issuer, other *replica) {
	issuer.admin("PUT /api/admin/agents/ops", 200)
	answer := issuer.admin(`POST /api/admin/agents/ops/tokens {"role":"owner","expires":"3s"}`, 200)
	token := parse[listedToken](t, answer)

	other.as(token.Token, "GET /api/agents/~/index", 200)
	owner := newVisitor(other)
	owner.sees(200, "/console/sign-in", "token="+token.Token)
	listed := parse[[]listedToken](t, other.admin("GET /api/admin/agents/ops/tokens", 200))
	if listed[len(listed)-1].LastUsedAt.IsZero() {
		t.Errorf("the use is not shown: %+v", listed)
	}

	time.Sleep(time.Until(token.ExpiresAt))
	for _, r := range []*replica{issuer, other} {
		r.as(token.Token, "GET /api/agents/~/index", 401, `"code":"unauthorized"`)
	}
	owner.sees(401, "/console/agents/ops/", "")
	newVisitor(other).sees(401, "/console/sign-in", "token="+token.Token)

	admin := newVisitor(other)
	admin.sees(200, "/console/sign-in", "token="+adminToken)
	testkit.WantText(t, admin.sees(200, "/console/agents/ops/settings", ""), ">expired<", "Last used")
}
