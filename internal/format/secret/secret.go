// Package secret finds credentials in text by their shape or by what stands before
// them. A password in plain prose has neither, and gets through.
package secret

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masked stands where a secret was.
const Masked = "[masked]"

// shapes are the tokens that their issuers make recognisable.
var shapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|$)|hooks\.slack\.com/services/[\w/]{20,}|` +
		`\d{8,10}:AA[\w-]{30,}|\b(?:(?:sk|xai)-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|(?:gh[pousr]|github_pat|npm|hf|gsk|whsec|knack)_\w{20,}|` +
		`(?:glpat|xox[a-z]|xapp|pypi)-[\w-]{16,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|` +
		`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)
})

const (
	label = `(?:pass(?:word|wd|phrase)|\bpass|_pass|pwd|secret|token|api[ _-]?key|(?:access|private|account)[ _-]?key|_key|credentials?)(?:[_-]\w+)?`
	// strong is a label that announces a secret even with only a space after it.
	strong = `(?:\bpassword|\bidentified by|\w[_-](?:token|password|secret|(?:access|api)_key)|_authToken|-` + label + `)`
	value  = `(\\"[^"\n]*"|"[^"\n]*"|'[^'\n]*'|[^\s"',;&]+)`
)

// settings each match what announces a secret, and then the secret.
var settings = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, pattern := range []string{
		`(://[^\s/:@]*:)([^\s/]+)@`, `(https?://)([\w-]{16,})@`,
		`(?i)((?:authorization|cookie)\\?["']?\s*[:=]\s*\\?["']?)([^"'\n]+)`, `(?i)(\bbearer\s+)([\w.~+/=-]{12,})`,
		`(?im)(^\s*pass(?:word|phrase): +)(.+)`, `(?i)(<\w*` + label + `>)([^<]+)`, `(?i)(` + label + `["']?,?\s+"?value"?: *)` + value,
		`(?i)(` + label + `\\?["']?[ \t]*(?:=>|:=|[:=])[ \t]*|[?&](?:key|sig|signature)=)` + value,
		`(?i)((?:password|passphrase|secret|token|api key) is:? |` + strong + `[ \t]+)` + value,
		`(\bcurl\b[^\n]*? (?:-u|--user) ?["']?[^\s:]*:|\bmysql\w*\b[^\n]*? -p|\b(?:sshpass|login\b[^\n]*?) -p ?|\bredis-cli\b[^\n]*? -a )` + value,
	} {
		all = append(all, regexp.MustCompile(pattern))
	}
	return all
})

var secretName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)PASS|SECRET|TOKEN|KEY$|CREDENTIAL`) })

// held returns the secrets in this process's environment, the longest first.
func held() (values []string) {
	const shortest = 8
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= shortest && value[0] != '/' && secretName().MatchString(name) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return values
}

// Count returns how many things in s are almost surely secrets.
func Count(s string) int {
	n := len(shapes().FindAllStringIndex(s, -1))
	for _, value := range held() {
		n += strings.Count(s, value)
	}
	return n
}

// Mask replaces all that may be a secret. A variable's name in its place is kept.
func Mask(s string) string {
	for _, value := range held() {
		s = strings.ReplaceAll(s, value, Masked)
	}
	s = shapes().ReplaceAllString(strings.ReplaceAll(s, "\\\n", " "), Masked) // a continued line is one
	for _, setting := range settings() {
		s = setting.ReplaceAllStringFunc(s, func(found string) string {
			at := setting.FindStringSubmatchIndex(found)
			if at == nil {
				return Masked
			}
			if variable().MatchString(found[at[4]:at[5]]) {
				return found
			}
			return found[:at[4]] + Masked + found[at[5]:]
		})
	}
	return s
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^["']?(?:\w+ )?\$\{?[A-Z_]+\}?["']?$`) })
