package text

import "strings"

// Unix turns CRLF and CR line ends into LF.
func Unix(s string) string {
	if strings.IndexByte(s, '\r') < 0 {
		return s
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// Unfence returns what is inside a Markdown code fence that wraps all of s, as
// one does text that was copied from a chat. The fence's first line stays as an
// empty one, so that line numbers hold.
func Unfence(s string) (inside string, wasFenced bool) {
	const ticks = "```"
	if !strings.HasPrefix(s, ticks) {
		return s, false
	}
	_, eol, rest := CutLine(s)
	rest, closed := strings.CutSuffix(strings.TrimRight(rest, " \t\r\n"), ticks)
	if !closed {
		return s, false
	}
	return eol + strings.TrimRight(rest, "`"), true
}

// CutLine splits s at its first LF, CRLF or CR.
func CutLine(s string) (line, eol, rest string) {
	i := 0
	for i < len(s) && s[i] != '\n' && s[i] != '\r' {
		i++
	}
	if i == len(s) {
		return s, "", ""
	}
	end := i + 1
	if s[i] == '\r' && end < len(s) && s[end] == '\n' {
		end++
	}
	return s[:i], s[i:end], s[end:]
}
