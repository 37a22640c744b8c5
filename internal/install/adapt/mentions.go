package adapt

import (
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A mention is a stretch of text that may be a path. Text is searched word by word, and not parsed, since
// authors write paths in links, code, prose and scripts alike. Only the source can tell which are real.
type mention struct {
	start  int    // of the path, after any anchor and its slash
	word   string // the path's characters, up to the first that few paths have
	anchor anchor
	// variable is the anchor's name, if it has one.
	variable string
	isLink   bool // it is where a Markdown or HTML link leads

	// The anchor stands from anchorStart to anchorEnd. A closing quote may follow it, before the slash.
	anchorStart, anchorEnd int
}

// An anchor is what a path is counted from.
type anchor int

const (
	unanchored  anchor = iota
	atSkill            // ${CLAUDE_SKILL_DIR}/x
	atPlugin           // ${CLAUDE_PLUGIN_ROOT}/x
	atTop              // a link to /x
	atAbove            // $ROOT/x, where a script has set ROOT to a folder above its own
	atSomething        // $DIR/x, where DIR is most often a script's own folder
)

// maxPathBytes bounds how far a path is looked for along a line.
const maxPathBytes = 400

// mentionsIn returns the words of a text that have a slash or a dot, in their order.
func mentionsIn(src string) iter.Seq[mention] {
	return func(yield func(mention) bool) {
		for start := 0; start < len(src); {
			end := wordEnd(src, start)
			if end == start {
				_, size := utf8.DecodeRuneInString(src[start:])
				start += size
				continue
			}

			m, ok := mentionAt(src, start, end)
			if ok && !yield(m) {
				return
			}
			start = end
		}
	}
}

func wordEnd(src string, start int) int {
	for i, r := range src[start:] {
		if !isPathRune(r) {
			return start + i
		}
	}
	return len(src)
}

func isPathRune(r rune) bool {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
		return true
	case r < utf8.RuneSelf:
		return strings.ContainsRune("._-/~+@%", r)
	}
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

func isBeyondASCII(r rune) bool { return r >= utf8.RuneSelf }

// mentionAt works out what the word from start to end is counted from.
func mentionAt(src string, start, end int) (mention, bool) {
	word := src[start:end]
	if len(word) > maxPathBytes || strings.HasPrefix(word, "//") {
		return mention{}, false
	}
	before := src[max(0, start-maxPathBytes):start]
	if !strings.ContainsAny(word, "./") && !opensLink(before) {
		return mention{}, false
	}

	m := mention{start: start, anchorStart: start, anchorEnd: start}
	name, _, hasSlash := strings.Cut(word, "/")
	switch {
	case strings.HasSuffix(before, "$") && hasSlash:
		m.variable = name
		m.anchor = anchorNamed(name)
		m.anchorStart = start - len("$")
		m.anchorEnd = start + len(name)
		m.start = m.anchorEnd + len("/")
	case name == "":
		if !m.findAnchor(before, word) {
			return mention{}, false
		}
		m.start = start + len("/")
	default:
		m.start += leadIn(word)
		m.anchorStart = m.start
		m.anchorEnd = m.start
	}

	m.word = src[m.start:end]
	m.isLink = opensLink(src[max(0, m.anchorStart-maxPathBytes):m.anchorStart])
	return m, m.word != ""
}

// leadIn returns how much of a word stands before its path: the @ of an import, the _ of emphasis, or prose in
// a script that has no spaces.
func leadIn(word string) int {
	at := strings.Index(word, "../")
	if at <= 0 {
		return 0
	}
	last, _ := utf8.DecodeLastRuneInString(word[:at])
	if isBeyondASCII(last) || strings.Trim(word[:at], "@_") == "" {
		return at
	}
	return 0
}

// findAnchor looks at what stands before a word that starts with a slash. It reports false for an absolute path.
func (m *mention) findAnchor(before, word string) bool {
	unquoted := strings.TrimSuffix(before, `"`)
	name, length := variableAtEnd(unquoted)
	switch {
	case length > 0:
		m.variable = name
		m.anchor = anchorNamed(name)
		m.anchorEnd -= len(before) - len(unquoted)
		m.anchorStart = m.anchorEnd - length
	case opensLink(before):
		m.anchor = atTop
	case strings.HasPrefix(word, "/../"), strings.HasSuffix(unquoted, ")"):
		m.anchor = atSomething // as in $(dirname "$0")/x and __dirname + '/../x'
	default:
		return false
	}
	return true
}

// variableAtEnd returns the name and the length of a $NAME, ${NAME:-default}, {name} or <name> that ends a text.
func variableAtEnd(s string) (name string, length int) {
	line := s[strings.LastIndexByte(s, '\n')+1:]

	var open int
	switch {
	case strings.HasSuffix(line, "}"):
		open = openingBrace(line)
	case strings.HasSuffix(line, ">"):
		open = strings.LastIndexByte(line, '<')
	default:
		rest := strings.TrimRightFunc(line, func(r rune) bool { return r == '_' || unicode.IsLetter(r) })
		if rest == line || !strings.HasSuffix(rest, "$") {
			return "", 0
		}
		return line[len(rest):], len(line) - len(rest) + len("$")
	}
	if open < 0 {
		return "", 0
	}

	name, _, _ = strings.Cut(strings.Trim(line[open:], "{}<> "), ":")
	if strings.HasSuffix(line[:open], "$") {
		open--
	}
	return name, len(line) - open
}

// openingBrace returns the place of the brace that a line's last one closes, or -1.
func openingBrace(line string) int {
	depth := 0
	for i := len(line) - 1; i >= 0; i-- {
		switch line[i] {
		case '}':
			depth++
		case '{':
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return -1
}

// anchorNamed knows the clients' variables, and the placeholders that authors model on them.
func anchorNamed(variable string) anchor {
	name := strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(variable))
	endsLike := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}

	switch {
	case name == "extensionpath", endsLike("pluginroot", "plugindir", "pluginpath"):
		return atPlugin
	case name == "basedir", endsLike("skilldir", "skillroot", "skillpath"):
		return atSkill
	}
	return atSomething
}

// opensLink reports whether the destination of a link, an image or a definition follows a text.
func opensLink(before string) bool {
	before = strings.TrimRight(strings.TrimSuffix(before, "<"), " \t")
	for _, opening := range []string{"](", "]:", `href="`, `src="`, "href='", "src='"} {
		if strings.HasSuffix(before, opening) {
			return true
		}
	}
	return false
}

// spellings returns the texts that the mention's path may be, longest first. Each starts at m.start.
func (m mention) spellings(src string) []string {
	rest := src[m.start:min(len(src), m.start+maxPathBytes)]
	all := []string{m.enclosed(src, rest), m.word, strings.TrimRight(m.word, "._-")}

	if at := strings.LastIndexFunc(m.word, func(r rune) bool { return !isBeyondASCII(r) }); at >= 0 {
		all = append(all, m.word[:at+1])
	}
	// A pattern or a placeholder stands for any file of its folder.
	if after := rest[len(m.word):]; after != "" && strings.ContainsAny(after[:1], "*{<$[") {
		folder, _ := path.Split(m.word)
		all = append(all, folder)
	}
	return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return s == "" })
}

// enclosed returns the path up to its closing quote or bracket, between which it may have spaces, or "".
func (m mention) enclosed(src, rest string) string {
	if m.anchorStart == 0 {
		return ""
	}
	rest, _, _ = strings.Cut(rest, "\n")

	end := -1
	switch opening := src[m.anchorStart-1]; opening {
	case '"', '\'', '`':
		end = strings.IndexByte(rest, opening)
	case '<':
		end = strings.IndexByte(rest, '>')
	case '(':
		end = closingParenthesis(rest)
	}
	if end < 0 {
		return ""
	}

	inside := rest[:end]
	if at := strings.IndexAny(inside, `#?"`); at >= 0 {
		inside = inside[:at]
	}
	return strings.TrimSpace(inside)
}

func closingParenthesis(s string) int {
	depth := 0
	for i, r := range s {
		switch {
		case r == '(':
			depth++
		case r == ')' && depth == 0:
			return i
		case r == ')':
			depth--
		}
	}
	return -1
}
