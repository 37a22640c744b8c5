package skill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/knack/knack/internal/format/layout"
	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

// specKeys are the fields that the specification defines.
var specKeys = []string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}

// The specification's limits, in characters.
const (
	maxName          = 64
	maxDescription   = 1024
	maxCompatibility = 500
)

// A Report holds everything that validation found, by line.
type Report struct {
	Name string `json:"name"`
	// Errors break the Agent Skills specification, so other tools may refuse
	// the skill. None but "unreadable" can keep knack from loading it.
	Errors []Finding `json:"errors"`
	// Advice is what knack recommends beyond the specification.
	Advice []Finding `json:"advice"`
}

// Validate checks the skill against the specification, and adds advice.
func (s *Skill) Validate() Report {
	v := &validator{
		Skill:  s,
		report: Report{Name: s.Name, Errors: []Finding{}, Advice: []Finding{}},
	}

	v.addWarnings()
	v.checkEntry()
	v.checkHeader()
	v.adviseOnBody()
	v.checkFiles()

	byLine := func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) }
	slices.SortStableFunc(v.report.Errors, byLine)
	slices.SortStableFunc(v.report.Advice, byLine)
	return v.report
}

// A validator builds the report on one skill.
type validator struct {
	*Skill
	report Report
}

func (v *validator) fail(rule string, line int, message, remedy string) {
	v.report.Errors = append(v.report.Errors, Finding{Rule: rule, Line: line, Message: message, Remedy: remedy})
}

func (v *validator) advise(rule string, line int, message, remedy string) {
	v.report.Advice = append(v.report.Advice, Finding{Rule: rule, Line: line, Message: message, Remedy: remedy})
}

// lineOf returns a field's line in the document, and 1 for an absent field.
func (v *validator) lineOf(field yamldoc.Field) int { return v.header.Line(field.Key) }

// addWarnings divides what reading the skill found into errors and advice.
func (v *validator) addWarnings() {
	for _, warning := range v.Warnings {
		switch warning.Rule {
		case ruleNameLength:
			// checkName reports this, against the specification's lower limit.
		case ruleByteOrderMark, ruleLineEnds, ruleFence, ruleFlag, rulePolicy:
			v.report.Advice = append(v.report.Advice, warning)
		default:
			v.report.Errors = append(v.report.Errors, warning)
		}
	}
}

func (v *validator) checkEntry() {
	switch {
	case v.loose:
		v.fail(ruleEntryName, 1,
			"the skill is a loose file, and other clients look for a folder",
			fmt.Sprintf("move it to %s/%s", v.Name, layout.Entry))
	case v.entry != layout.Entry:
		v.fail(ruleEntryName, 1, "the document is named "+v.entry, "rename it to "+layout.Entry)
	}
}

func (v *validator) checkHeader() {
	if !v.header.Present {
		v.fail(ruleHeaderMissing, 1,
			"the file has no header",
			`start it with a name and a description between two lines of "---"`)
		return
	}

	v.checkName()
	v.checkDescription()
	v.checkIsString("license")
	v.checkIsString("allowed-tools")
	v.checkCompatibility()
	v.checkMetadata()
	v.checkRepeats(v.header.Root)

	v.adviseOnFields()
	v.adviseOnTextFields()
	v.adviseOnTrigger()
	v.adviseOnToolCommas()
}

func (v *validator) checkName() {
	field := v.checkIsString("name")
	if isCollection(field.Value) {
		return
	}
	line := v.lineOf(field)
	if isBlank(field.Value) {
		v.fail(ruleNameMissing, line, "the header has no name", fmt.Sprintf(`add "name: %s"`, v.Name))
		return
	}
	v.checkLength(ruleNameLength, field, maxName)

	name := field.Value.Text()
	slug := cmp.Or(Slug(name), v.Name)
	if norm.NFKC.String(name) != slug {
		v.fail(ruleNameFormat, line,
			fmt.Sprintf("the name %.80q is not lower-case letters and digits joined by single hyphens", name),
			fmt.Sprintf(`write "name: %.80s"`, slug))
	}
	if v.folder != "" && !v.loose && norm.NFKC.String(v.folder) != slug {
		v.fail(ruleNameFolder, line,
			fmt.Sprintf("the name %.80q differs from its folder, %q", name, v.folder),
			fmt.Sprintf("rename the folder to %.80s, or change the name", slug))
	}
}

func (v *validator) checkDescription() {
	field := v.checkIsString("description")
	if isBlank(field.Value) {
		v.fail(ruleDescription, v.lineOf(field),
			"the header has no description",
			"add one that says what the skill does and when to use it")
	}
	v.checkLength(ruleDescriptionLength, field, maxDescription)
}

func (v *validator) checkCompatibility() {
	field := v.checkIsString("compatibility")
	if field.Key.Exists() && isBlank(field.Value) {
		v.fail(ruleCompatibility, v.lineOf(field),
			"compatibility is empty",
			"say what the skill needs, or remove the field")
	}
	v.checkLength(ruleCompatibility, field, maxCompatibility)
}

func (v *validator) checkMetadata() {
	metadata := v.header.Root.Field("metadata")
	if !metadata.Value.IsNull() && !metadata.Value.IsMap() {
		v.fail(ruleFieldType, v.lineOf(metadata),
			"metadata must be a mapping, and is "+typeOf(metadata.Value),
			`write it as indented "key: value" lines`)
	}

	for _, field := range metadata.Value.Fields() {
		if field.Value.IsString() {
			continue
		}

		remedy := "write it as one string"
		if field.Value.IsScalar() {
			remedy = remedyQuote
		}
		if field.Key.Text() == "requires" && field.Value.Get("skills").Exists() {
			remedy = `name the skills in one string, as in "requires-skills: lint test"`
		}
		v.fail(ruleMetadataType, v.lineOf(field),
			fmt.Sprintf("metadata.%s must be a string, and is %s", field.Key.Text(), typeOf(field.Value)),
			remedy)
	}
}

// checkRepeats reports the keys that a mapping, or any mapping in it, has more than once.
func (v *validator) checkRepeats(mapping yamldoc.Value) {
	seen := map[string]bool{}
	for _, field := range mapping.Fields() {
		key := field.Key.Text()
		if seen[key] {
			v.fail(ruleKeyRepeated, v.lineOf(field),
				key+" is given more than once, and the last one counts",
				"keep one")
		}
		seen[key] = true
		v.checkRepeats(field.Value)
	}
}

// checkFiles reports a folder that cannot be listed, and what lies in the folder but is not part of the skill.
func (v *validator) checkFiles() {
	_, leftOut, err := v.listFiles()
	if err != nil {
		message, remedy := text.CutRemedy(err.Error(), "make its folders readable")
		v.fail(ruleUnreadable, 1, message, remedy)
	}
	v.report.Advice = append(v.report.Advice, leftOut...)
}

// checkIsString reports a field whose value is of another type than string, and returns the field.
func (v *validator) checkIsString(key string) yamldoc.Field {
	field := v.header.Root.Field(key)
	if field.Value.IsNull() || field.Value.IsString() {
		return field
	}

	remedy := remedyQuote
	if field.Value.IsList() && key == "allowed-tools" {
		remedy = "write the tools on one line, with spaces between them"
	}
	v.fail(ruleFieldType, v.lineOf(field), key+" must be a string, and is "+typeOf(field.Value), remedy)
	return field
}

func (v *validator) checkLength(rule string, field yamldoc.Field, limit int) {
	length := utf8.RuneCountInString(strings.TrimSpace(field.Value.Text()))
	if length > limit {
		v.fail(rule, v.lineOf(field),
			fmt.Sprintf("%s has %d characters, over the limit of %d", field.Key.Text(), length, limit),
			fmt.Sprintf("shorten it by %d", length-limit))
	}
}

// isBlank reports whether a value is absent, empty or only white space.
func isBlank(v yamldoc.Value) bool {
	return !isCollection(v) && strings.TrimSpace(v.Text()) == ""
}

// typeOf names a value's type, for a message.
func typeOf(v yamldoc.Value) string {
	switch {
	case v.IsMap():
		return "a mapping"
	case v.IsList():
		return "a list"
	case v.IsNull():
		return "empty"
	case v.IsString():
		return "a string"
	}
	return "a number or a boolean"
}
