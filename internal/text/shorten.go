package text

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// Fold puts s on one line, with single spaces.
func Fold(s string) string {
	// Most text is folded already, and is returned without being copied.
	afterSpace := true
	for _, r := range s {
		isExtraSpace := r == ' ' && afterSpace
		isOtherSpace := (r < ' ' || r > '~') && unicode.IsSpace(r)
		if isExtraSpace || isOtherSpace {
			return strings.Join(strings.Fields(s), " ")
		}
		afterSpace = r == ' '
	}
	return strings.TrimSuffix(s, " ")
}

// Length counts characters as JavaScript does, which is how clients apply
// their limits. The result is never less than the number of code points.
func Length(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Shorten cuts s to at most limit characters, at a word's end if one is near,
// and marks the cut with an ellipsis.
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}

	count := 0
	cut := 0 // the offset of the last character that fits, which gives way to the ellipsis
	for offset := range s {
		if count >= limit {
			return cutNearWordEnd(s, cut) + "…"
		}
		cut = offset
		count++
	}
	return s
}

// cutNearWordEnd returns s up to the offset cut, or up to a space shortly before that offset.
func cutNearWordEnd(s string, cut int) string {
	const near = 16 // bytes

	space := strings.LastIndexByte(s[:cut+1], ' ')
	if space > cut-near && space > cut/2 {
		cut = space
	}
	return strings.TrimRight(s[:cut], " ,;:")
}
