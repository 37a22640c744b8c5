package skill

import (
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/yamldoc"
)

// This file is about text that YAML reads as something else, as it reads "argument-hint: [query]" as a list.

// dialectTextKeys are the fields outside the specification that clients expect to be strings.
var dialectTextKeys = []string{"argument-hint", "when_to_use", "model", "context", "agent", "shell"}

// adviseOnTextFields points out the clients' fields that are not strings. Some clients then refuse the skill.
func (v *validator) adviseOnTextFields() {
	for _, key := range dialectTextKeys {
		field := v.header.Root.Field(key)
		if field.Value.IsNull() || field.Value.IsString() {
			continue
		}

		remedy := remedyQuote
		if meant, ok := v.meantText(field); ok {
			remedy = fmt.Sprintf("%s: %s: %.80q", remedyQuote, key, meant)
		}
		v.advise(ruleUnquoted, v.lineOf(field),
			fmt.Sprintf("YAML reads %s as %s, and clients expect a string", key, typeOf(field.Value)),
			remedy)
	}
}

// mendTextField makes a string of a field that YAML reads as something else.
func (s *Skill) mendTextField(key string) {
	field := s.header.Root.Field(key)
	if field.Value.IsNull() || field.Value.IsString() {
		return
	}
	if field.Value.IsScalar() {
		s.header.Quote(field.Value)
		return
	}
	if meant, ok := s.meantText(field); ok {
		s.header.Set(key, meant)
	}
}

// meantText returns the string that the author of a field meant, if there is just one way to read it.
func (s *Skill) meantText(field yamldoc.Field) (meant string, ok bool) {
	value := field.Value
	typed := s.header.Source(field)
	switch {
	case value.IsScalar():
		return value.Text(), true
	case value.IsFlow():
		return bracketedPart(typed)
	case value.IsList():
		return joinedItems(field)
	}

	// A sentence with a colon, on a line below its key, is a mapping of one field.
	return typed, typed != "" && len(value.Fields()) == 1 && !strings.Contains(typed, "#")
}

// bracketedPart returns a list or a mapping in brackets as it was typed, less any comment after it.
func bracketedPart(typed string) (string, bool) {
	if !strings.HasPrefix(typed, "[") && !strings.HasPrefix(typed, "{") {
		return "", false
	}
	for _, closing := range []string{"] #", "} #"} {
		before, _, found := strings.Cut(typed, closing)
		if !found {
			continue
		}
		if _, err := yamldoc.Parse(before + closing[:1]); err == nil {
			return before + closing[:1], true
		}
	}
	return typed, !strings.Contains(typed, " #")
}

// joinedItems puts a list that has a line for each item on one line.
func joinedItems(field yamldoc.Field) (string, bool) {
	items := field.Value.Items()
	if slices.ContainsFunc(items, isCollection) {
		return "", false
	}

	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Text()
	}
	if yamldoc.SameKey(field.Key.Text(), "argument-hint") {
		return strings.Join(texts, " "), true
	}
	return strings.Join(texts, "; "), true
}
