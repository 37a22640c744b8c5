package header

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file classes single lines without a YAML parser, since the lines may not parse.

func isFence(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) >= len(fence) && strings.Trim(line, "-") == ""
}

// isClosingFence also takes YAML's own end of a document. Indented dashes belong to a value.
func isClosingFence(line string) bool {
	return line == "..." || isFence(line) && !isIndented(line)
}

func isIndented(line string) bool {
	return line != "" && (line[0] == ' ' || line[0] == '\t')
}

// isBlankOrComment reports whether a line says nothing to YAML.
func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func looksLikeYAML(line string) bool {
	return startsField(line) || isIndented(line) || strings.HasPrefix(line, "- ")
}

func startsField(line string) bool {
	_, _, ok := splitKey(line)
	return ok
}

// hasNoText reports whether what follows a key's colon is empty, or only a block scalar's indicator.
func hasNoText(value string) bool {
	return strings.Trim(value, ">|+-") == ""
}

// splitKey reads "key: value" at the start of a line. It also takes a wide
// colon or a missing space, but not the colon of a URL.
func splitKey(line string) (key, value string, ok bool) {
	end := strings.IndexFunc(line, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`_-."'`, r)
	})
	if end <= 0 || line[0] == '-' {
		return "", "", false
	}

	rest := strings.TrimLeft(line[end:], " \t")
	colon, size := utf8.DecodeRuneInString(rest)
	if colon != ':' && colon != '：' {
		return "", "", false
	}

	value = rest[size:]
	if strings.HasPrefix(value, "//") {
		return "", "", false
	}
	return line[:end], strings.TrimSpace(value), true
}

// cutIndent splits a line after its leading characters that are in cutset.
func cutIndent(line, cutset string) (indent, rest string) {
	rest = strings.TrimLeft(line, cutset)
	return line[:len(line)-len(rest)], rest
}

// fieldEnd returns the index after the last line of the field that starts at lines[start].
// Blank lines, and comments at the margin, are no part of a field that they follow.
func fieldEnd(lines []string, start int) int {
	end := start + 1
	for i := end; i < len(lines) && !startsField(lines[i]); i++ {
		isBlank := strings.TrimSpace(lines[i]) == ""
		if !isBlankOrComment(lines[i]) || isIndented(lines[i]) && !isBlank {
			end = i + 1
		}
	}
	return end
}
