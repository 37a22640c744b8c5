package skill

import (
	"cmp"
	"fmt"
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

func (s *Skill) readFields() {
	root := s.header.Root
	s.Name = s.readName()
	if s.Description = s.textOf(root.Field("description")); s.Description == "" {
		s.Description, s.Summarized = summary(s.Body), true
	}
	for _, v := range []yamldoc.Value{root.Get("tools"), metadataOf(root).Get("tools"), root.Get("allowed-tools")} {
		if len(s.Tools) == 0 {
			s.Tools = words(v)
		}
	}
	for _, key := range []string{"user_facing", "user-invocable"} {
		if on, said := s.flag(key); said {
			s.UserFacing = new(on && (s.UserFacing == nil || *s.UserFacing))
		}
	}
	if on, isSwitch := root.Get("slash").Bool(); isSwitch {
		s.Slash, s.UserFacing = s.Name, new(on && (s.UserFacing == nil || *s.UserFacing))
	} else {
		s.Slash = cmp.Or(Slug(root.Get("slash").Text()), s.Name)
	}
	for _, key := range []string{"user_only", "disable-model-invocation"} {
		if on, _ := s.flag(key); on {
			s.hideFromModel()
		}
	}
	s.Requires = readRequirements(root)
}

func (s *Skill) readName() string {
	field := s.header.Root.Field("name")
	name, folder := Slug(s.textOf(field)), Slug(s.folder)
	if len(name) > maxUsableName {
		s.warn(ruleNameLength, s.header.Line(field.Key), "the name is too long to use, so the folder's name stands in",
			"shorten it to 64 characters")
		return folder
	}
	// Other clients ignore a miscased key and call the skill by its folder.
	// Where that only says the name more fully, it is kept, so they agree.
	if field.Key.Text() != "name" && strings.HasPrefix(folder, name+"-") {
		return folder
	}
	return cmp.Or(name, folder)
}

// textOf reads a field that should be a string. Prose with a colon or brackets
// can parse as a mapping or a list, and is then taken as it was typed.
func (s *Skill) textOf(f yamldoc.Field) string {
	if f.Value.IsMap() || f.Value.IsList() {
		return s.header.Source(f)
	}
	return text.Fold(f.Value.Text())
}

// flag reads a switch from the header or its metadata. A value that is neither
// true nor false counts as true, so that a slip cannot expose a hidden skill.
func (s *Skill) flag(key string) (on, said bool) {
	v := s.header.Root.Get(key)
	if v.IsNull() {
		v = metadataOf(s.header.Root).Get(key)
	}
	if v.IsNull() {
		return false, false
	}
	on, ok := v.Bool()
	if !ok {
		s.warn(ruleFlag, s.header.Line(v), fmt.Sprintf("%s is neither true nor false, and is taken as true", key), "write true or false")
	}
	return on || !ok, true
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
		if rest := strings.TrimLeft(line, "#"); rest != line {
			line = rest
			if open := strings.TrimRight(line, "#"); strings.HasSuffix(open, " ") {
				line = open
			}
		}
		if strings.Trim(line, "-=*_ \t") != "" {
			return text.Shorten(text.Fold(line), maxSummary)
		}
	}
	return ""
}

// words reads a list, or a string divided by commas or spaces. Brackets keep
// their content together, as in "Bash(git add:*)".
func words(v yamldoc.Value) []string {
	var list []string
	for _, item := range v.Items() {
		depth := 0
		for word := range strings.FieldsFuncSeq(item.Text(), func(r rune) bool {
			if r == '(' {
				depth++
			} else if r == ')' && depth > 0 {
				depth--
			}
			return depth == 0 && (r == ',' || unicode.IsSpace(r))
		}) {
			list = appendNew(list, text.Fold(word))
		}
	}
	return list
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
