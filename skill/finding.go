package skill

import (
	"fmt"
	"slices"

	"github.com/knack/knack/internal/format/header"
	"github.com/knack/knack/internal/text"
)

// A Finding is one thing wrong with a skill.
type Finding struct {
	Rule    string `json:"rule"` // a stable id, such as "name-format"
	Message string `json:"message"`
	Line    int    `json:"line"` // in the document; 1 if it concerns the whole
	Remedy  string `json:"remedy"`
}

func (f Finding) String() string { return fmt.Sprintf("line %d: %s", f.Line, f.Message) }

// Rules of the specification.
const (
	ruleUnreadable        = "unreadable"
	ruleEncoding          = "encoding"
	ruleEntryName         = "entry-name"
	ruleHeaderMissing     = "header-missing"
	ruleHeaderPosition    = "header-position"
	ruleHeaderUnclosed    = "header-unclosed"
	ruleHeaderYAML        = "header-yaml"
	ruleKeyCase           = "key-case"
	ruleKeyRepeated       = "key-repeated"
	ruleNameMissing       = "name-missing"
	ruleNameFormat        = "name-format"
	ruleNameLength        = "name-length"
	ruleNameFolder        = "name-folder"
	ruleDescription       = "description-missing"
	ruleDescriptionLength = "description-length"
	ruleCompatibility     = "compatibility-length"
	ruleFieldType         = "field-type"
	ruleMetadataType      = "metadata-type"
)

// Rules of knack's own advice.
const (
	ruleByteOrderMark = "byte-order-mark"
	ruleLineEnds      = "line-ends"
	ruleFence         = "header-fence"
	ruleFlag          = "flag-value"
	rulePolicy        = "policy-file"
	ruleUnknownKey    = "unknown-key"
	ruleCommentCut    = "comment-cuts-value"
	ruleTrigger       = "description-trigger"
	ruleToolCommas    = "allowed-tools-commas"
	ruleBodyEmpty     = "body-empty"
	ruleBodyLength    = "body-length"
	ruleDeadLink      = "dead-link"
	ruleOutsideLink   = "outside-link"
	ruleFileLeftOut   = "file-left-out"
)

// isAdvice tells, of the rules that reading warns under, those that the
// specification does not speak of.
func isAdvice(rule string) bool {
	return slices.Contains([]string{ruleByteOrderMark, ruleLineEnds, ruleFence, ruleFlag, rulePolicy}, rule)
}

// The fields that the specification defines.
var specKeys = []string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}

func (s *Skill) warn(rule string, line int, message, remedy string) {
	s.Warnings = append(s.Warnings, Finding{rule, message, line, remedy})
}

// noteEncoding warns of every way in which the document is not plain UTF-8.
func (s *Skill) noteEncoding() {
	if s.stray != nil {
		s.warn(ruleEncoding, s.stray.Line, s.stray.Cause(), s.stray.Remedy())
	}
	if text.IsUTF16(s.raw) {
		s.warn(ruleEncoding, 1, "the file is not UTF-8, and was read as UTF-16", "save it as UTF-8")
	}
	if text.HasUTF8Mark(s.raw) {
		s.warn(ruleByteOrderMark, 1, "the file starts with a byte-order mark, which hides the header from some clients",
			"save it as UTF-8 without one")
	}
}

// noteRepairs turns what the header's parser did into warnings.
func (s *Skill) noteRepairs() {
	if s.header.BareCR() {
		s.warn(ruleLineEnds, 1, "lines end in a bare carriage return, which few clients read", "save it with LF line ends")
	}
	for _, f := range s.header.Flaws {
		switch f.Kind {
		case header.Preamble:
			s.warn(ruleHeaderPosition, f.Line, "the header does not start on the first line", `make "---" the first line`)
		case header.Fence:
			s.warn(ruleFence, f.Line, "the fence is not exactly three dashes", `leave only "---" on this line`)
		case header.Unclosed:
			s.warn(ruleHeaderUnclosed, f.Line, "the header is never closed", `add a line "---" after its last field`)
		case header.Tabs:
			s.warn(ruleHeaderYAML, f.Line, "the header is indented with tabs, which YAML forbids", "indent with spaces")
		case header.Indented:
			s.warn(ruleHeaderYAML, f.Line, fmt.Sprintf("%s is indented, and was read as a field of its own", f.Key), "start it at the margin")
		case header.Unquoted:
			s.warn(ruleHeaderYAML, f.Line, fmt.Sprintf("%s is not valid YAML, and was read as plain text", f.Key),
				"put the value in double quotes")
		case header.Separator:
			s.warn(ruleHeaderYAML, f.Line, fmt.Sprintf("%s is not followed by a colon and a space", f.Key),
				fmt.Sprintf(`write "%s: "`, f.Key))
		case header.Unreadable:
			s.warn(ruleHeaderYAML, f.Line, "this part of the header is not valid YAML, and was left out",
				`write each field as "key: value", and indent the lines that continue it`)
		}
	}
	for _, key := range specKeys {
		if f := s.header.Root.Field(key); f.Key.Exists() && f.Key.Text() != key {
			s.warn(ruleKeyCase, s.header.Line(f.Key), fmt.Sprintf("other clients will not read %q as %q", f.Key.Text(), key),
				fmt.Sprintf("spell the key %q", key))
		}
	}
}
