package scan

import (
	"regexp"
	"strings"
	"sync"
)

// A lazyRegexp is compiled on first use, so that it adds nothing to start-up.
type lazyRegexp func() *regexp.Regexp

func compileLazily(expr string) lazyRegexp {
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

// head returns at most the first n bytes of s.
func head(s string, n int) string {
	return s[:min(len(s), n)]
}

// tail returns at most the last n bytes of s.
func tail(s string, n int) string {
	return s[max(len(s)-n, 0):]
}

// joinNonEmpty joins two texts, with the separator only if neither is empty.
func joinNonEmpty(first, separator, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + separator + second
}
