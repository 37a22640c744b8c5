package author

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
)

// Parts are all that an [Edit] can change, as a skill has them.
type Parts struct {
	Document, Description, Body string
	Command, UserOnly           bool
}

func partsOf(s *skill.Skill, optIn bool) Parts {
	stored, _ := s.ReadFile(layout.Entry) // it has been read
	document, _ := text.Decode(stored)
	return Parts{text.Unix(document), DescriptionOf(s), strings.Trim(s.Body, "\n"), hasCommand(s, optIn), s.UserOnly}
}

// AsShown returns text as it comes back from a browser, which keeps neither a line's end nor a NUL.
func AsShown(s string) string { return strings.ReplaceAll(text.Unix(s), "\x00", "\uFFFD") }

func hasCommand(s *skill.Skill, optIn bool) bool { return *cmp.Or(s.UserFacing, new(!optIn)) }

// DescriptionOf returns the header's, with its line breaks, and not a line that stands in for one.
func DescriptionOf(s *skill.Skill) string {
	var said struct{ Description string }
	if s.Summarized {
		return ""
	} else if json.Unmarshal(s.Header(), &said) == nil && text.Fold(said.Description) == s.Description {
		if lines := strings.TrimSpace(text.Unix(said.Description)); strings.Contains(lines, "\n") {
			return lines
		}
	}
	return s.Description
}
