package api

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/knack/knack/internal/app/config"
)

func TestRulesMatchClaims(t *testing.T) {
	for _, c := range []struct {
		claims, claim, value string
		want                 bool
	}{
		{`{"groups":["a","b"]}`, "groups", "b", true},
		{`{"groups":["ab"]}`, "groups", "a", false},
		{`{"groups":null}`, "groups", "null", false},
		{`{"team":"a"}`, "team", "A", false},
		{`{"staff":true}`, "staff", "true", true},
		{`{"realm_access":{"roles":["a"]}}`, "realm_access.roles", "a", true},
		{`{"https://example.org/roles":["a"]}`, "https://example.org/roles", "a", true},
		{`{"email":"Kim@example.org","email_verified":true}`, "email", "kim@example.org", true},
		{`{"email":"kim@example.org","email_verified":"true"}`, "email", "kim@example.org", true},
		{`{"email":"\u212aim@example.org","email_verified":true}`, "email", "kim@example.org", false},
		{`{"email":"kim@example.org"}`, "email", "kim@example.org", false},
	} {
		var claims Claims
		if err := json.Unmarshal([]byte(c.claims), &claims); err != nil {
			t.Fatal(err)
		}
		if got := claims.match(config.RoleRule{Claim: c.claim, Value: c.value}); got != c.want {
			t.Errorf("%s=%s in %s: got %v", c.claim, c.value, c.claims, got)
		}
	}
}

func TestLifetimes(t *testing.T) {
	valid := map[string]time.Duration{
		"": 0, "never": 0, "30s": 30 * time.Second, "90d": 90 * 24 * time.Hour, "1h30m": 90 * time.Minute,
	}
	for given, want := range valid {
		if got, err := ParseLifetime(given); got != want || err != nil {
			t.Errorf("%q: got %v, %v", given, got, err)
		}
	}
	for _, given := range []string{" ", "0s", "90", "-1d", "1.5h", "5ms", "101y", "9999999999d", "100y1s"} {
		if got, err := ParseLifetime(given); err == nil {
			t.Errorf("%q: got %v", given, got)
		}
	}
}
