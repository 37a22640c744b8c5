package chat

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/knack/knack"
	"github.com/knack/knack/internal/text"
)

// A Screen shows a chat. It spells out the control characters in all that it prints, so that neither
// a model nor a skill can send commands to the terminal.
type Screen struct {
	// Replies receives the model's text.
	Replies io.Writer
	// Cards receives each tool call as a framed card, and also questions and offers.
	Cards io.Writer
	// Notes receives knack's own warnings and errors.
	Notes io.Writer
	// Colour turns on colour in the cards.
	Colour bool
	// Keys reads the answers to questions. It is nil if nobody can be asked.
	Keys *Keyboard
	// Yes answers every question with yes, except whether to save a skill that the model wrote after
	// reading unreviewed third-party text.
	Yes bool

	midLine bool // the reply so far does not end with a newline
}

// A style is the parameter of an ANSI "select graphic rendition" sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// The edges that start the lines of a card, and an offer.
const (
	cardTop    = "┌ "
	cardSide   = "│ "
	cardBottom = "└ "
	offerMark  = "◆ "
)

const cardWidth = 100

// printReply prints the next piece of the model's reply.
func (s *Screen) printReply(piece string) {
	fmt.Fprint(s.Replies, text.Printable(strings.ReplaceAll(piece, "\r", "")))
	s.midLine = !strings.HasSuffix(piece, "\n")
}

// endReply ends the reply's last line, if the model has not.
func (s *Screen) endReply() {
	if s.midLine {
		s.printReply("\n")
	}
}

func (s *Screen) note(message string) {
	s.endReply()
	fmt.Fprintln(s.Notes, "knack: "+text.Printable(message))
}

// printLines prints content with an edge before each line, so that no line can pass for knack's own.
func (s *Screen) printLines(edge string, lineStyle style, content string) {
	for line := range strings.Lines(text.Printable(text.Unix(content))) {
		line = strings.TrimSuffix(line, "\n")
		if s.Colour && lineStyle != plain {
			line = "\x1b[" + string(lineStyle) + "m" + line + "\x1b[0m"
		}
		fmt.Fprintln(s.Cards, edge+line)
	}
}

// openCard prints the first line of a call's card: the tool, and as many arguments as fit.
func (s *Screen) openCard(tool string, arguments json.RawMessage) {
	s.endReply()

	shortestFirst := formatArguments(arguments)
	slices.SortStableFunc(shortestFirst, func(a, b string) int { return len(a) - len(b) })
	title := text.Fold(tool + " " + strings.Join(shortestFirst, ", "))
	s.printLines(cardTop, bold, text.Shorten(title, cardWidth))
}

// closeCard prints the start of a call's result, and whether the call succeeded.
func (s *Screen) closeCard(call Call) {
	const maxShown = 4

	lines := strings.Split(call.Result, "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	for _, line := range lines[:min(len(lines), maxShown)] {
		s.printLines(cardSide, dim, text.Shorten(line, 3*cardWidth))
	}

	more := ""
	if len(lines) > maxShown {
		more = ", " + text.Count(len(lines)-maxShown, "more line")
	}
	if call.Failed {
		s.printLines(cardBottom, red, "failed"+more)
	} else {
		s.printLines(cardBottom, green, "ok"+more)
	}
}

// formatArguments returns each of a call's arguments in full as "name: value", sorted by name.
func formatArguments(arguments json.RawMessage) []string {
	var byName map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &byName); err != nil {
		return []string{string(arguments)}
	}

	var formatted []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		value := string(byName[name])
		_ = json.Unmarshal(byName[name], &value) // unquotes a string, and leaves any other value as JSON
		formatted = append(formatted, name+": "+value)
	}
	return formatted
}

func (s *Screen) printOffer(offer *knack.Offer) {
	s.printLines(offerMark, yellow, offer.Question+" Say yes if so.")
}

func (s *Screen) printMenu(commands []knack.Command) {
	const maxShown = 60

	for _, command := range commands[:min(len(commands), maxShown)] {
		line := fmt.Sprintf("/%-20s %s", command.Name, command.Description)
		s.printLines("", plain, text.Shorten(line, cardWidth))
	}
	if len(commands) > maxShown {
		s.printLines("", dim, fmt.Sprintf("and %d more; Tab completes a command", len(commands)-maxShown))
	}
}
