package skill

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

const maxBodyLines = 500

// dialectKeys are outside the specification, but knack or a client acts on them.
var dialectKeys = []string{
	"tools", "user_facing", "user_only", "slash",
	"required_environment_variables", "required_commands", "setup", "prerequisites", "platforms",
	"disable-model-invocation", "user-invocable", "when_to_use", "argument-hint", "arguments", "paths",
	"disallowed-tools", "model", "effort", "context", "agent", "background", "hooks", "shell",
}

// triggerWords matches the ways in which a description says when to use its skill,
// in the languages that skills are most often written in.
var triggerWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(when|whenever|if|before|after|while|during|trigger|invoke|activate|` +
		`use[ds]? (this|it|for|to|on|in|with|as|at|proactively|only))|` +
		`\b(cuando|[uú]sa(la|lo|r)|antes de|quand|lorsqu|utilise|déclench|quando|wenn|verwende)|` +
		`когда|если|использу|при |` +
		`当|时|時|用于|适用|使用|触发|場合|とき|際|때|사용`)
})

// adviseOnFields points out unknown keys, and values that a comment cuts short.
func (v *validator) adviseOnFields() {
	known := slices.Concat(specKeys, dialectKeys)
	for _, field := range v.header.Root.Fields() {
		key := field.Key.Text()
		if !slices.ContainsFunc(known, func(k string) bool { return yamldoc.SameKey(k, key) }) {
			suggestion := text.Suggest(text.Nearest(key, slices.Values(known), 1))
			v.advise(ruleUnknownKey, v.lineOf(field),
				fmt.Sprintf("%.80q is not a field of the specification%s", key, suggestion),
				"move it under metadata, since strict clients refuse unknown fields")
		}

		if comment := v.header.TrailingComment(field); looksLikeText(key, comment) {
			v.advise(ruleCommentCut, v.lineOf(field),
				fmt.Sprintf("YAML reads %q as a comment, and drops it from %s", text.Shorten(comment, 40), key),
				remedyQuote)
		}
	}
}

// looksLikeText reports whether the comment after a key's value looks like the rest of a sentence.
// People put a space after the # of a real comment, and rarely put a comment after a description.
func looksLikeText(key, comment string) bool {
	return comment != "" && (lacksSpace(comment) || yamldoc.SameKey(key, "description"))
}

// lacksSpace reports whether text follows a comment's # at once, as in "#12".
func lacksSpace(comment string) bool { return len(comment) > 1 && comment[1] != ' ' }

// adviseOnTrigger asks for a description that tells the model when to load the skill.
func (v *validator) adviseOnTrigger() {
	description := v.header.Root.Field("description")
	hasOwnField := !v.header.Root.Get("when_to_use").IsNull()
	if v.textOf(description) == "" || v.UserOnly || hasOwnField || triggerWords().MatchString(v.Description) {
		return
	}
	v.advise(ruleTrigger, v.lineOf(description),
		"the description never says when to use the skill",
		`add a sentence such as "Use when ...": it is all that an agent sees before loading`)
}

func (v *validator) adviseOnToolCommas() {
	field := v.header.Root.Field("allowed-tools")
	isBeforeComma := func(tool string) bool { return strings.Contains(field.Value.Text(), tool+",") }
	if slices.ContainsFunc(v.Tools, isBeforeComma) {
		v.advise(ruleToolCommas, v.lineOf(field), "allowed-tools is divided by commas", "divide it by spaces alone")
	}
}

func (v *validator) adviseOnBody() {
	body := strings.TrimRight(v.Body, "\n")
	if strings.TrimSpace(body) == "" {
		v.advise(ruleBodyEmpty, max(1, v.header.BodyLine-1),
			"the skill has no instructions",
			"write the procedure below the header")
	}

	if lines := strings.Count(body, "\n") + 1; lines > maxBodyLines {
		v.advise(ruleBodyLength, v.header.BodyLine+maxBodyLines,
			fmt.Sprintf("the body has %d lines, over the advised %d", lines, maxBodyLines),
			"move detail into files under references/, and link to them")
	}

	if v.fsys == nil { // there are no files to check links against
		return
	}
	for _, link := range localLinks([]byte(v.Body)) {
		v.adviseOnLink(link.target, v.header.BodyLine+link.line)
	}
}

func (v *validator) adviseOnLink(target string, line int) {
	_, _, err := v.resolve(target)
	isNeighbour := v.loose && target != v.entry // which is no part of a loose file's skill

	switch {
	case errors.Is(err, errOutside):
		v.advise(ruleOutsideLink, line,
			fmt.Sprintf("the link to %.80q leaves the skill, and breaks when the skill is installed alone", target),
			"copy the file into the skill, or link to a URL")
	case disk.IsAbsent(err) || isNeighbour:
		v.advise(ruleDeadLink, line,
			fmt.Sprintf("the link to %.80q leads to no file of this skill", target),
			"add the file, or correct the link")
	}
}
