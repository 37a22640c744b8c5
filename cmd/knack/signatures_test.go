//go:build unix

package main

import (
	"crypto/elliptic"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/internal/testkit/browser"
)

// signWithNewKey signs the skill in a home's source/deploy, and returns the public key.
func signWithNewKey(t *testing.T, home string) string {
	t.Helper()
	key := testkit.NewKey(t, elliptic.P256())
	cmd := command(home, "knack", "sign", "source/deploy", "--key", "-")
	cmd.Stdin = strings.NewReader(key.Private)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return key.Public
}

// alteredSource returns a home whose source/deploy has a file that was added after it was signed.
func alteredSource(t *testing.T) string {
	home := testkit.Dir(t, testkit.Files{"source/deploy/SKILL.md": testkit.Skill("deploy", "Deploy the site.")})
	signWithNewKey(t, home)
	testkit.Write(t, home, testkit.Files{"source/deploy/extra.md": "Added."})
	return home
}

func TestSignaturesOverHTTP(t *testing.T) {
	t.Parallel()
	home := alteredSource(t)
	r := serve(t, home, nil)
	const installed = "POST /api/agents/ops/installed/"
	add := fmt.Sprintf(installed+`add {"global":true,"skills":[%q]`, filepath.Join(home, "source", "deploy"))

	r.admin(add+`,"force":true}`, 200, `"status":"refused"`)
	r.admin(add+`,"ask":true}`, 200, `"topic":"signature"`, `"added":["extra.md"]`)
	r.admin(add+`,"yes":true}`, 200, `"status":"installed"`)

	public := signWithNewKey(t, home)
	verify := fmt.Sprintf(installed+`verify-signers {"signers":[%q]}`, public)
	r.admin(verify, 200, `"status":"unverified"`)

	type refusal struct{ Skills []struct{ NewSigner string } }
	refused := parse[refusal](t, r.admin(installed+`update {"yes":true,"force":true}`, 200, `"status":"refused"`))
	r.admin(fmt.Sprintf(installed+`update {"acceptSigner":%q}`, refused.Skills[0].NewSigner), 200, `"status":"updated"`)
	r.admin(verify, 200, `"status":"verified"`)
}

func TestSignaturesInTheConsole(t *testing.T) {
	t.Parallel()
	tab := browser.Open(t)
	home := alteredSource(t)
	c := tour{Tab: tab, replica: serve(t, home, nil), t: t}
	c.signInAs(adminToken)

	c.open("default/install")
	c.Type("#source", filepath.Join(home, "source", "deploy"))
	c.Follow("#scan")
	c.Sees("Added since: extra.md", "Install despite the signature")
	c.isBelowTriggers("#install")
	c.Follow("#install")

	signWithNewKey(t, home)
	c.open("default/inbox/updates")
	c.Sees("The signer has changed")
	c.Follow("button.danger")
	c.admin("GET /api/agents/default/updates", 200, `"newSigner"`)

	c.open("default/inbox/updates")
	c.Click("[name=accept-signer]")
	c.Follow("button.danger")
	c.Sees("deploy is updated")
}
