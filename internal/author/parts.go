package author

import (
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
	return Parts{
		Document:    text.Unix(document),
		Description: DescriptionOf(s),
		Body:        strings.Trim(s.Body, "\n"),
		Command:     hasCommand(s, optIn),
		UserOnly:    s.UserOnly,
	}
}

// AsShown returns text as it comes back from a browser, which keeps neither a line's end nor a NUL.
func AsShown(s string) string { return strings.ReplaceAll(text.Unix(s), "\x00", "\uFFFD") }

// hasCommand reports whether a skill has a slash command. With optIn, a skill must ask for one.
func hasCommand(s *skill.Skill, optIn bool) bool {
	if s.UserFacing != nil {
		return *s.UserFacing
	}
	return !optIn
}

// DescriptionOf returns the description in a skill's header, with its line breaks. It returns ""
// where a line of the body stands in for a description.
func DescriptionOf(s *skill.Skill) string {
	if s.Summarized {
		return ""
	}

	var fields struct{ Description string }
	err := json.Unmarshal(s.Header(), &fields)
	if err != nil || text.Fold(fields.Description) != s.Description {
		return s.Description
	}
	lines := strings.TrimSpace(text.Unix(fields.Description))
	if !strings.Contains(lines, "\n") {
		return s.Description
	}
	return lines
}
