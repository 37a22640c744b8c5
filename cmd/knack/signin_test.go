//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/knack/knack/internal/testkit"
)

func TestSigningInWithOpenIDConnect(t *testing.T) {
	t.Parallel()
	signingInWithOpenIDConnect(t, nil)
}

func TestHalfOfOpenIDConnectIsRefused(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{
		"oidc: {issuer: 'https://127.0.0.1:1', admins: [groups=a]}",
		"oidc: {issuer: 'https://127.0.0.1:1', client_id: knack}",
		"oidc: {issuer: 'https://127.0.0.1:1', client_id: knack, owners: [groups=a]}",
	} {
		home := testkit.Dir(t, testkit.Files{".knack/config.yaml": settings})
		testkit.WantText(t, refusedStart(t, home), "oidc.")
	}
}

// signingInWithOpenIDConnect begins each sign-in on one gateway, and ends it on another with the same database.
func signingInWithOpenIDConnect(t *testing.T, env []string) {
	provider, err := mockoidc.Run()
	testkit.Must(t, err)
	defer provider.Server.Close()

	const settings = `oidc:
  issuer: %s
  client_id: %q
  scopes: profile email groups
  admins: [%s]
  owners: [ops:groups=ops-team]
`
	home := t.TempDir()
	env = append(env, "KNACK_OIDC_CLIENT_SECRET="+provider.ClientSecret)
	start := func(admins string) *replica {
		written := fmt.Sprintf(settings, provider.Issuer(), provider.ClientID, admins)
		testkit.Write(t, home, testkit.Files{".knack/config.yaml": written})
		return serve(t, home, env)
	}
	first := start("groups=platform, email=boss@example.org")
	second := start("groups=platform, email=boss@example.org")
	first.admin("PUT /api/admin/agents/ops", 200)

	// begin returns a browser that the provider has answered, and the page that it is being sent back to.
	begin := func(user mockoidc.MockUser, alter func(url.Values)) (*visitor, string) {
		provider.QueueUser(&user)
		v := newVisitor(first)
		v.sees(401, "/console/", "", "/console/oidc/start?back=")

		var back string
		v.client.CheckRedirect = func(req *http.Request, _ []*http.Request) error {
			if req.URL.Path == "/console/oidc/callback" {
				back = req.URL.RequestURI()
				return http.ErrUseLastResponse
			}
			query := req.URL.Query()
			if alter != nil {
				alter(query)
			}
			req.URL.RawQuery = query.Encode()
			return nil
		}
		v.sees(302, "/console/oidc/start?back=/console/agents/ops/settings", "")
		v.client.CheckRedirect = nil
		v.replica = second
		return v, back
	}
	ana := mockoidc.MockUser{Subject: "1", Email: "ana@example.org", EmailVerified: true, Groups: []string{"platform"}}

	admin, back := begin(ana, nil)
	newVisitor(second).sees(401, back, "") // a browser that did not begin this sign-in
	admin.sees(200, back, "", "New token")
	admin.sees(200, "/console/agents/ops/tokens", admin.csrf+"role=agent&expires=90d", "knack_")
	first.admin("GET /api/admin/audit", 200, `"actor":"admin:oidc:ana@example.org","action":"issue-token"`)
	admin.sees(401, back, "")

	owner, back := begin(mockoidc.MockUser{Subject: "2", Groups: []string{"design", "ops-team"}}, nil)
	if strings.Contains(owner.sees(200, back, ""), "New token") {
		t.Error("an owner has an admin's page")
	}
	owner.sees(403, "/console/agents/default/", "")

	for _, unmapped := range []mockoidc.MockUser{
		{Subject: "3", Email: "eve@example.org", EmailVerified: true, Groups: []string{"platform-guests"}},
		{Subject: "4", Email: "boss@example.org"},
	} {
		v, back := begin(unmapped, nil)
		v.sees(403, back, "")
		v.sees(401, "/console/", "")
	}

	for _, parameter := range []string{"state", "nonce", "code_challenge"} {
		v, back := begin(ana, func(query url.Values) { query.Set(parameter, strings.Repeat("a", 43)) })
		v.sees(401, back, "")
		v.sees(401, "/console/", "")
	}

	// A session ends with its rule. The cookie's name has the port, so it is carried over by hand.
	third := start("email=boss@example.org")
	for v, status := range map[*visitor]int{admin: 401, owner: 200} {
		from, _ := url.Parse(second.url + "/console/")
		to, _ := url.Parse(third.url)
		cookie := "knack-session" + to.Port() + "=" + v.client.Jar.Cookies(from)[0].Value
		newVisitor(third).header(status, "/console/agents/ops/", "", "Cookie", cookie)
	}
}
