package skill

import "fmt"

// A Finding is one thing wrong with a skill.
type Finding struct {
	Rule    string `json:"rule"` // a stable id, such as "name-format"
	Message string `json:"message"`
	Line    int    `json:"line"` // in the document; 1 for the skill as a whole
	Remedy  string `json:"remedy"`
}

// String returns the line and the message.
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
	ruleUnquoted      = "unquoted-value"
	ruleTrigger       = "description-trigger"
	ruleToolCommas    = "allowed-tools-commas"
	ruleBodyEmpty     = "body-empty"
	ruleBodyLength    = "body-length"
	ruleDeadLink      = "dead-link"
	ruleOutsideLink   = "outside-link"
	ruleFileLeftOut   = "file-left-out"
)

// remedyQuote is the remedy for every value that YAML does not read as the string that was meant.
const remedyQuote = "put the value in double quotes"
