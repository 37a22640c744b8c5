package client

import (
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
	"slices"
)

// A hidingMethod is how a skill tells a client that only the user may start it.
type hidingMethod int

const (
	hidesNothing  hidingMethod = iota // the client shows every skill to its model
	hidesByHeader                     // disable-model-invocation, in the skill's header
	hidesByPolicy                     // allow_implicit_invocation, in the skill's policy file
)

// A Gap names some clients that would show a user-only skill to their model, and says how to stop them.
type Gap struct {
	Message string
	Remedy  string
}

// HidingKey is the header's key for hidesByHeader.
const HidingKey = "disable-model-invocation"

// CannotHide reports whether the client with an ID is known to show every skill to its model.
func CannotHide(id string) bool {
	return slices.ContainsFunc(All, func(c *Client) bool { return c.HasID(id) && c.hiding == hidesNothing })
}

// HidingGaps is SpellingGaps, and last the gap of the clients that honour no spelling.
func HidingGaps(s *skill.Skill) []Gap {
	last := newGap(hidesNothing, "keep the skill in knack's library folder, which no client reads")
	return append(SpellingGaps(s), last)
}

// SpellingGaps returns a gap for each way of hiding that some client needs and the skill does not use.
func SpellingGaps(s *skill.Skill) []Gap {
	var gaps []Gap
	if !IsHiddenByHeader(s) {
		gaps = append(gaps, newGap(hidesByHeader, `add "`+HidingKey+`: true" to the header`))
	}
	if !IsHiddenByPolicy(s) {
		gaps = append(gaps, newGap(hidesByPolicy, `put "policy: {allow_implicit_invocation: false}" in `+layout.Policy))
	}
	return gaps
}

// newGap returns the gap for the clients that honour only one method of hiding.
func newGap(method hidingMethod, remedy string) Gap {
	var titles []string
	for _, c := range All {
		if c.hiding == method {
			titles = append(titles, c.Title)
		}
	}
	message := "reading this folder directly, " + text.List(titles, "and") + " would still show it to the model"
	return Gap{Message: message, Remedy: remedy}
}

// IsHiddenByHeader reports whether a skill has the key just as clients spell it. knack also reads other spellings.
func IsHiddenByHeader(s *skill.Skill) bool {
	header, _ := yamldoc.Parse(string(s.Header())) // the header is given as JSON, which is valid YAML
	field := header.Field(HidingKey)
	return field.Key.Text() == HidingKey && field.Value.Text() == "true"
}

// IsHiddenByPolicy reports whether a skill's policy file keeps it from Codex's model.
func IsHiddenByPolicy(s *skill.Skill) bool {
	// A file that is missing or cannot be parsed sets no policy.
	data, _ := s.ReadFile(layout.Policy)
	policy, _ := yamldoc.Parse(string(data))

	allowed, isSet := policy.Get("policy", "allow_implicit_invocation").Bool()
	return isSet && !allowed
}
