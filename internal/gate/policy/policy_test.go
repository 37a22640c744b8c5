package policy

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/knack/knack/internal/testkit"
	"github.com/knack/knack/scan"
)

func parsed(t *testing.T, contents ...string) Set {
	t.Helper()
	var set Set
	for _, content := range contents {
		p, err := Parse([]byte(content), "/project/knack.yaml", "/home/me")
		testkit.Must(t, err)
		set = append(set, p)
	}
	return set
}

func ruleOf(err error) string {
	if violation, ok := errors.AsType[*Violation](err); ok {
		return violation.Rule
	}
	return ""
}

func TestPatterns(t *testing.T) {
	tests := []struct {
		pattern, location, folder string
		admitted, denied          bool
	}{
		{"acme/*", "https://github.com/acme/skills", "pdf", true, true},
		{"acme/*", "git@github.com:ACME/skills.git", "", true, true},
		{"acme/*", "ssh://git@ssh.github.com:443/acme/skills", "", true, true},
		{"acme/*", "https://raw.githubusercontent.com/acme/skills/main/a.md", "", true, true},
		{"acme/*", "https://GitHub.com./acme/skills/", "", true, true},
		{"acme/*", "https://github.com/acme-labs/skills", "", false, false},
		{"acme/*", "https://github.com.example/acme/skills", "", false, false},
		{"acme/*", "https://github.com@other.example/acme/skills", "", false, false},
		{"acme/*", "https://github.com/acme/../other/skills", "", false, true},
		{"acme/*", "https://github.com/other/%252e%252e/acme/skills", "", false, true},
		{"acme/skills", "https://github.com/acme/skills-2", "", false, false},
		{"acme/skills/pdf", "https://github.com/acme/skills", "pdf", true, true},
		{"acme/skills/pdf", "https://github.com/acme/skills", "docx", false, false},
		{"acme/skills/pdf", "https://github.com/acme/skills/archive/main.zip", "", false, true},
		{"*.example.com", "https://git.example.com/a/b", "", true, true},
		{"*.example.com", "https://other.example/git.example.com", "", false, false},
		{"git.example.com:8443", "https://git.example.com/a", "", false, false},
		{"https://git.example.com", "http://git.example.com/a", "", false, true},
		{"git.example.com/**/skills", "https://git.example.com/a/b/skills.git", "", true, true},
		{"http://*", "http://git.example.com/a", "", true, true},
		{"http://*", "https://git.example.com/a", "", false, false},
		{"@acme/*", "@acme/pdf", "", true, true},
		{"./vendor", "/project/vendor/pdf", "", true, true},
		{"./vendor", "file:///project/vendor", "pdf", true, true},
		{"./vendor", "/project/vendor/../other", "", false, false},
		{"~/skills", "/home/me/skills/pdf", "", true, true},
		{"*", "https://git.example.com/a", "", true, true},
		{"*", "", "", false, false},
	}
	for _, test := range tests {
		address := AddressOf(test.location, test.folder)
		allow := parsed(t, "sources: {allow: ['"+test.pattern+"']}").CheckSource(address)
		deny := parsed(t, "sources: {deny: ['"+test.pattern+"']}").CheckSource(address)
		if (allow == nil) != test.admitted || (ruleOf(deny) == RuleDeny) != test.denied {
			t.Errorf("%+v: as allow %v, as deny %v", test, allow, deny)
		}
	}
}

func TestPoliciesOnlyTighten(t *testing.T) {
	set := parsed(t,
		"sources: {allow: [acme/*, partner/*], deny: [acme/old]}\nscan: {fail_on: caution}",
		"sources: {allow: [acme/*, other/*]}\nscan: {fail_on: danger}")

	rules := map[string]string{"acme/new": "", "acme/old": RuleDeny, "partner/a": RuleAllow, "other/a": RuleAllow}
	for repository, want := range rules {
		if got := ruleOf(set.CheckSource(AddressOf("https://github.com/"+repository, ""))); got != want {
			t.Errorf("%s: refused by %q, want %q", repository, got, want)
		}
	}
	if set.CheckVerdict(scan.Clean) != nil || ruleOf(set.CheckVerdict(scan.Caution)) != RuleScan {
		t.Error("the stricter verdict does not decide")
	}
}

func TestASourceWithAnAllowedFolderMayBeFetched(t *testing.T) {
	set := parsed(t, "sources: {allow: [acme/skills/pdf]}")
	whole := AddressOf("https://github.com/acme/skills", "")
	if set.CheckFetch(whole) != nil || set.CheckSource(whole) == nil {
		t.Errorf("fetch: %v; source: %v", set.CheckFetch(whole), set.CheckSource(whole))
	}
}

func TestAMistakeIsRefusedAtItsLine(t *testing.T) {
	lines := map[string]int{
		"source:\n  allow: [a/b]":                  1,
		"sources:\n  alow: [a/b]":                  2,
		"sources:\n  allow:":                       2,
		"sources:\n  deny:\n    - a/b\n    - word": 4,
		"sources:\n  deny: ['a/b#main']":           2,
		"sources:\n  deny: [a/b]\n  deny: [c/d]":   3,
		"scan:\n  fail_on: never":                  2,
		"version: 2\nnew: key":                     1,
		"signers:\n  - sources: [a/b]":             2,
		"taps:\n  bundled: a/b":                    2,
		"taps:\n  My Tap: a/b":                     2,
	}
	for content, line := range lines {
		_, err := Parse([]byte(content), "knack.yaml", "")
		if damaged, ok := errors.AsType[*DamagedError](err); !ok || damaged.Line != line {
			t.Errorf("%q: got %v, want a mistake at line %d", content, err, line)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	set := parsed(t, "\uFEFF# Ours.\r\nsources:\r\n  deny: a/b\r\npublish: {any: thing}\r\n", "", "# Nothing yet.\n")
	if ruleOf(set.CheckSource(AddressOf("https://github.com/a/b", ""))) != RuleDeny {
		t.Error("the rule was lost")
	}
}

func TestAPackageIsHeldToEveryPolicyAboveIt(t *testing.T) {
	top := testkit.Dir(t, testkit.Files{
		"knack.yaml":          "",
		"home/knack.yaml":     "",
		"repo/.git/HEAD":      "",
		"repo/knack.yaml":     "",
		"repo/web/knack.lock": "",
		"repo/web/knack.yaml": "",
	})
	set, err := Places{Home: filepath.Join(top, "home")}.For(filepath.Join(top, "repo", "web"))
	testkit.Must(t, err)

	var folders []string
	for _, p := range set {
		folders = append(folders, filepath.Base(filepath.Dir(p.File)))
	}
	if want := []string{"home", "repo", "web"}; !slices.Equal(folders, want) {
		t.Errorf("got %v, want %v", folders, want)
	}
}
