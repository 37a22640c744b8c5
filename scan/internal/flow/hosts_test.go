package flow

import "testing"

func TestHost(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:pw@API.example.invalid:8443/a?b": "api.example.invalid",
		"me@example.invalid:app/":                    "example.invalid",
		"example.invalid.**":                         "example.invalid",
		"http://[2001:db8::1]:80/":                   "2001:db8::1",
		"localhost:3000":                             "localhost",
		"https://" + unknown + ".example.invalid":    "",
		".env": "",
		"word": "",
	} {
		if got := Host(address); got != want {
			t.Errorf("Host(%q) = %q, want %q", address, got, want)
		}
	}
}

func TestIsAnonymousHost(t *testing.T) {
	for host, want := range map[string]bool{
		"203.0.113.7":     true,
		"example.onion":   true,
		"10.0.0.1":        false,
		"example.invalid": false,
		"":                false,
	} {
		if got := isAnonymousHost(host); got != want {
			t.Errorf("isAnonymousHost(%q) = %v, want %v", host, got, want)
		}
	}
}

func TestAKeyBelongsOnlyToItsOwnersDomains(t *testing.T) {
	for host, wantForeign := range map[string]bool{
		"github.com":                 false,
		"api.github.com":             false,
		"":                           false,
		"notgithub.com":              true,
		"github.com.example.invalid": true,
	} {
		if got := keyOwners["GH_TOKEN"].foreignTo(host); got != wantForeign {
			t.Errorf("foreignTo(%q) = %v, want %v", host, got, wantForeign)
		}
	}
}
