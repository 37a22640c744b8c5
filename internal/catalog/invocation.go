package catalog

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// An Invocation is a skill that a person has started, with what they typed after its command.
type Invocation struct {
	*Loaded
	Arguments string
}

// placeholder matches $ARGUMENTS and $ARGUMENTS[N].
// A bare $1 is left alone: in most procedures it is shell, or a price.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$ARGUMENTS(\[\d{1,3}\]|\b)`)
})

var quotedOrBare = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:"([^"]*)"|“([^”]*)”|'([^']*)'|(\S+))(?:\s|$)`)
})

// Text returns the loaded skill's text with the arguments in their places, or after it if it has no such place.
func (in *Invocation) Text() string {
	hasPlace := placeholder().MatchString(in.Body)

	opened := *in.Skill
	opened.Body = placeholder().ReplaceAllStringFunc(in.Body, in.argumentFor)
	loaded := *in.Loaded
	loaded.Skill = &opened

	if hasPlace || in.Arguments == "" {
		return loaded.Text()
	}
	return loaded.Text() + "\nThe user's input: " + in.Arguments + "\n"
}

// Inline returns the person's turn with the skill in it, for a host that cannot add a tool's result of its own.
func (in *Invocation) Inline() string {
	return "The user has started the skill " + in.Name + ". It follows, so do not load it again.\n\n" + in.Text()
}

// argumentFor returns what replaces one placeholder: all the arguments, or one word of them, counted from 0.
func (in *Invocation) argumentFor(found string) string {
	index := strings.Trim(strings.TrimPrefix(found, "$ARGUMENTS"), "[]")
	if index == "" {
		return in.Arguments
	}

	position, _ := strconv.Atoi(index) // the pattern allows only a few digits
	words := splitArguments(in.Arguments)
	if position >= len(words) {
		return ""
	}
	return words[position]
}

// splitArguments splits at spaces outside quotes. A quote that is not closed is an ordinary character.
func splitArguments(arguments string) []string {
	var words []string
	for _, match := range quotedOrBare().FindAllStringSubmatch(arguments, -1) {
		words = append(words, strings.Join(match[1:], "")) // only one of the groups has matched
	}
	return words
}
