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
)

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
	// Advice is knack's own.
	Advice []Finding `json:"advice"`
}

// Validate checks the skill against the specification, and adds advice.
func (s *Skill) Validate() Report {
	v := &validator{Skill: s, report: Report{Name: s.Name, Errors: []Finding{}, Advice: []Finding{}}}
	for _, w := range s.Warnings {
		if isAdvice(w.Rule) {
			v.report.Advice = append(v.report.Advice, w)
		} else if w.Rule != ruleNameLength { // checkName says it
			v.report.Errors = append(v.report.Errors, w)
		}
	}
	v.checkEntry()
	if s.header.Present {
		v.checkName()
		v.checkDescription()
		v.checkOptionalFields()
		v.checkRepeats(s.header.Root)
		v.adviseOnHeader()
	} else {
		v.fail(ruleHeaderMissing, yamldoc.Value{}, "the file has no header",
			`start it with a name and a description between two lines of "---"`)
	}
	v.adviseOnBody()
	v.adviseOnFiles()
	for _, findings := range [][]Finding{v.report.Errors, v.report.Advice} {
		slices.SortStableFunc(findings, func(a, b Finding) int { return a.Line - b.Line })
	}
	return v.report
}

type validator struct {
	*Skill
	report Report
}

func (v *validator) fail(rule string, at yamldoc.Value, message, remedy string) {
	v.report.Errors = append(v.report.Errors, Finding{rule, message, v.header.Line(at), remedy})
}

func (v *validator) advise(rule string, line int, message, remedy string) {
	v.report.Advice = append(v.report.Advice, Finding{rule, message, line, remedy})
}

func (v *validator) checkEntry() {
	switch {
	case v.loose:
		v.fail(ruleEntryName, yamldoc.Value{}, "the skill is a loose file, and other clients look for a folder",
			fmt.Sprintf("move it to %s/%s", v.Name, layout.Entry))
	case v.entry != layout.Entry:
		v.fail(ruleEntryName, yamldoc.Value{}, fmt.Sprintf("the document is named %s", v.entry), "rename it to "+layout.Entry)
	}
}

// stringField returns a field's text, and reports one of another type.
func (v *validator) stringField(key string) (f yamldoc.Field, value string, isText bool) {
	f = v.header.Root.Field(key)
	if !f.Value.IsNull() && !f.Value.IsString() {
		remedy := "put the value in double quotes"
		if f.Value.IsList() && key == "allowed-tools" {
			remedy = "write the tools on one line, with spaces between them"
		}
		v.fail(ruleFieldType, f.Key, fmt.Sprintf("%s must be a string, and is %s", key, typeOf(f.Value)), remedy)
	}
	return f, f.Value.Text(), !f.Value.IsMap() && !f.Value.IsList()
}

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

func (v *validator) checkLength(rule string, f yamldoc.Field, limit int) {
	if n := utf8.RuneCountInString(strings.TrimSpace(f.Value.Text())); n > limit {
		v.fail(rule, f.Key, fmt.Sprintf("%s has %d characters, over the limit of %d", f.Key.Text(), n, limit),
			fmt.Sprintf("shorten it by %d", n-limit))
	}
}

func (v *validator) checkName() {
	f, name, isText := v.stringField("name")
	if !isText {
		return
	}
	if strings.TrimSpace(name) == "" {
		v.fail(ruleNameMissing, f.Key, "the header has no name", fmt.Sprintf(`add "name: %s"`, v.Name))
		return
	}
	v.checkLength(ruleNameLength, f, maxName)
	meant := cmp.Or(Slug(name), v.Name)
	if norm.NFKC.String(name) != meant {
		v.fail(ruleNameFormat, f.Key, fmt.Sprintf("the name %.80q is not lower-case letters and digits joined by single hyphens", name),
			fmt.Sprintf(`write "name: %.80s"`, meant))
	}
	if v.folder != "" && !v.loose && norm.NFKC.String(v.folder) != meant {
		v.fail(ruleNameFolder, f.Key, fmt.Sprintf("the name %.80q differs from its folder, %q", name, v.folder),
			fmt.Sprintf("rename the folder to %.80s, or change the name", meant))
	}
}

func (v *validator) checkDescription() {
	f, description, isText := v.stringField("description")
	if isText && strings.TrimSpace(description) == "" {
		v.fail(ruleDescription, f.Key, "the header has no description", "add one that says what the skill does and when to use it")
	}
	v.checkLength(ruleDescriptionLength, f, maxDescription)
}

func (v *validator) checkOptionalFields() {
	v.stringField("license")
	v.stringField("allowed-tools")
	f, compatibility, isText := v.stringField("compatibility")
	if f.Key.Exists() && isText && strings.TrimSpace(compatibility) == "" {
		v.fail(ruleCompatibility, f.Key, "compatibility is empty", "say what the skill needs, or remove the field")
	}
	v.checkLength(ruleCompatibility, f, maxCompatibility)

	meta := v.header.Root.Field("metadata")
	if !meta.Value.IsNull() && !meta.Value.IsMap() {
		v.fail(ruleFieldType, meta.Key, "metadata must be a mapping, and is "+typeOf(meta.Value),
			`write it as indented "key: value" lines`)
	}
	for _, f := range meta.Value.Fields() {
		if !f.Value.IsString() {
			remedy := "write it as one string"
			if f.Value.IsScalar() {
				remedy = "put the value in double quotes"
			}
			v.fail(ruleMetadataType, f.Key, fmt.Sprintf("metadata.%s must be a string, and is %s", f.Key.Text(), typeOf(f.Value)), remedy)
		}
	}
}

func (v *validator) checkRepeats(mapping yamldoc.Value) {
	seen := map[string]bool{}
	for _, f := range mapping.Fields() {
		if key := f.Key.Text(); seen[key] {
			v.fail(ruleKeyRepeated, f.Key, fmt.Sprintf("%s is given more than once, and the last one counts", key), "keep one")
		} else {
			seen[key] = true
		}
		v.checkRepeats(f.Value)
	}
}
