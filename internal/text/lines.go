package text

import "strings"

// Unix turns CRLF and CR line ends into LF.
func Unix(s string) string {
	if strings.IndexByte(s, '\r') < 0 {
		return s
	}
	s = strings.ReplaceAll(s, "\r\n", "\n")
	return strings.ReplaceAll(s, "\r", "\n")
}

// Unfence returns what is inside a Markdown code fence that wraps all of s, as happens
// to text that is copied from a chat. An empty line takes the place of the opening
// fence, so that line numbers hold.
func Unfence(s string) (inside string, wasFenced bool) {
	const fence = "```"
	if !strings.HasPrefix(s, fence) {
		return s, false
	}

	_, eol, rest := CutLine(s)
	rest = strings.TrimRight(rest, " \t\r\n")
	if !strings.HasSuffix(rest, fence) {
		return s, false
	}
	return eol + strings.TrimRight(rest, "`"), true
}

// CutLine splits s at its first LF, CRLF or CR.
func CutLine(s string) (line, eol, rest string) {
	end := 0
	for end < len(s) && s[end] != '\n' && s[end] != '\r' {
		end++
	}
	if end == len(s) {
		return s, "", ""
	}

	next := end + 1
	if strings.HasPrefix(s[end:], "\r\n") {
		next++
	}
	return s[:end], s[end:next], s[next:]
}
