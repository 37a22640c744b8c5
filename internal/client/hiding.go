package client

import (
	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/skill"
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

// HidingGaps returns a gap for each way of hiding that some client needs and the skill does not use.
func HidingGaps(s *skill.Skill) []Gap {
	var gaps []Gap
	if !isHiddenByHeader(s) {
		gaps = append(gaps, newGap(hidesByHeader, `add "disable-model-invocation: true" to the header`))
	}
	if !isHiddenByPolicy(s) {
		gaps = append(gaps, newGap(hidesByPolicy, `put "policy: {allow_implicit_invocation: false}" in `+layout.Policy))
	}
	return append(gaps, newGap(hidesNothing, "keep the skill in knack's library folder, which no client reads"))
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

func isHiddenByHeader(s *skill.Skill) bool {
	header, _ := yamldoc.Parse(string(s.Header())) // the header is given as JSON, which is valid YAML
	disabled, _ := header.Get("disable-model-invocation").Bool()
	return disabled
}

func isHiddenByPolicy(s *skill.Skill) bool {
	// A file that is missing or cannot be parsed sets no policy.
	data, _ := s.ReadFile(layout.Policy)
	policy, _ := yamldoc.Parse(string(data))

	allowed, isSet := policy.Get("policy", "allow_implicit_invocation").Bool()
	return isSet && !allowed
}
