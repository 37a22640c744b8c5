//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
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
	secret = regexp.MustCompile(`knack_\w+`).FindString(secret)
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

// useBriefToken has one replica issue a token, with which a browser signs in to another, and a stream is opened
// there. On a slow machine the token may expire first, and then it tries a longer one.
func useBriefToken(t *testing.T, issuer, other *replica) (listedToken, *visitor, *http.Response) {
	for seconds := 2; ; seconds *= 3 {
		request := fmt.Sprintf(`POST /api/admin/agents/ops/tokens {"role":"owner","expires":"%ds"}`, seconds)
		token := parse[listedToken](t, issuer.admin(request, 200))

		owner := newVisitor(other)
		page, err := owner.client.PostForm(other.url+"/console/sign-in", url.Values{"token": {token.Token}})
		testkit.Must(t, err)
		page.Body.Close()

		req, _ := http.NewRequest(http.MethodGet, other.url+"/mcp", nil)
		req.Header.Set("Authorization", "Bearer "+token.Token)
		req.Header.Set("Accept", "text/event-stream")
		stream, err := http.DefaultClient.Do(req)
		testkit.Must(t, err)

		if page.StatusCode == http.StatusOK && stream.StatusCode == http.StatusOK {
			return token, owner, stream
		}
		stream.Body.Close()
		if time.Now().Before(token.ExpiresAt) {
			t.Fatalf("the token got %s and %s", page.Status, stream.Status)
		}
	}
}

func tokensExpire(t *testing.T, issuer, other *replica) {
	issuer.admin("PUT /api/admin/agents/ops", 200)
	token, owner, stream := useBriefToken(t, issuer, other)
	defer stream.Body.Close()
	listed := parse[[]listedToken](t, other.admin("GET /api/admin/agents/ops/tokens", 200))
	if listed[len(listed)-1].LastUsedAt.IsZero() {
		t.Errorf("the use is not shown: %+v", listed)
	}

	_, _ = io.Copy(io.Discard, stream.Body) // however the stream ends, it must end
	for _, r := range []*replica{issuer, other} {
		r.as(token.Token, "GET /api/agents/~/index", 401, `"code":"unauthorized"`)
	}
	owner.sees(401, "/console/agents/ops/", "")
	newVisitor(other).sees(401, "/console/sign-in", "token="+token.Token)

	admin := newVisitor(other)
	admin.sees(200, "/console/sign-in", "token="+adminToken)
	testkit.WantText(t, admin.sees(200, "/console/agents/ops/settings", ""), ">expired<", "Last used")
}
