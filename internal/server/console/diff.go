package console

import (
	"fmt"
	"strings"

	"github.com/knack/knack/internal/text"
)

// A diffLine is one line of a patch. Its Kind is a CSS class: file, hunk, added, removed or same.
type diffLine struct {
	Kind string
	Text string
}

// parseDiff classifies the lines of a patch that tree.Patch wrote. It counts each hunk's lines, so
// that no line of a skill can pass for a file's heading.
func parseDiff(patch string) []diffLine {
	var (
		lines            []diffLine
		file             string
		oldLeft, newLeft int // the lines of each side that the current hunk still has
	)
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		inHunk := oldLeft > 0 || newLeft > 0

		kind := "file"
		switch {
		case strings.HasPrefix(line, `\`):
			kind = "hunk"
		case inHunk && strings.HasPrefix(line, "+"):
			kind = "added"
			newLeft--
		case inHunk && strings.HasPrefix(line, "-"):
			kind = "removed"
			oldLeft--
		case inHunk:
			kind = "same"
			oldLeft--
			newLeft--
		case strings.HasPrefix(line, "--- a/"):
			file = strings.TrimPrefix(line, "--- a/")
			continue
		case strings.HasPrefix(line, "+++ b/"):
			line = file
		case strings.HasPrefix(line, "@@"):
			kind = "hunk"
			var start int
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d,%d", &start, &oldLeft, &start, &newLeft) // always in this form
		}

		lines = append(lines, diffLine{Kind: kind, Text: text.Printable(strings.TrimSuffix(line, "\r"))})
	}
	return lines
}
