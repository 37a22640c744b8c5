package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// AllowMark on a line says that the key on it is meant to be public.
const AllowMark = "knack:public-key"

// A Credential is where a real-looking secret stands. It never holds the value.
type Credential struct {
	Line int
	Kind string // such as "a GitHub token"
}

// A format is one kind of credential. Its pattern's first group is the part that is random in a real one.
type format struct {
	kind    string
	signs   []string // one of these, in lower case, is on any line that matches
	pattern *regexp.Regexp
	// unbranded says that only what stands before the value marks it, so the value must look more random.
	unbranded bool
}

// formats are stricter than the patterns of Mask, since a match here stops a command.
var formats = sync.OnceValue(func() []format {
	branded := func(kind, signs, pattern string) format {
		const start = `(?:^|[^A-Za-z0-9+_-]|\\n|:-)`
		return format{kind: kind, signs: strings.Fields(signs), pattern: regexp.MustCompile(start + pattern)}
	}
	unbranded := func(kind, signs, pattern string) format {
		return format{kind: kind, signs: strings.Fields(signs), pattern: regexp.MustCompile(pattern), unbranded: true}
	}
	const name = `(?:pass(?:word|wd|phrase)|_pass|secret|token|(?:api|access|account|private|secret|auth)[ _-]?key)`

	return []format{
		branded("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
			`(?:gh[pousr]|github_pat)_(\w{30,})`),
		branded("a GitLab token", "glpat-", `glpat-([\w-]{20,})`),
		branded("an AWS access key", "akia asia", `A[KS]IA([A-Z0-9]{16})\b`),
		branded("a Google key", "aiza ya29. gocspx-", `(?:AIza|ya29\.|GOCSPX-)([\w-]{28,})`),
		branded("a Slack token", "xox xapp-", `(?:xox[a-z]|xapp)-(?:\d+-)+([\w-]{16,})`),
		branded("a Slack webhook", "hooks.slack", `hooks\.slack\.com/services/\w+/\w+/(\w{20,})`),
		branded("a Stripe key", "k_live_ k_test_ whsec_",
			`(?:[sr]k_(?:live|test)|whsec)_(\w{20,})`),
		branded("a model provider's key", "sk- xai- gsk_ hf_ nvapi- pplx-",
			`(?:sk-|xai-|gsk_|hf_|nvapi-|pplx-)([\w-]{30,})`),
		branded("a package registry's token", "npm_ pypi- dckr_pat_", `(?:npm_|pypi-|dckr_pat_)([\w-]{27,})`),
		branded("a SendGrid key", "sg.", `SG\.([\w-]{16,}\.[\w-]{16,})`),
		branded("a Telegram token", ":aa", `(?:bot)?\d{8,10}:AA([\w-]{30,})`),
		branded("a knack token", "knack_", `knack_([\w-]{30,})`),
		branded("a signed token", ".eyj", `eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.([\w-]{40,})`),
		unbranded("a password in an address", "@", `://[^\s/:@]*:([^\s/@$<{]{10,})@`),
		unbranded("a bearer token", "bearer", `(?i)\bbearer +([\w.~+/-]{24,})`),
		unbranded("a key or password", "pass secret token key",
			`(?i)`+name+`\\?["']?\s*(?::=|=>|[:=])\s*\\?["']?([\w+/~!@#%^*-]{16,})(?:[^\w(.]|$)`),
	}
})

// keyBlock is the opening of a private key, with any headers, and the first line or two of its content.
var keyBlock = sync.OnceValue(func() *regexp.Regexp {
	const gap = `(?:\s|\\[rn]|["'+,])*`
	const (
		opening = `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----` + gap
		headers = `(?:[\w-]+: [^\n]*\n` + gap + `)*`
		content = `([A-Za-z0-9+/]{60,}` + gap + `[A-Za-z0-9+/]*)`
	)
	return regexp.MustCompile(opening + headers + content)
})

// documented are the beginnings of the keys that their issuers print as examples, or build into emulators.
var documented = []string{
	"4eC39HqLyjWD", "BQokikJOvBiI", "26PHem9AhJZv", // Stripe
	"16C7e42F292c",                                 // GitHub
	"SflKxwRJSMeK", "KMUFsIDTnFmy", "dozjgNryP4J3", // jwt.io
	"Eby8vdM02xNO", "C2y6yDjf5/R+", // Azure's emulators
	"2YotnFZFEjr1", "tGzv3JOkF0XG", "7Fjfp0ZBr1Kt", // RFC 6749
}

var placeholderWords = []string{
	"example", "sample", "your", "xxxx", "00000", "fake", "dummy", "placeholder", "redacted", "changeme",
	"replace", "test", "secret", "password", "token", "...",
}

// Credentials returns the real-looking credentials in a text, at most one to a line.
// Placeholders, names of variables and documented example keys are not among them.
func Credentials(content string) []Credential {
	var found []Credential
	number := 0
	rest := content
	for line := range strings.Lines(content) {
		number++
		kind := kindIn(line, rest)
		if kind != "" && !strings.Contains(line, AllowMark) {
			found = append(found, Credential{Line: number, Kind: kind})
		}
		rest = rest[len(line):]
	}
	return found
}

// kindIn returns the kind of credential that starts on a line, with which rest begins.
func kindIn(line, rest string) string {
	if strings.Contains(line, "PRIVATE KEY") {
		const keyStart = 512
		at := keyBlock().FindStringSubmatchIndex(rest[:min(len(rest), len(line)+keyStart)])
		if at != nil && at[0] < len(line) && !isPlaceholder(rest[at[2]:at[3]]) {
			return "a private key"
		}
	}
	if !mayHoldCredential(line) {
		return ""
	}

	lowered := strings.ToLower(line)
	isOnLine := func(sign string) bool { return strings.Contains(lowered, sign) }
	for _, f := range formats() {
		if !slices.ContainsFunc(f.signs, isOnLine) {
			continue
		}
		for _, match := range f.pattern.FindAllStringSubmatch(line, -1) {
			value := match[1]
			isPublic := strings.Contains(lowered, "publickeytoken="+strings.ToLower(value)) // of a .NET assembly
			if !isPublic && !isPlaceholder(value) && !isWords(value) && (!f.unbranded || isRandom(value)) {
				return f.kind
			}
		}
	}
	return ""
}

// mayHoldCredential spares most lines the patterns. It looks for a long word
// with a digit or a capital after its first character.
func mayHoldCredential(line string) bool {
	const shortest = 16
	length, marks := 0, 0
	for i := range len(line) {
		c := line[i]
		if c <= ' ' || c > '~' || strings.IndexByte("\"'`(),<>[]{}|", c) >= 0 {
			length, marks = 0, 0
			continue
		}
		length++
		if class := classOf(c); class == digit || class == upper {
			marks++
		}
		if length >= shortest && marks >= 3 {
			return true
		}
	}
	return false
}

func isPlaceholder(value string) bool {
	lowered := strings.ToLower(value)
	hasWord := slices.ContainsFunc(placeholderWords, func(word string) bool { return strings.Contains(lowered, word) })
	isDocumented := slices.ContainsFunc(documented, func(start string) bool { return strings.HasPrefix(value, start) })

	// What follows a prefix such as "sk_live_" is judged alone, unless it is too short to tell.
	const telling = 12
	ending := lowered[strings.LastIndexAny(lowered, "-_")+1:]
	return hasWord || isDocumented || isCounting(lowered) || len(ending) >= telling && isCounting(ending)
}

// isCounting reports whether most of a value repeats or counts up, as "abc123def456" and "a1b2c3d4" do.
func isCounting(value string) bool {
	var last [other + 1]byte
	steps := 0
	for i := range len(value) {
		class := classOf(value[i])
		if value[i] == last[class] || value[i] == last[class]+1 {
			steps++
		}
		last[class] = value[i]
	}
	return steps*5 >= len(value)*3
}

// isWords reports whether a value is short words with joiners between them, as a name is.
func isWords(value string) bool {
	const longestWord = 15
	words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_/.", r) })
	isWord := func(word string) bool { return len(word) <= longestWord && changes(word) <= 2 }
	return len(words) > 1 && !slices.ContainsFunc(words, func(word string) bool { return !isWord(word) })
}

// isRandom reports whether a value mixes letters and digits more often than a name does.
func isRandom(value string) bool {
	isAddress := strings.HasPrefix(value, "0x") && len(value) == 42 // of a contract, which is public
	return !isAddress && strings.ContainsAny(value, "0123456789") && changes(value)*10 >= len(value)*3
}

// changes counts where one class of character follows another, apart from a capital that starts a word.
func changes(value string) int {
	count := 0
	for i := 1; i < len(value); i++ {
		before, now := classOf(value[i-1]), classOf(value[i])
		if before != now && (before != upper || now != lower) {
			count++
		}
	}
	return count
}

type class int

const (
	lower class = iota
	upper
	digit
	other
)

func classOf(c byte) class {
	switch {
	case 'a' <= c && c <= 'z':
		return lower
	case 'A' <= c && c <= 'Z':
		return upper
	case '0' <= c && c <= '9':
		return digit
	}
	return other
}
