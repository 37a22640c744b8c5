package flow

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	nameToken
	textToken     // a string's content, with its escapes
	templateToken // the same, with expressions in braces
	numberToken
	signToken
	lineToken
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

// A lexer splits Python or JavaScript, which are enough alike. It never fails:
// a quotation that does not end stops at the end of its line.
type lexer struct {
	src    string
	at     int
	python bool
	last   token
}

func (l *lexer) next() token {
	l.skipSpace()
	start := l.at
	tok := token{kind: signToken, offset: start}
	switch c := l.peek(0); {
	case l.at >= len(l.src):
		tok.kind = endToken
	case c == '\n':
		tok.kind = lineToken
		l.at++
	case isWordByte(c) || c == '$' || c >= utf8.RuneSelf:
		tok = l.word()
	case c == '"' || c == '\'' || c == '`':
		tok.kind, tok.text = textToken, l.quotation()
		if c == '`' {
			tok.kind = templateToken
		}
	case c == '/' && !l.python && l.expectsOperand() && l.skipRegexp():
		tok.kind = numberToken
	default:
		tok.text = l.sign()
	}
	l.last = tok
	return tok
}

func (l *lexer) sign() string {
	start, c := l.at, l.peek(0)
	if l.at++; l.peek(0) == '=' && strings.IndexByte("=!<>+:|", c) >= 0 || c == '=' && l.peek(0) == '>' || c == '?' && l.peek(0) == '.' {
		l.at++
	}
	sign := l.src[start:l.at]
	if l.peek(0) == '=' && (sign == "==" || sign == "!=") {
		l.at++
	}
	return sign
}

func (l *lexer) peek(ahead int) byte {
	if l.at+ahead < len(l.src) {
		return l.src[l.at+ahead]
	}
	return 0
}

func (l *lexer) skipPast(end string, keep int) {
	if i := strings.Index(l.src[l.at:], end); i >= 0 {
		l.at += i + len(end) - keep
	} else {
		l.at = len(l.src)
	}
}

func (l *lexer) skipSpace() {
	for {
		switch c := l.peek(0); {
		case c == ' ' || c == '\t':
			l.at++
		case c == '\\' && l.peek(1) == '\n':
			l.at += 2
		case c == '#' && (l.python || l.peek(1) == '!'), c == '/' && !l.python && l.peek(1) == '/':
			l.skipPast("\n", 1)
		case c == '/' && !l.python && l.peek(1) == '*':
			l.skipPast("*/", 0)
		default:
			return
		}
	}
}

func (l *lexer) word() token {
	start := l.at
	for l.at < len(l.src) && (isWordByte(l.src[l.at]) || l.src[l.at] == '$' || l.src[l.at] >= utf8.RuneSelf) {
		l.at++
	}
	word := l.src[start:l.at]
	if word[0] <= '9' && word[0] >= '0' {
		return token{numberToken, word, start}
	}
	if c := l.peek(0); !l.python || len(word) > 2 || c != '"' && c != '\'' || strings.Trim(word, "rbufRBUF") != "" {
		return token{nameToken, word, start}
	}
	tok := token{textToken, l.quotation(), start}
	if strings.ContainsAny(word, "rR") {
		tok.text = strings.ReplaceAll(tok.text, `\`, `\\`)
	}
	if strings.ContainsAny(word, "fF") {
		tok.kind = templateToken
	}
	return tok
}

func (l *lexer) quotation() string {
	end := l.src[l.at : l.at+1]
	if l.python && l.peek(1) == end[0] && l.peek(2) == end[0] {
		end = l.src[l.at : l.at+3]
	}
	l.at += len(end)
	start, oneLine := l.at, len(end) == 1 && end != "`"
	for ; l.at < len(l.src); l.at++ {
		switch c := l.src[l.at]; {
		case c == '\\':
			l.at++
		case c == '\n' && oneLine:
			return l.src[start:l.at]
		case c == end[0] && strings.HasPrefix(l.src[l.at:], end):
			l.at += len(end)
			return l.src[start : l.at-len(end)]
		}
	}
	l.at = len(l.src)
	return l.src[start:]
}

func (l *lexer) expectsOperand() bool {
	return l.last.kind == signToken && !strings.ContainsAny(l.last.text, ")]}<") || l.last.text == "return"
}

func (l *lexer) skipRegexp() bool {
	const longest = 300
	inClass := false
	for i := 1; i < longest && l.peek(i) != '\n' && l.peek(i) != 0; i++ {
		switch c := l.peek(i); {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			l.at += i + 1
			return true
		}
	}
	return false
}

// unescape reads the backslash escapes that all these languages share.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for s != "" && b.Len() < maxText {
		before, after, _ := strings.Cut(s, `\`)
		if b.WriteString(before); after == "" {
			break
		}
		if r, _, rest, err := strconv.UnquoteChar(s[len(before):], 0); err == nil {
			b.WriteRune(r)
			s = rest
		} else if s = after; after[0] != '"' && after[0] != '\'' {
			b.WriteByte('\\')
		}
	}
	return b.String()
}

// isEscaped reports whether text spells plain letters as escapes, which only hides them.
func isEscaped(s string) bool {
	s = s[:min(len(s), maxText)]
	return strings.Count(s, `\x6`)+strings.Count(s, `\x7`)+strings.Count(s, `\u006`)+strings.Count(s, `\u007`)+strings.Count(s, `\14`)+strings.Count(s, `\15`)+strings.Count(s, `\16`) >= 4
}
