package skill

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/knack/knack/internal/format/yamldoc"
	"github.com/knack/knack/internal/text"
)

const (
	maxUsableName = 255 // bytes; the longest folder name
	maxSummary    = 200 // characters taken from a body's first line
)

// readFields fills the skill's public fields from its header, in any client's spelling.
func (s *Skill) readFields() {
	root := s.header.Root
	s.Name = s.readName()

	s.Description = s.textOf(root.Field("description"))
	if s.Description == "" {
		s.Description = summary(s.Body)
		s.Summarized = true
	}

	s.Tools = readTools(root)
	s.readInvocation()
	s.Requires = readRequirements(root)
}

func (s *Skill) readName() string {
	field := s.header.Root.Field("name")
	name := Slug(s.textOf(field))
	folder := Slug(s.folder)

	if len(name) > maxUsableName {
		s.warn(ruleNameLength, s.header.Line(field.Key),
			"the name is too long to use, so the folder's name stands in",
			"shorten it to 64 characters")
		return folder
	}

	// Other clients ignore a key such as "Name" and call the skill by its folder. Where
	// the folder only says the name more fully, knack does the same, so that all agree.
	if field.Key.Text() != "name" && strings.HasPrefix(folder, name+"-") {
		return folder
	}
	return cmp.Or(name, folder)
}

// readTools takes the first of three spellings that names any tool.
func readTools(root yamldoc.Value) []string {
	spellings := []yamldoc.Value{root.Get("tools"), metadataOf(root).Get("tools"), root.Get("allowed-tools")}
	for _, value := range spellings {
		if tools := words(value); len(tools) > 0 {
			return tools
		}
	}
	return nil
}

// readInvocation reads who may run the skill, and by which command.
func (s *Skill) readInvocation() {
	for _, key := range []string{"user_facing", "user-invocable"} {
		if on, isSet := s.readSwitch(key); isSet {
			s.setUserFacing(on)
		}
	}

	// The slash field is either one more such switch, or the command's word.
	slash := s.header.Root.Get("slash")
	if on, isSwitch := slash.Bool(); isSwitch {
		s.Slash = s.Name
		s.setUserFacing(on)
	} else {
		s.Slash = cmp.Or(Slug(slash.Text()), s.Name)
	}

	for _, key := range []string{"user_only", "disable-model-invocation"} {
		if on, _ := s.readSwitch(key); on {
			s.hideFromModel()
		}
	}
}

// setUserFacing records one spelling of UserFacing. Where spellings disagree, false wins.
func (s *Skill) setUserFacing(on bool) {
	if s.UserFacing == nil || *s.UserFacing {
		s.UserFacing = new(on)
	}
}

func (s *Skill) hideFromModel() {
	s.UserOnly = true
	s.UserFacing = new(true)
}

// readSwitch reads true or false from the header or its metadata. Any other value
// counts as true, so that a typing mistake cannot expose a hidden skill.
func (s *Skill) readSwitch(key string) (on, isSet bool) {
	value := s.header.Root.Get(key)
	if value.IsNull() {
		value = metadataOf(s.header.Root).Get(key)
	}
	if value.IsNull() {
		return false, false
	}

	on, ok := value.Bool()
	if !ok {
		s.warn(ruleFlag, s.header.Line(value),
			key+" is neither true nor false, and is taken as true",
			"write true or false")
		return true, true
	}
	return on, true
}

// textOf reads a field that should be a string. Prose with a colon or brackets
// can parse as a mapping or a list, and is then taken as it was typed.
func (s *Skill) textOf(f yamldoc.Field) string {
	if isCollection(f.Value) {
		return s.header.Source(f)
	}
	return text.Fold(f.Value.Text())
}

func isCollection(v yamldoc.Value) bool { return v.IsMap() || v.IsList() }

// metadataOf returns a header's metadata, even where that was written as JSON inside a string.
func metadataOf(root yamldoc.Value) yamldoc.Value {
	metadata := root.Get("metadata")
	if inner := strings.TrimSpace(metadata.Text()); strings.HasPrefix(inner, "{") {
		metadata, _ = yamldoc.Parse(inner) // on failure, no metadata
	}
	return metadata
}

// summary returns the first line of a body that says something.
func summary(body string) string {
	inComment := false
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if inComment || strings.HasPrefix(line, "<!--") {
			inComment = !strings.Contains(line, "-->")
			continue
		}

		line = trimHeadingMarks(line)
		isRuleOrBlank := strings.Trim(line, "-=*_ \t") == ""
		if !isRuleOrBlank {
			return text.Shorten(text.Fold(line), maxSummary)
		}
	}
	return ""
}

// trimHeadingMarks drops the marks around "## Title ##". A closing mark follows a space, so "C#" keeps its own.
func trimHeadingMarks(line string) string {
	if !strings.HasPrefix(line, "#") {
		return line
	}

	line = strings.TrimLeft(line, "#")
	if title := strings.TrimRight(line, "#"); strings.HasSuffix(title, " ") {
		return title
	}
	return line
}

// words reads a list, or a string divided by commas or spaces, without repeats.
// Brackets keep their content together, as in "Bash(git add:*)".
func words(v yamldoc.Value) []string {
	var list []string
	for _, item := range v.Items() {
		depth := 0
		isSeparator := func(r rune) bool {
			if r == '(' {
				depth++
			} else if r == ')' && depth > 0 {
				depth--
			}
			return depth == 0 && (r == ',' || unicode.IsSpace(r))
		}

		for word := range strings.FieldsFuncSeq(item.Text(), isSeparator) {
			list = appendNew(list, text.Fold(word))
		}
	}
	return list
}

// appendNew appends the items that list does not hold yet.
func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
