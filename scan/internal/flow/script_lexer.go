package flow

import (
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken      tokenKind = iota
	nameToken               // an identifier or a keyword
	stringToken             // a string's content, with its escapes
	templateToken           // like stringToken, with expressions in braces
	numberToken             // a number, or a regular expression
	symbolToken             // an operator, a bracket or punctuation
	newlineToken
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

// A lexer splits Python or JavaScript into tokens; the two are enough alike. It never
// fails: a string that is not closed stops at the end of its line.
type lexer struct {
	src    string
	pos    int
	python bool
	last   token
}

func (l *lexer) nextToken() token {
	l.skipSpace()

	tok := token{offset: l.pos}
	c := l.peek(0)
	switch {
	case l.pos >= len(l.src):
		tok.kind = endToken
	case c == '\n':
		tok.kind = newlineToken
		l.pos++
	case isNameByte(c):
		tok = l.scanWord()
	case c == '"' || c == '\'':
		tok.kind = stringToken
		tok.text = l.scanString()
	case c == '`':
		tok.kind = templateToken
		tok.text = l.scanString()
	case c == '/' && !l.python && l.expectsOperand() && l.skipRegexp():
		tok.kind = numberToken
	default:
		tok.kind = symbolToken
		tok.text = l.scanSymbol()
	}

	l.last = tok
	return tok
}

func isNameByte(c byte) bool {
	return isWordByte(c) || c == '$' || c >= utf8.RuneSelf
}

// peek returns the byte some way ahead of the position, or 0 past the end.
func (l *lexer) peek(ahead int) byte {
	if l.pos+ahead < len(l.src) {
		return l.src[l.pos+ahead]
	}
	return 0
}

// scanSymbol reads an operator or a bracket. It returns === as ==, and !== as !=.
func (l *lexer) scanSymbol() string {
	symbol := truncate(l.src[l.pos:], 2)
	switch symbol {
	case "==", "!=":
		if l.peek(2) == '=' {
			l.pos++
		}
	case "<=", ">=", "+=", ":=", "|=", "=>", "?.":
	default:
		symbol = symbol[:1]
	}

	l.pos += len(symbol)
	return symbol
}

// skipSpace skips blanks, line continuations and comments, but no line end.
func (l *lexer) skipSpace() {
	for {
		c := l.peek(0)
		switch {
		case c == ' ' || c == '\t':
			l.pos++
		case c == '\\' && l.peek(1) == '\n':
			l.pos += 2
		case c == '#' && (l.python || l.peek(1) == '!'), c == '/' && !l.python && l.peek(1) == '/':
			l.skipTo("\n")
		case c == '/' && !l.python && l.peek(1) == '*':
			l.skipTo("*/")
			l.pos = min(l.pos+len("*/"), len(l.src))
		default:
			return
		}
	}
}

// skipTo moves to the next occurrence of text, or else to the end.
func (l *lexer) skipTo(text string) {
	if i := strings.Index(l.src[l.pos:], text); i >= 0 {
		l.pos += i
	} else {
		l.pos = len(l.src)
	}
}

// scanWord reads a name, a number, or a Python string with a prefix such as f or rb.
func (l *lexer) scanWord() token {
	start := l.pos
	for l.pos < len(l.src) && isNameByte(l.src[l.pos]) {
		l.pos++
	}

	word := l.src[start:l.pos]
	if isDigit(word[0]) {
		return token{kind: numberToken, text: word, offset: start}
	}

	beforeQuote := l.peek(0) == '"' || l.peek(0) == '\''
	isPrefix := l.python && beforeQuote && len(word) <= 2 && strings.Trim(word, "rbufRBUF") == ""
	if !isPrefix {
		return token{kind: nameToken, text: word, offset: start}
	}

	tok := token{kind: stringToken, text: l.scanString(), offset: start}
	if strings.ContainsAny(word, "rR") {
		tok.text = strings.ReplaceAll(tok.text, `\`, `\\`)
	}
	if strings.ContainsAny(word, "fF") {
		tok.kind = templateToken
	}
	return tok
}

// scanString reads a string from its opening quote, and returns the text between the quotes.
func (l *lexer) scanString() string {
	quote := l.src[l.pos : l.pos+1]
	if l.python && l.peek(1) == quote[0] && l.peek(2) == quote[0] {
		quote = l.src[l.pos : l.pos+3]
	}
	oneLine := len(quote) == 1 && quote != "`"

	l.pos += len(quote)
	start := l.pos
	for ; l.pos < len(l.src); l.pos++ {
		c := l.src[l.pos]
		switch {
		case c == '\\':
			l.pos++
		case c == '\n' && oneLine:
			return l.src[start:l.pos]
		case c == quote[0] && strings.HasPrefix(l.src[l.pos:], quote):
			content := l.src[start:l.pos]
			l.pos += len(quote)
			return content
		}
	}

	l.pos = len(l.src)
	return l.src[start:]
}

// expectsOperand reports whether a slash here would start a regular expression, and
// not divide or close a JSX tag.
func (l *lexer) expectsOperand() bool {
	if l.last.text == "return" {
		return true
	}
	return l.last.kind == symbolToken && !strings.ContainsAny(l.last.text, ")]}<")
}

// skipRegexp skips a regular expression literal, and reports whether there was one.
func (l *lexer) skipRegexp() bool {
	const longest = 300

	inClass := false
	for i := 1; i < longest; i++ {
		switch l.peek(i) {
		case '\n', 0:
			return false
		case '\\':
			i++
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '/':
			if !inClass {
				l.pos += i + 1
				return true
			}
		}
	}
	return false
}
