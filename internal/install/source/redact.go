package source

import (
	"slices"
	"strings"

	"github.com/knack/knack/internal/text"
)

// redacted replaces the value of a query parameter that may be a credential.
const redacted = "REDACTED"

var (
	urlUserinfo    = lazyRegexp(`(://)[^/\s]*@`)
	queryParameter = lazyRegexp(`[?&][\w.-]+=[^&\s"']*[^&\s"':;,]`)
)

// harmlessKeys are the query parameters that only select content. Any other may be a credential.
var harmlessKeys = []string{
	"at", "branch", "dl", "download", "export", "file", "filename", "format", "id", "inline", "name",
	"path", "plain", "raw", "ref", "ref_type", "rev", "skill", "tag", "v", "version",
}

// Redact removes the credentials from every URL in a text.
func Redact(s string) string {
	s = urlUserinfo().ReplaceAllString(s, "$1")
	return queryParameter().ReplaceAllStringFunc(s, func(parameter string) string {
		key, _, _ := strings.Cut(parameter, "=")
		if slices.Contains(harmlessKeys, key[1:]) { // the match starts with ? or &
			return parameter
		}
		return key + "=" + redacted
	})
}

// forMessage returns a location as an error message may show it: short, and with no credentials.
func forMessage(location string) string {
	return text.Shorten(Redact(location), 200)
}
