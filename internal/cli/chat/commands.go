package chat

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/knack/knack"
)

const distill = "distill"

// own is the chat's commands, which win a clash with a skill's.
var own = []knack.Command{
	{Name: "help", Description: "Show the commands."},
	{Name: "new", Description: "Start a new conversation."},
	{Name: distill, Description: "Propose skills for work that has repeated."},
	{Name: "exit", Description: "Leave; so does Ctrl-D."},
}

func host() (h knack.Host) {
	for _, c := range own {
		h.Reserved = append(h.Reserved, c.Name)
	}
	return h
}

// commandIn returns the word after a message's opening slash, or "".
func commandIn(message string) string {
	if words := strings.Fields(message); len(words) > 0 && strings.HasPrefix(words[0], "/") {
		return strings.ToLower(words[0][1:])
	}
	return ""
}

// Run takes messages until they end. An interrupt stops the turn, and not the chat. It
// reports whether every turn went well.
func (c *Chat) Run(ctx context.Context) (ok bool, err error) {
	menu, err := c.Agent.Menu(ctx, host())
	if err != nil {
		return false, err
	}
	for _, warning := range menu.Warnings {
		c.Screen.note("warning: " + warning)
	}
	if e := c.Screen.Keys.editor; e != nil {
		e.complete = func(line string) []string { return c.completions(ctx, line) }
	}
	for ok = true; ; {
		message, err := c.Screen.Keys.message(ctx)
		if errors.Is(err, io.EOF) || commandIn(message) == "exit" {
			return ok, nil
		} else if err != nil {
			return false, err
		}
		switch {
		case message == "":
		case commandIn(message) == "help" || message == "/":
			c.Screen.menu(c.commands(ctx))
		case commandIn(message) == "new":
			c.conversation, c.history = nil, nil
			c.Screen.note("this is a new conversation")
		default:
			ok = c.show(ctx, message) && ok
		}
	}
}

// Answer is Turn, which Ctrl-C interrupts.
func (c *Chat) Answer(ctx context.Context, message string) (Report, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if c.Screen.Keys != nil {
		c.Screen.Keys.interrupt = stop
	}
	return c.Turn(ctx, message)
}

func (c *Chat) show(ctx context.Context, message string) (ok bool) {
	report, err := c.Answer(ctx, message)
	switch {
	case errors.Is(err, context.Canceled):
		c.Screen.note("interrupted")
	case err != nil:
		c.Screen.note(err.Error())
	case report.Offer != nil:
		c.Screen.offer(report.Offer)
	}
	return err == nil
}

func (c *Chat) commands(ctx context.Context) []knack.Command {
	all := append(slices.Clone(own), knack.Command{Name: "skill", Description: "Start a skill by its name."})
	if menu, err := c.Agent.Menu(ctx, host()); err == nil { // or else the next turn tells of it
		all = append(all, menu.Commands...)
	}
	return all
}

// completions returns the lines that one may be the start of.
func (c *Chat) completions(ctx context.Context, line string) (lines []string) {
	for _, command := range c.commands(ctx) {
		whole := "/" + command.Name + " "
		if strings.HasPrefix(line, "/skill ") && command.Skill != "" {
			whole = "/skill " + command.Skill + " "
		}
		if strings.HasPrefix(whole, line) {
			lines = append(lines, whole)
		}
	}
	return lines
}
