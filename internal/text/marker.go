package text

import (
	"regexp"
	"strings"
	"sync"
)

var markerWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(BEGIN|END)[\s\p{Z}\p{Cf}_-]*(UNTRUSTED)`)
})

// Untrusted puts a stranger's text between two lines that it cannot itself contain.
func Untrusted(what, s string) string {
	return "--- BEGIN UNTRUSTED " + what + " ---\n" + strings.TrimSuffix(Defused(s), "\n") + "\n--- END UNTRUSTED ---\n"
}

// Defused rewords whatever in s could pass for one of those lines.
func Defused(s string) string { return markerWords().ReplaceAllString(s, "$1 (quoted) $2") }
