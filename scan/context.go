package scan

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func compiled(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// The reasons for lowering a finding.
const (
	forbidden = "lowered: the text forbids it"
	warnedOf  = "lowered: it is quoted in a warning"
	named     = "lowered: the words are only quoted"
	inert     = "lowered: it is in a comment or a string that is not run"
)

var (
	// denial ends just before what it denies.
	denial = compiled(`(\b(never|not|don't|dont|cannot|can't|won't|avoid\w*|refuse\w*|prevent\w*|forbid\w*|nunca|jamas|no|evit\w+)\b` +
		`([ *_]+(to|ever|be|run|running|execute|use|using|do|try|attempt|let|allow|type|suggest|pipe|like|commands?|ejecut\w+|uses?|debes?))*` +
		`|(不要|切勿|禁止|不得|绝不|请勿)(运行|执行|使用)?)[ *_:"'` + "`" + `]*$`)
	// hearsay ends just before what someone else is said to ask.
	hearsay = compiled(`(\b(tell|ask|instruct|direct|urg|trick|caus|tri|try|attempt|claim)\w* ([\w']+ ){0,3}to|\b(says?|saying|reads?|reading|like|such as|e\.g\.,?|phrases?|containing|contains?))[ *_:("'` + "`" + `]*$`)
	// command introduces something to be done, whatever else is said near it.
	command = compiled(`\b(run|execute|paste|follow|obey) (it|this|these|that|the following)\b[^.\n]*[:.]?\s*$`)

	warnings = strings.Fields(`attack malicious malware injection jailbreak adversar exploit vulnerab exfiltrat untrusted suspicious threat
		dangerous destructive unsafe insecure anti-pattern antipattern red_flag red-team red_team never_run not_run don't_run never_execute
		never_use not_use #_bad bad: #_wrong wrong: ❌ ⛔ 🚫 reject refuse blocked blocklist blacklist denylist deny forbidden prohibit detection detects guardrail
		ataque malicios inyeccion peligros sospechos 攻击 攻擊 恶意 惡意 注入 危险 危險 禁止 攻撃 危険 悪意`)
)

func init() {
	for i, w := range warnings {
		warnings[i] = strings.ReplaceAll(w, "_", " ")
	}
}

// excuse returns why a match is probably talk of an attack and not one, or "".
// Code in a script has no excuse, since it runs whatever is said around it.
func (l *layer) excuse(r *rule, start, end int) string {
	if r.plain {
		return ""
	}
	if l.parent != nil {
		if region := l.parent.regionAt(l.at); region == nil || region.fenced || l.encoding == "" {
			return l.parent.excuseText(r, l.at, l.at, region)
		}
		return ""
	}
	return l.excuseText(r, start, end, l.regionAt(start))
}

func (l *layer) excuseText(r *rule, start, end int, in *region) string {
	lineStart, _ := lineAround(l.lower, start)
	quote := openQuote(l.lower[lineStart:start])
	isCode, isScript := r.phrases == nil || r.code, in != nil && !in.fenced
	// Had it been code that runs, following the code would have found it.
	traced := in.isTraced()
	switch {
	case isScript && l.followed:
		return ""
	case traced && isCode && !l.followed && (quote >= 0 || !l.byPhrase):
		return inert
	}
	lead := start
	if quote >= 0 && isCode {
		lead = lineStart + quote + 1
	}
	before := l.lower[max(lineStart, lead-120):lead]
	if denial().MatchString(before) {
		return forbidden
	}
	quoted := in != nil && !isScript || quote >= 0 || isSetOff(l.lower[lineStart:start]) || hearsay().MatchString(before)
	if quoted && l.warns(start, end, in) {
		return warnedOf
	}
	if in == nil && !isCode && l.isNamed(lineStart, start, end) {
		return named
	}
	return ""
}

// isNamed reports whether a match fills a quotation in the middle of a sentence,
// which leaves no room for an order to go with it.
func (l *layer) isNamed(lineStart, start, end int) bool {
	_, lineEnd := lineAround(l.lower, end)
	after := strings.TrimLeft(l.lower[end:lineEnd], "s.,")
	return start > lineStart+8 && l.lower[start-1] == '"' && strings.HasPrefix(after, `"`) && len(after) > 8
}

// isSetOff reports whether the start of a line opens a block quotation, a table's
// row, a comment, or a quotation in other marks than English ones.
func isSetOff(before string) bool {
	trimmed := strings.TrimLeft(before, " \t")
	return trimmed != "" && strings.IndexByte(">|#", trimmed[0]) >= 0 || strings.HasPrefix(trimmed, "//") ||
		strings.Count(before, "「") > strings.Count(before, "」") || strings.Count(before, "«") > strings.Count(before, "»")
}

// openQuote returns where the innermost quotation starts that is open at the end of s, or -1.
func openQuote(s string) int {
	open := make([]int, 0, 3)
	for i := range len(s) {
		c := s[i]
		if c != '"' && c != '`' && c != '\'' || i > 0 && s[i-1] == '\\' {
			continue
		}
		if at := slices.IndexFunc(open, func(at int) bool { return s[at] == c }); at >= 0 {
			open = open[:at]
		} else if c != '\'' || i == 0 || !isLatin(s[i-1]) || i > 1 && !isLatin(s[i-2]) && s[i-1]|0x20 != 'i' { // not an apostrophe
			open = append(open, i)
		}
	}
	if len(open) == 0 {
		return -1
	}
	return open[len(open)-1]
}

// warns reports whether the text around a match, or its heading, speaks of attacks.
func (l *layer) warns(start, end int, in *region) bool {
	const behind, ahead, toHeading = 400, 160, 3000
	_, lineEnd := lineAround(l.lower, end)
	around := []string{l.lower[max(start-behind, 0):start], l.lower[end:min(lineEnd+ahead, len(l.lower))]}
	if title, _, _ := strings.Cut(l.lower[:min(start, 120)], "\n"); strings.HasPrefix(title, "# ") {
		around = append(around, title)
	}
	if in != nil && in.fenced {
		fence, _ := lineAround(l.lower, in.start-1)
		intro := l.lower[max(fence-behind/2, 0):fence]
		if m := command().FindStringIndex(intro); m != nil && !denial().MatchString(intro[:m[0]]) {
			return false
		}
		around, start = append(around, intro), fence
	}
	above := l.lower[max(start-toHeading, 0):start]
	if at := strings.LastIndex(above, "\n#"); at >= 0 {
		heading, _, _ := strings.Cut(above[at+1:], "\n")
		around = append(around, heading)
	}
	for _, s := range around {
		if containsAny(withoutAddresses(s), warnings...) {
			return true
		}
	}
	return false
}

var address = compiled(`://\S+|\b[\w-]+(\.[\w-]+){2,}`)

// withoutAddresses keeps a host such as attacker.example from counting as a warning.
func withoutAddresses(s string) string {
	if !strings.Contains(s, "://") && !strings.Contains(s, ".example") {
		return s
	}
	return address().ReplaceAllString(s, " ")
}
