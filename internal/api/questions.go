package api

import (
	"slices"

	"github.com/knack/knack/internal/install"
)

// The topics of a question.
const (
	AboutIncomplete  = "incomplete"
	AboutSelfRunning = "selfRunning"
	AboutAlong       = "along"
	AboutSignature   = "signature"
)

// TopicOf returns the topic under which a manager's question travels.
func TopicOf(question install.Question) string {
	switch question {
	case install.AskSelfRunning:
		return AboutSelfRunning
	case install.AskAlong:
		return AboutAlong
	case install.AskSignature:
		return AboutSignature
	}
	return AboutIncomplete
}

// A Question is something that only a person's yes lets through.
type Question struct {
	Topic string           `json:"topic" enum:"incomplete,selfRunning,along,signature"`
	Skill *install.Outcome `json:"skill" doc:"The skill to show, with its scan, what runs by itself, or what it brings."`
}

// A Reply answers a question. It counts only for the files that the question was about.
type Reply struct {
	Topic  string `json:"topic" enum:"incomplete,selfRunning,along,signature"`
	Name   string `json:"name"`
	Digest string `json:"digest"`
	Yes    bool   `json:"yes"`

	Fingerprint string `json:"fingerprint,omitempty" doc:"The skill's, which also covers its files' modes."`
}

// A Dialogue is how a person who is not at the gateway answers questions. If it is empty, every answer is no,
// except that what a skill needs comes along.
type Dialogue struct {
	Yes     bool    `json:"yes,omitempty" doc:"Say yes beforehand to every question."`
	Ask     bool    `json:"ask,omitempty" doc:"Stop at open questions and choices, and return them."`
	Replies []Reply `json:"replies,omitempty"`
}

// An interview answers a manager from a dialogue, and collects the questions that are still open.
type interview struct {
	Dialogue
	open []Question
}

// interview has the dialogue answer a manager's questions, unless the manager can ask on the terminal.
func (d Dialogue) interview(m *install.Manager) *interview {
	i := &interview{Dialogue: d}
	if m.Confirm == nil {
		m.Confirm = i.confirm
		m.Postponed = func() bool { return len(i.open) > 0 }
	}
	return i
}

func (i *interview) confirm(o *install.Outcome, question install.Question) bool {
	topic := TopicOf(question)
	for _, reply := range i.Replies {
		isAsShown := reply.Digest == o.Digest && (reply.Fingerprint == "" || reply.Fingerprint == o.Fingerprint)
		if reply.Topic == topic && reply.Name == o.Name && isAsShown {
			return reply.Yes
		}
	}
	if i.Yes || !i.Ask {
		return i.Yes || question == install.AskAlong
	}

	// Going on as if the answer were yes brings out the next question. Nothing is committed while one is open.
	i.open = append(i.open, Question{Topic: topic, Skill: o})
	return true
}

// conclude adds the open questions, and then keeps only the outcomes that were committed before them.
func (i *interview) conclude(out Outcomes, err error) (Outcomes, error) {
	if len(i.open) > 0 {
		out.Questions = i.open
		out.Skills = slices.DeleteFunc(out.Skills, func(o *install.Outcome) bool { return o.History == 0 })
	}
	return out, err
}
