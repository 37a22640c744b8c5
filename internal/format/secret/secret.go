// Package secret finds credentials in text by their shape or by what stands before
// them. A password in plain prose has neither, and gets through.
//
// [Mask] hides all that may be a secret. [Credentials] reports only what looks real.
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

// brandedToken matches the tokens that their issuers make recognisable.
var brandedToken = sync.OnceValue(func() *regexp.Regexp {
	anywhere := []string{
		`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|$)`,
		`hooks\.slack\.com/services/[\w/]{20,}`,
		`\d{8,10}:AA[\w-]{30,}`, // Telegram
	}
	atWordStart := []string{
		`(?:sk|xai)-[\w-]{20,}`,       // model providers
		`[sr]k_(?:live|test)_\w{16,}`, // Stripe
		`(?:gh[pousr]|github_pat|npm|hf|gsk|whsec|knack)_\w{20,}`,
		`(?:glpat|xox[a-z]|xapp|pypi)-[\w-]{16,}`,
		`A[KS]IA[A-Z0-9]{16}`,             // AWS
		`AIza[\w-]{30,}`,                  // Google
		`ya29\.[\w.-]{20,}`,               // Google
		`SG\.[\w-]{16,}\.[\w-]{16,}`,      // SendGrid
		`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`, // a JSON Web Token
	}
	return regexp.MustCompile(strings.Join(anywhere, "|") + `|\b(?:` + strings.Join(atWordStart, "|") + `)`)
})

// labelledSecrets each have two groups: what announces a secret, and then the secret.
var labelledSecrets = sync.OnceValue(func() []*regexp.Regexp {
	const (
		label = `(?:pass(?:word|wd|phrase)|\bpass|_pass|pwd|secret|token|api[ _-]?key|` +
			`(?:access|private|account)[ _-]?key|_key|credentials?)(?:[_-]\w+)?`
		// A strong label announces a secret even with only a space after it.
		strongLabel = `(?:\bpassword|\bidentified by|\w[_-](?:token|password|secret|(?:access|api)_key)|` +
			`_authToken|-` + label + `)`
		passwordFlag = `\bcurl\b[^\n]*? (?:-u|--user) ?["']?[^\s:]*:|\bmysql\w*\b[^\n]*? -p|` +
			`\b(?:sshpass|login\b[^\n]*?) -p ?|\bredis-cli\b[^\n]*? -a `
		value = `(\\"[^"\n]*"|"[^"\n]*"|'[^'\n]*'|[^\s"',;&]+)`
	)
	patterns := []string{
		// In a URL, before the host.
		`(://[^\s/:@]*:)([^\s/]+)@`,
		`(https?://)([\w-]{16,})@`,
		// In an HTTP header.
		`(?i)((?:authorization|cookie)\\?["']?\s*[:=]\s*\\?["']?)([^"'\n]+)`,
		`(?i)(\bbearer\s+)([\w.~+/=-]{12,})`,
		// In YAML, in XML, and in a pair of "name" and "value".
		`(?im)(^\s*pass(?:word|phrase): +)(.+)`,
		`(?i)(<\w*` + label + `>)([^<]+)`,
		`(?i)(` + label + `["']?,?\s+"?value"?: *)` + value,
		// In an assignment, or a URL's query.
		`(?i)(` + label + `\\?["']?[ \t]*(?:=>|:=|[:=])[ \t]*|[?&](?:key|sig|signature)=)` + value,
		// In a sentence or a command.
		`(?i)((?:password|passphrase|secret|token|api key) is:? |` + strongLabel + `[ \t]+)` + value,
		`(` + passwordFlag + `)` + value,
	}

	compiled := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		compiled[i] = regexp.MustCompile(pattern)
	}
	return compiled
})

// variableReference matches a variable that stands in a secret's place, such as "Bearer $TOKEN".
var variableReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^["']?(?:\w+ )?\$\{?[A-Z_]+\}?["']?$`)
})

// secretName matches the names of environment variables that hold secrets.
var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)PASS|SECRET|TOKEN|KEY$|CREDENTIAL`)
})

// environmentSecrets returns the secrets in this process's environment, the longest first.
func environmentSecrets() []string {
	const shortest = 8

	var values []string
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		isPath := strings.HasPrefix(value, "/")
		if len(value) >= shortest && !isPath && secretName().MatchString(name) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return values
}

// Count returns how many things in s are almost surely secrets.
func Count(s string) int {
	n := len(brandedToken().FindAllStringIndex(s, -1))
	for _, value := range environmentSecrets() {
		n += strings.Count(s, value)
	}
	return n
}

// Mask replaces all that may be a secret. A variable's name in a secret's place is kept.
func Mask(s string) string {
	for _, value := range environmentSecrets() {
		s = strings.ReplaceAll(s, value, Masked)
	}

	s = strings.ReplaceAll(s, "\\\n", " ") // a command that is continued on the next line is read as one line
	s = brandedToken().ReplaceAllString(s, Masked)
	for _, pattern := range labelledSecrets() {
		s = pattern.ReplaceAllStringFunc(s, func(match string) string {
			return maskValue(pattern, match)
		})
	}
	return s
}

// maskValue masks the second group in a match of one of the labelledSecrets.
func maskValue(pattern *regexp.Regexp, match string) string {
	groups := pattern.FindStringSubmatchIndex(match)
	if groups == nil { // the match depended on the text around it
		return Masked
	}

	start, end := groups[4], groups[5]
	if variableReference().MatchString(match[start:end]) {
		return match
	}
	return match[:start] + Masked + match[end:]
}
