package skill

import (
	"fmt"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

func (s *Skill) warn(rule string, line int, message, remedy string) {
	s.Warnings = append(s.Warnings, Finding{Rule: rule, Line: line, Message: message, Remedy: remedy})
}

// warnOfEncoding warns of every way in which the document is not plain UTF-8.
func (s *Skill) warnOfEncoding() {
	if s.stray != nil {
		s.warn(ruleEncoding, s.stray.Line, s.stray.Cause(), s.stray.Remedy())
	}
	if text.IsUTF16(s.raw) {
		s.warn(ruleEncoding, 1, "the file is not UTF-8, and was read as UTF-16", "save it as UTF-8")
	}
	if text.HasUTF8Mark(s.raw) {
		s.warn(ruleByteOrderMark, 1,
			"the file starts with a byte-order mark, which hides the header from some clients",
			"save it as UTF-8 without one")
	}
}

// warnOfRepairs warns of every mistake that the header's parser forgave.
func (s *Skill) warnOfRepairs() {
	if s.header.BareCR() {
		s.warn(ruleLineEnds, 1,
			"lines end in a bare carriage return, which few clients read",
			"save it with LF line ends")
	}

	for _, flaw := range s.header.Flaws {
		s.warnOfFlaw(flaw)
	}

	for _, key := range specKeys {
		if field := s.header.Root.Field(key); isMisspelled(field, key) {
			s.warn(ruleKeyCase, s.header.Line(field.Key),
				fmt.Sprintf("other clients will not read %q as %q", field.Key.Text(), key),
				fmt.Sprintf("spell the key %q", key))
		}
	}
}

// isMisspelled reports whether the field that was found for a key has that key in another spelling.
func isMisspelled(field yamldoc.Field, key string) bool {
	return field.Key.Exists() && field.Key.Text() != key
}

func (s *Skill) warnOfFlaw(flaw header.Flaw) {
	switch flaw.Kind {
	case header.Preamble:
		s.warn(ruleHeaderPosition, flaw.Line,
			"the header does not start on the first line",
			`make "---" the first line`)
	case header.Fence:
		s.warn(ruleFence, flaw.Line,
			"the fence is not exactly three dashes",
			`leave only "---" on this line`)
	case header.Unclosed:
		s.warn(ruleHeaderUnclosed, flaw.Line,
			"the header is never closed",
			`add a line "---" after its last field`)
	case header.Tabs:
		s.warn(ruleHeaderYAML, flaw.Line,
			"the header is indented with tabs, which YAML forbids",
			"indent with spaces")
	case header.Indented:
		s.warn(ruleHeaderYAML, flaw.Line,
			flaw.Key+" is indented, and was read as a field of its own",
			"start it at the margin")
	case header.Unquoted:
		s.warn(ruleHeaderYAML, flaw.Line,
			flaw.Key+" is not valid YAML, and was read as plain text",
			remedyQuote)
	case header.Separator:
		s.warn(ruleHeaderYAML, flaw.Line,
			flaw.Key+" is not followed by a colon and a space",
			fmt.Sprintf(`write "%s: "`, flaw.Key))
	case header.Unreadable:
		s.warn(ruleHeaderYAML, flaw.Line,
			"this part of the header is not valid YAML, and was left out",
			`write each field as "key: value", and indent the lines that continue it`)
	}
}
