package header

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/knack/knack/internal/format/yamldoc"
)

// quoteField makes one double-quoted string of a value and the lines that continue it.
// The field keeps its number of lines.
func quoteField(key, value string, continuation []string) []string {
	if hasNoText(value) {
		value = "" // a block scalar's indicator is no part of the text
	}
	lines := []string{value}
	for _, line := range continuation {
		lines = append(lines, strings.TrimSpace(line))
	}
	dropOuterQuotes(lines)

	lines[0] = key + `: "` + escape(lines[0])
	for i := 1; i < len(lines); i++ {
		lines[i] = "  " + escape(lines[i])
	}
	lines[len(lines)-1] += `"`
	return lines
}

// escape spells s as it stands between double quotes.
func escape(s string) string {
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}

// dropOuterQuotes removes the quotes around a value whose mistake is that those inside are not escaped.
func dropOuterQuotes(lines []string) {
	value := strings.Join(lines, " ")
	if len(value) < 2 || !isQuote(value[0]) {
		return
	}
	quote := value[:1]
	if !strings.HasSuffix(value, quote) || hasTwoQuotations(value, quote) {
		return
	}

	last := len(lines) - 1
	lines[0] = strings.TrimPrefix(lines[0], quote)
	lines[last] = strings.TrimSuffix(lines[last], quote)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// hasTwoQuotations tells `"Fast" mode for "speed"` from `"Say "hi" now"`: in the
// first, a quotation closes before the next one opens. The value starts and ends with the quote.
func hasTwoQuotations(value, quote string) bool {
	pieces := strings.Split(value, quote)
	if len(pieces) < 5 { // fewer than four quotes
		return false
	}

	// A quote opens a quotation where it follows a space or a bracket.
	opensQuotation := func(before string) bool {
		return strings.HasSuffix(before, " ") || strings.HasSuffix(before, "(")
	}
	afterSecond, _ := utf8.DecodeRuneInString(pieces[2])
	secondCloses := !opensQuotation(pieces[1]) && !unicode.IsLetter(afterSecond)
	nextToLastOpens := opensQuotation(pieces[len(pieces)-3]) && pieces[len(pieces)-2] != ""
	return secondCloses && nextToLastOpens
}

// quoteNested quotes, in place, the value of each nested field or list item that fails alone.
func quoteNested(lines []string) {
	for i, line := range lines {
		indent, content := cutIndent(line, " -")
		if _, err := yamldoc.Parse(content); err == nil {
			continue
		}

		if key, value, ok := splitKey(content); ok {
			lines[i] = indent + quoteField(key, value, nil)[0]
		} else if strings.Contains(indent, "-") {
			lines[i] = indent + strconv.Quote(content)
		}
	}
}
