package chat

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/text"
)

// The text of these errors is sent to the model, as the result of a call that was not run.
var (
	errDeclined = errors.New("the user said no, so it was not run")
	errNoAnswer = errors.New("it was not run, since it needs the user's yes and none was given; " +
		"'knack chat --yes' gives it in advance")
)

// askPermission shows all of a call's arguments, and returns nil if the person lets the call run.
func (s *Screen) askPermission(ctx context.Context, arguments json.RawMessage) error {
	s.printLines(cardSide, plain, strings.Join(formatArguments(arguments), "\n"))

	yes, err := s.ask(ctx, "Run this?", s.Yes)
	if err != nil {
		return errNoAnswer
	}
	if !yes {
		return errDeclined
	}
	return nil
}

// approve shows the change that the model wants to save, and asks about it. It is a [knack.Approver].
func (s *Screen) approve(ctx context.Context, proposal knack.Proposal) (bool, error) {
	s.printLines(cardSide, dim, proposal.Path)
	for line := range strings.Lines(proposal.Patch) {
		s.printLines(cardSide, diffStyle(line), line)
	}
	s.printLines(cardSide, yellow, strings.Join(proposal.Notes, "\n"))

	return s.ask(ctx, proposal.Question, s.Yes && !proposal.Untrusted)
}

func diffStyle(line string) style {
	switch {
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	default:
		return plain
	}
}

// ask asks a yes-or-no question inside the open card, unless the answer was given in advance. An error
// means that there was no answer.
func (s *Screen) ask(ctx context.Context, question string, yesInAdvance bool) (yes bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if yesInAdvance {
		return true, nil
	}
	if s.Keys == nil {
		return false, errNoAnswer
	}

	// Only the line editor shows a prompt.
	if s.Keys.editor == nil {
		s.printLines(cardSide, bold, question+" [y/n]")
	}
	return s.Keys.readAnswer(ctx, cardSide+text.Line(question)+" [y/n] ")
}
