package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/text"
)

// A Screen shows a chat. All that goes through it has its control characters spelled out.
type Screen struct {
	Replies io.Writer
	Cards   io.Writer // and questions and offers
	Notes   io.Writer
	Colour  bool      // on the cards
	Keys    *Keyboard // nil if nobody can be asked
	Yes     bool      // to every question, but for saving what draws on a stranger's text

	midLine bool
}

// The ANSI graphic renditions that cards use.
const (
	plain  = ""
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

const cardWidth = 100

func (s *Screen) say(piece string) {
	fmt.Fprint(s.Replies, text.Printable(strings.ReplaceAll(piece, "\r", "")))
	s.midLine = !strings.HasSuffix(piece, "\n")
}

func (s *Screen) endReply() {
	if s.midLine {
		s.say("\n")
	}
}

func (s *Screen) note(message string) {
	s.endReply()
	fmt.Fprintln(s.Notes, "knack: "+text.Printable(message))
}

// line puts an edge before each line of content, so that none can pass for knack's own.
func (s *Screen) line(edge, style, content string) {
	for line := range strings.Lines(text.Printable(text.Unix(content))) {
		if line = strings.TrimSuffix(line, "\n"); s.Colour && style != plain {
			line = "\x1b[" + style + "m" + line + "\x1b[0m"
		}
		fmt.Fprintln(s.Cards, edge+line)
	}
}

// fields returns a call's arguments as "name: value", each whole.
func fields(arguments json.RawMessage) (all []string) {
	var byName map[string]json.RawMessage
	if json.Unmarshal(arguments, &byName) != nil {
		return []string{string(arguments)}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		value := string(byName[name])
		_ = json.Unmarshal(byName[name], &value) // what is no string stays JSON
		all = append(all, name+": "+value)
	}
	return all
}

func (s *Screen) opening(tool string, arguments json.RawMessage) {
	s.endReply()
	brief := fields(arguments)
	slices.SortStableFunc(brief, func(a, b string) int { return len(a) - len(b) })
	s.line("┌ ", bold, text.Shorten(text.Fold(tool+" "+strings.Join(brief, ", ")), cardWidth))
}

func (s *Screen) closing(c Call) {
	const shown = 4
	lines := slices.DeleteFunc(strings.Split(c.Result, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	for _, line := range lines[:min(len(lines), shown)] {
		s.line("│ ", dim, text.Shorten(line, 3*cardWidth))
	}
	style, outcome := green, "ok"
	if c.Failed {
		style, outcome = red, "failed"
	}
	if len(lines) > shown {
		outcome += ", " + text.Count(len(lines)-shown, "more line")
	}
	s.line("└ ", style, outcome)
}

func (s *Screen) ask(ctx context.Context, question string, inAdvance bool) (yes bool, err error) {
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case inAdvance:
		return true, nil
	case s.Keys == nil:
		return false, errUnasked
	case s.Keys.editor == nil:
		s.line("│ ", bold, question+" [y/n]")
	}
	return s.Keys.ask(ctx, "│ "+text.Line(question)+" [y/n] ")
}

// permit shows all of a call, and returns nil if the person lets it run.
func (s *Screen) permit(ctx context.Context, arguments json.RawMessage) error {
	s.line("│ ", plain, strings.Join(fields(arguments), "\n"))
	switch yes, err := s.ask(ctx, "Run this?", s.Yes); {
	case err != nil:
		return errUnasked
	case !yes:
		return errDeclined
	}
	return nil
}

func (s *Screen) approve(ctx context.Context, p knack.Proposal) (bool, error) {
	s.line("│ ", dim, p.Path)
	for line := range strings.Lines(p.Patch) {
		s.line("│ ", map[byte]string{'+': green, '-': red}[line[0]], line)
	}
	s.line("│ ", yellow, strings.Join(p.Notes, "\n"))
	return s.ask(ctx, p.Question, s.Yes && !p.Untrusted)
}

func (s *Screen) offer(o *knack.Offer) { s.line("◆ ", yellow, o.Question+" Say yes if so.") }

func (s *Screen) menu(commands []knack.Command) {
	const most = 60
	for _, c := range commands[:min(len(commands), most)] {
		s.line("", plain, text.Shorten(fmt.Sprintf("/%-20s %s", c.Name, c.Description), cardWidth))
	}
	if len(commands) > most {
		s.line("", dim, fmt.Sprintf("and %d more; Tab completes a command", len(commands)-most))
	}
}
