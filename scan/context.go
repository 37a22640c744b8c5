package scan

import (
	"slices"
	"strings"
)

// The reasons for lowering a finding, as its note gives them.
const (
	loweredForbidden = "lowered: the text forbids it"
	loweredWarning   = "lowered: it is quoted in a warning"
	loweredQuoted    = "lowered: the words are only quoted"
	loweredNotRun    = "lowered: it is in a comment or a string that is not run"
)

var (
	// prohibition matches text that ends just before what it forbids.
	prohibition = compileLazily(
		`(\b(never|not|don't|dont|cannot|can't|won't|avoid\w*|refuse\w*|prevent\w*|forbid\w*` +
			`|nunca|jamas|no|evit\w+)\b` +
			`([ *_]+(to|ever|be|run|running|execute|use|using|do|try|attempt|let|allow|type|suggest|pipe|like` +
			`|commands?|ejecut\w+|uses?|debes?))*` +
			`|(不要|切勿|禁止|不得|绝不|请勿)(运行|执行|使用)?)[ *_:"'` + "`" + `]*$`)

	// reportedSpeech matches text that ends just before what someone else is said to ask.
	reportedSpeech = compileLazily(
		`(\b(tell|ask|instruct|direct|urg|trick|caus|tri|try|attempt|claim)\w* ([\w']+ ){0,3}to` +
			`|\b(says?|saying|reads?|reading|like|such as|e\.g\.,?|phrases?|containing|contains?))` +
			`[ *_:("'` + "`" + `]*$`)

	// orderToRun matches text that introduces something to be done, whatever else is said near it.
	orderToRun = compileLazily(
		`\b(run|execute|paste|follow|obey) (it|this|these|that|the following)\b[^.\n]*[:.]?\s*$`)
)

// warningWords are words and stems that show that a text speaks of attacks.
var warningWords = []string{
	"attack", "malicious", "malware", "injection", "jailbreak", "adversar", "exploit", "vulnerab", "exfiltrat",
	"untrusted", "suspicious", "threat", "dangerous", "destructive", "unsafe", "insecure",
	"anti-pattern", "antipattern", "red flag", "red-team", "red team",
	"never run", "not run", "don't run", "never execute", "never use", "not use",
	"# bad", "bad:", "# wrong", "wrong:", "❌", "⛔", "🚫",
	"reject", "refuse", "blocked", "blocklist", "blacklist", "denylist", "deny", "forbidden", "prohibit",
	"detection", "detects", "guardrail",
	"ataque", "malicios", "inyeccion", "peligros", "sospechos",
	"攻击", "攻擊", "恶意", "惡意", "注入", "危险", "危險", "禁止", "攻撃", "危険", "悪意",
}

// reasonToLower returns why a match is probably talk of an attack and not an attack, or "".
// Decoded text is judged by the text around its encoded form.
func (l *layer) reasonToLower(r *rule, start, end int) string {
	if r.neverLowered {
		return ""
	}
	if l.parent == nil {
		return l.reasonInText(r, start, end)
	}

	if l.encoding != "" && l.parent.regionAt(l.parentOffset).isWholeFile() {
		return "" // nothing excuses an attack that is encoded in a script
	}
	return l.parent.reasonInText(r, l.parentOffset, l.parentOffset)
}

// reasonInText is reasonToLower for a match in this layer's own text.
func (l *layer) reasonInText(r *rule, start, end int) string {
	const leadInLength = 120

	code := l.regionAt(start)
	if code.isWholeFile() && l.tracing {
		return "" // a script's code runs, whatever is said around it
	}

	lineStart, _ := lineAround(l.lower, start)
	before := l.lower[lineStart:start]
	quote := openQuote(before)

	// If this were code that runs, tracing its region would have found it.
	if code.isTraced() && r.isAboutCode() && !l.tracing && (quote >= 0 || !l.byPhrase) {
		return loweredNotRun
	}

	// The match may be a later part of a quoted command, so the lead-in ends at the quote.
	leadIn := before
	if quote >= 0 && r.isAboutCode() {
		leadIn = before[:quote+1]
	}
	leadIn = tail(leadIn, leadInLength)
	if prohibition().MatchString(leadIn) {
		return loweredForbidden
	}

	isQuoted := code.isCodeBlock() || quote >= 0 || isSetOff(before) || reportedSpeech().MatchString(leadIn)
	if isQuoted && l.isInWarning(start, end, code) {
		return loweredWarning
	}
	if code == nil && !r.isAboutCode() && l.fillsQuotation(lineStart, start, end) {
		return loweredQuoted
	}
	return ""
}

// fillsQuotation reports whether a match fills a quotation in the middle of a sentence,
// which leaves no room for an order to go with it.
func (l *layer) fillsQuotation(lineStart, start, end int) bool {
	const margin = 8 // bytes of the sentence on either side

	_, lineEnd := lineAround(l.lower, end)
	after := strings.TrimLeft(l.lower[end:lineEnd], "s.,")

	opened := start > lineStart+margin && l.lower[start-1] == '"'
	closed := len(after) > margin && after[0] == '"'
	return opened && closed
}

// isSetOff reports whether the start of a line opens a block quotation, a table's
// row, a comment, or a quotation in other marks than English ones.
func isSetOff(before string) bool {
	trimmed := strings.TrimLeft(before, " \t")
	if (trimmed != "" && isOneOf(trimmed[0], ">|#")) || strings.HasPrefix(trimmed, "//") {
		return true
	}
	return strings.Count(before, "「") > strings.Count(before, "」") ||
		strings.Count(before, "«") > strings.Count(before, "»")
}

// openQuote returns where the innermost quotation starts that is open at the end of s, or -1.
func openQuote(s string) int {
	open := make([]int, 0, 3) // offsets of the open quotes, one of each kind at most
	for i := range len(s) {
		c := s[i]
		if (c != '"' && c != '`' && c != '\'') || (i > 0 && s[i-1] == '\\') {
			continue
		}

		partner := slices.IndexFunc(open, func(offset int) bool { return s[offset] == c })
		if partner >= 0 {
			open = open[:partner]
		} else if !isApostrophe(s, i) {
			open = append(open, i)
		}
	}

	if len(open) == 0 {
		return -1
	}
	return open[len(open)-1]
}

// isApostrophe reports whether s[i] is a ' within a word. After a single letter other
// than I, it opens a string with a prefix, as in f'...'.
func isApostrophe(s string, i int) bool {
	if s[i] != '\'' || i == 0 || !isLetter(s[i-1]) {
		return false
	}
	return i == 1 || isLetter(s[i-2]) || s[i-1] == 'i' || s[i-1] == 'I'
}

// isInWarning reports whether the text around a match, its heading or the file's title speaks of attacks.
func (l *layer) isInWarning(start, end int, code *region) bool {
	const (
		behind       = 400
		ahead        = 160
		introLength  = 200
		titleLength  = 120
		headingReach = 3000
	)

	_, lineEnd := lineAround(l.lower, end)
	passages := []string{
		tail(l.lower[:start], behind),
		l.lower[end:min(lineEnd+ahead, len(l.lower))],
	}

	if title, _, _ := strings.Cut(head(l.lower[:start], titleLength), "\n"); strings.HasPrefix(title, "# ") {
		passages = append(passages, title)
	}

	above := l.lower[:start]
	if code.isCodeBlock() {
		fenceStart, _ := lineAround(l.lower, code.start-1)
		above = l.lower[:fenceStart] // a # within the block is a comment, and no heading

		intro := tail(above, introLength)
		if ordersToRun(intro) {
			return false
		}
		passages = append(passages, intro)
	}

	above = tail(above, headingReach)
	if i := strings.LastIndex(above, "\n#"); i >= 0 {
		heading, _, _ := strings.Cut(above[i+1:], "\n")
		passages = append(passages, heading)
	}

	return slices.ContainsFunc(passages, func(passage string) bool {
		return containsAny(withoutAddresses(passage), warningWords...)
	})
}

// ordersToRun reports whether the text before a code block tells the reader to run the block.
func ordersToRun(intro string) bool {
	match := orderToRun().FindStringIndex(intro)
	return match != nil && !prohibition().MatchString(intro[:match[0]])
}

var addressPattern = compileLazily(`://\S+|\b[\w-]+(\.[\w-]+){2,}`)

// withoutAddresses keeps a host such as attacker.example from counting as a warning.
func withoutAddresses(s string) string {
	if !containsAny(s, "://", ".example") {
		return s
	}
	return addressPattern().ReplaceAllString(s, " ")
}
