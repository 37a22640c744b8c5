package chat

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
)

// Run answers messages from the keyboard until the input ends or the person types /exit. Ctrl-C stops
// the current turn, and not the chat. Run reports whether every turn succeeded.
func (c *Chat) Run(ctx context.Context) (ok bool, err error) {
	menu, err := c.Agent.Menu(ctx, chatHost())
	if err != nil {
		return false, err
	}
	for _, warning := range menu.Warnings {
		c.Screen.note("warning: " + warning)
	}
	if editor := c.Screen.Keys.editor; editor != nil {
		editor.complete = func(typed string) []string { return c.completions(ctx, typed) }
	}

	allSucceeded := true
	for {
		message, err := c.Screen.Keys.readMessage(ctx)
		if errors.Is(err, io.EOF) {
			return allSucceeded, nil
		}
		if err != nil {
			return false, err
		}

		command := commandName(message)
		switch {
		case message == "":
			continue
		case command == exitCommand:
			return allSucceeded, nil
		case command == helpCommand, message == "/":
			c.Screen.printMenu(c.commands(ctx))
		case command == newCommand:
			c.conversation = nil
			c.history = nil
			c.Screen.note("this is a new conversation")
		default:
			report, err := c.Answer(ctx, message)
			c.showOutcome(report, err)
			if err != nil {
				allSucceeded = false
			}
		}
	}
}

// Answer is like [Chat.Turn], except that Ctrl-C cancels the turn.
func (c *Chat) Answer(ctx context.Context, message string) (Report, error) {
	ctx, cancel := signal.NotifyContext(ctx, os.Interrupt)
	defer cancel()
	if c.Screen.Keys != nil {
		c.Screen.Keys.cancelTurn = cancel
	}
	return c.Turn(ctx, message)
}

// showOutcome shows why a turn failed, or the offer that it earned. The reply has been shown already.
func (c *Chat) showOutcome(report Report, err error) {
	switch {
	case errors.Is(err, context.Canceled):
		c.Screen.note("interrupted")
	case err != nil:
		c.Screen.note(err.Error())
	case report.Offer != nil:
		c.Screen.printOffer(report.Offer)
	}
}
